// The steps from a placed graph to generated code. Compiling a model and
// folding its constants both take them.

#ifndef STAGECUT_PASSES_LOWERING_LOWERING_H
#define STAGECUT_PASSES_LOWERING_LOWERING_H

#include "mlir/Pass/PassManager.h"

namespace stagecut {

/// In order. A user can stop after each.
enum class Step : uint8_t {
  Import,
  Simplify,
  Shard,
  Fuse,
  Split,
  Calls,
  Memory,
  Kernels
};

struct LoweringOptions {
  int64_t devices = 1;
  std::string target = "host";
  bool optimize = true;
};

/// Adds those of the steps from `first` to `last` that come after sharding.
void addLoweringPasses(mlir::OpPassManager &passes, Step first, Step last,
                       const LoweringOptions &options);

} // namespace stagecut

#endif // STAGECUT_PASSES_LOWERING_LOWERING_H
