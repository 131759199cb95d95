#ifndef STAGECUT_PASSES_FOLD_PASSES_H
#define STAGECUT_PASSES_FOLD_PASSES_H

#include "mlir/Pass/Pass.h"

namespace stagecut {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/fold/Passes.h.inc"
} // namespace stagecut

#endif // STAGECUT_PASSES_FOLD_PASSES_H
