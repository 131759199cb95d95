// Arithmetic, comparisons, logic and casts.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

template <Scalar function>
Value direct(Node &n) {
  return n.map(function, n.inputs());
}

template <Scalar function>
Value swapped(Node &n) {
  return n.map(function, {n.input(1), n.input(0)});
}

template <Scalar function>
Value variadic(Node &n) {
  Value result = n.input();
  for (Value next : n.inputs().drop_front())
    result = n.map(function, {result, next});
  return result;
}

Value mean(Node &n) {
  Value sum = variadic<Scalar::Add>(n);
  return n.div(sum, n.scalarLike(sum, n.inputs().size()));
}

/// Opsets 9 to 12 allow integers.
Value errorFunction(Node &n) {
  Value x = n.input();
  Value real = isFloat(x) ? x : n.cast(x, n.builder.getF64Type());
  return n.cast(n.map(Scalar::Erf, real), elementTypeOf(x));
}

Value sign(Node &n) {
  Value x = n.input();
  Value zero = n.scalarLike(x, 0);
  // Zero and NaN stay what they are.
  Value rest = n.select(n.map(Scalar::Lt, {x, zero}), n.scalarLike(x, -1), x);
  return n.select(n.map(Scalar::Lt, {zero, x}), n.scalarLike(x, 1), rest);
}

Value power(Node &n) {
  Value base = n.input(0);
  Value exponent = n.input(1);
  Type common = elementTypeOf(base);
  if (common != elementTypeOf(exponent) && isFloat(exponent))
    common = n.builder.getF64Type();
  else if (common != elementTypeOf(exponent) && !isFloat(base))
    common = n.builder.getI64Type();
  return n.cast(
      n.map(Scalar::Pow, {n.cast(base, common), n.cast(exponent, common)}),
      elementTypeOf(base));
}

/// The remainder of sizes by positive sizes, as the simplest expression.
Value sizeModulo(Node &n) {
  Shape shape = n.commonShape(shapeOf(n.input(0)), shapeOf(n.input(1)));
  std::optional<Elements> lhs = elementsOf(n.broadcast(n.input(0), shape));
  std::optional<Elements> rhs = elementsOf(n.broadcast(n.input(1), shape));
  Type element = elementTypeOf(n.input());
  if (!lhs || !rhs || !element.isSignlessInteger(64) ||
      elementTypeOf(n.input(1)) != element)
    return {};
  for (auto [a, b] : llvm::zip(*lhs, *rhs)) {
    if (b.lowerBound() <= 0 || !isTame(a) || !isTame(b))
      return {};
    a = a - floorDiv(a, b) * b;
  }
  return n.constant(*lhs, shape, element);
}

Value modulo(Node &n) {
  if (n.integer("fmod"))
    return direct<Scalar::Rem>(n);
  if (isFloat(n.input()))
    n.fail("floats need the attribute fmod = 1");
  if (Value known = sizeModulo(n))
    return known;
  // The result takes the divisor's sign.
  Value rest = direct<Scalar::Rem>(n);
  Value divisor = n.input(1);
  Value zero = n.scalarLike(rest, 0);
  Value signsDiffer = n.map(Scalar::Xor, {n.map(Scalar::Lt, {rest, zero}),
                                          n.map(Scalar::Lt, {divisor, zero})});
  Value wrong =
      n.map(Scalar::And, {signsDiffer, n.map(Scalar::Ne, {rest, zero})});
  return n.select(wrong, n.add(rest, divisor), rest);
}

Value bitShift(Node &n) {
  StringRef direction = n.choice("direction", {"LEFT", "RIGHT"});
  return n.map(direction == "LEFT" ? Scalar::Shl : Scalar::Shr, n.inputs());
}

Value isInfinite(Node &n) {
  Value x = n.input();
  Value found = n.broadcast(n.scalar(0, n.builder.getI1Type()), shapeOf(x));
  for (auto [name, infinity] : {std::pair("detect_positive", HUGE_VAL),
                                std::pair("detect_negative", -HUGE_VAL)})
    if (n.integer(name))
      found = n.map(Scalar::Or,
                    {found, n.map(Scalar::Eq, {x, n.scalarLike(x, infinity)})});
  return found;
}

Value clip(Node &n) {
  Value x = n.input();
  auto apply = [&](Scalar function, StringRef name, size_t index) {
    Value limit = n.version() < 11 ? n.scalarLike(x, n.real(name))
                                   : n.optionalInput(index);
    if (limit)
      x = n.map(function, {x, n.reshape(limit, {})});
  };
  apply(Scalar::Max, "min", 1);
  apply(Scalar::Min, "max", 2);
  return x;
}

} // namespace

Operators elementwiseOperators() {
  return {
      {"Abs", direct<Scalar::Abs>},
      {"Acos", direct<Scalar::Acos>},
      {"Acosh", direct<Scalar::Acosh>},
      {"Add", direct<Scalar::Add>},
      {"And", direct<Scalar::And>},
      {"Asin", direct<Scalar::Asin>},
      {"Asinh", direct<Scalar::Asinh>},
      {"Atan", direct<Scalar::Atan>},
      {"Atanh", direct<Scalar::Atanh>},
      {"BitShift", bitShift},
      {"BitwiseAnd", direct<Scalar::And>},
      {"BitwiseNot", direct<Scalar::Not>},
      {"BitwiseOr", direct<Scalar::Or>},
      {"BitwiseXor", direct<Scalar::Xor>},
      {"Cast", [](Node &n) { return n.cast(n.input(), n.elementType("to")); }},
      {"CastLike",
       [](Node &n) { return n.cast(n.input(), elementTypeOf(n.input(1))); }},
      {"Ceil", direct<Scalar::Ceil>},
      {"Clip", clip},
      {"Cos", direct<Scalar::Cos>},
      {"Cosh", direct<Scalar::Cosh>},
      {"Div", direct<Scalar::Div>},
      {"Equal", direct<Scalar::Eq>},
      {"Erf", errorFunction},
      {"Exp", direct<Scalar::Exp>},
      {"Floor", direct<Scalar::Floor>},
      {"Greater", swapped<Scalar::Lt>},
      {"GreaterOrEqual", swapped<Scalar::Le>},
      {"IsInf", isInfinite},
      {"IsNaN",
       [](Node &n) { return n.map(Scalar::Ne, {n.input(), n.input()}); }},
      {"Less", direct<Scalar::Lt>},
      {"LessOrEqual", direct<Scalar::Le>},
      {"Log", direct<Scalar::Log>},
      {"Max", variadic<Scalar::Max>},
      {"Mean", mean},
      {"Min", variadic<Scalar::Min>},
      {"Mod", modulo},
      {"Mul", direct<Scalar::Mul>},
      {"Neg", direct<Scalar::Neg>},
      {"Not", direct<Scalar::Not>},
      {"Or", direct<Scalar::Or>},
      {"Pow", power},
      {"Reciprocal",
       [](Node &n) { return n.div(n.scalarLike(n.input(), 1), n.input()); }},
      {"Round", direct<Scalar::Round>},
      {"Sign", sign},
      {"Sin", direct<Scalar::Sin>},
      {"Sinh", direct<Scalar::Sinh>},
      {"Sqrt", direct<Scalar::Sqrt>},
      {"Sub", direct<Scalar::Sub>},
      {"Sum", variadic<Scalar::Add>},
      {"Tan", direct<Scalar::Tan>},
      {"Tanh", direct<Scalar::Tanh>},
      {"Where", direct<Scalar::Select>},
      {"Xor", direct<Scalar::Xor>},
  };
}

} // namespace stagecut::importer
