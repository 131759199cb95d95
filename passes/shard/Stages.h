// Whether the pins can all hold, and the fewest stages in which they do.

#ifndef STAGECUT_PASSES_SHARD_STAGES_H
#define STAGECUT_PASSES_SHARD_STAGES_H

#include "passes/shard/Problem.h"

#include <variant>

namespace stagecut::shard {

struct Stage {
  /// Either is `none` where no pin says.
  int device = none;
  int64_t number = none;
};

struct Staging {
  /// The stages that hold a pinned task, in order. Numbers are free for those
  /// that have none.
  std::vector<Stage> stages;
  /// The earliest of them in which each task can run.
  std::vector<int> stageOf;
};

/// Pins that contradict each other. Its fields are tasks.
struct Conflict {
  enum class Kind : uint8_t {
    /// `task` and `earlier` put one stage on two devices.
    SharedStage,
    /// `task` depends on `earlier`, whose stage is higher.
    Backward,
    /// No stage is left for the device of `task`, between those of `earlier`
    /// and `later`. Either may be `none`.
    NoRoom,
  };
  Kind kind;
  int task, earlier, later = none;
};

std::variant<Staging, Conflict> findStages(const Problem &problem);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_STAGES_H
