// From the LLVM dialect to a shared object, all inside this process.

#ifndef STAGECUT_PASSES_LINK_EXECUTABLE_H
#define STAGECUT_PASSES_LINK_EXECUTABLE_H

#include "mlir/IR/BuiltinOps.h"
#include "passes/target/Target.h"

#include <filesystem>

namespace stagecut {

/// Temporary files are left beside `path`.
LogicalResult writeExecutable(ModuleOp code, const Target &target,
                              const std::filesystem::path &path);

} // namespace stagecut

#endif // STAGECUT_PASSES_LINK_EXECUTABLE_H
