// Views that change nothing, and views of views. Folding only ever bypasses an
// op, so it cannot merge two placements.

#include "dialects/graph/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stagecut::graph {

/// For the ops whose result type says all that they do.
template <typename Op>
static OpFoldResult foldRetyping(Op op) {
  if (op.getInput().getType() == op.getType())
    return op.getInput();
  auto inner = op.getInput().template getDefiningOp<Op>();
  if (!inner)
    return {};
  op.getInputMutable().assign(inner.getInput());
  return op.getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) { return foldRetyping(*this); }

OpFoldResult BroadcastOp::fold(FoldAdaptor) { return foldRetyping(*this); }

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (isIdentityPermutation(getPermutation()))
    return getInput();
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  setPermutation(applyPermutation(inner.getPermutation(), getPermutation()));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  // Forward steps that keep every element must start at the first.
  if (getInput().getType() == getType() &&
      llvm::all_of(getSteps(), [](int64_t step) { return step > 0; }))
    return getInput();
  return {};
}

} // namespace stagecut::graph
