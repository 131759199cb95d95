#include "passes/cpu/kernels/Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "passes/cpu/kernels/Elementary.h"

namespace stagecut::cpu {
namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;
using graph::Scalar;

Value emitFloat(Emitter &e, Scalar function, Value a, Value b) {
  auto compare = [&](CmpFPredicate predicate) -> Value {
    return arith::CmpFOp::create(e, predicate, a, b);
  };
  switch (function) {
  case Scalar::Neg:
    return arith::NegFOp::create(e, a);
  case Scalar::Abs:
    return math::AbsFOp::create(e, a);
  case Scalar::Floor:
    return math::FloorOp::create(e, a);
  case Scalar::Ceil:
    return math::CeilOp::create(e, a);
  case Scalar::Round:
    return math::RoundEvenOp::create(e, a);
  case Scalar::Sqrt:
    return math::SqrtOp::create(e, a);
  case Scalar::Add:
    return e.add(a, b);
  case Scalar::Sub:
    return e.sub(a, b);
  case Scalar::Mul:
    return e.mul(a, b);
  case Scalar::Div:
    return e.div(a, b);
  // The test of `b` folds away where it is a constant, as in a ReLU.
  case Scalar::Min:
    return arith::SelectOp::create(e, e.isNan(b), b, e.atMost(a, b));
  case Scalar::Max:
    return arith::SelectOp::create(e, e.isNan(b), b, e.atLeast(a, b));
  case Scalar::Eq:
    return compare(CmpFPredicate::OEQ);
  case Scalar::Ne:
    return compare(CmpFPredicate::UNE);
  case Scalar::Lt:
    return compare(CmpFPredicate::OLT);
  case Scalar::Le:
    return compare(CmpFPredicate::OLE);
  case Scalar::Rem:
    return callLibrary(e, "fmod", {a, b});
  case Scalar::Pow:
    return callLibrary(e, "pow", {a, b});
  default:
    return emitElementary(e, function, a);
  }
}

class IntegerArithmetic {
public:
  IntegerArithmetic(Emitter &e, Type element, int64_t width)
      : e(e), element(element), width(width),
        isSigned(!element.isUnsignedInteger() && !element.isInteger(1)) {}

  Value emit(Scalar function, Value a, Value b) {
    switch (function) {
    case Scalar::Neg:
      return negate(a);
    case Scalar::Abs:
      return select(less(a, number(0)), negate(a), a);
    case Scalar::Not:
      return arith::XOrIOp::create(e, a, allOnes());
    case Scalar::Add:
      return arith::AddIOp::create(e, a, b);
    case Scalar::Sub:
      return arith::SubIOp::create(e, a, b);
    case Scalar::Mul:
      return arith::MulIOp::create(e, a, b);
    case Scalar::Div:
      return divide(a, b);
    case Scalar::Rem:
      return select(equal(b, number(0)), b,
                    emit(Scalar::Sub, a, emit(Scalar::Mul, divide(a, b), b)));
    case Scalar::Pow:
      return power(a, b);
    case Scalar::Min:
      return select(less(a, b), a, b);
    case Scalar::Max:
      return select(less(a, b), b, a);
    case Scalar::And:
      return arith::AndIOp::create(e, a, b);
    case Scalar::Or:
      return arith::OrIOp::create(e, a, b);
    case Scalar::Xor:
      return arith::XOrIOp::create(e, a, b);
    case Scalar::Shl:
      return shift<arith::ShLIOp>(a, b);
    case Scalar::Shr:
      return isSigned ? shift<arith::ShRSIOp>(a, b)
                      : shift<arith::ShRUIOp>(a, b);
    case Scalar::Eq:
      return equal(a, b);
    case Scalar::Ne:
      return compare(CmpIPredicate::ne, a, b);
    case Scalar::Lt:
      return less(a, b);
    case Scalar::Le:
      return compare(isSigned ? CmpIPredicate::sle : CmpIPredicate::ule, a, b);
    default:
      llvm_unreachable("the verifier allows this function only on floats");
    }
  }

private:
  Value number(double value) { return e.splat(value, width, element); }
  Value allOnes() {
    return e.splat(e.getIntegerAttr(element, APInt::getAllOnes(bits())), width);
  }
  unsigned bits() const { return element.getIntOrFloatBitWidth(); }
  Value compare(CmpIPredicate predicate, Value a, Value b) {
    return arith::CmpIOp::create(e, predicate, a, b);
  }
  Value equal(Value a, Value b) { return compare(CmpIPredicate::eq, a, b); }
  Value less(Value a, Value b) {
    return compare(isSigned ? CmpIPredicate::slt : CmpIPredicate::ult, a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return arith::SelectOp::create(e, condition, a, b);
  }
  Value negate(Value a) { return arith::SubIOp::create(e, number(0), a); }

  /// Dividing by 0, or the least number by -1, would end the process.
  Value divide(Value a, Value b) {
    Value byZero = equal(b, number(0));
    Value safe = select(byZero, number(1), b);
    if (!isSigned)
      return select(byZero, b, arith::DivUIOp::create(e, a, safe));
    Value byMinusOne = equal(b, allOnes());
    Value quotient =
        arith::DivSIOp::create(e, a, select(byMinusOne, number(1), safe));
    return select(byZero, b, select(byMinusOne, negate(a), quotient));
  }

  template <typename Op>
  Value shift(Value a, Value b) {
    return select(compare(CmpIPredicate::ult, b, number(bits())),
                  Op::create(e, a, b), number(0));
  }

  Value power(Value base, Value exponent) {
    Value product =
        e.fold(0, bits(), 1, {number(1), base, exponent},
               [&](Index, ValueRange state) -> Values {
                 Value odd =
                     equal(emit(Scalar::And, state[2], number(1)), number(1));
                 return {select(odd, emit(Scalar::Mul, state[0], state[1]),
                                state[0]),
                         emit(Scalar::Mul, state[1], state[1]),
                         arith::ShRUIOp::create(e, state[2], number(1))};
               })
            .front();
    // A negative power truncates to 0, but for the bases 1 and -1.
    Value isUnit = equal(emit(Scalar::Abs, base, base), number(1));
    return select(less(exponent, number(0)), select(isUnit, product, number(0)),
                  product);
  }

  Emitter &e;
  Type element;
  int64_t width;
  bool isSigned;
};

TypedAttr getIdentity(Builder &builder, graph::Reduction kind, Type element) {
  bool isMin = kind == graph::Reduction::Min;
  bool isExtreme = isMin || kind == graph::Reduction::Max;
  int one = kind == graph::Reduction::Product;
  if (isa<FloatType>(element))
    return builder.getFloatAttr(
        element, isExtreme ? (isMin ? HUGE_VAL : -HUGE_VAL) : one);
  unsigned bits = element.getIntOrFloatBitWidth();
  if (!isExtreme)
    return builder.getIntegerAttr(element, APInt(bits, one));
  bool isUnsigned = element.isUnsignedInteger() || bits == 1;
  return builder.getIntegerAttr(element,
                                isMin ? APSInt::getMaxValue(bits, isUnsigned)
                                      : APSInt::getMinValue(bits, isUnsigned));
}

Value reduceLanes(Emitter &e, const Combiner &combiner, Value vector) {
  int64_t width = widthOf(vector);
  if (width == 1)
    return vector;
  auto half = static_cast<int64_t>(llvm::PowerOf2Ceil(width) / 2);
  Value low = e.slice(vector, 0, half);
  Value high = e.slice(vector, half, width - half);
  if (width == 2 * half)
    return reduceLanes(e, combiner, combiner.combine(low, high));
  low = reduceLanes(e, combiner, low);
  return combiner.combine(low, reduceLanes(e, combiner, high));
}

} // namespace

Value emitScalar(Emitter &e, Scalar function, Type element,
                 ArrayRef<Value> operands) {
  if (function == Scalar::Select)
    return arith::SelectOp::create(e, operands[0], operands[1], operands[2]);
  if (isa<FloatType>(element))
    return emitFloat(e, function, operands.front(), operands.back());
  return IntegerArithmetic(e, element, widthOf(operands.front()))
      .emit(function, operands.front(), operands.back());
}

Value emitCast(Emitter &e, Value operand, Type from, Type to) {
  int64_t width = widthOf(operand);
  if (to.isInteger(1))
    return emitScalar(e, Scalar::Ne, from, {operand, e.splat(0, width, from)});
  VectorType type = vectorOf(to, width);
  if (type == operand.getType())
    return operand;
  bool widens = to.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  auto convert = [&]<typename Op>() -> Value {
    return Op::create(e, type, operand);
  };
  if (isa<FloatType>(from) && isa<FloatType>(to))
    return widens ? convert.operator()<arith::ExtFOp>()
                  : convert.operator()<arith::TruncFOp>();
  if (isa<FloatType>(from))
    return LLVM::CallIntrinsicOp::create(
               e, type,
               e.getStringAttr(to.isUnsignedInteger() ? "llvm.fptoui.sat"
                                                      : "llvm.fptosi.sat"),
               operand)
        .getResult(0);
  bool isSigned = !from.isUnsignedInteger() && !from.isInteger(1);
  if (isa<FloatType>(to))
    return isSigned ? convert.operator()<arith::SIToFPOp>()
                    : convert.operator()<arith::UIToFPOp>();
  if (!widens)
    return convert.operator()<arith::TruncIOp>();
  return isSigned ? convert.operator()<arith::ExtSIOp>()
                  : convert.operator()<arith::ExtUIOp>();
}

Combiner::Combiner(Emitter &e, graph::Reduction kind, Type element)
    : identity(getIdentity(e, kind, element)) {
  // In the order of graph::Reduction.
  Scalar function = std::array{Scalar::Add, Scalar::Mul, Scalar::Min,
                               Scalar::Max}[llvm::to_underlying(kind)];
  combine = [&e, function, element](Value lhs, Value rhs) {
    return emitScalar(e, function, element, {lhs, rhs});
  };
}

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

Value reduceSpan(Emitter &e, const Combiner &combiner, const Span &span,
                 int64_t mostTerms, int64_t width,
                 function_ref<Value(Index)> produce) {
  // Rounding errors grow with the number of terms added in a row, and a float32
  // sum of ones stops at 2^24. Long sums are therefore sums of blocks.
  constexpr int64_t blockTerms = 1024;
  std::function<Value(Index, Index, int64_t)> reduce = [&](Index begin,
                                                           Index end,
                                                           int64_t terms) {
    int64_t step = terms * span.width;
    return e
        .fold(begin, end, step, e.splat(combiner.identity, width),
              [&](Index index, ValueRange sum) -> Values {
                return {combiner.combine(
                    sum[0], terms == 1 ? produce(index)
                                       : reduce(index, min(index + step, end),
                                                terms / blockTerms))};
              })
        .front();
  };
  int64_t terms = 1;
  while (terms * blockTerms < mostTerms)
    terms *= blockTerms;
  return reduce(span.begin, span.end, terms);
}

Value reduceVectors(Emitter &e, const Combiner &combiner, const Dim &count,
                    int64_t width,
                    function_ref<Value(Index, int64_t)> produce) {
  Value total;
  int64_t most = count.upperBound();
  for (const Span &span : e.spans(e.size(count), width)) {
    Value part = reduceLanes(
        e, combiner,
        reduceSpan(e, combiner, span, most / span.width, span.width,
                   [&](Index index) { return produce(index, span.width); }));
    total = total ? combiner.combine(total, part) : part;
    most = span.width;
  }
  return total;
}

} // namespace stagecut::cpu
