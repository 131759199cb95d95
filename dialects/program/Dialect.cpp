#include "dialects/program/Ops.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialects/program/Dialect.cpp.inc"
#include "dialects/program/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/program/Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/program/Ops.cpp.inc"

void stagecut::program::ProgramDialect::initialize() {
  addTypes<BufferType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/program/Ops.cpp.inc"
      >();
}
