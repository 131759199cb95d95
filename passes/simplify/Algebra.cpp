// Rewrites of an op or two into something cheaper.

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/simplify/Rewrites.h"

namespace stagecut {
namespace {

using graph::MapOp;
using graph::Scalar;

LogicalResult dropFactorOfOne(MapOp op, PatternRewriter &rewriter) {
  if (op.getFunction() != Scalar::Mul && op.getFunction() != Scalar::Div)
    return failure();
  for (int side = op.getFunction() == Scalar::Div ? 1 : 0; side < 2; ++side)
    if (graph::getFloatSplat(op.getOperand(side)) == 1) {
      rewriter.replaceOp(op, op.getOperand(1 - side));
      return success();
    }
  return failure();
}

LogicalResult expandSmallPower(MapOp op, PatternRewriter &rewriter) {
  if (op.getFunction() != Scalar::Pow)
    return failure();
  double exponent = graph::getFloatSplat(op.getOperand(1)).value_or(0);
  if (!llvm::is_contained({1.0, 2.0, 3.0, 4.0}, exponent))
    return failure();
  return Match().replace(rewriter, op, [&](graph::Builder &g) {
    Value power = op.getOperand(0);
    for (int factors = 1; factors < exponent; ++factors)
      power = g.map(Scalar::Mul, {power, op.getOperand(0)});
    return power;
  });
}

/// Computes on the elements that differ, and repeats the result.
LogicalResult mapBeforeBroadcast(MapOp op, PatternRewriter &rewriter) {
  ArrayRef<Dim> shape = graph::shapeOf(op);
  Shape distinct(shape.size(), 1);
  for (Value input : op.getInputs()) {
    if (graph::getSplat(input))
      continue;
    auto broadcast = input.getDefiningOp<graph::BroadcastOp>();
    if (!broadcast)
      return failure();
    for (auto [size, own] :
         llvm::zip(llvm::reverse(distinct),
                   llvm::reverse(graph::shapeOf(broadcast.getInput()))))
      if (own != 1)
        size = own;
  }
  if (ArrayRef(distinct) == shape)
    return failure();
  return Match().replace(rewriter, op, [&](graph::Builder &g) {
    SmallVector<Value> inputs;
    for (Value input : op.getInputs()) {
      TypedAttr splat = graph::getSplat(input);
      inputs.push_back(
          splat ? g.splat(splat, distinct)
                : g.broadcast(input.getDefiningOp()->getOperand(0), distinct));
    }
    return g.broadcast(op.getFunction() == Scalar::Cast
                           ? g.cast(inputs[0], graph::elementTypeOf(op))
                           : g.map(op.getFunction(), inputs),
                       shape);
  });
}

/// Exporters join the leading axes in order to swap the last two, and then
/// part them again. Strides may not be able to express the joining.
LogicalResult transposeWithoutJoining(graph::ReshapeOp op,
                                      PatternRewriter &rewriter) {
  Match match;
  auto transpose = match.get<graph::TransposeOp>(op.getInput());
  auto inner =
      transpose ? match.get<graph::ReshapeOp>(transpose.getInput()) : nullptr;
  if (!inner || graph::rankOf(inner) < 2 || graph::rankOf(op) < 2)
    return failure();
  int64_t last = graph::rankOf(inner) - 1;
  if (transpose.getPermutation() !=
      ArrayRef(computePermutationVector(last + 1, last, last - 1)))
    return failure();
  Shape source(graph::shapeOf(op));
  std::swap(source.back(), source[source.size() - 2]);
  if (ArrayRef(source) != graph::shapeOf(inner.getInput()) ||
      ArrayRef(source).take_back(2) != graph::shapeOf(inner).take_back(2))
    return failure();
  return match.replace(rewriter, op, [&](graph::Builder &g) {
    return g.moveAxis(inner.getInput(), graph::rankOf(op) - 1,
                      graph::rankOf(op) - 2);
  });
}

} // namespace

void addAlgebraPatterns(RewritePatternSet &patterns) {
  patterns.add(dropFactorOfOne);
  patterns.add(expandSmallPower);
  patterns.add(mapBeforeBroadcast);
  patterns.add(transposeWithoutJoining);
}

} // namespace stagecut
