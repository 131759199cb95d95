// Pooling, and the convolutions that have no use for register tiles: depthwise
// ones, those of other types than float32, and those of the plain build.

#include "passes/cpu/Method.h"
#include "passes/cpu/kernels/Arithmetic.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Nest.h"

namespace stagecut::cpu {
namespace {

/// Loops over the taps of `window` that are not in the padding, for the result
/// at `at`. `window` covers the first spatial axes. `step` gets positions in
/// the input and in the filter, in which only those axes are set.
template <typename Op>
Values foldWindow(Emitter &e, Op op, ArrayRef<Dim> window, ArrayRef<Index> at,
                  ValueRange initial,
                  function_ref<Values(Indices, Indices, ValueRange)> step) {
  Indices source(at);
  Indices taps(at.size());
  std::function<Values(size_t, ValueRange)> visit = [&](size_t axis,
                                                        ValueRange sums) {
    if (axis == window.size())
      return step(source, taps, sums);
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
    return e.fold(begin, end, 1, sums, [&](Index tap, ValueRange inner) {
      taps[axis + 2] = tap;
      source[axis + 2] = start + tap * dilation;
      return visit(axis + 1, inner);
    });
  };
  return visit(0, initial);
}

/// Windows are vectorised across channels only.
Nest channelNest(Kernel &kernel, bool channelsAreIndependent) {
  bool vectorised = channelsAreIndependent && kernel.result().innerAxis() == 1;
  return {.width = vectorised ? kernel.e.lanes(accumulators) : 1, .grain = 256};
}

/// Computes `length` neighbours along the last axis together, so that each
/// input vector is loaded once for all the taps that it meets.
void emitDepthwiseStrips(Kernel &kernel, graph::ConvOp op, int64_t length) {
  constexpr int64_t channelsPerItem = 128;
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  const Operand &filter = kernel.input(op.getFilter());
  ArrayRef<Dim> shape = kernel.result().shape;
  ArrayRef<Dim> window = ArrayRef(filter.layout.shape).drop_front(2);
  int64_t last = kernel.result().rank() - 1;
  int64_t stride = op.getStrides().back();
  Pointer results = e.scratch(e.getF32Type(), length * e.lanes());
  Pointer zeros = e.scratch(e.getF32Type(), e.lanes());
  zeros.store(e.splat(0, e.lanes()));

  // Each input position of a strip, with the results and taps that it serves.
  std::map<int64_t, SmallVector<std::pair<int64_t, int64_t>>> uses;
  for (int64_t result = 0; result < length; ++result)
    for (int64_t tap = 0; tap < window.back().getConstantTerm(); ++tap)
      uses[result * stride + tap * op.getDilations().back()].push_back(
          {result, tap});

  auto emitStrip = [&](Indices at, int64_t width) {
    Index first = at[last];
    Index start = first * stride - e.size(op.getLow().back());
    auto addRow = [&](Indices source, Indices tap, ValueRange before) {
      tap[0] = at[1];
      Values weights;
      for (int64_t column = 0; column < window.back().getConstantTerm();
           ++column) {
        tap[last] = column;
        weights.push_back(filter.load(tap, {0, width}));
      }
      source[last] = start;
      Pointer row = input.at(positionOf(source));
      Values sums(before);
      for (const auto &[offset, served] : uses) {
        Value x =
            select(inRange(start + offset, e.size(input.layout.shape[last])),
                   row + offset * input.stride(last), zeros)
                .load(width);
        for (auto [result, column] : served)
          sums[result] = e.fma(x, weights[column], sums[result]);
      }
      return sums;
    };
    Values sums = foldWindow(e, op, window.drop_back(), at,
                             Values(length, e.splat(0, width)), addRow);
    for (int64_t result = 0; result < length; ++result)
      (results + result * e.lanes()).store(sums[result]);
    e.loop(0, min(e.size(shape[last]) - first, length), 1, [&](Index result) {
      at[last] = first + result;
      kernel.finish(positionOf(at), {1, width},
                    (results + result * e.lanes()).load(width));
    });
  };

  // The items are the result's axes with the channels moved to the end.
  Shape items(shape);
  items[last] = ceilDiv(shape[last], length);
  items.erase(items.begin() + 1);
  items.push_back(ceilDiv(shape[1], channelsPerItem));
  e.share(e.size(product(items)), [&](Index item, Index) {
    Indices at = e.split(item, items);
    Index begin = at.pop_back_val() * channelsPerItem;
    at.insert(at.begin() + 1, begin);
    at[last] = at[last] * length;
    for (const Span &span : e.spans(e.size(shape[1]), e.lanes()))
      e.loop(max(span.begin, begin), min(span.end, begin + channelsPerItem),
             span.width, [&](Index channel) {
               at[1] = channel;
               emitStrip(at, span.width);
             });
  });
}

/// How many results fit in the registers beside a row of taps and an input; 0
/// where strips do not apply.
int64_t chooseStripLength(const Kernel &kernel, graph::ConvOp op) {
  constexpr int64_t longest = 8;
  const Operand &input = kernel.input(op.getInput());
  int64_t taps = graph::shapeOf(op.getFilter()).back().getConstantTerm();
  int64_t length =
      std::min(kernel.e.target.vectorRegisters - taps - 1, longest);
  if (kernel.e.plain || !isDepthwise(op) || !input.base.element.isF32() ||
      input.layout.strides[1] != 1 || length < 2)
    return 0;
  // Strips of one length waste the least on the last of them.
  Dim results = std::max<int64_t>(kernel.result().shape.back().upperBound(), 1);
  return ceilDiv(results, ceilDiv(results, length)).getConstantTerm();
}

} // namespace

void emit(Kernel &kernel, graph::PoolOp op) {
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  Combiner combiner(e, op.getKind(), input.base.element);
  channelNest(kernel, true).emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) {
    auto addTap = [&](const Indices &source, const Indices &, ValueRange sum) {
      return Values{
          combiner.combine(sum[0], input.load(source, {1, lanes.width}))};
    };
    return foldWindow(e, op, Shape(op.getWindow()), at,
                      e.splat(combiner.identity, lanes.width), addTap)
        .front();
  });
}

void emit(Kernel &kernel, graph::ConvOp op) {
  if (int64_t length = chooseStripLength(kernel, op))
    return emitDepthwiseStrips(kernel, op, length);

  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  const Operand &filter = kernel.input(op.getFilter());
  Type element = input.base.element;
  Index inputs = e.size(filter.layout.shape[1]);
  Index outputs = e.size(filter.layout.shape[0]) / op.getGroupsAttr().getInt();
  auto produce = [&](ArrayRef<Index> at, Lanes lanes) {
    auto addChannel = [&](Index channel, Value initial) {
      auto addTap = [&](Indices source, Indices tap, ValueRange sum) {
        source[1] = at[1] / outputs * inputs + channel;
        tap[0] = at[1];
        tap[1] = channel;
        Value x = input.load(source, {1, lanes.width});
        return Values{multiplyAdd(e, element, x,
                                  filter.load(tap, {0, lanes.width}), sum[0])};
      };
      return foldWindow(e, op, ArrayRef(filter.layout.shape).drop_front(2), at,
                        initial, addTap)
          .front();
    };
    return accumulate(e, 0, inputs, e.splat(0, lanes.width, element),
                      addChannel);
  };
  channelNest(kernel, isDepthwise(op)).emit(kernel, produce);
}

} // namespace stagecut::cpu
