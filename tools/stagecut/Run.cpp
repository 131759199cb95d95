// `stagecut run`.

#include "tools/stagecut/Commands.h"
#include "tools/stagecut/Executable.h"
#include "tools/stagecut/Npy.h"
#include "tools/stagecut/Text.h"

namespace fs = std::filesystem;

namespace stagecut::cli {

/// A name that is one visible file, and differs for different outputs. '%' is
/// always escaped, so the "%-" of a shortened name occurs in no other.
static std::string outputFileName(std::string_view name, size_t position) {
  // File systems allow 255 bytes.
  constexpr size_t maxBytes = 200;
  std::string result;
  for (unsigned char c : name) {
    bool startsCharacter = (c & 0xc0) != 0x80;
    if (result.size() >= maxBytes + (startsCharacter ? 0 : 3))
      return concat(result, "%-", position, ".npy");
    if (c < ' ' || c == 0x7f || c == '/' || c == '%' ||
        (c == '.' && result.empty()))
      result += concat('%', std::hex, std::uppercase, c / 16, c % 16);
    else
      result.push_back(static_cast<char>(c));
  }
  return result + ".npy";
}

static std::string firstValues(const Array &array) {
  constexpr size_t shown = 6;
  std::vector<std::string> values;
  for (size_t i = 0; i < array.size() && i <= shown; ++i)
    values.push_back(i < shown ? formatElement(array, i) : "...");
  return join(values);
}

void RunCommand::execute() const {
  Executable executable(artifact, threads);
  Inputs arrays = executable.readInputs(inputs);
  Request request(executable, arrays);
  check(request.run());

  bool save = !outputDirectory.empty();
  std::error_code error;
  if (save && !fs::create_directories(outputDirectory, error) && error)
    fail("cannot make the folder '", outputDirectory, "': ", error.message());

  Table table({"Output", "Type", "Shape", save ? "File" : "Values"});
  for (size_t i = 0; i < request.results().size(); ++i) {
    const Array &array = request.results()[i];
    const char *name = executable.outputs()[i].name;
    fs::path file = fs::path(outputDirectory) / outputFileName(name, i);
    if (save)
      writeNpy(file, array);
    table.addRow({name, stagecutTypeName(array.type), formatShape(array.shape),
                  save ? file.string() : firstValues(array)});
  }
  table.print();
}

} // namespace stagecut::cli
