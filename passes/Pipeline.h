// The way through the compiler, from a file to any of its steps.

#ifndef STAGECUT_PASSES_PIPELINE_H
#define STAGECUT_PASSES_PIPELINE_H

#include "mlir/IR/BuiltinOps.h"
#include "passes/Options.h"
#include "passes/lowering/Lowering.h"

namespace stagecut {

/// Reports an unknown name at `location`.
FailureOr<Step> lookUpStep(StringRef name, Location location);

/// One model on its way. Printed MLIR records how far it has come, and with
/// which options, so that a compile of it goes on from there.
class Compilation {
public:
  /// Reads an ONNX or MLIR file, and applies the shard rules. With
  /// `allowUnbound`, a dimension without a range is no error.
  static FailureOr<Compilation> open(MLIRContext &context, StringRef path,
                                     const Options &options,
                                     bool allowUnbound = false);

  LogicalResult runThrough(Step last);
  LogicalResult writeArtifact(StringRef folder);

  ModuleOp getModule() const { return *module; }
  Step getStep() const { return done; }

private:
  LogicalResult resume(StringRef path, const Options &options);

  OwningOpRef<ModuleOp> module;
  Step done = Step::Import;
  LoweringOptions lowering;
  int64_t memory = 0;
  std::optional<int64_t> microbatch;
};

} // namespace stagecut

#endif // STAGECUT_PASSES_PIPELINE_H
