#include "passes/lowering/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/cpu/Passes.h"
#include "passes/fuse/Passes.h"
#include "passes/memory/Passes.h"
#include "passes/split/Passes.h"

namespace stagecut {

void addLoweringPasses(OpPassManager &passes, Step first, Step last,
                       const LoweringOptions &options) {
  auto includes = [&](Step step) { return first <= step && step <= last; };
  if (includes(Step::Fuse))
    passes.addNestedPass<func::FuncOp>(createFusePass({options.optimize}));
  if (includes(Step::Split))
    passes.addPass(createSplitStagesPass({options.devices}));
  OpPassManager &device = passes.nest<program::DeviceOp>();
  if (includes(Step::Calls))
    device.addPass(createLowerToCallsPass({options.target, options.optimize}));
  if (includes(Step::Memory)) {
    device.addPass(createPlanMemoryPass());
    device.addPass(createInsertBarriersPass());
  }
  if (includes(Step::Kernels))
    device.addPass(createGenerateKernelsPass({options.target}));
}

} // namespace stagecut
