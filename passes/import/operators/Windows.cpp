// Convolutions and pools, over [N, C, ...].

#include "passes/import/operators/Operators.h"

using stagecut::graph::PadMode;
using stagecut::graph::WindowSteps;

namespace stagecut::importer {
namespace {

/// `count` numbers of at least `least`, which is also their default.
Integers readList(Node &n, StringRef name, size_t count, int64_t least) {
  Integers list = n.integers(name);
  if (list.empty())
    list.assign(count, least);
  if (list.size() != count || llvm::any_of(list, [&](int64_t value) {
        return value < least || value > INT32_MAX;
      }))
    n.fail("'" + name + "' needs " + Twine(count) + " numbers from " +
           Twine(least) + " to 2^31 - 1");
  return list;
}

/// The attributes that all these operators share.
struct Windows {
  Windows(Node &n, ArrayRef<int64_t> sizes)
      : input(shapeOf(n.inputOfRank(0, 3)).drop_front(2)), sizes(sizes),
        autoPad(n.choice("auto_pad",
                         {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"})) {
    size_t axes = input.size();
    if (sizes.size() != axes)
      n.fail("needs a window with " + Twine(axes) + " axes");
    Integers pads = readList(n, "pads", 2 * axes, 0);
    if (autoPad != "NOTSET" && llvm::any_of(pads, std::identity()))
      n.fail("has both auto_pad and pads");
    steps = {readList(n, "strides", axes, 1), readList(n, "dilations", axes, 1),
             Shape(pads.begin(), pads.begin() + axes),
             Shape(pads.begin() + axes, pads.end())};
  }

  bool padsToSame() const { return autoPad.starts_with("SAME"); }
  Dim extent(size_t axis) const {
    return (Dim(sizes[axis]) - 1) * steps.dilations[axis] + 1;
  }
  void splitPadding(size_t axis, const Dim &total) {
    Dim half = floorDiv(total, 2);
    steps.low[axis] = autoPad == "SAME_UPPER" ? half : total - half;
    steps.high[axis] = total - steps.low[axis];
  }

  /// Pads so that there is a window for each stride of the input.
  void applyAutoPad() {
    for (size_t i = 0; padsToSame() && i < input.size(); ++i) {
      int64_t stride = steps.strides[i];
      Dim total =
          (ceilDiv(input[i], stride) - 1) * stride + extent(i) - input[i];
      splitPadding(i,
                   provablyAtMost(stride, extent(i)) ? total : max(total, 0));
    }
  }

  /// Admits a last window that hangs over the end, if it starts before the
  /// padding there.
  void roundUp() {
    for (size_t i = 0; autoPad == "NOTSET" && i < input.size(); ++i)
      steps.high[i] = min(steps.high[i] + steps.strides[i], extent(i)) - 1;
  }

  void requireFit(Node &n) const {
    for (size_t i = 0; i < input.size(); ++i)
      n.requireAtMost(extent(i), steps.low[i] + steps.high[i] + input[i],
                      "the window must fit into the padded input");
  }

  ArrayRef<Dim> input;
  Integers sizes;
  StringRef autoPad;
  WindowSteps steps;
};

Integers filterSizes(Node &n) {
  Integers sizes = llvm::map_to_vector(
      shapeOf(n.inputOfRank(1, 3)).drop_front(2),
      [&](const Dim &d) { return n.fixed(d, "a filter's size"); });
  if (n.has("kernel_shape") && n.integers("kernel_shape") != sizes)
    n.fail("'kernel_shape' is not that of the filter " +
           typeOf(n.input(1)).str());
  return sizes;
}

Value convolve(Node &n, Value filter, const WindowSteps &steps) {
  int64_t groups = n.integer("group");
  Shape shape(shapeOf(n.input()));
  shape[1] = shapeOf(filter)[1] * groups;
  return n.conv(n.conform(n.input(), shape, "the channels must fit the filter"),
                filter, groups, steps);
}

Value addBias(Node &n, Value x) {
  Value bias = n.optionalInput(2);
  if (!bias)
    return x;
  Shape channels(rankOf(x) - 1, 1);
  channels[0] = shapeOf(x)[1];
  return n.add(x, n.reshape(bias, channels));
}

Value conv(Node &n) {
  Windows windows(n, filterSizes(n));
  windows.applyAutoPad();
  windows.requireFit(n);
  return addBias(n, convolve(n, n.input(1), windows.steps));
}

Value padWithZeros(Node &n, Value x, ArrayRef<Dim> low, ArrayRef<Dim> high) {
  return n.pad(x, n.scalarLike(x, 0), PadMode::Constant, low, high);
}

/// Cuts an axis of a transposed convolution's filter into two: its taps,
/// mirrored, and the `phases` outputs that share an input position.
Value splitPhases(Node &n, Value filter, int64_t axis, int64_t phases,
                  int64_t dilation) {
  Shape shape(shapeOf(filter));
  Dim extent = (shape[axis] - 1) * dilation + 1;
  auto padEnd = [&](int64_t at, const Dim &amount) {
    Shape high(rankOf(filter), 0);
    high[at] = amount;
    filter = padWithZeros(n, filter, Shape(high.size(), 0), high);
  };
  Shape split = shape;
  split.insert(split.begin() + axis + 1, 1);
  filter = n.reshape(filter, split);
  padEnd(axis + 1, dilation - 1);
  shape[axis] = shape[axis] * dilation;
  filter = n.reshape(filter, shape);
  split[axis] = ceilDiv(extent, phases);
  split[axis + 1] = phases;
  padEnd(axis, split[axis] * phases - shape[axis]);
  return n.reverse(n.reshape(filter, split), axis);
}

/// The result before any padding is taken off. Each position within a stride is
/// a plain convolution with some of the taps, so these are computed as further
/// channels and then interleaved.
Value convolveByPhases(Node &n, const WindowSteps &given) {
  int64_t groups = n.integer("group");
  if (groups < 1)
    n.fail("needs a positive number of groups");
  int64_t axes = std::ssize(given.strides);
  Shape shape(shapeOf(n.input(1)));
  Dim inputs = floorDiv(shape[0], groups);
  Dim outputs = shape[1];
  shape[0] = inputs;
  shape.insert(shape.begin(), groups);
  Value filter = n.reshape(n.input(1), shape);

  WindowSteps steps{.strides = Integers(axes, 1), .dilations = given.dilations};
  Integers phasesFirst{0};
  Integers tapsLast{2, 1};
  Shape merged{groups * outputs * product(Shape(ArrayRef(given.strides))),
               inputs};
  for (int64_t i = 0; i < axes; ++i) {
    // With one phase, the convolution can do the dilating.
    int64_t dilation =
        given.strides[i] == 1 ? 1 : std::exchange(steps.dilations[i], 1);
    int64_t axis = 3 + 2 * i;
    filter = splitPhases(n, filter, axis, given.strides[i], dilation);
    merged.push_back(shapeOf(filter)[axis]);
    steps.low.push_back((merged.back() - 1) * steps.dilations[i]);
    tapsLast.push_back(axis);
    phasesFirst.push_back(axis + 1);
  }
  steps.high = steps.low;
  phasesFirst.append(tapsLast);
  Value y =
      convolve(n, n.reshape(n.transpose(filter, phasesFirst), merged), steps);

  // From [N, groups, phases..., outputs, positions...].
  ArrayRef<Dim> positions = shapeOf(y).drop_front(2);
  Shape split{shapeOf(y)[0], groups};
  llvm::append_range(split, given.strides);
  split.push_back(outputs);
  llvm::append_range(split, positions);
  Integers interleaved{0, 1, 2 + axes};
  Shape result{shapeOf(y)[0], groups * outputs};
  for (int64_t i = 0; i < axes; ++i) {
    interleaved.append({3 + axes + i, 2 + i});
    result.push_back(positions[i] * given.strides[i]);
  }
  return n.reshape(n.transpose(n.reshape(y, split), interleaved), result);
}

Value convTranspose(Node &n) {
  Windows windows(n, filterSizes(n));
  size_t axes = windows.input.size();
  Integers extra = readList(n, "output_padding", axes, 0);
  Integers wanted = readList(n, "output_shape", axes, 0);
  Value y = convolveByPhases(n, windows.steps);
  Shape low{0, 0};
  Shape high{0, 0};
  for (auto [i, size] : llvm::enumerate(windows.input)) {
    int64_t stride = windows.steps.strides[i];
    Dim full = (size - 1) * stride + windows.extent(i) + extra[i];
    if (n.has("output_shape") || windows.padsToSame()) {
      Dim total = full - (n.has("output_shape") ? wanted[i] : size * stride);
      // What the full result falls short by is added at the end.
      windows.splitPadding(i, max(total, 0));
      windows.steps.high[i] = total - windows.steps.low[i];
    }
    Dim end = full - windows.steps.high[i];
    n.requireAtMost(windows.steps.low[i] + 1, end,
                    "the padding must leave a result");
    low.push_back(0 - windows.steps.low[i]);
    high.push_back(end - shapeOf(y)[i + 2]);
  }
  return addBias(n, padWithZeros(n, y, low, high));
}

Windows poolWindows(Node &n) {
  Windows windows(
      n, readList(n, "kernel_shape", rankOf(n.inputOfRank(0, 3)) - 2, 1));
  windows.applyAutoPad();
  return windows;
}

Value pool(Node &n, Reduction kind, Value x, Windows &windows) {
  if (n.integer("ceil_mode"))
    windows.roundUp();
  windows.requireFit(n);
  return n.pool(kind, x, windows.sizes, windows.steps);
}

Value maxPool(Node &n) {
  Windows windows = poolWindows(n);
  return pool(n, Reduction::Max, n.input(), windows);
}

Value averagePool(Node &n) {
  Windows windows = poolWindows(n);
  Shape givenHigh = windows.steps.high;
  Value sums = pool(n, Reduction::Sum, n.input(), windows);

  // The divisor is the same pool of ones at each position that counts.
  WindowSteps steps = windows.steps;
  Shape counted{1, 1};
  for (auto [size, low, high, given] :
       llvm::zip(windows.input, steps.low, steps.high, givenHigh)) {
    counted.push_back(size);
    if (n.integer("count_include_pad")) {
      Dim included = min(given, high);
      counted.back() = std::exchange(low, 0) + size + included;
      high = high - included;
    }
  }
  Shape none(windows.input.size(), 0);
  if (steps.low == none && steps.high == none)
    return n.div(sums,
                 n.cast(n.size(product(llvm::to_vector_of<Dim>(windows.sizes))),
                        elementTypeOf(sums)));
  Value ones = n.broadcast(n.scalarLike(sums, 1), counted);
  return n.div(sums, n.pool(Reduction::Sum, ones, windows.sizes, steps));
}

template <bool global>
Value lpPool(Node &n) {
  Value x = n.inputOfRank(0, 3);
  auto p = static_cast<double>(n.integer("p"));
  Value powers =
      n.map(Scalar::Pow, {n.map(Scalar::Abs, x), n.scalarLike(x, p)});
  Value sums;
  if (global) {
    sums = n.reduce(Reduction::Sum, powers, axesBetween(2, rankOf(x)));
  } else {
    Windows windows = poolWindows(n);
    sums = pool(n, Reduction::Sum, powers, windows);
  }
  return n.map(Scalar::Pow, {sums, n.scalarLike(x, 1 / p)});
}

} // namespace

Operators windowOperators() {
  return {
      {"AveragePool", averagePool},     {"Conv", conv},
      {"ConvTranspose", convTranspose}, {"GlobalLpPool", lpPool<true>},
      {"LpPool", lpPool<false>},        {"MaxPool", maxPool},
  };
}

} // namespace stagecut::importer
