#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "passes/simplify/Passes.h"
#include "passes/simplify/Rewrites.h"

namespace stagecut {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "passes/simplify/Passes.h.inc"

namespace {

/// Exporters share such ops between layers and credit them to any one, so their
/// placements mean nothing.
void unplaceConstantOps(Block &body) {
  DenseSet<Operation *> placeable = graph::findPlaceableOps(body);
  for (auto op : body.getOps<graph::PlacedOp>())
    if (!placeable.contains(op))
      graph::setPlacement(op, {});
}

struct SimplifyPass : impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    RewritePatternSet all(&getContext());
    addAlgebraPatterns(all);
    addNormPatterns(all);
    addAttentionPatterns(all);
    FrozenRewritePatternSet patterns(std::move(all));

    Block &body = getOperation().front();
    auto rewrite = [&] {
      unplaceConstantOps(body);
      shareEqualOps(body);
      // The IR is right after every rewrite, so not converging is no failure.
      (void)applyPatternsGreedily(getOperation(), patterns,
                                  GreedyRewriteConfig()
                                      .setUseTopDownTraversal()
                                      .setRegionSimplificationLevel(
                                          GreedySimplifyRegionLevel::Disabled));
    };
    rewrite();
    sinkViews(body);
    rewrite();
  }
};

} // namespace
} // namespace stagecut
