#include "passes/cpu/kernels/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "stagecut/abi.h"

namespace stagecut::cpu {

Emitter::Emitter(LLVM::LLVMFuncOp function, const Target &target,
                 ArrayRef<const Atom *> symbols)
    : ImplicitLocOpBuilder(UnknownLoc::get(function.getContext()),
                           function.getContext()),
      target(target) {
  setInsertionPointToStart(function.addEntryBlock(*this));
  setInsertionPoint(LLVM::ReturnOp::create(*this, ValueRange()));
  call = function.getArgument(0);
  thread = Index(*this, function.getArgument(1));

  // Read up front, since no store in a loop can then seem to change them.
  Value values = field(call, offsetof(StagecutCall, symbols), getPointerType());
  for (auto [number, symbol] : llvm::enumerate(symbols))
    symbolValues[symbol->name] =
        Index(*this, field(values, number * sizeof(int64_t), getI64Type()));
  Pointer all{this,
              field(call, offsetof(StagecutCall, scratch), getPointerType()),
              getI8Type()};
  Index stride(
      *this, field(call, offsetof(StagecutCall, scratchStride), getI64Type()));
  scratchBase = (all + thread * stride).address;
}

//===----------------------------------------------------------------------===//
// Sizes and positions
//===----------------------------------------------------------------------===//

Index Emitter::size(const Dim &dim) {
  struct Algebra {
    const llvm::StringMap<Index> &values;

    Index symbol(const Atom &atom) const { return values.lookup(atom.name); }
    static Index constant(int64_t value) { return value; }
    static Index add(Index lhs, Index rhs) { return lhs + rhs; }
    static Index multiply(Index lhs, Index rhs) { return lhs * rhs; }
    static Index apply(Atom::Kind kind, Index lhs, Index rhs) {
      if (kind == Atom::Kind::FloorDiv)
        return floorDiv(lhs, rhs);
      return kind == Atom::Kind::Min ? min(lhs, rhs) : max(lhs, rhs);
    }
  };
  return dim.evaluate(Algebra{symbolValues});
}

Indices Emitter::split(Index flat, ArrayRef<Dim> shape) {
  Indices indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1)
      continue;
    if (product(shape.take_front(axis)) == 1) {
      indices[axis] = flat;
      break;
    }
    Index extent = size(shape[axis]);
    indices[axis] = flat % extent;
    flat = flat / extent;
  }
  return indices;
}

Index Emitter::locate(Index flat, const graph::Layout &layout) {
  graph::Layout runs = layout.coalesced();
  Index offset = 0;
  for (auto [index, stride] : llvm::zip(split(flat, runs.shape), runs.strides))
    offset = offset + index * size(stride);
  return offset;
}

SmallVector<Span> Emitter::spans(Index count, int64_t width) {
  SmallVector<Span> spans{{0, count - count % width, width}};
  // A known remainder is one odd vector. An unknown one is worked down.
  SmallVector<int64_t> narrower{lanes(), 1};
  if (std::optional<int64_t> known = count.constant())
    narrower = {*known % width};
  for (int64_t next : narrower)
    if (next > 0 && next < spans.back().width)
      spans.push_back(
          {spans.back().end, count - (count - spans.back().end) % next, next});
  return spans;
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Values Emitter::fold(Index begin, Index end, int64_t step, ValueRange initial,
                     function_ref<Values(Index, ValueRange)> body) {
  std::optional<int64_t> first = begin.constant();
  std::optional<int64_t> last = end.constant();
  if (first && last && *last - *first <= step)
    return *last <= *first ? Values(initial) : body(begin, initial);

  Value lower = begin.toValue(*this);
  Value upper = end.toValue(*this);
  auto loop = scf::ForOp::create(
      *this, lower, upper, Index(step).toValue(*this), initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(*this, body(Index(*this, loop.getInductionVar()),
                                   loop.getRegionIterArgs()));
  return loop.getResults();
}

void Emitter::loop(Index begin, Index end, int64_t step,
                   function_ref<void(Index)> body) {
  fold(begin, end, step, {}, [&](Index index, ValueRange) {
    body(index);
    return Values();
  });
}

void Emitter::forVectors(Index count, int64_t width,
                         function_ref<void(Index, int64_t)> body) {
  for (const Span &span : spans(count, width))
    loop(span.begin, span.end, span.width,
         [&](Index index) { body(index, span.width); });
}

void Emitter::when(Index condition, function_ref<void()> ifSet,
                   function_ref<void()> ifClear) {
  if (condition.constant()) {
    if (function_ref<void()> taken = condition.is(0) ? ifClear : ifSet)
      taken();
    return;
  }
  auto branch = scf::IfOp::create(*this, condition.toCondition(*this),
                                  /*withElseRegion=*/bool(ifClear));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  ifSet();
  if (ifClear) {
    setInsertionPointToStart(branch.elseBlock());
    ifClear();
  }
}

Value Emitter::choose(Index condition, function_ref<Value()> ifSet,
                      function_ref<Value()> ifClear) {
  if (condition.constant())
    return condition.is(0) ? ifClear() : ifSet();
  auto yielding = [&](function_ref<Value()> build) {
    return [&, build](OpBuilder &inside, Location) {
      InsertionGuard guard(*this);
      setInsertionPointToEnd(inside.getInsertionBlock());
      scf::YieldOp::create(*this, build());
    };
  };
  return scf::IfOp::create(*this, condition.toCondition(*this), yielding(ifSet),
                           yielding(ifClear))
      .getResult(0);
}

void Emitter::share(Index count, function_ref<void(Index, Index)> body) {
  // Rounding up gives work that is too small to share to thread 0.
  Index begin = ceilDiv(count * thread, threads);
  loop(begin, ceilDiv(count * (thread + 1), threads), 1,
       [&](Index item) { body(item, equal(item, begin)); });
}

//===----------------------------------------------------------------------===//
// The runtime
//===----------------------------------------------------------------------===//

Pointer Emitter::scratch(Type element, int64_t count) {
  Pointer start = Pointer{this, scratchBase, getI8Type()} + scratchBytes;
  scratchBytes += static_cast<int64_t>(
      llvm::alignTo(count * graph::byteWidth(element), STAGECUT_ALIGNMENT));
  return {this, start.address, element};
}

Value Emitter::field(Value address, size_t offset, Type type) {
  Pointer bytes{this, address, getI8Type()};
  return LLVM::LoadOp::create(*this, type,
                              (bytes + static_cast<int64_t>(offset)).address);
}

void Emitter::callHost(size_t offset, ArrayRef<Index> arguments) {
  Value host = field(call, offsetof(StagecutCall, host), getPointerType());
  Values operands{field(host, offset, getPointerType()), call};
  for (Index argument : arguments)
    operands.push_back(argument.toValue(*this));
  auto type = LLVM::LLVMFunctionType::get(
      getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  LLVM::CallOp::create(*this, type, operands);
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

Value Emitter::splat(double value, int64_t width, Type element) {
  Type lane = vectorOf(element ? element : getF32Type(), 1).getElementType();
  if (isa<FloatType>(lane))
    return splat(getFloatAttr(lane, value), width);
  return splat(getIntegerAttr(lane, static_cast<int64_t>(value)), width);
}

Value Emitter::splat(TypedAttr value, int64_t width) {
  VectorType type = vectorOf(value.getType(), width);
  if (auto integer = dyn_cast<IntegerAttr>(value))
    value = getIntegerAttr(type.getElementType(), integer.getValue());
  return arith::ConstantOp::create(
      *this, DenseElementsAttr::get(type, Attribute(value)));
}

Value Emitter::broadcast(Value value, int64_t width) {
  if (isa<VectorType>(value.getType()))
    value = vector::ExtractOp::create(*this, value, 0);
  return vector::BroadcastOp::create(
      *this, VectorType::get(width, value.getType()), value);
}

Index Emitter::firstLane(Value vector) {
  Value lane = vector::ExtractOp::create(*this, vector, 0);
  if (lane.getType().isInteger(1))
    lane = arith::ExtUIOp::create(*this, getI64Type(), lane);
  return {*this, lane};
}

Value Emitter::slice(Value vector, int64_t first, int64_t width) {
  return vector::ShuffleOp::create(
      *this, vector, vector, llvm::to_vector(llvm::seq(first, first + width)));
}

Value Emitter::fma(Value a, Value b, Value c) {
  return vector::FMAOp::create(*this, a, b, c);
}

Value Emitter::atLeast(Value value, Value bound) {
  Value below =
      arith::CmpFOp::create(*this, arith::CmpFPredicate::OGT, bound, value);
  return arith::SelectOp::create(*this, below, bound, value);
}

Value Emitter::atMost(Value value, Value bound) {
  Value above =
      arith::CmpFOp::create(*this, arith::CmpFPredicate::OLT, bound, value);
  return arith::SelectOp::create(*this, above, bound, value);
}

Value Emitter::isNan(Value value) {
  return arith::CmpFOp::create(*this, arith::CmpFPredicate::UNO, value, value);
}

} // namespace stagecut::cpu
