// Makes `--memory` hold for the memory that is really planned.
//
// Placement goes by an estimate, since packing, layouts and buffers are chosen
// after it. The limits that it is given are therefore searched for: each trial
// lowers a copy of the model and reads the plan's peaks.

#ifndef STAGECUT_PASSES_FITTING_H
#define STAGECUT_PASSES_FITTING_H

#include "dialects/graph/Dim.h"
#include "mlir/IR/BuiltinOps.h"

namespace stagecut {

/// Bytes for all devices alike, or for each.
using Limits = SmallVector<int64_t>;

/// The loosest limits for placement under which each device of `module` peaks
/// within `memory`. `lower` places a copy and takes it as far as its kernels.
FailureOr<Limits>
fitMemory(ModuleOp module, const Limits &memory,
          function_ref<LogicalResult(ModuleOp, const Limits &)> lower);

} // namespace stagecut

#endif // STAGECUT_PASSES_FITTING_H
