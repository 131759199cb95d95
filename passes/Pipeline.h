// The way through the compiler, from a file to any of its steps.

#ifndef STAGECUT_PASSES_PIPELINE_H
#define STAGECUT_PASSES_PIPELINE_H

#include "mlir/IR/BuiltinOps.h"
#include "passes/Options.h"
#include "passes/lowering/Lowering.h"
#include "passes/shard/Profile.h"

namespace stagecut {

/// Reports an unknown name at `location`.
FailureOr<Step> lookUpStep(StringRef name, Location location);

/// One model on its way. Printed MLIR records how far it has come, and with
/// which options, so that a compile of it goes on from there.
class Compilation {
public:
  /// Reads an ONNX or MLIR file, and applies the plan and the shard rules. With
  /// `allowUnbound`, a dimension without a range is no error.
  static FailureOr<Compilation> open(MLIRContext &context, StringRef path,
                                     Options options,
                                     bool allowUnbound = false);

  LogicalResult runThrough(Step last);
  LogicalResult writeArtifact(StringRef folder);

  ModuleOp getModule() const { return *module; }
  Step getStep() const { return done; }

private:
  LogicalResult resume(StringRef path);
  LogicalResult applyOptions();
  LogicalResult cutBatch();
  LogicalResult runStep(Step step);

  OwningOpRef<ModuleOp> module;
  Step done = Step::Import;
  LoweringOptions lowering;
  Options options;
  /// Until sharding, when it passes to the module.
  std::optional<shard::Profile> profile;
};

} // namespace stagecut

#endif // STAGECUT_PASSES_PIPELINE_H
