// What users are told when a placement cannot be had, and how to mend it.

#ifndef STAGECUT_PASSES_SHARD_DIAGNOSTICS_H
#define STAGECUT_PASSES_SHARD_DIAGNOSTICS_H

#include "passes/shard/Stages.h"
#include "passes/shard/Tasks.h"

namespace stagecut::shard {

/// Fails if the index of `op` is not that of one of `devices` devices.
LogicalResult checkIndex(Operation *op, int64_t devices);

void reportConflict(const TaskGraph &tasks, const Conflict &conflict);

/// A device's memory against its limit, in bytes.
struct Shortfall {
  int64_t device, needed, weights, limit;
  /// Whether all devices have this limit.
  bool areAlike;
  /// What on the device needs the most.
  std::string op;
  int64_t opBytes;

  int64_t excess() const { return needed - limit; }
};

InFlightDiagnostic reportShortfall(Location location,
                                   const Shortfall &shortfall);

/// Fails if a device needs more memory than it has.
LogicalResult checkMemory(const TaskGraph &tasks,
                          ArrayRef<graph::Placement> placements);

void warnOfIdleDevices(Location location, const Problem &problem,
                       ArrayRef<graph::Placement> placements);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_DIAGNOSTICS_H
