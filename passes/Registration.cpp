#include "passes/Registration.h"

#include "dialects/graph/Dialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/fuse/Passes.h"

namespace stagecut {

void registerDialects(DialectRegistry &registry) {
  registry.insert<graph::GraphDialect, func::FuncDialect>();
}

void registerPasses() { registerFusePasses(); }

} // namespace stagecut
