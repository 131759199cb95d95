// Attention as exporters spell it out:
//
//   s = (q * a) @ (k * b) * c + mask      (each of a, b, c and mask optional)
//   p = softmax(s)
//   y = p @ v   or   select(p != p, 0, p) @ v

#include "passes/simplify/Rewrites.h"

namespace stagecut {
namespace {

using graph::MapOp;
using graph::Scalar;

/// The softmax that gives `weights`, if nothing else needs its result.
graph::SoftmaxOp matchWeights(Match &match, Value weights, bool &zeroNan) {
  if (!weights.hasOneUse())
    return {};
  MapOp select = match.map(weights, Scalar::Select);
  zeroNan = select != nullptr;
  if (select) {
    weights = select.getOperand(2);
    MapOp isNan = match.map(select.getOperand(0), Scalar::Ne);
    if (!isNan || !isNan->hasOneUse() || !weights.hasNUses(3) ||
        isNan.getOperand(0) != weights || isNan.getOperand(1) != weights ||
        graph::getFloatSplat(select.getOperand(1)) != 0)
      return {};
  }
  return match.get<graph::SoftmaxOp>(weights);
}

graph::MatmulOp matchScores(Match &match, Value scores, double &scale) {
  Value product = match.unscaled(scores, scale);
  return scores.hasOneUse() && product.hasOneUse()
             ? match.get<graph::MatmulOp>(product)
             : nullptr;
}

LogicalResult recogniseAttention(graph::MatmulOp op,
                                 PatternRewriter &rewriter) {
  Match match;
  bool zeroNan = false;
  graph::SoftmaxOp softmax = matchWeights(match, op.getLhs(), zeroNan);
  if (!softmax || !softmax.getInput().hasOneUse() ||
      !graph::elementTypeOf(op).isF32())
    return failure();

  Value scores = softmax.getInput();
  Value mask;
  if (MapOp sum = match.map(scores, Scalar::Add)) {
    Match trial;
    double ignored = 1;
    int side = matchScores(trial, sum.getOperand(0), ignored) ? 0 : 1;
    scores = sum.getOperand(side);
    mask = sum.getOperand(1 - side);
  }
  double scale = 1;
  graph::MatmulOp product = matchScores(match, scores, scale);
  if (!product || graph::rankOf(product.getRhs()) != graph::rankOf(op) ||
      graph::rankOf(op.getRhs()) != graph::rankOf(op))
    return failure();
  return match.replace(rewriter, op, [&](graph::Builder &g) {
    return g.attention(product.getLhs(), product.getRhs(), op.getRhs(), mask,
                       scale, zeroNan);
  });
}

/// A pattern of its own, since the factors may become constants only later.
LogicalResult absorbFactors(graph::AttentionOp op, PatternRewriter &rewriter) {
  Match match;
  double scale = op.getScale().convertToDouble();
  Value query = match.unscaled(op.getQuery(), scale);
  Value key = match.unscaled(op.getKey(), scale);
  if ((query == op.getQuery() && key == op.getKey()) ||
      !std::isnormal(static_cast<float>(scale)))
    return failure();
  return match.replace(rewriter, op, [&](graph::Builder &g) {
    return g.attention(query, key, op.getValue(), op.getMask(), scale,
                       op.getZeroNan());
  });
}

} // namespace

void addAttentionPatterns(RewritePatternSet &patterns) {
  patterns.add(recogniseAttention);
  patterns.add(absorbFactors);
}

} // namespace stagecut
