// Which algorithm and register tile a kernel gets, by estimated time.

#ifndef STAGECUT_PASSES_CPU_METHOD_H
#define STAGECUT_PASSES_CPU_METHOD_H

#include "dialects/graph/Layout.h"
#include "dialects/program/Ops.h"
#include "passes/target/Target.h"

namespace stagecut::cpu {

/// A nominal core. Choices and cuts depend only on the ratios between these.
namespace nominal {
constexpr double cyclesPerSecond = 3e9;
constexpr double vectorOpsPerCycle = 2;
constexpr double loadsPerCycle = 2;
constexpr double fmaLatency = 4;
constexpr double memoryBytesPerCycle = 4.5;
constexpr double cacheBytesPerCycle = 12;
} // namespace nominal

/// A size as estimates take it: with every symbol at its maximum.
inline double real(const Dim &dim) {
  return static_cast<double>(dim.atMaxima());
}

struct Method {
  program::Algorithm algorithm = program::Algorithm::Vector;
  int64_t tileRows = 0;
  int64_t tileColumns = 0;
  int64_t winograd = 0;
  /// On one core. Estimated only for the algorithms that have a tile.
  double cycles = 0;
};

/// Whether each output channel reads only the input channel of its number.
bool isDepthwise(graph::ConvOp conv);

/// For a matmul, a convolution or attention. `rhs` is the layout of the second
/// operand, and `isWeight` says that it can be packed ahead of time.
Method chooseMethod(Operation *op, const graph::Layout &rhs, bool isWeight,
                    const Target &target);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_METHOD_H
