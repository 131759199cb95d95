// Seen along an order, pins make blocks of tasks whose stage is settled, and
// the gaps between them hold the free work. The devices on either side of a gap
// take what they have time for. What remains calls for further slots there, as
// far as stage numbers are free. The sizes here are estimates: `bisect` draws
// the lines.

#include "passes/shard/Search.h"

#include <numeric>
#include <queue>

namespace stagecut::shard {
namespace {

/// Less than this part of a device's share is not worth a second visit.
constexpr double worthAStage = 0.05;

struct Block {
  int stage, begin, end;
  /// Whether it holds the tasks that are pinned to the stage's number.
  bool isNumbered;
};

/// Gap `i` comes before block `i`.
struct Gap {
  int tasks = 0;
  /// The work that no device has taken yet.
  double excess = 0;
  /// Counts the stage numbers that it shares with the gaps around it.
  size_t section = 0;
  /// A slot here cuts a stage in two, which takes one more number.
  bool splitsStage = false;
  SmallVector<Slot, 0> slots;
};

class Planner {
public:
  Planner(const Problem &problem, const Staging &staging, const Order &order,
          SlotStyle style);
  std::vector<Slot> plan();

private:
  void findBlocks();
  void findGaps();
  void mapOpenStages();
  void addSlots(ArrayRef<int> devices, bool areSpare);
  bool hasRoom(const Gap &gap) const;
  void take(Gap &gap, int device);

  double workIn(int begin, int end) const {
    return workBefore[end] - workBefore[begin];
  }
  double spare(int device) const {
    return share * problem.devices[device].speed - load[device];
  }

  const Problem &problem;
  const Staging &staging;
  const Order &order;
  SlotStyle style;
  std::vector<Stage> stages;
  std::vector<double> workBefore{0}, load;
  std::vector<int> slotCount;
  /// The work of a device of speed 1 in a perfect cut.
  double share = 0;
  std::vector<Block> blocks;
  std::vector<Gap> gaps;
  std::vector<int64_t> freeNumbers;
};

Planner::Planner(const Problem &problem, const Staging &staging,
                 const Order &order, SlotStyle style)
    : problem(problem), staging(staging), order(order), style(style),
      stages(staging.stages), load(problem.devices.size()),
      slotCount(problem.devices.size()) {
  // A replica is charged to its first user.
  std::vector<bool> charged(problem.replicas.size());
  for (int task : order) {
    double work = style.byBytes ? 0 : problem.tasks[task].seconds;
    SmallVector<int, 2> pending = problem.tasks[task].replicas;
    while (style.byBytes && !pending.empty()) {
      int replica = pending.pop_back_val();
      if (charged[replica])
        continue;
      charged[replica] = true;
      work += static_cast<double>(problem.replicas[replica].bytes);
      pending.append(problem.replicas[replica].operands);
    }
    workBefore.push_back(workBefore.back() + work);
  }
  share = workBefore.back() / problem.totalSpeed();
}

void Planner::findBlocks() {
  std::vector<int> lastNumbered(stages.size(), none);
  for (auto [position, task] : llvm::enumerate(order))
    if (problem.tasks[task].pin.stage != none)
      lastNumbered[staging.stageOf[task]] = static_cast<int>(position);
  for (int position = 0; position < problem.numTasks(); ++position) {
    const Task &task = problem.tasks[order[position]];
    if (!task.isPinned())
      continue;
    int stage = staging.stageOf[order[position]];
    if (blocks.empty() || blocks.back().stage != stage ||
        blocks.back().end != position)
      blocks.push_back({stage, position, position, false});
    if (task.pin.stage != none) {
      blocks.back().isNumbered = true;
      position = lastNumbered[stage];
    }
    blocks.back().end = position + 1;
  }
}

void Planner::findGaps() {
  int64_t nextNumber = 0;
  gaps.resize(blocks.size() + 1);
  for (auto [i, gap] : llvm::enumerate(gaps)) {
    int begin = i == 0 ? 0 : blocks[i - 1].end;
    int end = i == blocks.size() ? problem.numTasks() : blocks[i].begin;
    gap.tasks = end - begin;
    gap.excess = workIn(begin, end);
    gap.section = freeNumbers.size();
    if (i == blocks.size())
      break;
    gap.splitsStage = i != 0 && blocks[i - 1].stage == blocks[i].stage;
    int64_t number = stages[blocks[i].stage].number;
    if (blocks[i].isNumbered) {
      freeNumbers.push_back(number - nextNumber);
      nextNumber = number + 1;
    } else if (number == none && !gap.splitsStage) {
      ++nextNumber;
    }
  }
  freeNumbers.push_back(int64_t{INT32_MAX} + 1 - nextNumber);
}

void Planner::mapOpenStages() {
  std::vector<Block> open;
  auto charge = [&](const Block &block, int device) {
    stages[block.stage].device = device;
    load[device] += workIn(block.begin, block.end);
    ++slotCount[device];
  };
  for (const Block &block : blocks) {
    if (int device = stages[block.stage].device; device != none)
      charge(block, device);
    else
      open.push_back(block);
  }
  if (!style.inTurn)
    sortByKey(open, [&](const Block &b) { return -workIn(b.begin, b.end); });
  int device = 0;
  for (auto [i, block] : llvm::enumerate(open)) {
    double work = workIn(block.begin, block.end);
    if (style.inTurn) {
      while (device + 1 < problem.numDevices() && slotCount[device] != 0 &&
             (spare(device) < work / 2 ||
              open.size() - i < problem.devices.size() - device))
        ++device;
    } else {
      auto finish = [&](int d) {
        return std::pair(slotCount[d] != 0,
                         (load[d] + work) / problem.devices[d].speed);
      };
      device = 0;
      for (int other = 1; other < problem.numDevices(); ++other)
        if (finish(other) < finish(device))
          device = other;
    }
    charge(block, device);
  }
}

bool Planner::hasRoom(const Gap &gap) const {
  return std::ssize(gap.slots) < gap.tasks &&
         freeNumbers[gap.section] > (gap.splitsStage && gap.slots.empty());
}

void Planner::take(Gap &gap, int device) {
  double work = std::max(std::min(gap.excess, spare(device)), 0.0);
  gap.excess -= work;
  load[device] += work;
}

/// Gives the gap with the most work left to each device in turn: once to a
/// spare device, and to another for as long as that is worth it.
void Planner::addSlots(ArrayRef<int> devices, bool areSpare) {
  std::priority_queue<std::pair<double, size_t>> neediest;
  for (auto [i, gap] : llvm::enumerate(gaps))
    neediest.emplace(gap.excess, i);
  while (!devices.empty() && !neediest.empty()) {
    size_t i = neediest.top().second;
    Gap &gap = gaps[i];
    int device = devices.front();
    if (!areSpare &&
        std::min(gap.excess, spare(device)) <= worthAStage * share) {
      devices = devices.drop_front();
      continue;
    }
    neediest.pop();
    if (!hasRoom(gap))
      continue;
    freeNumbers[gap.section] -= 1 + (gap.splitsStage && gap.slots.empty());
    gap.slots.push_back({{device}, 0, 0, areSpare});
    take(gap, device);
    neediest.emplace(gap.excess, i);
    if (areSpare)
      devices = devices.drop_front();
  }
}

std::vector<Slot> Planner::plan() {
  findBlocks();
  findGaps();
  mapOpenStages();
  for (auto [i, block] : llvm::enumerate(blocks)) {
    // Gaps that can have no slot of their own have the first claim.
    for (size_t side : {i, i + 1})
      if (!hasRoom(gaps[side]))
        take(gaps[side], stages[block.stage].device);
  }
  for (auto [i, block] : llvm::enumerate(blocks))
    for (size_t side : {i, i + 1})
      take(gaps[side], stages[block.stage].device);

  auto devices = llvm::to_vector(llvm::seq(problem.numDevices()));
  addSlots(
      llvm::filter_to_vector(devices, [&](int d) { return slotCount[d] == 0; }),
      /*areSpare=*/true);
  if (style.revisit) {
    sortByKey(devices, [&](int device) { return -spare(device); });
    addSlots(devices, /*areSpare=*/false);
  }

  std::vector<Slot> slots;
  for (auto [gap, block] : llvm::zip(gaps, blocks)) {
    llvm::append_range(slots, gap.slots);
    if (!gap.splitsStage || !gap.slots.empty())
      slots.push_back({{stages[block.stage].device}, block.begin});
    slots.back().pinnedEnd = block.end;
    if (block.isNumbered)
      slots.back().number = stages[block.stage].number;
  }
  llvm::append_range(slots, gaps.back().slots);
  return slots;
}

} // namespace

std::vector<Slot> planSlots(const Problem &problem, const Staging &staging,
                            const Order &order, SlotStyle style) {
  return Planner(problem, staging, order, style).plan();
}

} // namespace stagecut::shard
