// Builds one function of a device's code: its loops, its share of the work and
// its memory accesses.
//
//   e.share(e.size(rows), [&](Index row, Index) {
//     Pointer at = matrix + row * stride;
//     at.store(e.mul(at.load(8), e.splat(2.0, 8)));
//   });
//
// All data are vectors. A scalar is a vector of width 1, so that one builder
// serves full vectors, their remainders and the plain build.

#ifndef STAGECUT_PASSES_CPU_KERNELS_EMITTER_H
#define STAGECUT_PASSES_CPU_KERNELS_EMITTER_H

#include "dialects/graph/Layout.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "passes/cpu/kernels/Index.h"
#include "passes/target/Target.h"
#include "llvm/ADT/StringMap.h"

namespace stagecut::cpu {

class Emitter;
using Values = SmallVector<Value>;
using Indices = SmallVector<Index>;

inline int64_t widthOf(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

/// Of vectors whose lanes hold `element`, a graph tensor's element type.
VectorType vectorOf(Type element, int64_t width);

struct Pointer {
  Emitter *emitter = nullptr;
  Value address;
  /// As in a graph tensor.
  Type element;

  Pointer operator+(Index elements) const;
  /// The lanes are `stride` elements apart.
  Value load(int64_t width, Index stride = 1) const;
  void store(Value vector, Index stride = 1) const;
  /// Never faults, wherever it points.
  void prefetch() const;
};

Pointer select(Index condition, Pointer ifSet, Pointer ifClear);

/// A part of an axis that is covered by vectors of one width.
struct Span {
  Index begin, end;
  int64_t width;
};

class Emitter : public ImplicitLocOpBuilder {
public:
  /// Starts the body of `function`, whose first arguments are the StagecutCall
  /// and the thread's number.
  Emitter(LLVM::LLVMFuncOp function, const Target &target,
          ArrayRef<const Atom *> symbols);

  const Target &target;
  Value call;
  /// This thread's place among those that share the work.
  Index thread, threads = 1;
  /// Take elementary functions from the C library, and keep to scalars.
  bool plain = false;

  Index size(const Dim &dim);
  /// The position on each axis of the `flat`-th element of `shape`.
  Indices split(Index flat, ArrayRef<Dim> shape);
  /// Where the `flat`-th element lies, leaving out the layout's offset.
  Index locate(Index flat, const graph::Layout &layout);

  void loop(Index begin, Index end, int64_t step,
            function_ref<void(Index)> body);
  /// A loop that carries values from one turn to the next.
  Values fold(Index begin, Index end, int64_t step, ValueRange initial,
              function_ref<Values(Index, ValueRange)> body);
  void when(Index condition, function_ref<void()> ifSet,
            function_ref<void()> ifClear = nullptr);
  Value choose(Index condition, function_ref<Value()> ifSet,
               function_ref<Value()> ifClear);
  /// Runs this thread's consecutive part of the items 0 to `count` - 1.
  void share(Index count, function_ref<void(Index item, Index isFirst)> body);

  /// The width of `vectors` machine vectors of floats; 1 in the plain build.
  int64_t lanes(int64_t vectors = 1) const {
    return plain ? 1 : vectors * target.floatLanes();
  }
  /// Covers 0 to `count` with vectors of `width`, then with narrower ones.
  SmallVector<Span> spans(Index count, int64_t width);
  void forVectors(Index count, int64_t width,
                  function_ref<void(Index, int64_t width)> body);

  /// Memory of this thread alone, for the rest of the function.
  Pointer scratch(Type element, int64_t count);
  int64_t getScratchBytes() const { return scratchBytes; }

  /// The eight bytes at `offset` in the structure at `address`.
  Value field(Value address, size_t offset, Type type);
  /// Calls the member of StagecutHost at `offset`.
  void callHost(size_t offset, ArrayRef<Index> arguments);
  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }

  /// The number `value` in each lane; float32 unless `element` is given.
  Value splat(double value, int64_t width, Type element = {});
  Value splat(TypedAttr value, int64_t width);
  /// Repeats a scalar, or the one lane of a vector.
  Value broadcast(Value value, int64_t width);
  /// The first lane of a vector of bools or of i64.
  Index firstLane(Value vector);
  /// Some consecutive lanes.
  Value slice(Value vector, int64_t first, int64_t width);

  // Floating-point arithmetic.
  Value add(Value a, Value b) { return arith::AddFOp::create(*this, a, b); }
  Value sub(Value a, Value b) { return arith::SubFOp::create(*this, a, b); }
  Value mul(Value a, Value b) { return arith::MulFOp::create(*this, a, b); }
  Value div(Value a, Value b) { return arith::DivFOp::create(*this, a, b); }
  /// a * b + c, in one rounding where the target can.
  Value fma(Value a, Value b, Value c);
  /// One instruction each. Where either side is NaN they give `value`.
  Value atLeast(Value value, Value bound);
  Value atMost(Value value, Value bound);
  Value isNan(Value value);

private:
  llvm::StringMap<Index> symbolValues;
  Value scratchBase;
  int64_t scratchBytes = 0;
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_EMITTER_H
