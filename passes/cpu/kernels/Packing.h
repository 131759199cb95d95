// A panel is a few columns of a matrix of floats, stored row after row.

#ifndef STAGECUT_PASSES_CPU_KERNELS_PACKING_H
#define STAGECUT_PASSES_CPU_KERNELS_PACKING_H

#include "passes/cpu/kernels/Kernel.h"

namespace stagecut::cpu {

/// Copies panel `number` of `matrix` to `panel`, and fills up with zeros. The
/// last axis has the columns, and the others the rows, of which `rowCount` may
/// ask for only the first.
void emitPacking(Emitter &e, const Operand &matrix, Index number,
                 int64_t columns, Pointer panel,
                 std::optional<Index> rowCount = std::nullopt);

/// Calls `body` for the vectors that cover the columns of panel `number`, which
/// for the last panel of `total` columns are fewer.
void forPanelColumns(Emitter &e, Index number, int64_t columns,
                     const Dim &total,
                     function_ref<void(Index column, int64_t width)> body);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_PACKING_H
