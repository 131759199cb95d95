// Loads and stores of vectors at any stride.

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "passes/cpu/kernels/Emitter.h"

namespace stagecut::cpu {

VectorType vectorOf(Type element, int64_t width) {
  if (element.isUnsignedInteger())
    element =
        IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth());
  return VectorType::get(width, element);
}

/// A bool is a bit in a register and a byte in memory.
static VectorType storedVectorOf(Type element, int64_t width) {
  return vectorOf(element.isInteger(1)
                      ? IntegerType::get(element.getContext(), 8)
                      : element,
                  width);
}

Pointer Pointer::operator+(Index elements) const {
  if (elements.is(0))
    return *this;
  Value moved = LLVM::GEPOp::create(
      *emitter, address.getType(), storedVectorOf(element, 1).getElementType(),
      address, ValueRange{elements.toValue(*emitter)});
  return {emitter, moved, element};
}

Value Pointer::load(int64_t width, Index stride) const {
  Emitter &e = *emitter;
  VectorType type = storedVectorOf(element, width);
  auto read = [&](Type what, Index lane) -> Value {
    return LLVM::LoadOp::create(e, what, (*this + lane * stride).address,
                                graph::byteWidth(element));
  };
  Value vector;
  if (stride.is(1) && width > 1) {
    vector = read(type, 0);
  } else {
    vector = e.broadcast(read(type.getElementType(), 0), width);
    for (int64_t lane = 1; lane < width && !stride.is(0); ++lane)
      vector = vector::InsertOp::create(e, read(type.getElementType(), lane),
                                        vector, lane);
  }
  if (!element.isInteger(1))
    return vector;
  return arith::CmpIOp::create(e, arith::CmpIPredicate::ne, vector,
                               e.splat(0, width, e.getI8Type()));
}

void Pointer::store(Value vector, Index stride) const {
  Emitter &e = *emitter;
  int64_t width = widthOf(vector);
  if (element.isInteger(1))
    vector = arith::ExtUIOp::create(e, storedVectorOf(element, width), vector);
  auto write = [&](Value what, Index lane) {
    LLVM::StoreOp::create(e, what, (*this + lane * stride).address,
                          graph::byteWidth(element));
  };
  if (stride.is(1) && width > 1)
    return write(vector, 0);
  for (int64_t lane = 0; lane < width; ++lane)
    write(vector::ExtractOp::create(e, vector, lane), lane);
}

Pointer select(Index condition, Pointer ifSet, Pointer ifClear) {
  Emitter &e = *ifSet.emitter;
  ifSet.address = arith::SelectOp::create(e, condition.toCondition(e),
                                          ifSet.address, ifClear.address);
  return ifSet;
}

void Pointer::prefetch() const {
  // For reading, into the second cache, as data.
  LLVM::Prefetch::create(*emitter, address, /*rw=*/0, /*hint=*/2, /*cache=*/1);
}

} // namespace stagecut::cpu
