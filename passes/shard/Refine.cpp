// Searches that are not tied to an order: moves of one task or of one whole
// stage, and branch and bound for small problems.

#include "passes/shard/Search.h"

namespace stagecut::shard {
namespace {

constexpr int maxSweeps = 6;
/// Moves for each task that may be spent on trying stages on other devices.
constexpr int64_t stageMovesPerTask = 16;
constexpr int64_t minStageMoves = 1 << 16;
constexpr int maxExhaustiveTasks = 24;
/// Accounts that the exhaustive search may look at.
constexpr int64_t exhaustiveBudget = 1 << 22;

bool admits(const Slot &slot, const Task &task) {
  return (task.pin.index == none || task.pin.index == slot.device) &&
         (task.pin.stage == none || task.pin.stage == slot.number);
}

int earliestSlot(const Problem &problem, ArrayRef<int> slotOf, int task) {
  int slot = 0;
  problem.forEachProducer(
      task, [&](int producer) { slot = std::max(slot, slotOf[producer]); });
  return slot;
}

void account(const Problem &problem, const Cut &cut, Ledger &ledger) {
  for (int task = 0; task < problem.numTasks(); ++task)
    ledger.move(task, cut.slots[cut.slotOf[task]].device);
}

bool moveTask(const Problem &problem, Cut &cut, Ledger &ledger, int task,
              double goodEnough) {
  int &slot = cut.slotOf[task];
  int first = earliestSlot(problem, cut.slotOf, task);
  int last = static_cast<int>(cut.slots.size()) - 1;
  problem.forEachConsumer(
      task, [&](int consumer) { last = std::min(last, cut.slotOf[consumer]); });
  int from = cut.slots[slot].device;
  for (int other : {first, last, slot - 1, slot + 1}) {
    if (other < first || other > last || cut.slots[other].device == from ||
        !admits(cut.slots[other], problem.tasks[task]))
      continue;
    int to = cut.slots[other].device;
    Score before = ledger.score(from, to);
    ledger.move(task, to);
    if (ledger.score(from, to).beats(before, goodEnough)) {
      slot = other;
      return true;
    }
    ledger.move(task, from);
  }
  return false;
}

void moveTasks(const Problem &problem, Cut &cut, Ledger &ledger,
               double goodEnough) {
  // A run of tasks can follow its head to an earlier slot in a forward sweep,
  // and its tail to a later one in a backward sweep.
  int count = problem.numTasks();
  for (int sweep = 0; sweep < maxSweeps; ++sweep) {
    bool moved = false;
    for (int i = 0; i < count; ++i)
      moved |= moveTask(problem, cut, ledger,
                        sweep % 2 == 0 ? i : count - 1 - i, goodEnough);
    if (!moved)
      return;
  }
}

/// Moves and swaps the stages whose number is pinned and whose device is not.
void moveStages(const Problem &problem, Cut &cut, Ledger &ledger) {
  std::vector<SmallVector<int>> tasksIn(cut.slots.size());
  for (int task = 0; task < problem.numTasks(); ++task)
    tasksIn[cut.slotOf[task]].push_back(task);
  SmallVector<int> open;
  for (auto [i, slot] : llvm::enumerate(cut.slots))
    if (slot.number != none && llvm::all_of(tasksIn[i], [&](int task) {
          return problem.tasks[task].pin.index == none;
        }))
      open.push_back(static_cast<int>(i));

  int64_t budget = minStageMoves + stageMovesPerTask * problem.numTasks();
  auto send = [&](int slot, int device) {
    if (slot == none)
      return;
    cut.slots[slot].device = device;
    budget -= std::ssize(tasksIn[slot]);
    for (int task : tasksIn[slot])
      ledger.move(task, device);
  };
  auto trade = [&](int slot, int to, int inReturn) {
    int from = cut.slots[slot].device;
    if (--budget < 0 || from == to)
      return false;
    Score before = ledger.score(from, to);
    send(slot, to);
    send(inReturn, from);
    if (ledger.score(from, to).beats(before))
      return true;
    send(slot, from);
    send(inReturn, to);
    return false;
  };
  for (bool improved = true; std::exchange(improved, false);) {
    for (int slot : open) {
      if (budget < 0)
        return;
      for (int device = 0; device < problem.numDevices(); ++device)
        improved |= trade(slot, device, none);
      for (int other : open)
        improved |= trade(slot, cut.slots[other].device, other);
    }
  }
}

struct BranchAndBound {
  const Problem &problem;
  Cut &cut;
  Score best;
  Ledger ledger{problem};
  std::vector<int> slotOf = cut.slotOf;
  int64_t budget = exhaustiveBudget;

  /// The best that could come of the tasks before `task` as they are placed.
  Score hope(int task) {
    Score score = ledger.score();
    budget -= problem.numDevices();
    if (task == problem.numTasks())
      return score;
    double work = 0;
    for (auto [i, device] : llvm::enumerate(problem.devices))
      work += ledger.seconds(static_cast<int>(i)) * device.speed;
    for (const Task &later : ArrayRef(problem.tasks).drop_front(task))
      work += later.seconds;
    score.busiestSeconds =
        std::max(score.busiestSeconds, work / problem.totalSpeed());
    score.idleDevices =
        std::max(0, score.idleDevices - (problem.numTasks() - task));
    return score;
  }

  /// Recurses no deeper than `maxExhaustiveTasks`.
  void extend(int task) {
    Score score = hope(task);
    if (!score.beats(best))
      return;
    if (task == problem.numTasks()) {
      best = score;
      cut.slotOf = slotOf;
      return;
    }
    for (int slot = earliestSlot(problem, slotOf, task);
         slot < std::ssize(cut.slots) && budget > 0; ++slot) {
      if (!admits(cut.slots[slot], problem.tasks[task]))
        continue;
      slotOf[task] = slot;
      ledger.move(task, cut.slots[slot].device);
      extend(task + 1);
    }
    ledger.move(task, none);
  }
};

} // namespace

Score refine(const Problem &problem, Cut &cut) {
  Ledger ledger(problem);
  account(problem, cut, ledger);
  moveStages(problem, cut, ledger);
  Score before = ledger.score();
  std::vector<int> original = cut.slotOf;
  moveTasks(problem, cut, ledger, /*goodEnough=*/0);
  // Evening out the other devices is only a way to relieve the busiest.
  if (!ledger.score().beats(before)) {
    cut.slotOf = std::move(original);
    account(problem, cut, ledger);
  }
  moveTasks(problem, cut, ledger, ledger.score().busiestSeconds);
  return ledger.score();
}

Score searchExhaustively(const Problem &problem, Cut &cut, Score score) {
  if (problem.numTasks() > maxExhaustiveTasks)
    return score;
  BranchAndBound search{problem, cut, score};
  search.extend(0);
  return search.best;
}

} // namespace stagecut::shard
