// One walk in block order. A group is open until an op outside it reads one of
// its values, and a map joins the open groups of its operands. Since only open
// groups grow, no group can come to depend on itself.

#include "passes/fuse/Groups.h"

#include "dialects/graph/Placement.h"

namespace stagecut {
namespace {

/// Keeps a kernel's values near the registers, and its compile time bounded.
constexpr size_t maxGroupOps = 48;

struct Group {
  FusionGroup ops;
  bool hasAnchor = false;
  bool open = true;
};

} // namespace

bool needsKernel(Operation *op) {
  return isa<graph::IotaOp, graph::SizesOp>(op) ||
         (isa<graph::PlacedOp>(op) && !graph::isView(op) &&
          !isa<graph::FusionOp>(op));
}

std::vector<FusionGroup> findFusionGroups(Block &body) {
  DenseSet<Operation *> placeable = graph::findPlaceableOps(body);
  std::vector<Group> groups;
  DenseMap<Operation *, size_t> groupOf;

  for (Operation &op : body) {
    SmallVector<size_t> producers;
    for (Value operand : op.getOperands())
      if (auto it = groupOf.find(operand.getDefiningOp()); it != groupOf.end())
        producers.push_back(it->second);
    // Latest first: its anchor is the one whose result would otherwise be
    // written only to be read back at once.
    llvm::sort(producers, std::greater());

    bool isMap = isa<graph::MapOp>(op);
    Group joined{{}, !isMap};
    for (size_t producer : producers) {
      Group &group = groups[producer];
      if (isMap && group.open && !(group.hasAnchor && joined.hasAnchor) &&
          group.ops.size() + joined.ops.size() < maxGroupOps &&
          placeable.contains(group.ops.back()) == placeable.contains(&op) &&
          graph::getPlacement(group.ops.back()) == graph::getPlacement(&op)) {
        joined.hasAnchor |= group.hasAnchor;
        llvm::append_range(joined.ops, std::exchange(group.ops, {}));
      }
      group.open = false;
    }
    if (!needsKernel(&op))
      continue;
    joined.ops.push_back(&op);
    for (Operation *member : joined.ops)
      groupOf[member] = groups.size();
    groups.push_back(std::move(joined));
  }

  std::vector<FusionGroup> result;
  for (Group &group : groups) {
    llvm::sort(group.ops, std::mem_fn(&Operation::isBeforeInBlock));
    if (!group.ops.empty())
      result.push_back(std::move(group.ops));
  }
  return result;
}

} // namespace stagecut
