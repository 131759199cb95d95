#include "passes/cpu/kernels/Kernel.h"

#include "passes/cpu/kernels/Arithmetic.h"
#include "stagecut/abi.h"

namespace stagecut::cpu {

Position positionOf(ArrayRef<Index> indices) {
  Position position;
  for (auto [axis, index] : llvm::enumerate(indices))
    position.push_back({{static_cast<int64_t>(axis)}, index});
  return position;
}

Pointer Operand::at(const Position &position) const {
  Pointer pointer = base;
  for (const Coordinate &coordinate : position)
    pointer = pointer + base.emitter->locate(coordinate.index,
                                             layout.select(coordinate.axes));
  return pointer;
}

Index Operand::stride(int64_t axis) const {
  return axis == Lanes::noAxis ? 0 : base.emitter->size(layout.strides[axis]);
}

Kernel::Kernel(Emitter &e, program::KernelOp op, ValueRange addresses,
               Index site)
    : e(e), op(op), anchor(graph::getAnchor(*op.getBody())), site(site) {
  if (anchor)
    provided = anchor->getResult(0);
  Values tensors(op.getBody()->getArguments());
  llvm::append_range(tensors, op.getBody()->getTerminator()->getOperands());
  for (auto [tensor, address, strides] : llvm::zip(
           tensors, addresses, op.getStrides().getAsRange<graph::DimsAttr>()))
    operands.push_back(
        {{&e, address, graph::elementTypeOf(tensor)},
         {Shape(graph::shapeOf(tensor)), Shape(strides.getValue())}});
}

void Kernel::finish(const Position &position, Lanes lanes, Value vector) {
  DenseMap<Value, Value> vectors{{provided, vector}};
  auto get = [&](Value tensor) {
    Value &known = vectors[tensor];
    if (!known)
      known = isa<BlockArgument>(tensor)
                  ? input(tensor).load(position, lanes)
                  : e.splat(graph::getSplat(tensor), lanes.width);
    return known;
  };
  for (auto map : op.getOps<graph::MapOp>()) {
    Values inputs = llvm::map_to_vector(map.getInputs(), get);
    Type element = graph::elementTypeOf(map.getInputs().back());
    vectors[map] =
        map.getFunction() == graph::Scalar::Cast
            ? emitCast(e, inputs[0], element, graph::elementTypeOf(map))
            : emitScalar(e, map.getFunction(), element, inputs);
  }
  ValueRange results = op.getBody()->getTerminator()->getOperands();
  for (auto [result, output] :
       llvm::zip(results, ArrayRef(operands).take_back(results.size())))
    output.at(position).store(get(result), output.stride(lanes.axis));
}

void Kernel::prefetch(const Position &position, Lanes lanes) const {
  for (auto [number, operand] : llvm::enumerate(operands)) {
    if (number < op->getRegion(0).getNumArguments() &&
        llvm::is_contained(anchor->getOperands(),
                           op->getRegion(0).getArgument(number)))
      continue;
    int64_t width = graph::byteWidth(operand.base.element);
    Dim bytes = width;
    for (int64_t axis = 0; axis < operand.layout.rank(); ++axis)
      bytes = bytes *
              (operand.layout.varies(axis) ? operand.layout.shape[axis] : 1);
    if (bytes.upperBound() <= e.target.l1Bytes ||
        operand.layout.strides[lanes.axis] != 1)
      continue;
    for (int64_t lane = 0; lane < lanes.width; lane += cacheLineBytes / width)
      (operand.at(position) + lane).prefetch();
  }
}

void Kernel::fail(Index value) {
  e.callHost(offsetof(StagecutHost, fail), {site, value});
}

void Kernel::mergeAxes() {
  graph::AxisOrder order = result().order();
  llvm::erase_if(order,
                 [&](int64_t axis) { return result().shape[axis] == 1; });
  for (Operand &operand : operands)
    operand.layout = operand.layout.select(order);
  for (int64_t axis = std::ssize(order) - 1; axis > 0; --axis) {
    if (llvm::any_of(operands, [&](const Operand &operand) {
          return operand.layout.select({axis - 1, axis}).coalesced().rank() > 1;
        }))
      continue;
    for (Operand &operand : operands) {
      auto &[shape, strides, offset] = operand.layout;
      shape[axis] = shape[axis] * shape[axis - 1];
      shape.erase(shape.begin() + axis - 1);
      strides.erase(strides.begin() + axis - 1);
    }
  }
}

} // namespace stagecut::cpu
