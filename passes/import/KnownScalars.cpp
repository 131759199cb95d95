// `graph.map` on known elements. Constants wrap as they do at run time, whereas
// a Dim saturates, so an expression is evaluated only where its bounds show
// that neither happens. Floats get only the correctly rounded functions that
// exporters use to scale sizes.

#include "passes/import/Known.h"

#include "llvm/ADT/APSInt.h"

#include <cmath>

using llvm::APSInt;
using stagecut::graph::Scalar;

namespace stagecut::importer {
namespace {

/// Expressions can double in length with each op.
constexpr size_t maxExpressionLength = 1 << 14;
constexpr int64_t maxMagnitude = int64_t{1} << 62;

bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

APSInt toInteger(const Dim &element, Type type) {
  return APSInt(
      APInt(64, element.getConstantTerm()).trunc(type.getIntOrFloatBitWidth()),
      isUnsigned(type));
}

Dim fromInteger(const APSInt &value) {
  return static_cast<int64_t>(value.extend(64).getZExtValue());
}

std::optional<Dim> castConstant(const Dim &element, Type from, Type to) {
  if (auto real = dyn_cast<FloatType>(to); real && !isa<FloatType>(from)) {
    APFloat result(real.getFloatSemantics());
    result.convertFromAPInt(toInteger(element, from), !isUnsigned(from),
                            APFloat::rmNearestTiesToEven);
    return fromReal(result.convertToDouble());
  }
  if (!isa<FloatType>(from))
    return to.isInteger(1) ? element != 0 : fromInteger(toInteger(element, to));
  // `toAttribute` rounds to the narrower float.
  if (isa<FloatType>(to))
    return element;
  if (to.isInteger(1))
    return toReal(element) != 0;
  APSInt result(to.getIntOrFloatBitWidth(), isUnsigned(to));
  bool isExact = false;
  if (APFloat(toReal(element))
          .convertToInteger(result, APFloat::rmTowardZero, &isExact) ==
      APFloat::opInvalidOp)
    return std::nullopt;
  return fromInteger(result);
}

/// Rounding these results from double to float is the same as rounding once.
std::optional<Dim> onReals(Scalar function, double a, double b) {
  switch (function) {
  case Scalar::Floor:
    return fromReal(std::floor(a));
  case Scalar::Ceil:
    return fromReal(std::ceil(a));
  case Scalar::Sqrt:
    return fromReal(std::sqrt(a));
  case Scalar::Add:
    return fromReal(a + b);
  case Scalar::Sub:
    return fromReal(a - b);
  case Scalar::Mul:
    return fromReal(a * b);
  case Scalar::Div:
    return fromReal(a / b);
  default:
    return std::nullopt;
  }
}

std::optional<Dim> onIntegers(Scalar function, const APSInt &a,
                              const APSInt &b) {
  switch (function) {
  case Scalar::Neg:
    return fromInteger(-a);
  case Scalar::Abs:
    return fromInteger(a.isNegative() ? -a : a);
  case Scalar::Not:
    return fromInteger(~a);
  case Scalar::Add:
    return fromInteger(a + b);
  case Scalar::Sub:
    return fromInteger(a - b);
  case Scalar::Mul:
    return fromInteger(a * b);
  case Scalar::Div:
    return fromInteger(b.isZero() ? b : a / b);
  case Scalar::Rem:
    return fromInteger(b.isZero() ? b : a % b);
  case Scalar::Min:
    return fromInteger(std::min(a, b));
  case Scalar::Max:
    return fromInteger(std::max(a, b));
  case Scalar::And:
    return fromInteger(a & b);
  case Scalar::Or:
    return fromInteger(a | b);
  case Scalar::Xor:
    return fromInteger(a ^ b);
  case Scalar::Eq:
    return a == b;
  case Scalar::Ne:
    return a != b;
  case Scalar::Lt:
    return a < b;
  case Scalar::Le:
    return a <= b;
  default:
    return std::nullopt;
  }
}

/// 1 or 0.
Dim isLess(const Dim &a, const Dim &b) { return min(max(b - a, 0), 1); }
Dim differ(const Dim &a, const Dim &b) { return isLess(a, b) + isLess(b, a); }

std::optional<Dim> onBoolExpressions(Scalar function, const Dim &a,
                                     const Dim &b) {
  switch (function) {
  case Scalar::Not:
    return 1 - a;
  case Scalar::And:
    return min(a, b);
  case Scalar::Or:
    return max(a, b);
  case Scalar::Xor:
    return differ(a, b);
  default:
    return std::nullopt;
  }
}

std::optional<Dim> onExpressions(Scalar function, ArrayRef<Dim> operands,
                                 Type to) {
  const Dim &a = operands.front();
  const Dim &b = operands.back();
  switch (function) {
  case Scalar::Cast:
    if (to.isInteger(1) && !fitsInteger(a, to))
      return min(max(a, a * -1), 1);
    return a;
  case Scalar::Neg:
    return a * -1;
  case Scalar::Abs:
    return max(a, a * -1);
  case Scalar::Add:
    return a + b;
  case Scalar::Sub:
    return a - b;
  case Scalar::Mul:
    return a * b;
  case Scalar::Div:
  case Scalar::Rem: {
    if (b.lowerBound() < (function == Scalar::Rem))
      return std::nullopt;
    Dim quotient = floorDiv(max(a, 0), b) - floorDiv(max(a * -1, 0), b);
    return function == Scalar::Div ? quotient : a - quotient * b;
  }
  case Scalar::Min:
    return min(a, b);
  case Scalar::Max:
    return max(a, b);
  case Scalar::Eq:
    return 1 - min(differ(a, b), 1);
  case Scalar::Ne:
    return min(differ(a, b), 1);
  case Scalar::Lt:
    return isLess(a, b);
  case Scalar::Le:
    return 1 - isLess(b, a);
  case Scalar::Select:
    return b + a * (operands[1] - b);
  default:
    return to.isInteger(1) ? onBoolExpressions(function, a, b) : std::nullopt;
  }
}

} // namespace

bool isTame(const Dim &element) {
  size_t length = 0;
  for (const Dim::Term &term : element.getTerms())
    for (const auto &atom : term.factors)
      length += atom->key.size();
  auto isModest = [](int64_t n) {
    return -maxMagnitude < n && n < maxMagnitude;
  };
  return length <= maxExpressionLength && isModest(element.lowerBound()) &&
         isModest(element.upperBound()) &&
         isModest(element.getConstantTerm()) &&
         llvm::all_of(element.getTerms(), [&](const Dim::Term &term) {
           return isModest(term.coefficient);
         });
}

bool fitsInteger(const Dim &element, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (isUnsigned(type))
    return element.lowerBound() >= 0 &&
           llvm::isUIntN(width, element.upperBound());
  return llvm::isIntN(width, element.lowerBound()) &&
         llvm::isIntN(width, element.upperBound());
}

std::optional<Dim> evaluateScalar(Scalar function, ArrayRef<Dim> operands,
                                  Type from, Type to) {
  const Dim &a = operands.front();
  const Dim &b = operands.back();
  if (function == Scalar::Select && a.isConstant())
    return a == 0 ? b : operands[1];
  if (llvm::all_of(operands, std::mem_fn(&Dim::isConstant))) {
    if (function == Scalar::Cast)
      return castConstant(a, from, to);
    if (isa<FloatType>(from))
      return onReals(function, toReal(a), toReal(b));
    return onIntegers(function, toInteger(a, from), toInteger(b, from));
  }

  auto isExact = [&](const Dim &operand) { return fitsInteger(operand, from); };
  if (isa<FloatType>(to) || !llvm::all_of(operands, isExact))
    return std::nullopt;
  // Exporters clamp sizes with the limits of int64.
  if (function != Scalar::Min && function != Scalar::Max &&
      !llvm::all_of(operands, isTame))
    return std::nullopt;
  std::optional<Dim> result = onExpressions(function, operands, to);
  if (result && fitsInteger(*result, to) &&
      (isTame(*result) || llvm::is_contained(operands, *result)))
    return result;
  return std::nullopt;
}

} // namespace stagecut::importer
