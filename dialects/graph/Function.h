// A model as a `func.func` of graph ops.

#ifndef STAGECUT_DIALECTS_GRAPH_FUNCTION_H
#define STAGECUT_DIALECTS_GRAPH_FUNCTION_H

#include "dialects/graph/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace stagecut::graph {

/// The module's only op, if that is one block of graph ops on tensors whose
/// symbols the inputs bind. Reports an error and returns null otherwise.
func::FuncOp getModel(ModuleOp module);

/// The `graph.name`, or else "input0", "output0" and so on.
StringAttr getInputName(func::FuncOp function, size_t number);
StringAttr getOutputName(func::FuncOp function, size_t number);

/// The symbols that are each a whole axis of one of `inputs`, in order. These
/// are the ones to which a request gives values.
SmallVector<const Atom *> findBoundSymbols(TypeRange inputs);

} // namespace stagecut::graph

#endif // STAGECUT_DIALECTS_GRAPH_FUNCTION_H
