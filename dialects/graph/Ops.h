#ifndef STAGECUT_DIALECTS_GRAPH_OPS_H
#define STAGECUT_DIALECTS_GRAPH_OPS_H

#include "dialects/graph/Dialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/graph/Interfaces.h.inc"
#define GET_OP_CLASSES
#include "dialects/graph/Ops.h.inc"

namespace stagecut::graph {

/// Whether `op` only indexes its operand's elements another way.
inline bool isView(Operation *op) {
  return isa<ReshapeOp, TransposeOp, BroadcastOp, SliceOp>(op);
}

/// Whether `op` names bytes that exist before any request.
inline bool isStored(Operation *op) { return isa<ConstantOp, WeightOp>(op); }

/// The value that `value` is a view of, or itself.
Value stripViews(Value value);

/// The one value of all elements, if they come from a constant; else null.
TypedAttr getSplat(Value value);

/// The same, for a floating-point tensor.
std::optional<double> getFloatSplat(Value value);

/// The op of a fused body that is not a map or a constant, or null.
Operation *getAnchor(Block &body);

/// Checks what `graph.fusion` says of its body.
LogicalResult verifyFusedBody(Operation *owner, Block &body);

} // namespace stagecut::graph

#endif // STAGECUT_DIALECTS_GRAPH_OPS_H
