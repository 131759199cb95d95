// Layer norm and RMS norm as exporters spell them out:
//
//   d = x - mean(x)                 (layer norm only)
//   y = d / sqrt(mean(d * d) + e)   or   d * (1 / sqrt(...))
//
// Only y is replaced, so the steps stay for any other reader.

#include "passes/simplify/Rewrites.h"

namespace stagecut {
namespace {

using graph::MapOp;
using graph::Scalar;

Value unbroadcast(Match &match, Value value) {
  auto broadcast = match.get<graph::BroadcastOp>(value);
  return broadcast ? broadcast.getInput() : nullptr;
}

/// x, if `value` is its mean along the last axis.
Value matchMean(Match &match, Value value) {
  double factor = 1;
  auto sum = match.get<graph::ReduceOp>(match.unscaled(value, factor));
  if (!sum || sum.getKind() != graph::Reduction::Sum ||
      sum.getAxes() != ArrayRef(graph::rankOf(sum) - 1))
    return {};
  const Dim &count = graph::shapeOf(sum.getInput()).back();
  double error = factor * static_cast<double>(count.getConstantTerm()) - 1;
  return count.isConstant() && std::abs(error) < 1e-12 ? sum.getInput()
                                                       : nullptr;
}

/// e, if `value` is sqrt(mean(d * d) + e).
std::optional<double> matchDeviation(Match &match, Value value, Value d) {
  MapOp root = match.map(value, Scalar::Sqrt);
  MapOp sum = root ? match.map(root.getOperand(0), Scalar::Add) : nullptr;
  if (!sum)
    return std::nullopt;
  int side = graph::getSplat(sum.getOperand(0)) ? 0 : 1;
  MapOp square =
      match.map(matchMean(match, sum.getOperand(1 - side)), Scalar::Mul);
  if (!square || square.getOperand(0) != d || square.getOperand(1) != d)
    return std::nullopt;
  return graph::getFloatSplat(sum.getOperand(side));
}

LogicalResult recogniseNorm(MapOp op, PatternRewriter &rewriter) {
  bool divides = op.getFunction() == Scalar::Div;
  if (!divides && op.getFunction() != Scalar::Mul)
    return failure();
  int side = !divides && op.getOperand(0).getDefiningOp<graph::BroadcastOp>();
  Value d = op.getOperand(side);
  Match match;
  Value deviation = unbroadcast(match, op.getOperand(1 - side));
  if (!divides) {
    MapOp inverse = match.map(deviation, Scalar::Div);
    if (!inverse || graph::getFloatSplat(inverse.getOperand(0)) != 1)
      return failure();
    deviation = inverse.getOperand(1);
  }
  std::optional<double> epsilon = matchDeviation(match, deviation, d);
  if (!epsilon)
    return failure();

  Match centered = match;
  MapOp difference = centered.map(d, Scalar::Sub);
  bool center =
      difference &&
      matchMean(centered, unbroadcast(centered, difference.getOperand(1))) ==
          difference.getOperand(0);
  return (center ? centered : match)
      .replace(rewriter, op, [&](graph::Builder &g) {
        return g.normalize(center ? difference.getOperand(0) : d, *epsilon,
                           center);
      });
}

} // namespace

void addNormPatterns(RewritePatternSet &patterns) {
  patterns.add(recogniseNorm);
}

} // namespace stagecut
