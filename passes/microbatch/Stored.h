// The rows of a constant or a weight. A model that was exported with a fixed
// batch may hold a copy of a tensor for each row, or the rows' numbers.

#ifndef STAGECUT_PASSES_MICROBATCH_STORED_H
#define STAGECUT_PASSES_MICROBATCH_STORED_H

#include "passes/microbatch/Rules.h"
#include "llvm/Support/MemoryBuffer.h"

namespace stagecut::microbatch {

class StoredRows {
public:
  /// For a constant, a weight that can be read, or a fixed slice of either.
  /// A whole share is one row.
  static std::optional<StoredRows> of(Value tensor, const Share &share,
                                      const Dim &batch);

  /// Bit for bit.
  bool areEqual() const;
  /// For elements of type i64.
  std::optional<RowIndices> asIndices() const;

private:
  std::unique_ptr<llvm::MemoryBuffer> source;
  const char *start = nullptr;
  int64_t width = 0;
  int64_t rows = 1;
  /// Strides are in bytes.
  int64_t rowStride = 0;
  SmallVector<int64_t> rowShape, strides;
};

} // namespace stagecut::microbatch

#endif // STAGECUT_PASSES_MICROBATCH_STORED_H
