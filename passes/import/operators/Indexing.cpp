// Operators that choose elements by position.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

/// No axis is this long, so a position or a step may be cut down to it.
Dim limitMagnitude(const Dim &value) {
  constexpr int64_t limit = 2 * TensorType::maxElements;
  return min(max(value, -limit), limit);
}

/// A negative position counts from the end.
Dim fromFront(const Dim &given, const Dim &size) {
  Dim position = limitMagnitude(given);
  return position + size * min(max(position * -1, 0), 1);
}

Value slice(Node &n) {
  Value x = n.input();
  Shape firsts = n.sizes("starts", 1);
  Shape ends = n.sizes("ends", 2);
  Integers axes = n.axes("axes", 3, rankOf(x));
  Shape strides = n.sizes("steps", 4);
  if (axes.empty())
    axes = axesBetween(0, std::min<int64_t>(firsts.size(), rankOf(x)));
  if (strides.empty())
    strides.assign(firsts.size(), 1);
  if (!llvm::all_equal(
          {firsts.size(), ends.size(), axes.size(), strides.size()}))
    n.fail("needs one start, end and step for each sliced axis");

  Shape shape(shapeOf(x));
  Shape starts(shape.size(), 0);
  Integers steps(shape.size(), 1);
  for (auto [axis, first, end, stride] :
       llvm::zip(axes, firsts, ends, strides)) {
    int64_t step = n.fixed(limitMagnitude(stride), "a step");
    if (step == 0)
      n.fail("a step is 0");
    Dim size = shape[axis];
    Dim start = max(fromFront(first, size), 0);
    Dim stop = fromFront(end, size);
    starts[axis] = min(start, step > 0 ? size : size - 1);
    // The clamps that are left out could only make an empty range emptier, and
    // each would double the length of the new size's expression.
    Dim distance =
        step > 0 ? min(stop, size) - start : starts[axis] - max(stop, -1);
    shape[axis] = ceilDiv(max(distance, 0), std::abs(step));
    steps[axis] = shape[axis].upperBound() > 1 ? step : 1;
  }
  return n.slice(x, starts, steps, shape);
}

Values split(Node &n) {
  int64_t axis = n.axis();
  Dim total = shapeOf(n.input())[axis];
  int64_t parts = n.numOutputs();
  Shape sizes = n.sizes("split", 1);
  if (sizes.empty()) {
    sizes.assign(parts, ceilDiv(total, parts));
    // From opset 18 on, the last part may be smaller.
    if (n.version() >= 18)
      sizes.back() = total - sizes.front() * (parts - 1);
  }
  if (std::ssize(sizes) != parts ||
      (n.has("num_outputs") && n.integer("num_outputs") != parts))
    n.fail("needs one output for each part");
  n.requireEqual(std::accumulate(sizes.begin(), sizes.end(), Dim(0)), total,
                 "the parts of a split must add up to the axis");
  Values results;
  Dim start = 0;
  for (const Dim &size : sizes) {
    n.requireAtMost(0, size, "the parts of a split must not be negative");
    results.push_back(n.sliceAxis(n.input(), axis, start, size));
    start = start + size;
  }
  return results;
}

Value gather(Node &n) {
  int64_t axis = n.axis();
  Value indices = n.input(1);
  std::optional<Elements> known = elementsOf(indices, 1);
  if (!known || known->empty())
    return n.gather(n.input(), indices, axis);

  // One known index makes a view, as in x[:, 0].
  Shape shape(shapeOf(n.input()));
  Dim position = fromFront(known->front(), shape[axis]);
  std::string reason =
      "index " + known->front().str() + " must lie within its axis";
  n.requireAtMost(0, position, reason);
  n.requireAtMost(position + 1, shape[axis], reason);
  shape.insert(shape.erase(shape.begin() + axis), rankOf(indices), 1);
  return n.reshape(n.sliceAxis(n.input(), axis, position, 1), shape);
}

/// Each element's own position along `axis` of `shape`.
Value positions(Node &n, ArrayRef<Dim> shape, int64_t axis) {
  return n.broadcast(n.iota(shape[axis], axis, shape.size()), shape);
}

Value gatherElements(Node &n) {
  ArrayRef<Dim> shape = shapeOf(n.input(1));
  if (rankOf(n.input(0)) != std::ssize(shape))
    n.fail("needs indices of the data's rank");
  Values indices;
  for (int64_t axis : axesBetween(0, shape.size()))
    indices.push_back(positions(n, shape, axis));
  indices[n.axis()] = n.cast(n.input(1), n.builder.getI64Type());
  return n.gather(n.input(), indices, 0);
}

Value gatherND(Node &n) {
  Value tuples = n.inputOfRank(1, 1);
  int64_t last = rankOf(tuples) - 1;
  ArrayRef<Dim> shape = shapeOf(tuples).drop_back();
  int64_t length = n.fixed(shapeOf(tuples).back(), "the length of an index");
  int64_t batch = n.integer("batch_dims");
  if (batch < 0 || batch > last || length < 1 ||
      batch + length > rankOf(n.input()))
    n.fail("indexes axes that " + typeOf(n.input()).str() + " does not have");
  Values indices;
  for (int64_t axis = 0; axis < batch; ++axis) {
    n.requireEqual(shape[axis], shapeOf(n.input())[axis],
                   "the data and the indices must have one batch");
    indices.push_back(positions(n, shape, axis));
  }
  for (int64_t i = 0; i < length; ++i)
    indices.push_back(n.reshape(n.sliceAxis(tuples, last, i, 1), shape));
  return n.gather(n.input(), indices, 0);
}

Value triangle(Node &n) {
  Value x = n.inputOfRank(0, 2);
  Value diagonal = n.diagonals(shapeOf(x));
  Value k = n.optionalInput(1) ? n.reshape(n.input(1), {}) : n.size(0);
  Value kept = n.integer("upper") ? n.map(Scalar::Le, {k, diagonal})
                                  : n.map(Scalar::Le, {diagonal, k});
  return n.select(kept, x, n.scalarLike(x, 0));
}

Value oneHot(Node &n) {
  Type i64 = n.builder.getI64Type();
  std::optional<Elements> known = elementsOf(n.cast(n.input(1), i64), 1);
  Dim depth = known && !known->empty() ? known->front() : n.knownSize(1);
  Shape shape(shapeOf(n.input()));
  int64_t axis = n.axis(n.integer("axis"), shape.size() + 1);
  shape.insert(shape.begin() + axis, 1);
  Value index = n.reshape(n.cast(n.input(), i64), shape);
  if (n.version() >= 11)
    index = n.select(n.map(Scalar::Lt, {index, n.size(0)}),
                     n.add(index, n.size(depth)), index);
  Value values = n.reshape(n.input(2), Dim(2));
  auto value = [&](int64_t i) {
    return n.reshape(n.sliceAxis(values, 0, i, 1), {});
  };
  return n.select(n.map(Scalar::Eq, {index, n.iota(depth, axis, shape.size())}),
                  value(1), value(0));
}

} // namespace

Operators indexingOperators() {
  return {
      {"Gather", gather},     {"GatherElements", gatherElements},
      {"GatherND", gatherND}, {"OneHot", oneHot},
      {"Slice", slice},       {"Split", split},
      {"Trilu", triangle},
  };
}

} // namespace stagecut::importer
