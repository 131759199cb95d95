#include "passes/split/NodeInputs.h"

#include "dialects/graph/Placement.h"

namespace stagecut {

static void sortAndDeduplicate(SmallVector<int32_t> &nodes) {
  llvm::sort(nodes);
  nodes.erase(llvm::unique(nodes), nodes.end());
}

SmallVector<SmallVector<int32_t>> findNodeInputs(Block &body,
                                                 ArrayRef<Attribute> nodes) {
  DenseMap<Attribute, int32_t> positions;
  for (auto [position, origin] : llvm::enumerate(nodes))
    positions.try_emplace(origin, position);
  DenseSet<Operation *> placeable = graph::findPlaceableOps(body);

  SmallVector<SmallVector<int32_t>> inputs(nodes.size());
  // The nodes whose results an op gives.
  DenseMap<Operation *, SmallVector<int32_t>> sources;
  for (Operation &op : body) {
    SmallVector<int32_t> read;
    for (Value operand : op.getOperands())
      read.append(sources.lookup(operand.getDefiningOp()));
    sortAndDeduplicate(read);
    // A view of a weight is shared, whichever node it was first made for.
    if (placeable.contains(&op) || !graph::isView(&op))
      for (graph::OriginAttr origin : graph::getOrigins(&op)) {
        auto found = positions.find(origin);
        if (found == positions.end())
          continue;
        int32_t node = found->second;
        auto *later = llvm::lower_bound(read, node);
        inputs[node].append(read.begin(), later);
        // What this node cannot read, being listed before it, the next one
        // does.
        read.erase(read.begin(), llvm::upper_bound(read, node));
        read.insert(read.begin(), node);
      }
    sources[&op] = std::move(read);
  }
  llvm::for_each(inputs, sortAndDeduplicate);
  return inputs;
}

} // namespace stagecut
