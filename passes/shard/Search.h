// The steps of the search for a cut, which Partition.cpp puts together.
//
// A slot is a stage that is yet to be filled. A cut gives each task a slot, no
// earlier than those of its producers.

#ifndef STAGECUT_PASSES_SHARD_SEARCH_H
#define STAGECUT_PASSES_SHARD_SEARCH_H

#include "passes/shard/Ledger.h"
#include "passes/shard/Stages.h"

namespace stagecut::shard {

/// Every task, after its producers.
using Order = std::vector<int>;

struct Slot : Stage {
  /// The positions in an order that it must hold; empty if it has no pin.
  int pinnedBegin = 0, pinnedEnd = 0;
  /// Its device has no other slot, so it must not stay empty.
  bool needsTask = false;

  bool hasPins() const { return pinnedBegin < pinnedEnd; }
};

struct Cut {
  std::vector<Slot> slots;
  std::vector<int> slotOf;
};

/// Keeps the order of items with equal keys. std::stable_sort would do, but
/// libstdc++ 12 builds it on a function that it warns of.
template <typename Items, typename Key>
void sortByKey(Items &items, Key key) {
  std::vector<std::pair<decltype(key(items.front())), size_t>> keys;
  for (auto [i, item] : llvm::enumerate(items))
    keys.emplace_back(key(item), i);
  std::sort(keys.begin(), keys.end());
  Items unsorted = items;
  for (auto [item, entry] : llvm::zip(items, keys))
    item = unsorted[entry.second];
}

/// Distinct orders, in each of which the pinned tasks follow their stages.
std::vector<Order> findOrders(const Problem &problem, const Staging &staging);

struct SlotStyle {
  /// Stages with an open device go to the devices in turn, which sends less,
  /// rather than largest first, which balances better.
  bool inTurn = false;
  /// A device with time to spare gets further slots.
  bool revisit = false;
  /// Shares out memory instead of time.
  bool byBytes = false;
};

/// The stages of `staging`, each with a device, and between them slots for the
/// devices that the pins leave short of work.
std::vector<Slot> planSlots(const Problem &problem, const Staging &staging,
                            const Order &order, SlotStyle style);

/// Cuts `order` into a run of tasks for each slot, with the least time on the
/// busiest device. If nothing fits in memory, it exceeds it least.
Cut bisect(const Problem &problem, const Order &order, std::vector<Slot> slots);

/// Improves `cut` by moves that its order did not allow.
Score refine(const Problem &problem, Cut &cut);

/// For a small problem, tries every way to fill the slots of `cut` that could
/// beat its `score`.
Score searchExhaustively(const Problem &problem, Cut &cut, Score score);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_SEARCH_H
