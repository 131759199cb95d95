// What `apply-plan` leaves for `assign-placement`.

#ifndef STAGECUT_PASSES_SHARD_PLAN_H
#define STAGECUT_PASSES_SHARD_PLAN_H

#include "dialects/graph/Placement.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stagecut::shard {

/// The plan's path, and its placements by node name.
constexpr StringLiteral planFileAttr = "graph.plan_file";
constexpr StringLiteral planAttr = "graph.plan";

/// Pins the nodes that are only views. Simplifying moves and merges views, and
/// a plan tells where they are after that, so this has to wait until then.
void applyPlanToViews(func::FuncOp function);

/// Gives every view its node's entry, for a function that is only to be shown.
void showPlanOnViews(func::FuncOp function);

/// The node whose entry in the plan gave `op` its placement, if one did.
graph::OriginAttr findEntryBehind(Operation *op);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_PLAN_H
