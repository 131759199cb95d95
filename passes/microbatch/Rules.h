// What each op needs of its operands to compute one piece of its result.

#ifndef STAGECUT_PASSES_MICROBATCH_RULES_H
#define STAGECUT_PASSES_MICROBATCH_RULES_H

#include "dialects/graph/Ops.h"

namespace stagecut::microbatch {

/// The part of a tensor that a piece computes: all of it, or its own rows.
///
/// The size of `axis` is `outer * batch * inner`, in row-major order, and a
/// piece of n rows has `outer * n * inner` of it. In [s*b, d], `outer` is s.
struct Share {
  bool isWhole() const { return axis < 0; }
  Share along(int64_t other) const { return {other, outer, renumbered}; }
  bool operator==(const Share &) const = default;

  int64_t axis = -1;
  Dim outer = 1;
  /// The batch's first n rows instead of the piece's own. That is how indices
  /// of rows come to count from the start of the piece.
  bool renumbered = false;
};

struct Need {
  Value value;
  Share share;
};

/// Either what is needed, or why that cannot be told.
struct Needs {
  /// For each operand.
  SmallVector<Need> operands;
  /// Completes a sentence about the op.
  StringRef refusal = {};
  /// The op is not needed: its result is the one value in `operands`.
  bool bypassed = false;
};

/// `share` fits the shape of the op's result, and each share that is returned
/// fits its value.
Needs findNeeds(Operation *op, const Share &share, const Dim &batch);

/// The `inner` of a share that is not whole, if the share fits the shape.
std::optional<Dim> findInner(ArrayRef<Dim> shape, const Share &share,
                             const Dim &batch);

/// Each element of an i64 tensor is `stride * row + offset`, where the offset
/// lies in `low..high` and is the same for every row.
struct RowIndices {
  Dim stride, low, high;
};

/// For a share that is renumbered, or whole, which gives a stride of 0.
std::optional<RowIndices> findRowIndices(const Need &indices, const Dim &batch);

} // namespace stagecut::microbatch

#endif // STAGECUT_PASSES_MICROBATCH_RULES_H
