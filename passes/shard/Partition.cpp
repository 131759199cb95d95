// For each of several orders and each way to plan slots along it, cuts the
// order by bisection and refines the result. The best cut becomes stages.

#include "passes/shard/Partition.h"

#include "passes/shard/Search.h"

namespace stagecut::shard {
namespace {

/// Times this close are equally good, and the cut that sends less wins.
constexpr double tie = 1.002;
/// More stages add latency, so they have to gain at least this much.
constexpr double gainForMoreStages = 1.03;

struct Candidate {
  Cut cut;
  Score score = {};
  /// The slots that would be left by `compact`.
  size_t stages = 0;

  bool beats(const Candidate &other) const {
    auto rank = [](const Candidate &a, const Candidate &b) {
      Score score = a.score;
      if (a.stages > b.stages)
        score.busiestSeconds *= gainForMoreStages;
      return score;
    };
    Score mine = rank(*this, other), theirs = rank(other, *this);
    return mine.beats(
        theirs, tie * std::min(mine.busiestSeconds, theirs.busiestSeconds));
  }
};

/// Drops empty slots, and joins neighbours on one device unless both have
/// pinned numbers.
Cut compact(Cut cut) {
  std::vector<int> renamed(cut.slots.size(), none);
  for (int slot : cut.slotOf)
    renamed[slot] = slot;
  std::vector<Slot> kept;
  for (auto [slot, name] : llvm::zip(cut.slots, renamed)) {
    if (name == none)
      continue;
    if (kept.empty() || kept.back().device != slot.device ||
        std::min(kept.back().number, slot.number) != none)
      kept.push_back(slot);
    kept.back().number = std::max(kept.back().number, slot.number);
    name = static_cast<int>(kept.size()) - 1;
  }
  cut.slots = std::move(kept);
  for (int &slot : cut.slotOf)
    slot = renamed[slot];
  return cut;
}

/// Where devices are alike, those that no pin names ascend along the pipeline.
void sortDevices(const Problem &problem, Cut &cut) {
  if (!llvm::all_equal(problem.devices))
    return;
  std::vector<int> renamed(problem.devices.size(), none);
  for (const Task &task : problem.tasks)
    if (task.pin.index != none)
      renamed[task.pin.index] = static_cast<int>(task.pin.index);
  int next = 0;
  for (Slot &slot : cut.slots) {
    if (renamed[slot.device] == none) {
      while (llvm::is_contained(renamed, next))
        ++next;
      renamed[slot.device] = next;
    }
    slot.device = renamed[slot.device];
  }
}

SmallVector<SlotStyle> findStyles(const Problem &problem,
                                  const Staging &staging) {
  if (staging.stages.empty())
    return {SlotStyle{}};
  SmallVector<SlotStyle> styles{
      {.inTurn = true}, {.inTurn = false}, {.inTurn = false, .revisit = true}};
  if (llvm::any_of(problem.devices, [](const Device &device) {
        return device.bytes != Device().bytes;
      }))
    styles.append({{.byBytes = true}, {.revisit = true, .byBytes = true}});
  return styles;
}

Candidate findCut(const Problem &problem, const Staging &staging) {
  auto isSame = [](const Slot &a, const Slot &b) {
    return a.device == b.device && a.pinnedEnd == b.pinnedEnd;
  };
  std::optional<Candidate> best;
  for (const Order &order : findOrders(problem, staging)) {
    std::vector<std::vector<Slot>> tried;
    for (SlotStyle style : findStyles(problem, staging)) {
      std::vector<Slot> slots = planSlots(problem, staging, order, style);
      if (llvm::any_of(tried, [&](const std::vector<Slot> &other) {
            return llvm::equal(slots, other, isSame);
          }))
        continue;
      tried.push_back(slots);
      Candidate candidate{bisect(problem, order, std::move(slots))};
      candidate.score = refine(problem, candidate.cut);
      candidate.stages = compact(candidate.cut).slots.size();
      if (!best || candidate.beats(*best))
        best = std::move(candidate);
    }
  }
  best->score = searchExhaustively(problem, best->cut, best->score);
  return std::move(*best);
}

/// The cut that needs least memory, whatever the limit was. An error quotes its
/// size, and a limit raised to that size is then sure to be enough.
Cut findSmallestCut(Problem problem, const Staging &staging) {
  int64_t least = INT64_MAX;
  for (const Device &device : problem.devices)
    least = std::min(least, device.bytes);
  for (Device &device : problem.devices)
    device.bytes -= least;
  return findCut(problem, staging).cut;
}

} // namespace

std::vector<graph::Placement> partition(const Problem &problem,
                                        const Staging &staging) {
  std::vector<graph::Placement> placements;
  for (const Task &task : problem.tasks)
    placements.push_back(task.pin);
  if (llvm::all_of(placements, std::mem_fn(&graph::Placement::isComplete)))
    return placements;

  Candidate best = findCut(problem, staging);
  Cut cut =
      compact(best.score.excessBytes == 0 ? std::move(best.cut)
                                          : findSmallestCut(problem, staging));
  sortDevices(problem, cut);
  int64_t number = none;
  for (Slot &slot : cut.slots)
    number = slot.number = slot.number == none ? number + 1 : slot.number;
  for (auto [placement, slot] : llvm::zip(placements, cut.slotOf))
    placement = {cut.slots[slot].device, cut.slots[slot].number};
  return placements;
}

double lowerBoundSeconds(const Problem &problem) {
  // What has to be on one device: a task, or the tasks that share a pin.
  double total = 0, indivisible = 0, fastest = 0, bound = 0;
  DenseMap<int64_t, double> byStage, byDevice;
  for (const Task &task : problem.tasks) {
    total += task.seconds;
    auto [index, stage] = task.pin;
    indivisible =
        std::max(indivisible,
                 stage == none ? task.seconds : byStage[stage] += task.seconds);
    if (index != none)
      bound = std::max(bound, (byDevice[index] += task.seconds) /
                                  problem.devices[index].speed);
  }
  for (const Device &device : problem.devices)
    fastest = std::max(fastest, device.speed);
  return std::max({bound, total / problem.totalSpeed(), indivisible / fastest});
}

} // namespace stagecut::shard
