#include "passes/simplify/Rewrites.h"

namespace stagecut {

Value Match::unscaled(Value value, double &factor) {
  auto op = value ? value.getDefiningOp<graph::MapOp>() : nullptr;
  if (!op || (op.getFunction() != graph::Scalar::Mul &&
              op.getFunction() != graph::Scalar::Div))
    return value;
  bool divides = op.getFunction() == graph::Scalar::Div;
  for (int side = divides ? 1 : 0; side < 2; ++side) {
    std::optional<double> number = graph::getFloatSplat(op.getOperand(side));
    // Zero, infinity and extreme factors do not commute with rounding.
    if (!number || !(std::abs(*number) > 1e-9 && std::abs(*number) < 1e9))
      continue;
    factor = divides ? factor / *number : factor * *number;
    ops.push_back(op);
    return op.getOperand(1 - side);
  }
  return value;
}

LogicalResult Match::replace(PatternRewriter &rewriter, Operation *root,
                             function_ref<Value(graph::Builder &)> build) {
  SmallVector<Operation *> all = llvm::to_vector(llvm::reverse(ops));
  all.push_back(root);
  std::optional<graph::Heritage> heritage = graph::Heritage::of(all);
  if (!heritage)
    return rewriter.notifyMatchFailure(root, "the ops are placed apart");
  graph::Builder g(rewriter, root->getLoc(), *heritage);
  rewriter.replaceOp(root, build(g));
  return success();
}

} // namespace stagecut
