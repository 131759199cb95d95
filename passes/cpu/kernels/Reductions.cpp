// Kernels that run a loop for each vector of results. The matmul here serves
// the plain build, and the types that have no register tiles.

#include "passes/cpu/kernels/Arithmetic.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Nest.h"

namespace stagecut::cpu {
namespace {

/// Each vector of results is worth sharing out by itself.
Nest heavyNest(int64_t width) { return {.width = width, .grain = width}; }

} // namespace

void emit(Kernel &kernel, graph::ReduceOp op) {
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  Combiner combiner(e, op.getKind(), input.base.element);
  graph::Layout reduced = input.layout.select(op.getAxes());
  reduced = reduced.select(reduced.order()).coalesced();

  // The lanes lie along the input's inner axis, whether it is reduced or kept.
  Dim run = 1;
  Dim runStride = 0;
  if (llvm::is_contained(op.getAxes(), input.layout.innerAxis())) {
    run = reduced.shape.pop_back_val();
    runStride = reduced.strides.pop_back_val();
  }
  int64_t wide = e.lanes(accumulators);
  heavyNest(run == 1 ? wide : 1)
      .emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) {
        Pointer start = input.at(positionOf(at));
        auto readRun = [&](Pointer pointer) {
          if (run == 1)
            return pointer.load(lanes.width, input.stride(lanes.axis));
          Index stride = e.size(runStride);
          return reduceVectors(
              e, combiner, run, wide, [&](Index index, int64_t width) {
                return (pointer + index * stride).load(width, stride);
              });
        };
        Dim runs = product(reduced.shape);
        return reduceSpan(e, combiner, {0, e.size(runs), 1}, runs.upperBound(),
                          lanes.width, [&](Index index) {
                            return readRun(start + e.locate(index, reduced));
                          });
      });
}

void emit(Kernel &kernel, graph::MatmulOp op) {
  Emitter &e = kernel.e;
  const Operand &lhs = kernel.input(op.getLhs());
  const Operand &rhs = kernel.input(op.getRhs());
  Type element = lhs.base.element;
  bool alongColumns = kernel.result().innerAxis() == lhs.layout.rank() - 1;

  auto produce = [&](ArrayRef<Index> at, Lanes lanes) {
    Indices left(at);
    Indices right(at.take_back(rhs.layout.rank()));
    return accumulate(
        e, 0, e.size(lhs.layout.shape.back()), e.splat(0, lanes.width, element),
        [&](Index depth, Value sum) {
          left.back() = right[right.size() - 2] = depth;
          Value x = lhs.load(left, {Lanes::noAxis, lanes.width});
          return multiplyAdd(
              e, element, x,
              rhs.load(right, {rhs.layout.rank() - 1, lanes.width}), sum);
        });
  };
  heavyNest(alongColumns ? e.lanes(2) : 1).emit(kernel, produce);
}

} // namespace stagecut::cpu
