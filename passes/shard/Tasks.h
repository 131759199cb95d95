// From the ops of a function to a `Problem`, and back.

#ifndef STAGECUT_PASSES_SHARD_TASKS_H
#define STAGECUT_PASSES_SHARD_TASKS_H

#include "passes/fuse/Groups.h"
#include "passes/shard/Problem.h"
#include "passes/target/Target.h"

namespace stagecut::shard {

struct TaskGraph {
  Problem problem;
  /// The ops of each task, in block order.
  std::vector<FusionGroup> ops;
};

/// The placeable ops of `body` in fusion groups, producers first. A pinned view
/// is a group of its own; other views are in none, and follow the tasks.
std::vector<FusionGroup> findTaskGroups(Block &body,
                                        const DenseSet<Operation *> &placeable);

/// The seconds of each op on a device of speed 1.
using Times = DenseMap<Operation *, double>;

/// From the module's profile, if it has one.
Times estimateTimes(Block &body, const Target &target);

/// Makes a task of each group.
TaskGraph buildTasks(Block &body, const DenseSet<Operation *> &placeable,
                     std::vector<FusionGroup> groups, const Times &times,
                     std::vector<Device> devices);

/// Places the views that have no placement, once the other ops have theirs. A
/// view goes with its first reader, unless staying behind sends fewer bytes.
void placeViews(Block &body, const DenseSet<Operation *> &placeable);

/// What sending `value` takes: a broadcast is repeated by its receiver.
int64_t sentBytes(Value value);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_TASKS_H
