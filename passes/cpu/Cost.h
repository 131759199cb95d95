// What graph ops cost on one CPU core, with every symbol at its maximum.

#ifndef STAGECUT_PASSES_CPU_COST_H
#define STAGECUT_PASSES_CPU_COST_H

#include "dialects/graph/Ops.h"
#include "passes/target/Target.h"

namespace stagecut::cpu {

struct Cost {
  /// As the model states them: a faster algorithm does not lower this.
  double flops = 0;
  double seconds = 0;
};

/// A view costs nothing, and a map costs what it adds to a fused kernel. An op
/// with a body costs the sum of it.
Cost estimateCost(Operation *op, const Target &target);

/// What it costs a core to read bytes that another core wrote.
double estimateTransferSeconds(int64_t bytes);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_COST_H
