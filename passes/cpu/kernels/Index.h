// Integer arithmetic in generated code, written as C++ expressions. What is
// known at compile time is computed then, so that the same builder gives
// straight code for fixed sizes and general code for ranged ones.

#ifndef STAGECUT_PASSES_CPU_KERNELS_INDEX_H
#define STAGECUT_PASSES_CPU_KERNELS_INDEX_H

#include "dialects/graph/Dim.h"
#include "mlir/IR/Builders.h"

namespace stagecut::cpu {

/// A constant, or an i64 value. Comparisons give 0 or 1.
class Index {
public:
  Index(int64_t constant = 0) : number(constant) {}
  Index(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  std::optional<int64_t> constant() const {
    return value ? std::nullopt : std::optional(number);
  }
  bool is(int64_t other) const { return constant() == other; }
  Value toValue(ImplicitLocOpBuilder &at) const;
  /// An i1 that says whether this is not 0.
  Value toCondition(ImplicitLocOpBuilder &at) const;

  friend Index operator+(Index lhs, Index rhs);
  friend Index operator-(Index lhs, Index rhs);
  friend Index operator*(Index lhs, Index rhs);
  /// These two are for operands that are not negative.
  friend Index operator/(Index lhs, Index rhs);
  friend Index operator%(Index lhs, Index rhs);
  friend Index operator&(Index lhs, Index rhs);
  friend Index operator|(Index lhs, Index rhs);
  friend Index less(Index lhs, Index rhs);
  friend Index equal(Index lhs, Index rhs);
  friend Index select(Index condition, Index ifSet, Index ifClear);

private:
  template <typename Op, typename Fold, typename... Attributes>
  static Index apply(Index lhs, Index rhs, Fold fold, Attributes... attributes);

  int64_t number = 0;
  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
};

Index less(Index lhs, Index rhs);

inline Index min(Index lhs, Index rhs) {
  return select(less(lhs, rhs), lhs, rhs);
}
inline Index max(Index lhs, Index rhs) {
  return select(less(lhs, rhs), rhs, lhs);
}
/// For operands that are not negative.
inline Index ceilDiv(Index lhs, Index rhs) { return (lhs + rhs - 1) / rhs; }
/// For any signs. Division by zero gives zero, as it does for a Dim.
Index floorDiv(Index lhs, Index rhs);
/// Whether `index` is one of 0 to `size` - 1.
inline Index inRange(Index index, Index size) {
  return less(-1, index) & less(index, size);
}

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_INDEX_H
