// Chooses what the pins leave open.

#ifndef STAGECUT_PASSES_SHARD_PARTITION_H
#define STAGECUT_PASSES_SHARD_PARTITION_H

#include "passes/shard/Stages.h"

namespace stagecut::shard {

/// A complete placement for each task, which keeps the pins. If it finds none
/// that fits in memory, it gives the smallest that it finds.
std::vector<graph::Placement> partition(const Problem &problem,
                                        const Staging &staging);

/// A time that the busiest device of no placement can beat.
double lowerBoundSeconds(const Problem &problem);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_PARTITION_H
