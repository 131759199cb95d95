// Which ops can share a kernel.

#ifndef STAGECUT_PASSES_FUSE_GROUPS_H
#define STAGECUT_PASSES_FUSE_GROUPS_H

#include "dialects/graph/Ops.h"

namespace stagecut {

using FusionGroup = SmallVector<Operation *>;

/// Whether `op` becomes a kernel or a part of one.
bool needsKernel(Operation *op);

/// Partitions the ops of `body` that need a kernel into groups that could each
/// be a `graph.fusion`. The ops of a group have equal placements and are in
/// block order. Nothing outside a group reads its values before its last op,
/// so a group may stand in the place of that op; the groups are in that order.
std::vector<FusionGroup> findFusionGroups(Block &body);

} // namespace stagecut

#endif // STAGECUT_PASSES_FUSE_GROUPS_H
