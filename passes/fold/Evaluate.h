// Compiles a function without inputs for the host, and runs it.

#ifndef STAGECUT_PASSES_FOLD_EVALUATE_H
#define STAGECUT_PASSES_FOLD_EVALUATE_H

#include "dialects/graph/Ops.h"
#include "mlir/IR/BuiltinOps.h"

namespace stagecut {

/// Gives the bytes of each result of the function in `module`, which is lowered
/// in place. The list is empty if a kernel fails, as for an index out of range.
FailureOr<std::vector<std::vector<char>>> evaluate(ModuleOp module);

} // namespace stagecut

#endif // STAGECUT_PASSES_FOLD_EVALUATE_H
