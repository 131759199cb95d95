#include "passes/Registration.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "passes/cpu/Passes.h"
#include "passes/fold/Passes.h"
#include "passes/fuse/Passes.h"
#include "passes/import/Passes.h"
#include "passes/link/Passes.h"
#include "passes/memory/Passes.h"
#include "passes/microbatch/Passes.h"
#include "passes/shard/Passes.h"
#include "passes/simplify/Passes.h"
#include "passes/split/Passes.h"

namespace stagecut {

void registerDialects(DialectRegistry &registry) {
  registry.insert<graph::GraphDialect, program::ProgramDialect,
                  func::FuncDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

void registerPasses() {
  registerImportPasses();
  registerSimplifyPasses();
  registerFoldPasses();
  registerMicrobatchPasses();
  registerShardPasses();
  registerFusePasses();
  registerSplitPasses();
  registerCpuPasses();
  registerMemoryPasses();
  registerLinkPasses();
}

} // namespace stagecut
