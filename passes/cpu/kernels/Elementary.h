// Elementary functions: vector code for those that models spend time in, and
// the C library for the rest.

#ifndef STAGECUT_PASSES_CPU_KERNELS_ELEMENTARY_H
#define STAGECUT_PASSES_CPU_KERNELS_ELEMENTARY_H

#include "passes/cpu/kernels/Emitter.h"

namespace stagecut::cpu {

/// A function of one float that has its name in the C library.
Value emitElementary(Emitter &e, graph::Scalar function, Value x);

/// exp(x) for x <= 0 or NaN. Results below the least normal float may be 0.
Value emitDecayingExp(Emitter &e, Value x);

/// Calls the function `name`, or its float32 form, lane by lane.
Value callLibrary(Emitter &e, StringRef name, ArrayRef<Value> operands);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_ELEMENTARY_H
