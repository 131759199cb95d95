// Profiles and devices' speeds, where they meet artifacts and plans.

#ifndef STAGECUT_PASSES_TIMING_H
#define STAGECUT_PASSES_TIMING_H

#include "passes/shard/Profile.h"

namespace stagecut {

/// The text of a profile, from the time of each step of the artifact's model.
FailureOr<std::string> describeProfile(Location location, StringRef artifact,
                                       ArrayRef<double> seconds);

/// Reads a profile of the model `function`.
FailureOr<shard::Profile> loadProfile(StringRef path, func::FuncOp function);

/// Makes the predicted time of each kernel call follow the module's profile and
/// `speeds`, which holds none, one for all devices, or one for each.
void retimeCalls(ModuleOp module, ArrayRef<double> speeds);

} // namespace stagecut

#endif // STAGECUT_PASSES_TIMING_H
