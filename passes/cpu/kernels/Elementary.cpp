// The coefficients of exp, erf and tanh are minimax fits of the relative error,
// found by Lawson's iteration. Evaluated in float32, each function is within
// 5e-7 of the truth, relatively. NaN stays NaN, since the clamps pass it on.

#include "passes/cpu/kernels/Elementary.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numbers>

namespace stagecut::cpu {
namespace {

/// Coefficients start with the constant one.
Value polynomial(Emitter &e, Value x, ArrayRef<double> coefficients) {
  Value sum = e.splat(coefficients.back(), widthOf(x));
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = e.fma(sum, x, e.splat(coefficient, widthOf(x)));
  return sum;
}

Value clamp(Emitter &e, Value x, double low, double high) {
  return e.atMost(e.atLeast(x, e.splat(low, widthOf(x))),
                  e.splat(high, widthOf(x)));
}

/// x P(x^2) / Q(x^2), for a function that is 1 from `limit` on.
Value saturatingOdd(Emitter &e, Value x, double limit, ArrayRef<double> p,
                    ArrayRef<double> q) {
  x = clamp(e, x, -limit, limit);
  Value square = e.mul(x, x);
  Value numerator = e.mul(x, polynomial(e, square, p));
  return clamp(e, e.div(numerator, polynomial(e, square, q)), -1, 1);
}

/// exp(x) = 2^n * fraction.
struct SplitExp {
  /// A float whose low bits hold the integer n + bias.
  Value biased;
  Value fraction;
};

SplitExp splitExp(Emitter &e, Value x, int bias) {
  auto number = [&](double value) { return e.splat(value, widthOf(x)); };
  // From 2^23 on, floats are integers, so adding this rounds.
  Value shifter = number(0x1.8p23 + bias);
  Value biased = e.fma(x, number(std::numbers::log2e), shifter);
  Value n = e.sub(biased, shifter);
  // ln 2 in two parts, the first short enough for an exact product.
  constexpr double ln2High = 0x1.63p-1;
  Value rest = e.fma(n, number(-ln2High), x);
  rest = e.fma(n, number(ln2High - std::numbers::ln2), rest);
  return {biased, polynomial(e, rest,
                             {1, 1, 0.499992307, 0.166671151, 0.041890276,
                              0.00831250863})};
}

Value bitcast(Emitter &e, Value value, Type element) {
  return arith::BitcastOp::create(e, vectorOf(element, widthOf(value)), value);
}

/// The float whose exponent field is the low bits of `bits`.
Value fromExponent(Emitter &e, Value bits) {
  Value shifted = arith::ShLIOp::create(
      e, bits, e.splat(23, widthOf(bits), e.getI32Type()));
  return bitcast(e, shifted, e.getF32Type());
}

Value emitExp(Emitter &e, Value x) {
  // Scaling in two halves reaches both the subnormal floats and infinity.
  auto [biased, fraction] = splitExp(e, clamp(e, x, -104, 89), 2 * 127);
  Value bits = bitcast(e, biased, e.getI32Type());
  Value half =
      arith::ShRUIOp::create(e, bits, e.splat(1, widthOf(x), e.getI32Type()));
  Value scaled = e.mul(fraction, fromExponent(e, half));
  return e.mul(scaled, fromExponent(e, arith::SubIOp::create(e, bits, half)));
}

Value emitLog(Emitter &e, Value x) {
  int64_t width = widthOf(x);
  auto number = [&](double value) { return e.splat(value, width); };
  auto integer = [&](double value) {
    return e.splat(value, width, e.getI32Type());
  };
  auto where = [&](arith::CmpFPredicate test, double bound, Value a, Value b) {
    return arith::SelectOp::create(
        e, arith::CmpFOp::create(e, test, x, number(bound)), a, b);
  };
  // x = 2^n * m, with m between the roots of 1/2 and 2. Subnormals are scaled.
  constexpr auto below = arith::CmpFPredicate::OLT;
  Value bits = bitcast(e, where(below, 0x1p-126, e.mul(x, number(0x1p24)), x),
                       e.getI32Type());
  Value rootOfHalf =
      bitcast(e, number(std::numbers::sqrt2 / 2), e.getI32Type());
  Value exponent = arith::ShRSIOp::create(
      e, arith::SubIOp::create(e, bits, rootOfHalf), integer(23));
  Value m =
      bitcast(e,
              arith::SubIOp::create(
                  e, bits, arith::ShLIOp::create(e, exponent, integer(23))),
              e.getF32Type());
  Value n = e.sub(arith::SIToFPOp::create(e, x.getType(), exponent),
                  where(below, 0x1p-126, number(24), number(0)));

  // log(m) = 2 atanh(s), by its series.
  Value s = e.div(e.sub(m, number(1)), e.add(m, number(1)));
  Value series =
      polynomial(e, e.mul(s, s), {2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9});
  Value log = e.fma(n, number(std::numbers::ln2), e.mul(s, series));
  log = where(below, HUGE_VAL, log, x);
  log = where(below, 0, number(NAN), log);
  return where(arith::CmpFPredicate::OEQ, 0, number(-HUGE_VAL), log);
}

bool isApproximated(Emitter &e, Value x) {
  return !e.plain && getElementTypeOrSelf(x).isF32();
}

} // namespace

Value emitDecayingExp(Emitter &e, Value x) {
  if (!isApproximated(e, x))
    return callLibrary(e, "exp", x);
  // At -88 the exponent field is 0, and with it the result.
  auto [biased, fraction] =
      splitExp(e, e.atLeast(x, e.splat(-88, widthOf(x))), 127);
  return e.mul(fraction, fromExponent(e, bitcast(e, biased, e.getI32Type())));
}

Value emitElementary(Emitter &e, graph::Scalar function, Value x) {
  if (isApproximated(e, x) && function == graph::Scalar::Exp)
    return emitExp(e, x);
  if (isApproximated(e, x) && function == graph::Scalar::Log)
    return emitLog(e, x);
  if (isApproximated(e, x) && function == graph::Scalar::Erf)
    return saturatingOdd(e, x, 3.9,
                         {1.12837911, 0.189668447, 0.0526682958, 0.00373841589,
                          0.000285063841, 2.06646155e-06},
                         {1, 0.501422048, 0.113819629, 0.0149144158,
                          0.00115739333, 3.82699873e-05});
  if (isApproximated(e, x) && function == graph::Scalar::Tanh)
    return saturatingOdd(
        e, x, 8.5,
        {1, 0.134132415, 0.00353402016, 2.12509385e-05, 1.4269089e-08},
        {1, 0.467465639, 0.0260227248, 0.000334885408, 8.14506507e-07});
  return callLibrary(e, stringifyScalar(function), x);
}

Value callLibrary(Emitter &e, StringRef name, ArrayRef<Value> operands) {
  Type element = getElementTypeOrSelf(operands.front());
  std::string symbol = (name + (element.isF32() ? "f" : "")).str();
  auto module = e.call.getParentRegion()->getParentOfType<ModuleOp>();
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(symbol);
  if (!function) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(module.getBody());
    function = LLVM::LLVMFuncOp::create(
        e, symbol,
        LLVM::LLVMFunctionType::get(
            element, SmallVector<Type>(operands.size(), element)));
  }
  Value result = operands.front();
  for (int64_t lane = 0; lane < widthOf(result); ++lane) {
    Values arguments =
        llvm::map_to_vector(operands, [&](Value operand) -> Value {
          return vector::ExtractOp::create(e, operand, lane);
        });
    result = vector::InsertOp::create(
        e, LLVM::CallOp::create(e, function, arguments).getResult(), result,
        lane);
  }
  return result;
}

} // namespace stagecut::cpu
