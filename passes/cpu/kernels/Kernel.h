// A kernel while its code is generated. The builder for its anchor decides the
// loops, and hands each vector of the anchor's result to `finish`, which
// applies the fused maps and stores the results.

#ifndef STAGECUT_PASSES_CPU_KERNELS_KERNEL_H
#define STAGECUT_PASSES_CPU_KERNELS_KERNEL_H

#include "dialects/program/Ops.h"
#include "passes/cpu/kernels/Emitter.h"

namespace stagecut::cpu {

/// A position on some axes taken together, counted in row-major order. Where an
/// operand's strides allow, it is never taken apart.
struct Coordinate {
  graph::AxisOrder axes;
  Index index;
};
using Position = SmallVector<Coordinate>;

/// One coordinate for each axis.
Position positionOf(ArrayRef<Index> indices);

/// The elements of a vector: `width` neighbours along `axis`. With no axis they
/// are all the same element.
struct Lanes {
  static constexpr int64_t noAxis = -1;
  int64_t axis = noAxis;
  int64_t width = 1;
};

struct Operand {
  Pointer base;
  graph::Layout layout;

  Pointer at(const Position &position) const;
  Index stride(int64_t axis) const;
  Value load(const Position &position, Lanes lanes) const {
    return at(position).load(lanes.width, stride(lanes.axis));
  }
  Value load(ArrayRef<Index> indices, Lanes lanes) const {
    return load(positionOf(indices), lanes);
  }
};

class Kernel {
public:
  /// `addresses` are those of the inputs, then of the outputs. A failure is
  /// reported to the runtime as `site`.
  Kernel(Emitter &e, program::KernelOp op, ValueRange addresses, Index site);

  Emitter &e;
  program::KernelOp op;
  /// Null if there are only maps.
  Operation *anchor;

  /// For a value that the anchor reads.
  const Operand &input(Value argument) const {
    return operands[cast<BlockArgument>(argument).getArgNumber()];
  }
  /// All results have this shape and this order.
  const graph::Layout &result() const { return operands.back().layout; }

  /// The tensor of which `finish` is given a vector: the anchor's result, or an
  /// argument that the builder reads in a way of its own.
  Value provided;

  void finish(const Position &position, Lanes lanes, Value vector);
  /// Starts to fetch what `finish` will touch of the large operands there.
  void prefetch(const Position &position, Lanes lanes) const;
  void fail(Index value);

  /// Without an anchor, axes mean nothing. This joins those that every operand
  /// has next to each other, which makes the inner loop longer.
  void mergeAxes();

private:
  std::vector<Operand> operands;
  Index site;
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_KERNEL_H
