// In which order a kernel lays out its results.

#ifndef STAGECUT_PASSES_CPU_RESULTORDER_H
#define STAGECUT_PASSES_CPU_RESULTORDER_H

#include "dialects/graph/Layout.h"

namespace stagecut::cpu {

/// For [N, C, ...], with C innermost.
graph::AxisOrder channelsLast(int64_t rank);

/// The order that the kernel writes fastest, unless another one that it writes
/// as fast spares a copy for a reshape or a send. `inputs` has the layout of
/// each input that is computed at run time, and nothing for the others.
graph::AxisOrder
chooseResultOrder(graph::FusionOp fusion,
                  ArrayRef<std::optional<graph::Layout>> inputs);

/// An order in which to copy `source` so that strides can express `reshaped`.
graph::AxisOrder chooseCopyOrder(const graph::Layout &source, Value reshaped);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_RESULTORDER_H
