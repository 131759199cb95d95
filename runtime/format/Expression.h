// Evaluating the manifest's size expressions.

#ifndef STAGECUT_RUNTIME_FORMAT_EXPRESSION_H
#define STAGECUT_RUNTIME_FORMAT_EXPRESSION_H

#include "runtime/format/manifest.pb.h"

#include <cstdint>
#include <optional>

namespace stagecut::format {

/// The most operands that an expression may have pending at once.
inline constexpr int maxExpressionDepth = 256;

/// The functions below need this to hold.
bool isWellFormed(const Expression &expression, int symbolCount);

/// The value, if the expression is a constant alone.
std::optional<int64_t> asConstant(const Expression &expression);

/// The symbol's index, if the expression is a symbol alone.
std::optional<int> asSymbol(const Expression &expression);

/// Saturates rather than overflows, so an absurd size stays absurd.
int64_t evaluate(const Expression &expression, const int64_t *symbols);

/// Both ends are included.
struct Range {
  int64_t min;
  int64_t max;
};

/// Holds every value that the expression can take in `function`.
Range rangeOf(const Expression &expression, const Function &function);

int64_t saturatingMultiply(int64_t lhs, int64_t rhs);

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_EXPRESSION_H
