#include "passes/import/Emitter.h"

namespace stagecut::importer {

/// Of two sizes that are required to be equal, the one to go on with. It does
/// not depend on their order, so that later ops meet the same one.
static Dim simpler(const Dim &lhs, const Dim &rhs) {
  if (lhs == rhs)
    return lhs;
  auto key = [](const Dim &dim) {
    return std::tuple(!dim.isConstant(), !dim.getAtom(), dim.str().size(),
                      dim.str());
  };
  return key(lhs) < key(rhs) ? lhs : rhs;
}

Value Emitter::finish(Value built) {
  if (!built)
    throw Refusal();
  if (!llvm::all_of(shapeOf(built), isTame))
    fail("a size of the result is too complex an expression; give the "
         "dimensions "
         "that it depends on one size with --dim");
  if (Operation *op = built.getDefiningOp())
    if (std::optional<Elements> elements = evaluate(op))
      return constant(*elements, shapeOf(built), elementTypeOf(built));
  return built;
}

void Emitter::requireEqual(const Dim &lhs, const Dim &rhs,
                           const Twine &reason) {
  if (failed(g.requireEqual(lhs, rhs, reason)))
    throw Refusal();
}

void Emitter::requireAtMost(const Dim &lhs, const Dim &rhs,
                            const Twine &reason) {
  if (failed(g.requireAtMost(lhs, rhs, reason)))
    throw Refusal();
}

Value Emitter::constant(ArrayRef<Dim> elements, ArrayRef<Dim> shape,
                        Type element) {
  auto type = TensorType::getChecked([&] { return emitError(location); }, shape,
                                     element);
  if (!type)
    throw Refusal();
  graph::Builder unplaced(builder, location);
  return materialize(unplaced, elements, type);
}

Value Emitter::scalar(double value, Type element) {
  if (isa<FloatType>(element))
    return constant(fromReal(value), {}, element);
  if (value != std::trunc(value) || std::abs(value) >= 0x1p63)
    fail(llvm::formatv("cannot apply {0:e} to integers", value));
  return constant(Dim(static_cast<int64_t>(value)), {}, element);
}

Value Emitter::iota(const Dim &size, int64_t axis, int64_t rank) {
  Shape shape(rank, 1);
  shape[axis] = size;
  return reshape(finish(g.iota(size)), shape);
}

Value Emitter::reshape(Value input, ArrayRef<Dim> shape) {
  if (shapeOf(input) == shape)
    return input;
  if (Dim count = typeOf(input).getNumElements(); count != product(shape))
    requireEqual(count, product(shape),
                 "reshaping " + str(shapeOf(input)) + " to " + str(shape) +
                     " must keep the number of elements");
  return finish(g.reshape(input, shape));
}

Value Emitter::conform(Value input, ArrayRef<Dim> shape, const Twine &reason) {
  if (shapeOf(input) == shape)
    return input;
  if (shapeOf(input).size() != shape.size())
    fail(reason + ": " + str(shapeOf(input)) + " is not " + str(shape));
  for (auto [own, wanted] : llvm::zip(shapeOf(input), shape))
    requireEqual(own, wanted, reason);
  return finish(g.reshape(input, shape));
}

Value Emitter::squeeze(Value input, ArrayRef<int64_t> axes) {
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(shapeOf(input))) {
    if (llvm::is_contained(axes, static_cast<int64_t>(axis)))
      requireEqual(size, 1, "a squeezed axis must have size 1");
    else
      shape.push_back(size);
  }
  return finish(g.reshape(input, shape));
}

Value Emitter::mergeFrom(Value input, int64_t first) {
  Shape shape(shapeOf(input).take_front(first));
  shape.push_back(product(shapeOf(input).drop_front(first)));
  return reshape(input, shape);
}

Shape Emitter::commonShape(ArrayRef<Dim> lhs, ArrayRef<Dim> rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  Shape shape(lhs);
  for (auto [size, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(rhs)))
    if (other != 1)
      size = size == 1 ? other : simpler(size, other);
  return shape;
}

Value Emitter::prepareBroadcast(Value input, ArrayRef<Dim> shape) {
  Shape fitted(shapeOf(input));
  for (auto [size, wanted] :
       llvm::zip(llvm::reverse(fitted), llvm::reverse(shape)))
    if (size != 1)
      size = wanted;
  if (shapeOf(input) == ArrayRef(fitted))
    return input;
  return conform(input, fitted,
                 str(shapeOf(input)) + " must broadcast to " + str(shape));
}

Value Emitter::broadcast(Value input, ArrayRef<Dim> shape) {
  Value fitted = prepareBroadcast(input, shape);
  Value result = finish(g.broadcast(fitted, shape));
  if (result.getDefiningOp<graph::BroadcastOp>())
    if (TypedAttr splat = graph::getSplat(fitted))
      return g.splat(splat, shape);
  return result;
}

Value Emitter::repeat(Value input, int64_t axis, const Dim &count,
                      bool eachElement) {
  if (count == 1)
    return input;
  Shape merged(shapeOf(input));
  Shape split = merged;
  merged[axis] = merged[axis] * count;
  Dim *copies = split.insert(split.begin() + axis + eachElement, 1);
  input = reshape(input, split);
  *copies = count;
  return reshape(broadcast(input, split), merged);
}

Value Emitter::slice(Value input, ArrayRef<Dim> starts, ArrayRef<int64_t> steps,
                     ArrayRef<Dim> shape) {
  if (shape == shapeOf(input) && llvm::count(steps, 1) == std::ssize(steps) &&
      llvm::all_of(starts, [](const Dim &start) { return start == 0; }))
    return input;
  return finish(g.slice(input, starts, steps, shape));
}

Value Emitter::sliceAxis(Value input, int64_t axis, const Dim &start,
                         const Dim &count, int64_t step) {
  Shape shape(shapeOf(input));
  Shape starts(shape.size(), 0);
  Integers steps(shape.size(), 1);
  std::tie(starts[axis], steps[axis], shape[axis]) =
      std::tie(start, step, count);
  return slice(input, starts, steps, shape);
}

Value Emitter::reverse(Value input, int64_t axis) {
  const Dim &size = shapeOf(input)[axis];
  return size == 1 ? input : sliceAxis(input, axis, size - 1, size, -1);
}

Value Emitter::concat(ArrayRef<Value> inputs, int64_t axis) {
  Shape shape(shapeOf(inputs.front()));
  for (Value input : inputs)
    for (auto [size, own] : llvm::zip(shape, shapeOf(input)))
      size = simpler(size, own);
  SmallVector<Value> parts;
  for (Value input : inputs) {
    if (axis < rankOf(input))
      shape[axis] = shapeOf(input)[axis];
    parts.push_back(
        conform(input, shape, "joined tensors must agree on the other axes"));
  }
  Value first = parts.front();
  llvm::erase_if(parts, [&](Value part) { return shapeOf(part)[axis] == 0; });
  return parts.empty() ? first : finish(g.concat(parts, axis));
}

Value Emitter::pad(Value input, Value value, graph::PadMode mode,
                   ArrayRef<Dim> low, ArrayRef<Dim> high) {
  Shape starts, kept, before, after;
  bool grows = false;
  for (auto [size, first, last] : llvm::zip(shapeOf(input), low, high)) {
    starts.push_back(max(first * -1, 0));
    kept.push_back(size + min(first, 0) + min(last, 0));
    before.push_back(max(first, 0));
    after.push_back(max(last, 0));
    Dim added = before.back() + after.back();
    grows |= added != 0;
    requireAtMost(0, kept.back(), "negative pads must not exceed the axis");
    if (mode != graph::PadMode::Constant)
      requireAtMost(min(added, 1), kept.back(),
                    "padding needs an element to copy");
  }
  input = slice(input, starts, Integers(kept.size(), 1), kept);
  return grows ? finish(g.pad(input, value, mode, before, after)) : input;
}

Value Emitter::map(Scalar function, ArrayRef<Value> inputs) {
  Shape shape;
  for (Value input : inputs)
    shape = commonShape(shape, shapeOf(input));
  return finish(g.map(function, llvm::map_to_vector(inputs, [&](Value input) {
                        return prepareBroadcast(input, shape);
                      })));
}

Value Emitter::reduce(Reduction kind, Value input, ArrayRef<int64_t> axes) {
  return axes.empty() ? input : finish(g.reduce(kind, input, axes));
}

Value Emitter::mean(Value input, ArrayRef<int64_t> axes) {
  Dim count = 1;
  for (int64_t axis : axes)
    count = count * shapeOf(input)[axis];
  Value sum = reduce(Reduction::Sum, input, axes);
  return div(sum, cast(size(count), elementTypeOf(input)));
}

Value Emitter::matmul(Value lhs, Value rhs) {
  Shape left(shapeOf(lhs));
  Shape right(shapeOf(rhs));
  left.back() = right.end()[-2] = simpler(left.back(), right.end()[-2]);
  StringRef reason = "the inner sizes of a matrix product must agree";
  lhs = conform(lhs, left, reason);
  rhs = conform(rhs, right, reason);
  if (right.size() > 2) {
    Shape batch =
        commonShape(ArrayRef(left).drop_back(2), ArrayRef(right).drop_back(2));
    for (Value *side : {&lhs, &rhs}) {
      Shape shape = batch;
      llvm::append_range(shape, shapeOf(*side).take_back(2));
      *side = broadcast(*side, shape);
    }
  }
  return finish(g.matmul(lhs, rhs));
}

} // namespace stagecut::importer
