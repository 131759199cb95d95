// The compiler's C API, loaded on first use. The library holds all of LLVM,
// which commands that only run an artifact should not pay to load.

#ifndef STAGECUT_TOOLS_STAGECUT_COMPILER_H
#define STAGECUT_TOOLS_STAGECUT_COMPILER_H

#include <string>
#include <utility>
#include <vector>

namespace stagecut::cli {

/// Names and values, as StagecutOption describes them.
using CompilerOptions = std::vector<std::pair<std::string, std::string>>;

/// Thrown once the compiler's own errors have been printed.
struct CompilerFailure {};

/// `task` is what the line of progress calls it.
void compileModel(const std::string &model, const std::string &artifact,
                  const CompilerOptions &options,
                  const std::string &task = "compiling",
                  bool showWarnings = true);

void annotateModel(const std::string &model, const std::string &output,
                   const CompilerOptions &options);

/// The text of a profile, from the time of each step on one core.
std::string describeProfile(const std::string &artifact,
                            const std::vector<double> &seconds);

/// The MLIR after `step`.
std::string emitModel(const std::string &model, const std::string &step,
                      const CompilerOptions &options);

/// The plan, in JSON.
std::string inspectModel(const std::string &model,
                         const CompilerOptions &options);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_COMPILER_H
