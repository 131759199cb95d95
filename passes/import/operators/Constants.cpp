// Operators that make tensors from attributes and sizes.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

Value constant(Node &n) {
  Type f32 = n.builder.getF32Type();
  if (n.has("value"))
    return n.tensor("value");
  if (n.has("value_int"))
    return n.size(n.integer("value_int"));
  if (n.has("value_float"))
    return n.scalar(n.real("value_float"), f32);
  if (n.has("value_ints"))
    return n.sizeList(llvm::to_vector_of<Dim>(n.integers("value_ints")));
  if (!n.has("value_floats"))
    n.fail("needs a dense value; strings and sparse tensors are not supported");
  Elements elements = llvm::map_to_vector(n.reals("value_floats"), fromReal);
  return n.constant(elements, Dim(std::ssize(elements)), f32);
}

Value constantOfShape(Node &n) {
  Value value = n.has("value") ? n.reshape(n.tensor("value"), {})
                               : n.scalar(0, n.builder.getF32Type());
  return n.broadcast(value, n.knownShape(0));
}

Value shape(Node &n) {
  int64_t rank = rankOf(n.input());
  auto clamp = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t end = n.has("end") ? clamp(n.integer("end")) : rank;
  int64_t start = std::min(clamp(n.integer("start")), end);
  return n.sizeList(shapeOf(n.input()).slice(start, end - start));
}

/// An input of Range as a size, also if it is a float that holds one exactly.
std::optional<Dim> wholeNumber(Node &n, size_t index) {
  Value input = n.input(index);
  if (!isFloat(input))
    return n.knownSize(index);
  constexpr int64_t exactInFloat = 1 << 24;
  std::optional<Elements> known = elementsOf(input);
  if (known && known->size() == 1) {
    double real = toReal(known->front());
    if (real == std::trunc(real) && std::abs(real) <= exactInFloat)
      return static_cast<int64_t>(real);
  }
  auto cast = input.getDefiningOp<graph::MapOp>();
  if (!cast || cast.getFunction() != Scalar::Cast ||
      isFloat(cast.getOperand(0)))
    return std::nullopt;
  known = elementsOf(cast.getOperand(0));
  if (known && known->size() == 1 && known->front().lowerBound() >= 0 &&
      known->front().upperBound() <= exactInFloat)
    return known->front();
  return std::nullopt;
}

Dim rangeLength(Node &n) {
  std::optional<Dim> start = wholeNumber(n, 0);
  std::optional<Dim> limit = wholeNumber(n, 1);
  std::optional<Dim> delta = wholeNumber(n, 2);
  if (start && limit && delta) {
    if (!isTame(*start) || !isTame(*limit) || !isTame(*delta))
      n.fail("the start, limit and delta must be below 2^62");
    if (delta->upperBound() < 0)
      return max(ceilDiv(*start - *limit, *delta * -1), 0);
    n.requireAtMost(1, *delta, "the delta of a range must not be 0");
    return max(ceilDiv(*limit - *start, *delta), 0);
  }
  double length =
      std::ceil((n.knownReals(1)[0] - n.knownReals(0)[0]) / n.knownReals(2)[0]);
  if (!std::isfinite(length) || length > TensorType::maxElements)
    n.fail("the range is endless or too long");
  return static_cast<int64_t>(std::max(length, 0.0));
}

Value range(Node &n) {
  Value start = n.reshape(n.input(0), {});
  Value delta = n.reshape(n.input(2), {});
  n.reshape(n.input(1), {});
  Value result = n.cast(n.iota(rangeLength(n)), elementTypeOf(start));
  if (wholeNumber(n, 2) != Dim(1))
    result = n.mul(result, delta);
  return wholeNumber(n, 0) == Dim(0) ? result : n.add(result, start);
}

Value eyeLike(Node &n) {
  if (rankOf(n.input()) != 2)
    n.fail("needs a matrix, but is given " + typeOf(n.input()).str());
  Value ones = n.map(Scalar::Eq,
                     {n.diagonals(shapeOf(n.input())), n.size(n.integer("k"))});
  return n.cast(ones, n.has("dtype") ? n.elementType("dtype")
                                     : elementTypeOf(n.input()));
}

} // namespace

Operators constantOperators() {
  return {
      {"Constant", constant},
      {"ConstantOfShape", constantOfShape},
      {"EyeLike", eyeLike},
      {"Range", range},
      {"Shape", shape},
      {"Size",
       [](Node &n) { return n.size(typeOf(n.input()).getNumElements()); }},
  };
}

} // namespace stagecut::importer
