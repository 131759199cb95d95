#ifndef STAGECUT_PASSES_SIMPLIFY_PASSES_H
#define STAGECUT_PASSES_SIMPLIFY_PASSES_H

#include "mlir/Pass/Pass.h"

namespace stagecut {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/simplify/Passes.h.inc"
} // namespace stagecut

#endif // STAGECUT_PASSES_SIMPLIFY_PASSES_H
