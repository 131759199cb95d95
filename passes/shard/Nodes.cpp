#include "passes/shard/Nodes.h"

#include "passes/import/Records.h"
#include "llvm/ADT/StringExtras.h"

namespace stagecut::shard {

llvm::SetVector<graph::OriginAttr> findNodes(func::FuncOp function) {
  llvm::SetVector<graph::OriginAttr> nodes;
  for (Operation &op : function.front())
    nodes.insert_range(graph::getOrigins(&op));
  if (auto erased = function->getAttrOfType<ArrayAttr>(erasedNodesAttr))
    for (Attribute entry : erased)
      if (auto origin = dyn_cast<graph::OriginAttr>(entry))
        nodes.insert(origin);
  return nodes;
}

llvm::MapVector<graph::OriginAttr, Operation *> findHomes(Block &body) {
  llvm::MapVector<graph::OriginAttr, Operation *> homes;
  DenseSet<Operation *> placeable = graph::findPlaceableOps(body);
  for (Operation &op : body)
    if (placeable.contains(&op))
      for (graph::OriginAttr origin : graph::getOrigins(&op))
        if (Operation *&home = homes[origin]; !home || !graph::isView(&op))
          home = &op;
  return homes;
}

void keepNodesAtHome(Block &body) {
  auto homes = findHomes(body);
  for (auto op : body.getOps<graph::PlacedOp>()) {
    graph::Placement placement = graph::getPlacement(op);
    ArrayAttr origins = op.getOriginsAttr();
    if (!origins || !placement.isComplete())
      continue;
    SmallVector<Attribute> kept;
    for (auto origin : origins.getAsRange<graph::OriginAttr>())
      if (graph::getPlacement(homes.lookup(origin)) == placement)
        kept.push_back(origin);
    if (kept.size() != origins.size())
      op.setOriginsAttr(kept.empty() ? nullptr
                                     : ArrayAttr::get(op.getContext(), kept));
  }
}

std::string describeNearest(StringRef wanted, ArrayRef<StringRef> names) {
  constexpr size_t shown = 3;
  constexpr size_t comparedBytes = 128;
  if (names.empty())
    return "the model has no named node";
  wanted = wanted.trim('.').take_back(comparedBytes);
  size_t dots = wanted.count('.');
  std::vector<std::tuple<unsigned, size_t, size_t>> ranks;
  for (auto [i, name] : llvm::enumerate(names)) {
    // Leaving out the start of the path is the most common slip, so only as
    // many parts are compared as were given.
    StringRef tail = name.take_back(comparedBytes);
    for (size_t extra = tail.count('.'); extra > dots; --extra)
      tail = tail.split('.').second;
    ranks.emplace_back(tail.edit_distance_insensitive(wanted), name.size(), i);
  }
  llvm::sort(ranks);
  auto nearest = llvm::map_to_vector(
      ArrayRef(ranks).take_front(shown),
      [&](const auto &rank) { return names[std::get<2>(rank)]; });
  return "the nearest are '" + llvm::join(nearest, "', '") + "'";
}

} // namespace stagecut::shard
