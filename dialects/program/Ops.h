// The program dialect.

#ifndef STAGECUT_DIALECTS_PROGRAM_OPS_H
#define STAGECUT_DIALECTS_PROGRAM_OPS_H

#include "dialects/graph/Ops.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

#include "dialects/program/Dialect.h.inc"
#include "dialects/program/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/program/Types.h.inc"
#define GET_OP_CLASSES
#include "dialects/program/Ops.h.inc"

namespace stagecut::program {

/// The one function of a module. Reports an error and returns null otherwise.
FunctionOp getFunction(ModuleOp module);

} // namespace stagecut::program

#endif // STAGECUT_DIALECTS_PROGRAM_OPS_H
