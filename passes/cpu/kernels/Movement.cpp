// Kernels in which each element comes from one place.

#include "passes/cpu/kernels/Arithmetic.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Nest.h"

namespace stagecut::cpu {

void emit(Kernel &kernel, graph::IotaOp) {
  Emitter &e = kernel.e;
  Nest{e.lanes()}.emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) -> Value {
    Value steps = arith::ConstantOp::create(
        e, e.getI64VectorAttr(llvm::to_vector(llvm::seq(lanes.width))));
    return arith::AddIOp::create(e, e.broadcast(at[0].toValue(e), lanes.width),
                                 steps);
  });
}

void emit(Kernel &kernel, graph::SizesOp op) {
  Emitter &e = kernel.e;
  Pointer table = e.scratch(e.getI64Type(), std::ssize(op.getValues()));
  for (auto [number, value] : llvm::enumerate(op.getValues()))
    (table + static_cast<int64_t>(number))
        .store(e.broadcast(e.size(value).toValue(e), 1));
  Operand source{table, graph::Layout::plain(graph::shapeOf(op))};
  Nest{}.emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) {
    return source.load(at, lanes);
  });
}

void emit(Kernel &kernel, graph::ConcatOp op) {
  Emitter &e = kernel.e;
  Nest nest{.width = e.lanes(2), .partAxis = op.getAxisAttr().getInt()};
  for (Value input : op.getInputs()) {
    nest.partBegin = nest.partBegin + nest.partSize;
    nest.partSize = graph::shapeOf(input)[nest.partAxis];
    nest.emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) {
      Indices source(at);
      source[nest.partAxis] = at[nest.partAxis] - e.size(nest.partBegin);
      return kernel.input(input).load(source, lanes);
    });
  }
}

/// The position on an axis of `size` that stands in for `index` outside it.
static Index mapIntoAxis(graph::PadMode mode, Index index, Index size) {
  if (mode == graph::PadMode::Edge)
    return min(max(index, 0), size - 1);
  Index period = mode == graph::PadMode::Wrap ? size : max(2 * size - 2, 1);
  Index phase = index - floorDiv(index, period) * period;
  return select(less(phase, size), phase, period - phase);
}

void emit(Kernel &kernel, graph::PadOp op) {
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  bool isConstant = op.getMode() == graph::PadMode::Constant;
  int64_t inner = kernel.result().innerAxis();

  auto fill = [&](ArrayRef<Index>, Lanes lanes) {
    return kernel.input(op.getValue()).base.load(lanes.width, 0);
  };
  // `within` is an axis on which the position is known to be in the input.
  auto read = [&](ArrayRef<Index> at, Lanes lanes, int64_t within) {
    Indices source(at);
    Index inside = 1;
    for (int64_t axis = 0; axis < input.layout.rank(); ++axis) {
      source[axis] = at[axis] - e.size(op.getLow()[axis]);
      if (axis == within || op.getLow()[axis] + op.getHigh()[axis] == 0)
        continue;
      Index size = e.size(input.layout.shape[axis]);
      if (isConstant)
        inside = inside & inRange(source[axis], size);
      else
        source[axis] = mapIntoAxis(op.getMode(), source[axis], size);
    }
    return e.choose(
        inside, [&] { return input.load(source, lanes); },
        [&] { return fill(at, lanes); });
  };
  auto readAnywhere = [&](ArrayRef<Index> at, Lanes lanes) {
    return read(at, lanes, Lanes::noAxis);
  };
  if (inner == Lanes::noAxis)
    return Nest{}.emit(kernel, readAnywhere);

  // The inner axis has three parts, and only the middle one has to be fast.
  Dim low = op.getLow()[inner];
  Dim size = input.layout.shape[inner];
  Nest{.width = e.lanes(2),
       .partAxis = inner,
       .partBegin = low,
       .partSize = size}
      .emit(kernel, [&](ArrayRef<Index> at, Lanes lanes) {
        return read(at, lanes, inner);
      });
  for (const auto &[begin, count] :
       {std::pair(Dim(0), low), std::pair(low + size, op.getHigh()[inner])}) {
    Nest border{.partAxis = inner, .partBegin = begin, .partSize = count};
    if (isConstant)
      border.emit(kernel, fill);
    else
      border.emit(kernel, readAnywhere);
  }
}

void emit(Kernel &kernel, graph::GatherOp op) {
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(op.getInput());
  int64_t first = op.getAxisAttr().getInt();
  int64_t indexRank = graph::rankOf(op.getIndices().front());
  int64_t inner = kernel.result().innerAxis();
  // Neighbours along an indexed axis are not neighbours in the input.
  bool isIndexed = first <= inner && inner < first + indexRank;

  Nest{isIndexed ? 1 : e.lanes(2)}.emit(kernel, [&](ArrayRef<Index> at,
                                                    Lanes lanes) {
    Indices source(at.take_front(first));
    Index valid = 1;
    Index offender = 0;
    for (Value tensor : op.getIndices()) {
      Type element = graph::elementTypeOf(tensor);
      Value loaded = kernel.input(tensor).load(at.slice(first, indexRank), {});
      Index given = e.firstLane(emitCast(e, loaded, element, e.getI64Type()));
      Index size = e.size(input.layout.shape[source.size()]);
      source.push_back(
          element.isUnsignedInteger() ? given : given + less(given, 0) * size);
      Index fits = inRange(source.back(), size);
      offender = select(fits, offender, given);
      valid = valid & fits;
    }
    llvm::append_range(source, at.drop_front(first + indexRank));
    if (isIndexed)
      lanes.axis = Lanes::noAxis;
    else if (lanes.axis >= first)
      lanes.axis += input.layout.rank() - std::ssize(at);
    return e.choose(
        valid, [&] { return input.load(source, lanes); },
        [&] {
          kernel.fail(offender);
          return e.splat(0, lanes.width, input.base.element);
        });
  });
}

} // namespace stagecut::cpu
