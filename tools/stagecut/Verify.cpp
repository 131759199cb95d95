// `stagecut verify`. Making inner values into outputs hinders fusion and takes
// memory, so the builds are compared as they are, and opened up only to find
// where a difference starts.

#include "tools/stagecut/BenchInputs.h"
#include "tools/stagecut/Commands.h"
#include "tools/stagecut/Progress.h"
#include "tools/stagecut/Text.h"

#include <cmath>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <iostream>

namespace fs = std::filesystem;

namespace stagecut::cli {
namespace {

class TemporaryFolder {
public:
  TemporaryFolder() {
    if (!mkdtemp(path.data()))
      fail("cannot make the folder '", path, "': ", std::strerror(errno));
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = fs::temp_directory_path() / "stagecut-XXXXXX";
};

/// In the L2 norm. Integers, infinities and NaNs have to agree exactly, or the
/// error is infinite.
double relativeError(const Array &actual, const Array &expected) {
  if (actual.data == expected.data)
    return 0;
  long double difference = 0, norm = 0;
  for (size_t i = 0, count = expected.size(); i < count; ++i) {
    long double got = actual.get(i), want = expected.get(i);
    if (isFloat(expected.type) && std::isfinite(got) && std::isfinite(want)) {
      difference += (got - want) * (got - want);
      norm += want * want;
    } else if (got != want && !(std::isnan(got) && std::isnan(want))) {
      return HUGE_VAL;
    }
  }
  return difference == 0 ? 0
                         : static_cast<double>(std::sqrt(difference / norm));
}

std::string formatError(double error) {
  return concat(std::setprecision(3), error);
}

struct Difference {
  std::string name;
  std::vector<int64_t> shape;
  double error;
};

class Verifier {
public:
  explicit Verifier(const VerifyCommand &command) : command(command) {}

  /// One for each output of the model, and then for each value that `extra`
  /// exposes. Gives only `known` if there are no more than that.
  std::vector<Difference> compare(const CompilerOptions &extra,
                                  const std::string &purpose, size_t known) {
    CompilerOptions options = command.options;
    options.insert(options.end(), extra.begin(), extra.end());
    Executable tuned = build(options, "compiling" + purpose);
    if (tuned.outputs().size() == known)
      return {};
    if (known == 0) {
      Inputs given = tuned.readInputs(command.inputs);
      inputs = completeInputs(tuned, given, chooseSymbols(tuned, given, {}));
    }
    Request actual(tuned, inputs);
    check(withProgress("running" + purpose, [&] { return actual.run(); }));

    options.emplace_back("reference", "");
    Executable plain = build(options, "compiling at -O0" + purpose);
    Request expected(plain, inputs);
    check(withProgress("running at -O0" + purpose,
                       [&] { return expected.run(); }));
    std::vector<Difference> differences;
    for (size_t i = known; i < tuned.outputs().size(); ++i)
      differences.push_back(
          {tuned.outputs()[i].name, expected.results()[i].shape,
           relativeError(actual.results()[i], expected.results()[i])});
    return differences;
  }

  std::string locate(size_t outputs) {
    for (int window = 0;; ++window) {
      std::vector<Difference> inner =
          compare({{"expose", concat(window)}},
                  concat(" to find the module, part ", window + 1), outputs);
      if (inner.empty())
        return "no module differs once their results are all outputs, so the "
               "cause is a rewrite across modules";
      for (const Difference &value : inner)
        if (value.error > command.tolerance)
          return concat("the first result that differs is that of ",
                        printable(value.name), ", by ",
                        formatError(value.error));
    }
  }

private:
  Executable build(const CompilerOptions &options, const std::string &task) {
    TemporaryFolder folder;
    std::string artifact = folder.path + "/model.cut";
    compileModel(command.model, artifact, options, task,
                 /*showWarnings=*/!std::exchange(hasCompiled, true));
    return {artifact, command.threads};
  }

  const VerifyCommand &command;
  Inputs inputs;
  bool hasCompiled = false;
};

} // namespace

void VerifyCommand::execute() const {
  if (!(tolerance >= 0) || std::isinf(tolerance))
    fail("--tolerance takes a relative error such as 1e-4, not ", tolerance);
  Verifier verifier(*this);
  std::vector<Difference> outputs = verifier.compare({}, "", 0);
  Table table({"Output", "Shape", ">Error", "Result"});
  size_t wrong = 0;
  for (const Difference &output : outputs) {
    bool differs = output.error > tolerance;
    wrong += differs;
    table.addRow({output.name, formatShape(output.shape),
                  formatError(output.error), differs ? "differs" : "ok"});
  }
  table.print();
  std::cout.flush();
  if (wrong != 0)
    fail(wrong, " of ", outputs.size(),
         " outputs differ from the -O0 build by more than ", tolerance,
         "\nnote: ", verifier.locate(outputs.size()));
}

} // namespace stagecut::cli
