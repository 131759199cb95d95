#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/microbatch/Passes.h"

namespace stagecut {
#define GEN_PASS_DEF_CUTBATCHPASS
#include "passes/microbatch/Passes.h.inc"

namespace {

struct CutBatchPass : impl::CutBatchPassBase<CutBatchPass> {
  using Base::Base;

  void runOnOperation() override {
    if (rows <= wholeBatch)
      return;
    mlir::emitError(getOperation().getLoc(),
                    "the rows of the batch are not proved to be independent");
    signalPassFailure();
  }
};

} // namespace
} // namespace stagecut
