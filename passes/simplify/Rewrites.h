// The parts of the simplify pass, a file each.

#ifndef STAGECUT_PASSES_SIMPLIFY_REWRITES_H
#define STAGECUT_PASSES_SIMPLIFY_REWRITES_H

#include "dialects/graph/Builder.h"
#include "mlir/IR/PatternMatch.h"

namespace stagecut {

void addAlgebraPatterns(RewritePatternSet &patterns);
void addNormPatterns(RewritePatternSet &patterns);
void addAttentionPatterns(RewritePatternSet &patterns);

/// Makes one op of those that compute the same in the same place.
void shareEqualOps(Block &body);

/// Rewrites map(view(x), y) as view(map(x, y')), so that the map can fuse with
/// the op that computes x.
void sinkViews(Block &body);

/// Collects the ops of a subgraph that is to be replaced. Each method gives
/// null, or nothing, for a value that is null or of another form.
class Match {
public:
  template <typename Op>
  Op get(Value value) {
    Op op = value ? value.getDefiningOp<Op>() : nullptr;
    if (op)
      ops.push_back(op);
    return op;
  }

  graph::MapOp map(Value value, graph::Scalar function) {
    auto op = value ? value.getDefiningOp<graph::MapOp>() : nullptr;
    return op && op.getFunction() == function ? get<graph::MapOp>(value)
                                              : nullptr;
  }

  /// x, if `value` is x times or over a constant, by which `factor` is then
  /// multiplied; else `value` itself.
  Value unscaled(Value value, double &factor);

  /// Replaces `root` by what `build` gives, unless placements forbid that.
  LogicalResult replace(PatternRewriter &rewriter, Operation *root,
                        function_ref<Value(graph::Builder &)> build);

private:
  SmallVector<Operation *> ops;
};

} // namespace stagecut

#endif // STAGECUT_PASSES_SIMPLIFY_REWRITES_H
