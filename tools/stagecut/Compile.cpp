// `stagecut compile`.

#include "tools/stagecut/Commands.h"
#include "tools/stagecut/File.h"
#include "tools/stagecut/Text.h"

#include <iostream>

namespace fs = std::filesystem;

void stagecut::cli::CompileCommand::execute() const {
  if (emit.empty()) {
    fs::path fallback = fs::path(model).filename().replace_extension(".cut");
    compileModel(model, output.empty() ? fallback.string() : output, options);
    return;
  }
  std::error_code ignored;
  if (fs::equivalent(model, output, ignored))
    fail("'", output, "' is the model itself; give -o another file");
  std::string text = emitModel(model, emit, options);
  if (output.empty())
    std::cout << text;
  else
    writeFile(output, {text});
}
