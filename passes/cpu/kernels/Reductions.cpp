// Kernels that run a loop for each vector of results. The matmul and the
// convolution here serve the plain build, the types that have no register
// tiles, and depthwise convolution.

#include "passes/cpu/Method.h"
#include "passes/cpu/kernels/Arithmetic.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Nest.h"

namespace stagecut::cpu {
namespace {

/// Enough independent sums to hide the latency of adding to each.
constexpr int64_t accumulators = 4;

/// Each vector of results is worth sharing out by itself.
Nest heavyNest(int64_t width) { return {.width = width, .grain = width}; }

Value accumulate(Emitter &e, Index begin, Index end, Value initial,
                 function_ref<Value(Index, Value)> step) {
  return e
      .fold(begin, end, 1, initial,
            [&](Index index, ValueRange sum) -> Values {
              return {step(index, sum[0])};
            })
      .front();
}

Value multiplyAdd(Emitter &e, Type element, Value a, Value b, Value sum) {
  if (isa<FloatType>(element))
    return e.fma(a, b, sum);
  return arith::AddIOp::create(e, arith::MulIOp::create(e, a, b), sum);
}

/// Visits the taps of the window at the result's position `at` that are not in
/// the padding. `step` gets positions in the input and in the window, in which
/// only the spatial axes are set.
template <typename Op>
Value accumulateWindow(Emitter &e, Op op, ArrayRef<Dim> window,
                       ArrayRef<Index> at, Value initial,
                       function_ref<Value(Indices, Indices, Value)> step) {
  Indices source(at);
  Indices taps(at.size());
  std::function<Value(size_t, Value)> visit = [&](size_t axis, Value sum) {
    if (axis == window.size())
      return step(source, taps, sum);
    int64_t dilation = op.getDilations()[axis];
    Index start =
        at[axis + 2] * op.getStrides()[axis] - e.size(op.getLow()[axis]);
    Index room = e.size(graph::shapeOf(op.getInput())[axis + 2]) - start;
    Index begin = 0;
    Index end = e.size(window[axis]);
    if (op.getLow()[axis] + op.getHigh()[axis] != 0) {
      begin = ceilDiv(max(0 - start, 0), dilation);
      end = min(end, ceilDiv(max(room, 0), dilation));
    }
    return accumulate(e, begin, end, sum, [&](Index tap, Value inner) {
      taps[axis + 2] = tap;
      source[axis + 2] = start + tap * dilation;
      return visit(axis + 1, inner);
    });
  };
  return visit(0, initial);
}

/// Windows are vectorised across channels only.
Nest channelNest(Kernel &kernel, bool channelsAreIndependent) {
  bool vectorised =
      channelsAreIndependent && getInnerAxis(kernel.result()) == 1;
  return {.width = vectorised ? kernel.e.lanes(accumulators) : 1, .grain = 256};
}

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
  if (llvm::is_contained(op.getAxes(), getInnerAxis(input.layout))) {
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
              e, combiner, e.size(run), wide, [&](Index index, int64_t width) {
                return (pointer + index * stride).load(width, stride);
              });
        };
        return accumulate(e, 0, e.size(product(reduced.shape)),
                          e.splat(combiner.identity, lanes.width),
                          [&](Index index, Value sum) {
                            return combiner.combine(
                                sum, readRun(start + e.locate(index, reduced)));
                          });
      });
}

void emit(Kernel &kernel, graph::PoolOp op) {
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  Combiner combiner(e, op.getKind(), input.base.element);
  channelNest(kernel, true).emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) {
    return accumulateWindow(
        e, op, Shape(op.getWindow()), at,
        e.splat(combiner.identity, lanes.width),
        [&](const Indices &source, const Indices &, Value sum) {
          return combiner.combine(sum, input.load(source, {1, lanes.width}));
        });
  });
}

void emit(Kernel &kernel, graph::ConvOp op) {
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  const Operand &filter = kernel.input(op.getFilter());
  Type element = input.base.element;
  Index inputs = e.size(filter.layout.shape[1]);
  Index outputs = e.size(filter.layout.shape[0]) / op.getGroupsAttr().getInt();

  auto produce = [&](ArrayRef<Index> at, Lanes lanes) {
    auto addChannel = [&](Index channel, Value initial) {
      return accumulateWindow(
          e, op, ArrayRef(filter.layout.shape).drop_front(2), at, initial,
          [&](Indices source, Indices tap, Value sum) {
            source[1] = at[1] / outputs * inputs + channel;
            tap[0] = at[1];
            tap[1] = channel;
            Value x = input.load(source, {1, lanes.width});
            return multiplyAdd(e, element, x,
                               filter.load(tap, {0, lanes.width}), sum);
          });
    };
    return accumulate(e, 0, inputs, e.splat(0, lanes.width, element),
                      addChannel);
  };
  channelNest(kernel, isDepthwise(op)).emit(kernel, produce);
}

void emit(Kernel &kernel, graph::MatmulOp op) {
  Emitter &e = kernel.e;
  const Operand &lhs = kernel.input(op.getLhs());
  const Operand &rhs = kernel.input(op.getRhs());
  Type element = lhs.base.element;
  bool alongColumns = getInnerAxis(kernel.result()) == lhs.layout.rank() - 1;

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
