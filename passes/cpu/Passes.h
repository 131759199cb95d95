#ifndef STAGECUT_PASSES_CPU_PASSES_H
#define STAGECUT_PASSES_CPU_PASSES_H

#include "dialects/program/Ops.h"
#include "mlir/Pass/Pass.h"

namespace stagecut {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/cpu/Passes.h.inc"
} // namespace stagecut

#endif // STAGECUT_PASSES_CPU_PASSES_H
