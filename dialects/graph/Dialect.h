// The graph dialect with its types and attributes. Its ops are in Ops.h.

#ifndef STAGECUT_DIALECTS_GRAPH_DIALECT_H
#define STAGECUT_DIALECTS_GRAPH_DIALECT_H

#include "dialects/graph/Dim.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "dialects/graph/Dialect.h.inc"
#include "dialects/graph/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/graph/Types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/graph/Attributes.h.inc"

namespace stagecut::graph {

/// Names an argument or a result of a function.
constexpr StringLiteral portNameAttr = "graph.name";

/// A bool takes one byte.
inline int64_t byteWidth(Type elementType) {
  return (elementType.getIntOrFloatBitWidth() + 7) / 8;
}

inline TensorType typeOf(Value tensor) {
  return cast<TensorType>(tensor.getType());
}
inline ArrayRef<Dim> shapeOf(Value tensor) { return typeOf(tensor).getShape(); }
inline int64_t rankOf(Value tensor) { return typeOf(tensor).getRank(); }
inline Type elementTypeOf(Value tensor) {
  return typeOf(tensor).getElementType();
}

} // namespace stagecut::graph

#endif // STAGECUT_DIALECTS_GRAPH_DIALECT_H
