// The ops whose types are given rather than inferred, and queries on values.

#include "dialects/graph/Ops.h"

#include "mlir/IR/Builders.h"

using namespace stagecut;
using namespace stagecut::graph;

static LogicalResult verifyResultType(Operation *op,
                                      graph::TensorType inferred) {
  if (!inferred)
    return failure();
  graph::TensorType given = typeOf(op->getResult(0));
  if (given == inferred)
    return success();
  return op->emitOpError() << "has the result type " << given.str()
                           << ", but its operands give " << inferred.str();
}

#include "dialects/graph/Interfaces.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/graph/Ops.cpp.inc"

namespace stagecut::graph {

LogicalResult ConstantOp::verify() {
  ShapedType given = getValue().getType();
  if (given.getElementType() != getType().getElementType() ||
      (given.getRank() != 0 && Shape(given.getShape()) != getType().getShape()))
    return emitOpError() << "holds " << given << ", which does not fill "
                         << getType().str();
  return success();
}

LogicalResult WeightOp::verify() {
  if (!getType().isStatic() || getOffsetAttr().getInt() < 0)
    return emitOpError("needs a static shape and an offset of 0 or more");
  return success();
}

LogicalResult SizesOp::verify() {
  if (!getType().getElementType().isSignlessInteger(64) ||
      !getType().isStatic() ||
      getType().getNumElements() != std::ssize(getValues()))
    return emitOpError("needs an i64 result with an element for each value");
  return success();
}

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isSignlessInteger(64) ||
      getType().getRank() != 1)
    return emitOpError("needs an i64 result of rank 1");
  return success();
}

LogicalResult RequireOp::verify() {
  if (getSides().size() != 2)
    return emitOpError("compares exactly two sizes");
  return success();
}

LogicalResult FusionOp::verifyRegions() {
  if (failed(verifyFusedBody(*this, *getBody())))
    return failure();
  if (getBody()->getArgumentTypes() != getOperandTypes() ||
      getBody()->getTerminator()->getOperandTypes() != getResultTypes())
    return emitOpError("has other operand or result types than its body");
  return success();
}

LogicalResult verifyFusedBody(Operation *owner, Block &body) {
  if (body.empty() || !isa<YieldOp>(body.back()))
    return owner->emitOpError("needs a body that ends in 'graph.yield'");
  if (body.back().getNumOperands() == 0)
    return owner->emitOpError("needs a result");
  ArrayRef<Dim> shape = shapeOf(body.back().getOperand(0));
  auto hasShape = [&](Value value) { return shapeOf(value) == shape; };
  Operation *anchor = getAnchor(body);
  for (Operation &op : body) {
    if (!isa<GraphDialect>(op.getDialect()) || isView(&op) ||
        isa<WeightOp, FusionOp, RequireOp>(op) ||
        (isa<ConstantOp>(op) && !getSplat(op.getResult(0))))
      return op.emitOpError("cannot be fused");
    if (isa<ConstantOp>(op))
      continue;
    if (&op != anchor && !isa<MapOp, YieldOp>(op))
      return op.emitOpError("is a second anchor in one fused body");
    if (!llvm::all_of(op.getResults(), hasShape) ||
        (&op != anchor && !llvm::all_of(op.getOperands(), hasShape)))
      return op.emitOpError("has another shape than the fused results");
  }
  auto isOwnArgument = [](Value value) {
    return isa<BlockArgument>(value) && value.hasOneUse();
  };
  if (anchor && !llvm::all_of(anchor->getOperands(), isOwnArgument))
    return anchor->emitOpError(
        "is an anchor, so it reads only arguments, each of them its own");
  return success();
}

Operation *getAnchor(Block &body) {
  for (Operation &op : body)
    if (!isa<MapOp, ConstantOp, YieldOp>(op))
      return &op;
  return nullptr;
}

Value stripViews(Value value) {
  while (value.getDefiningOp() && isView(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

TypedAttr getSplat(Value value) {
  auto constant = stripViews(value).getDefiningOp<ConstantOp>();
  if (!constant || !constant.getValue().isSplat() ||
      constant.getValue().empty())
    return {};
  return cast<TypedAttr>(constant.getValue().getSplatValue<Attribute>());
}

std::optional<double> getFloatSplat(Value value) {
  if (auto splat = dyn_cast_if_present<FloatAttr>(getSplat(value)))
    return splat.getValueAsDouble();
  return std::nullopt;
}

} // namespace stagecut::graph
