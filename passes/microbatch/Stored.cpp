#include "passes/microbatch/Stored.h"

#include "dialects/graph/Layout.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>

namespace stagecut::microbatch {

using namespace graph;

/// The elements of `op`, or null if they are not stored one by one.
static std::unique_ptr<llvm::MemoryBuffer> readElements(Operation *op) {
  if (auto constant = dyn_cast_if_present<ConstantOp>(op)) {
    DenseElementsAttr value = constant.getValue();
    if (value.isSplat())
      return nullptr;
    if (value.getElementType().isInteger(1))
      return llvm::MemoryBuffer::getMemBufferCopy(
          std::string(value.value_begin<bool>(), value.value_end<bool>()));
    return llvm::MemoryBuffer::getMemBuffer(
        {value.getRawData().data(), value.getRawData().size()}, "a constant",
        /*RequiresNullTerminator=*/false);
  }
  auto weight = dyn_cast_if_present<WeightOp>(op);
  uint64_t fileBytes = 0;
  if (!weight || llvm::sys::fs::file_size(weight.getFile(), fileBytes))
    return nullptr;
  uint64_t bytes = weight.getType().getMaxBytes();
  if (weight.getOffset() + bytes > fileBytes)
    return nullptr;
  auto buffer = llvm::MemoryBuffer::getFileSlice(weight.getFile(), bytes,
                                                 weight.getOffset());
  return buffer ? std::move(*buffer) : nullptr;
}

std::optional<StoredRows> StoredRows::of(Value tensor, const Share &share,
                                         const Dim &batch) {
  auto slice = tensor.getDefiningOp<SliceOp>();
  Value stored = slice ? slice.getInput() : tensor;
  std::optional<Layout> layout = Layout::plain(shapeOf(stored));
  if (slice)
    layout = layout->through(slice);
  if (!layout || !layout->isStatic() || product(layout->shape) == 0 ||
      !(share.isWhole() || (batch.isConstant() && share.outer == 1)))
    return std::nullopt;
  StoredRows self;
  self.source = readElements(stored.getDefiningOp());
  if (!self.source)
    return std::nullopt;

  self.width = byteWidth(elementTypeOf(tensor));
  self.start = self.source->getBufferStart() +
               layout->offset.getConstantTerm() * self.width;
  for (auto [size, stride] : llvm::zip(layout->shape, layout->strides)) {
    self.rowShape.push_back(size.getConstantTerm());
    self.strides.push_back(stride.getConstantTerm() * self.width);
  }
  if (!share.isWhole()) {
    self.rows = batch.getConstantTerm();
    self.rowShape[share.axis] /= self.rows;
    self.rowStride = self.strides[share.axis] * self.rowShape[share.axis];
  }
  return self;
}

static bool allOf(const char *start, ArrayRef<int64_t> shape,
                  ArrayRef<int64_t> strides,
                  function_ref<bool(const char *)> holds) {
  if (shape.empty())
    return holds(start);
  return llvm::all_of(llvm::seq(shape.front()), [&](int64_t index) {
    return allOf(start + index * strides.front(), shape.drop_front(),
                 strides.drop_front(), holds);
  });
}

bool StoredRows::areEqual() const {
  return allOf(start, rowShape, strides, [&](const char *first) {
    return llvm::all_of(llvm::seq<int64_t>(1, rows), [&](int64_t row) {
      return std::memcmp(first, first + row * rowStride, width) == 0;
    });
  });
}

std::optional<RowIndices> StoredRows::asIndices() const {
  // Unsigned, so that differences wrap around.
  auto load = [](const char *at) {
    return llvm::support::endian::read64le(at);
  };
  uint64_t stride = load(start + rowStride) - load(start);
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  bool isEven = allOf(start, rowShape, strides, [&](const char *first) {
    low = std::min(low, static_cast<int64_t>(load(first)));
    high = std::max(high, static_cast<int64_t>(load(first)));
    return llvm::all_of(llvm::seq<int64_t>(1, rows), [&](int64_t row) {
      return load(first + row * rowStride) == load(first) + row * stride;
    });
  });
  if (!isEven)
    return std::nullopt;
  return RowIndices{static_cast<int64_t>(stride), low, high};
}

} // namespace stagecut::microbatch
