#include "passes/cpu/kernels/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace stagecut::cpu {

Value Index::toValue(ImplicitLocOpBuilder &at) const {
  return value ? value
               : arith::ConstantOp::create(at, at.getI64IntegerAttr(number));
}

Value Index::toCondition(ImplicitLocOpBuilder &at) const {
  return arith::CmpIOp::create(at, arith::CmpIPredicate::ne, toValue(at),
                               Index(0).toValue(at));
}

template <typename Op, typename Fold, typename... Attributes>
Index Index::apply(Index lhs, Index rhs, Fold fold, Attributes... attributes) {
  if (!lhs.value && !rhs.value)
    return static_cast<int64_t>(fold(lhs.number, rhs.number));
  ImplicitLocOpBuilder &at = *(lhs.value ? lhs.builder : rhs.builder);
  Value left = lhs.toValue(at);
  Value result = Op::create(at, attributes..., left, rhs.toValue(at));
  if (result.getType().isInteger(1))
    result = arith::ExtUIOp::create(at, at.getI64Type(), result);
  return {at, result};
}

Index operator+(Index lhs, Index rhs) {
  if (lhs.is(0) || rhs.is(0))
    return lhs.is(0) ? rhs : lhs;
  return Index::apply<arith::AddIOp>(lhs, rhs, std::plus());
}

Index operator-(Index lhs, Index rhs) {
  return rhs.is(0) ? lhs : Index::apply<arith::SubIOp>(lhs, rhs, std::minus());
}

Index operator*(Index lhs, Index rhs) {
  if (lhs.is(0) || rhs.is(1))
    return lhs;
  if (lhs.is(1) || rhs.is(0))
    return rhs;
  return Index::apply<arith::MulIOp>(lhs, rhs, std::multiplies());
}

// A divisor of zero is the size of an empty axis, in code that never runs.
Index operator/(Index lhs, Index rhs) {
  if (lhs.is(0) || rhs.is(0) || rhs.is(1))
    return lhs;
  return Index::apply<arith::DivUIOp>(lhs, rhs, std::divides());
}

Index operator%(Index lhs, Index rhs) {
  if (lhs.is(0) || rhs.is(0) || rhs.is(1))
    return 0;
  return Index::apply<arith::RemUIOp>(lhs, rhs, std::modulus());
}

Index operator&(Index lhs, Index rhs) {
  if (lhs.is(0) || rhs.is(0))
    return 0;
  return Index::apply<arith::AndIOp>(lhs, rhs, std::bit_and());
}

Index operator|(Index lhs, Index rhs) {
  return Index::apply<arith::OrIOp>(lhs, rhs, std::bit_or());
}

Index less(Index lhs, Index rhs) {
  return Index::apply<arith::CmpIOp>(lhs, rhs, std::less(),
                                     arith::CmpIPredicate::slt);
}

Index equal(Index lhs, Index rhs) {
  return Index::apply<arith::CmpIOp>(lhs, rhs, std::equal_to(),
                                     arith::CmpIPredicate::eq);
}

Index select(Index condition, Index ifSet, Index ifClear) {
  if (!condition.value)
    return condition.number != 0 ? ifSet : ifClear;
  ImplicitLocOpBuilder &at = *condition.builder;
  Value flag = condition.toCondition(at);
  Value first = ifSet.toValue(at);
  return {at, arith::SelectOp::create(at, flag, first, ifClear.toValue(at))};
}

Index floorDiv(Index lhs, Index rhs) {
  Index flip = select(less(rhs, 0), -1, 1);
  Index dividend = lhs * flip;
  Index divisor = max(rhs * flip, 1);
  Index negative = less(dividend, 0);
  Index magnitude =
      select(negative, divisor - 1 - dividend, dividend) / divisor;
  return select(equal(rhs, 0), 0, select(negative, 0 - magnitude, magnitude));
}

} // namespace stagecut::cpu
