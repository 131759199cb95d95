// The views of a value form a tree, and a cut may cross it at any depth. A walk
// from the leaves finds the fewest bytes that would serve each subtree; a walk
// from the root crosses as early as sends no more than that.

#include "passes/shard/Tasks.h"

namespace stagecut::shard {
namespace {

struct Demand {
  /// Of the first stage that reads the view, if any does.
  std::optional<graph::Placement> reader;
  int64_t bytes = 0;
  bool spansDevices = false;
};

class ViewPlacer {
public:
  /// Call for each view, readers first.
  void addView(Operation *view) {
    Value value = view->getResult(0);
    Demand total;
    for (Operation *user : value.getUsers()) {
      Demand demand = demandOf(user, value);
      if (!demand.reader)
        continue;
      total.bytes = std::min(total.bytes + demand.bytes, sentBytes(value));
      total.spansDevices |=
          demand.spansDevices ||
          (total.reader && total.reader->index != demand.reader->index);
      if (!total.reader || demand.reader->stage < total.reader->stage)
        total.reader = demand.reader;
    }
    demands[view] = total;
  }

  /// `home` is where `value` is computed, or else where unread views go.
  void placeViewsOf(Value value, graph::Placement home) {
    llvm::SmallDenseMap<int64_t, int64_t> bytesByStage;
    for (Operation *user : value.getUsers())
      if (Demand demand = demandOf(user, value); demand.reader)
        bytesByStage[demand.reader->stage] += demand.bytes;
    for (Operation *user : value.getUsers()) {
      auto it = demands.find(user);
      if (it == demands.end())
        continue;
      std::optional<graph::Placement> reader = it->second.reader;
      // Every device can read an input. A view that several devices read would
      // have to be passed on, or even sent back.
      bool follows =
          reader && (isa<BlockArgument>(value) ||
                     (!it->second.spansDevices &&
                      (reader->index == home.index ||
                       bytesByStage[reader->stage] >= sentBytes(value))));
      graph::setPlacement(user, follows ? *reader : home);
    }
  }

private:
  Demand demandOf(Operation *user, Value value) const {
    if (auto it = demands.find(user); it != demands.end())
      return it->second;
    graph::Placement placement = graph::getPlacement(user);
    return placement.isComplete() ? Demand{placement, sentBytes(value)}
                                  : Demand{};
  }

  DenseMap<Operation *, Demand> demands;
};

} // namespace

void placeViews(Block &body, const DenseSet<Operation *> &placeable) {
  ViewPlacer placer;
  std::optional<graph::Placement> first;
  for (Operation &op : llvm::reverse(body)) {
    if (!placeable.contains(&op))
      continue;
    graph::Placement placement = graph::getPlacement(&op);
    if (!placement.isComplete())
      placer.addView(&op);
    else if (!first || placement.stage < first->stage)
      first = placement;
  }
  for (Value argument : body.getArguments())
    placer.placeViewsOf(argument, first.value_or(graph::Placement{0, 0}));
  for (Operation &op : body)
    if (placeable.contains(&op))
      for (Value result : op.getResults())
        placer.placeViewsOf(result, graph::getPlacement(&op));
}

} // namespace stagecut::shard
