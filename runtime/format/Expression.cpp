// Evaluating the manifest's size expressions, at a point or over ranges.

#include "runtime/format/Expression.h"

#include <algorithm>

namespace stagecut::format {

static bool isLeaf(const Expression::Token &token) {
  return token.kind() == Expression::CONSTANT ||
         token.kind() == Expression::SYMBOL;
}

bool isWellFormed(const Expression &expression, int symbolCount) {
  int depth = 0;
  for (const Expression::Token &token : expression.tokens()) {
    if (!Expression::Kind_IsValid(token.kind()))
      return false;
    if (token.kind() == Expression::SYMBOL &&
        (token.value() < 0 || token.value() >= symbolCount))
      return false;
    depth += isLeaf(token) ? 1 : -1;
    if (depth < 1 || depth > maxExpressionDepth)
      return false;
  }
  return depth == 1;
}

static bool isAlone(const Expression &expression, Expression::Kind kind) {
  return expression.tokens_size() == 1 && expression.tokens(0).kind() == kind;
}

std::optional<int64_t> asConstant(const Expression &expression) {
  if (!isAlone(expression, Expression::CONSTANT))
    return std::nullopt;
  return expression.tokens(0).value();
}

std::optional<int> asSymbol(const Expression &expression) {
  if (!isAlone(expression, Expression::SYMBOL))
    return std::nullopt;
  return static_cast<int>(expression.tokens(0).value());
}

int64_t saturatingMultiply(int64_t lhs, int64_t rhs) {
  int64_t product;
  if (__builtin_mul_overflow(lhs, rhs, &product))
    return (lhs < 0) == (rhs < 0) ? INT64_MAX : INT64_MIN;
  return product;
}

static int64_t saturatingAdd(int64_t lhs, int64_t rhs) {
  int64_t sum;
  if (__builtin_add_overflow(lhs, rhs, &sum))
    return lhs < 0 ? INT64_MIN : INT64_MAX;
  return sum;
}

static int64_t floorDivide(int64_t lhs, int64_t rhs) {
  // INT64_MIN / -1 would trap.
  if (rhs == 0 || rhs == -1)
    return saturatingMultiply(lhs, rhs);
  bool roundedUp = lhs % rhs != 0 && (lhs < 0) != (rhs < 0);
  return lhs / rhs - (roundedUp ? 1 : 0);
}

static int64_t apply(Expression::Kind kind, int64_t lhs, int64_t rhs) {
  switch (kind) {
  case Expression::ADD:
    return saturatingAdd(lhs, rhs);
  case Expression::MULTIPLY:
    return saturatingMultiply(lhs, rhs);
  case Expression::FLOOR_DIVIDE:
    return floorDivide(lhs, rhs);
  case Expression::MIN:
    return std::min(lhs, rhs);
  default:
    return std::max(lhs, rhs);
  }
}

/// Every operator is monotonic in each operand, except across a divisor of
/// zero, so its extremes are at the ends of the ranges or beside that zero.
static Range apply(Expression::Kind kind, Range lhs, Range rhs) {
  Range result = {INT64_MAX, INT64_MIN};
  for (int64_t left : {lhs.min, lhs.max})
    for (int64_t right :
         {rhs.min, rhs.max, int64_t{-1}, int64_t{0}, int64_t{1}}) {
      int64_t value = apply(kind, left, std::clamp(right, rhs.min, rhs.max));
      result = {std::min(result.min, value), std::max(result.max, value)};
    }
  return result;
}

template <typename Leaf>
static auto fold(const Expression &expression, Leaf leaf) {
  decltype(leaf(expression.tokens(0))) stack[maxExpressionDepth];
  stack[0] = leaf(expression.tokens(0));
  int top = 0;
  for (int i = 1; i < expression.tokens_size(); ++i) {
    const Expression::Token &token = expression.tokens(i);
    if (isLeaf(token)) {
      stack[++top] = leaf(token);
    } else {
      --top;
      stack[top] = apply(token.kind(), stack[top], stack[top + 1]);
    }
  }
  return stack[0];
}

int64_t evaluate(const Expression &expression, const int64_t *symbols) {
  return fold(expression, [&](const Expression::Token &token) {
    return token.kind() == Expression::SYMBOL ? symbols[token.value()]
                                              : token.value();
  });
}

Range rangeOf(const Expression &expression, const Function &function) {
  return fold(expression, [&](const Expression::Token &token) {
    if (token.kind() == Expression::CONSTANT)
      return Range{token.value(), token.value()};
    const Symbol &symbol = function.symbols(static_cast<int>(token.value()));
    return Range{symbol.min(), symbol.max()};
  });
}

} // namespace stagecut::format
