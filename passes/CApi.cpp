#include "stagecut/compiler.h"

#include "dialects/graph/Function.h"
#include "passes/Annotation.h"
#include "passes/Pipeline.h"
#include "passes/Registration.h"
#include "passes/Timing.h"
#include "passes/import/Records.h"
#include "passes/link/Manifest.h"
#include "passes/shard/Plan.h"
#include "runtime/format/PlanJson.h"
#include "llvm/Support/Signals.h"

#include <nlohmann/json.hpp>

#include <csignal>
#include <mutex>

using namespace stagecut;

struct StagecutReport {
  bool succeeded = false;
  std::string diagnostics;
  std::string output;
};

namespace {

thread_local StagecutProgress progress = nullptr;
thread_local void *progressData = nullptr;

/// The plan before sharding. A range that the importer made up is left null.
std::string describeAnnotations(func::FuncOp function) {
  shard::showPlanOnViews(function);
  std::string text = format::toJson(describeGraph(function));
  auto unbound = function->getAttrOfType<ArrayAttr>(unboundAttr);
  if (!unbound)
    return text;
  auto plan = nlohmann::ordered_json::parse(text);
  for (auto &symbol : plan["symbols"])
    if (llvm::is_contained(unbound,
                           StringAttr::get(function.getContext(),
                                           symbol["name"].get<std::string>())))
      symbol["min"] = symbol["max"] = nullptr;
  return plan.dump(2);
}

/// The place to print before a message, unless the message says it itself.
std::string describePlace(LocationAttr location, StringRef message) {
  if (auto name = location.findInstanceOf<NameLoc>()) {
    // The importer's locations read "node 'NAME' (OP) in module 'PATH'".
    StringRef text = name.getName().getValue();
    StringRef quoted = text.split(' ').second.split(" (").first;
    return quoted.starts_with("'") && message.contains(quoted)
               ? ""
               : text.str() + ": ";
  }
  if (auto file = location.findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}:{2}: ", file.getFilename().getValue(),
                         file.getLine(), file.getColumn());
  return "";
}

/// `known` is the place of the diagnostic that this one is a note to.
void print(llvm::raw_ostream &out, Diagnostic &diagnostic,
           LocationAttr known = {}) {
  DiagnosticSeverity severity = diagnostic.getSeverity();
  if (severity == DiagnosticSeverity::Error)
    out << "error: ";
  else
    out << (severity == DiagnosticSeverity::Warning ? "warning: " : "note: ");
  LocationAttr location = diagnostic.getLocation();
  std::string message = diagnostic.str();
  out << (location == known ? "" : describePlace(location, message)) << message
      << '\n';
  for (Diagnostic &note : diagnostic.getNotes())
    print(out, note, location);
}

/// LLVM installs signal handlers of its own when it first makes a temporary
/// file, in place of those of the program around us. It does so only once, so
/// this lets it, and puts the others back.
void keepSignalHandlers() {
  std::array<struct sigaction, NSIG> actions{};
  for (int number = 1; number < NSIG; ++number)
    sigaction(number, nullptr, &actions[number]);
  llvm::sys::SetInterruptFunction(nullptr);
  for (int number = 1; number < NSIG; ++number)
    sigaction(number, &actions[number], nullptr);
}

/// Runs `work` in a context of its own, and collects what is said there.
StagecutReport *
run(const StagecutOption *given, size_t count,
    function_ref<LogicalResult(MLIRContext &, const Options &, std::string &)>
        work) {
  static std::once_flag once;
  std::call_once(once, keepSignalHandlers);
  auto report = std::make_unique<StagecutReport>();
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::raw_string_ostream diagnostics(report->diagnostics);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    print(diagnostics, diagnostic);
  });

  Options options;
  if (progress)
    options.onStep = [](const char *step) { progress(step, progressData); };
  bool valid = true;
  for (const StagecutOption &option : ArrayRef(given, count))
    valid &= succeeded(
        options.add(option.name, option.value, UnknownLoc::get(&context)));
  report->succeeded =
      valid && succeeded(work(context, options, report->output));
  return report.release();
}

} // namespace

StagecutReport *stagecutCompile(const char *model, const char *artifact,
                                const StagecutOption *options,
                                size_t optionCount) {
  return run(options, optionCount,
             [&](MLIRContext &context, const Options &parsed, std::string &) {
               auto compilation = Compilation::open(context, model, parsed);
               return failed(compilation)
                          ? failure()
                          : compilation->writeArtifact(artifact);
             });
}

StagecutReport *stagecutEmit(const char *model, const char *step,
                             const StagecutOption *options,
                             size_t optionCount) {
  auto emit = [&](MLIRContext &context, const Options &parsed,
                  std::string &output) {
    FailureOr<Step> last = lookUpStep(step, UnknownLoc::get(&context));
    if (failed(last))
      return failure();
    auto compilation = Compilation::open(context, model, parsed);
    if (failed(compilation) || failed(compilation->runThrough(*last)))
      return failure();
    llvm::raw_string_ostream stream(output);
    compilation->getModule().print(stream);
    return success();
  };
  return run(options, optionCount, emit);
}

StagecutReport *stagecutInspect(const char *model,
                                const StagecutOption *options,
                                size_t optionCount) {
  auto inspect = [&](MLIRContext &context, const Options &parsed,
                     std::string &output) {
    auto compilation = Compilation::open(context, model, parsed,
                                         /*allowUnbound=*/!parsed.devices);
    if (failed(compilation))
      return failure();
    ModuleOp module = compilation->getModule();
    if (!parsed.devices && compilation->getStep() < Step::Split) {
      output = describeAnnotations(graph::getModel(module));
      return success();
    }
    if (failed(compilation->runThrough(Step::Kernels)))
      return failure();
    program::FunctionOp function = program::getFunction(module);
    if (function)
      output = format::toJson(describeProgram(function));
    return success(function != nullptr);
  };
  return run(options, optionCount, inspect);
}

StagecutReport *stagecutAnnotate(const char *model, const char *output,
                                 const StagecutOption *options,
                                 size_t optionCount) {
  return run(options, optionCount,
             [&](MLIRContext &context, const Options &parsed, std::string &) {
               return annotate(context, model, output, parsed);
             });
}

StagecutReport *stagecutDescribeProfile(const char *artifact,
                                        const double *seconds, size_t count) {
  return run(nullptr, 0,
             [&](MLIRContext &context, const Options &, std::string &output) {
               FailureOr<std::string> text = describeProfile(
                   UnknownLoc::get(&context), artifact, {seconds, count});
               output = text.value_or("");
               return LogicalResult(text);
             });
}

void stagecutSetProgress(StagecutProgress callback, void *data) {
  progress = callback;
  progressData = data;
}

int stagecutReportSucceeded(const StagecutReport *report) {
  return report->succeeded;
}

const char *stagecutReportDiagnostics(const StagecutReport *report) {
  return report->diagnostics.c_str();
}

const char *stagecutReportOutput(const StagecutReport *report) {
  return report->output.c_str();
}

void stagecutReportDestroy(StagecutReport *report) { delete report; }
