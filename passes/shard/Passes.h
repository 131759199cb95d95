#ifndef STAGECUT_PASSES_SHARD_PASSES_H
#define STAGECUT_PASSES_SHARD_PASSES_H

#include "mlir/Pass/Pass.h"

namespace stagecut {

/// Left on a function by `assign-placement`.
constexpr llvm::StringLiteral lowerBoundAttr = "graph.lower_bound_seconds";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/shard/Passes.h.inc"
} // namespace stagecut

#endif // STAGECUT_PASSES_SHARD_PASSES_H
