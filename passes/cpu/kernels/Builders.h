// The builder of each kind of kernel.

#ifndef STAGECUT_PASSES_CPU_KERNELS_BUILDERS_H
#define STAGECUT_PASSES_CPU_KERNELS_BUILDERS_H

#include "passes/cpu/kernels/Kernel.h"

namespace stagecut::cpu {

// Maps.cpp
void emitMaps(Kernel &kernel);

// Movement.cpp
void emit(Kernel &kernel, graph::IotaOp op);
void emit(Kernel &kernel, graph::SizesOp op);
void emit(Kernel &kernel, graph::ConcatOp op);
void emit(Kernel &kernel, graph::PadOp op);
void emit(Kernel &kernel, graph::GatherOp op);

// Reductions.cpp
void emit(Kernel &kernel, graph::ReduceOp op);
void emit(Kernel &kernel, graph::MatmulOp op);

// Windows.cpp
void emit(Kernel &kernel, graph::PoolOp op);
void emit(Kernel &kernel, graph::ConvOp op);

// Rows.cpp
void emit(Kernel &kernel, graph::CumsumOp op);
void emit(Kernel &kernel, graph::SoftmaxOp op);
void emit(Kernel &kernel, graph::NormalizeOp op);

/// Writes exp(x - max(x)) of a row of `count` elements to `row`, which has room
/// for a vector more, and returns their sum. `produce` gives x.
Value emitExponentials(Emitter &e, Pointer row, const Dim &count,
                       function_ref<Value(Index, int64_t width)> produce);

// On register tiles, a file each.
void emitTiledContraction(Kernel &kernel);
void emitWinogradConv(Kernel &kernel);
void emit(Kernel &kernel, graph::AttentionOp op);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_BUILDERS_H
