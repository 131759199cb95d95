// Loops over a kernel's results in the order of memory, shared among threads.

#ifndef STAGECUT_PASSES_CPU_KERNELS_NEST_H
#define STAGECUT_PASSES_CPU_KERNELS_NEST_H

#include "passes/cpu/kernels/Kernel.h"

namespace stagecut::cpu {

struct Nest {
  /// The widest vector; a power of two.
  int64_t width = 1;
  /// The most elements of the inner axis that make one item of work; a multiple
  /// of the width.
  int64_t grain = 1024;
  /// Limits the loops to `size` positions from `begin` on one axis.
  int64_t partAxis = Lanes::noAxis;
  Dim partBegin = 0, partSize = 0;

  /// `produce` gives the anchor's value at an index for each axis.
  void emit(Kernel &kernel,
            function_ref<Value(ArrayRef<Index>, Lanes)> produce) const;
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_NEST_H
