// Measured times, in place of estimates. A profile lists the kernels of one
// build with their nodes, and the next build may group the nodes otherwise. So
// a kernel's time is shared among its nodes, and each node's among its ops, in
// proportion to the estimates.

#ifndef STAGECUT_PASSES_SHARD_PROFILE_H
#define STAGECUT_PASSES_SHARD_PROFILE_H

#include "dialects/graph/Placement.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace stagecut::shard {

/// What one kernel took on one core.
struct Measurement {
  SmallVector<graph::OriginAttr> nodes;
  double seconds;
};
using Profile = std::vector<Measurement>;

/// The text of a profile file. `plan` is the JSON of the artifact's plan, and
/// each of `steps` holds positions in its `nodes`, and a time.
std::string writeProfile(const llvm::json::Object &plan,
                         ArrayRef<std::pair<SmallVector<int>, double>> steps);

/// Refuses the profile of another model than `function`, whose plan is `plan`.
FailureOr<Profile> readProfile(StringRef path, func::FuncOp function,
                               const llvm::json::Object &plan);

/// Keeps the profile on the module, where later steps and printed MLIR find it.
void setProfile(ModuleOp module, const Profile &profile);

/// An op or a kernel call, with an estimate of its time.
struct Work {
  /// Null for none.
  ArrayAttr origins;
  double seconds;
};

/// Replaces the estimates by the times of the profile on `module`, if it has
/// one. Work that was not measured is scaled like the rest as a whole.
void applyProfile(ModuleOp module, MutableArrayRef<Work> all);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_PROFILE_H
