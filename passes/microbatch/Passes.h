#ifndef STAGECUT_PASSES_MICROBATCH_PASSES_H
#define STAGECUT_PASSES_MICROBATCH_PASSES_H

#include "mlir/Pass/Pass.h"

namespace stagecut {

/// The values of the option `rows` that are not a size.
constexpr int64_t automaticRows = -1;
constexpr int64_t wholeBatch = 0;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/microbatch/Passes.h.inc"
} // namespace stagecut

#endif // STAGECUT_PASSES_MICROBATCH_PASSES_H
