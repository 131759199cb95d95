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

Value convolve(Node &n, Value x, Value filter, const WindowSteps &steps) {
  int64_t groups = n.integer("group");
  Shape shape(shapeOf(x));
  shape[1] = shapeOf(filter)[1] * groups;
  Value result = n.conv(n.conform(x, shape, "the channels must fit the filter"),
                        filter, groups, steps);
  Value bias = n.optionalInput(2);
  if (!bias)
    return result;
  Shape channels(rankOf(x) - 1, 1);
  channels[0] = shapeOf(filter)[0];
  return n.add(result, n.reshape(bias, channels));
}

Value conv(Node &n) {
  Windows windows(n, filterSizes(n));
  windows.applyAutoPad();
  windows.requireFit(n);
  return convolve(n, n.input(0), n.input(1), windows.steps);
}

/// From [C, O / groups, ...] to a mirrored [O, C / groups, ...].
Value transposeFilter(Node &n) {
  Value filter = n.input(1);
  int64_t groups = n.integer("group");
  if (groups < 1)
    n.fail("needs a positive number of groups");
  for (int64_t axis : axesBetween(2, rankOf(filter)))
    filter = n.reverse(filter, axis);
  Shape shape(shapeOf(filter));
  Dim inputs = floorDiv(shape[0], groups);
  Dim outputs = shape[1];
  filter = n.reshape(filter, {groups, inputs, outputs,
                              product(ArrayRef(shape).drop_front(2))});
  shape[0] = outputs * groups;
  shape[1] = inputs;
  return n.reshape(n.moveAxis(filter, 1, 2), shape);
}

/// Puts `strides - 1` zeros after each element of the spatial axes.
Value spread(Node &n, Value x, ArrayRef<int64_t> strides) {
  Shape split(shapeOf(x).take_front(2));
  Shape merged = split;
  Shape zeros{0, 0};
  for (auto [size, stride] : llvm::zip(shapeOf(x).drop_front(2), strides)) {
    split.append({size, 1});
    zeros.append({0, stride - 1});
    merged.push_back(size * stride);
  }
  return n.reshape(n.pad(n.reshape(x, split), n.scalarLike(x, 0),
                         PadMode::Constant, Shape(split.size(), 0), zeros),
                   merged);
}

/// A plain convolution of the spread input.
Value convTranspose(Node &n) {
  Windows windows(n, filterSizes(n));
  size_t axes = windows.input.size();
  Integers extra = readList(n, "output_padding", axes, 0);
  Integers wanted = readList(n, "output_shape", axes, 0);
  WindowSteps steps{.strides = Integers(axes, 1),
                    .dilations = windows.steps.dilations};
  Shape cropLow{0, 0};
  Shape cropHigh{0, 0};
  for (auto [i, size] : llvm::enumerate(windows.input)) {
    int64_t stride = windows.steps.strides[i];
    Dim full = (size - 1) * stride + windows.extent(i) + extra[i];
    if (n.has("output_shape") || windows.padsToSame()) {
      Dim total = full - (n.has("output_shape") ? wanted[i] : size * stride);
      // What the full result falls short by is added at the end.
      windows.splitPadding(i, max(total, 0));
      windows.steps.high[i] = total - windows.steps.low[i];
    }
    Dim low = windows.extent(i) - 1 - windows.steps.low[i];
    Dim high = windows.extent(i) - stride - windows.steps.high[i] + extra[i];
    n.requireAtMost(windows.extent(i), low + size * stride + high,
                    "the padding must leave a result");
    steps.low.push_back(max(low, 0));
    steps.high.push_back(max(high, 0));
    cropLow.push_back(min(low, 0));
    cropHigh.push_back(min(high, 0));
  }
  Value x = spread(n, n.input(), windows.steps.strides);
  x = n.pad(x, n.scalarLike(x, 0), PadMode::Constant, cropLow, cropHigh);
  return convolve(n, x, transposeFilter(n), steps);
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
