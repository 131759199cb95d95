// Turns the values that pass between modules into outputs, so that two builds
// can be compared on the inside.

#ifndef STAGECUT_PASSES_VERIFY_EXPOSE_H
#define STAGECUT_PASSES_VERIFY_EXPOSE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stagecut {

/// The values come in the model's order, in windows of bounded size. Appends
/// those of one window, each named after its node and module; past the last
/// window, none. Outside of any module, each node counts as one.
void exposeModuleResults(mlir::func::FuncOp function, int64_t window);

} // namespace stagecut

#endif // STAGECUT_PASSES_VERIFY_EXPOSE_H
