// Bisects on the busiest device's time. To try a time, each slot in turn
// reaches as far along the order as it can. Starting where the slot before
// ended is not always best, since an earlier start may receive less, so a slot
// tries every start that could pay. That makes the trial exact where each
// device has one slot, and it takes linear time because the run only grows.

#include "passes/shard/Search.h"

namespace stagecut::shard {
namespace {

/// Far finer than the estimates of time.
constexpr double precision = 1e-3;
constexpr double forever = std::numeric_limits<double>::infinity();

struct Limit {
  double seconds;
  /// Allowed beyond each device's memory.
  int64_t excessBytes;
};

class Bisection {
public:
  Bisection(const Problem &problem, const Order &order, ArrayRef<Slot> slots);
  std::vector<int> run();

private:
  bool tryLimit(Limit limit);
  bool fill(size_t slot, Limit limit);
  void shift(size_t slot, double goodEnough);
  void place(int begin, int end, int device);

  /// The least position at which `slot` can end, as it now begins.
  int firstEnd(size_t slot) const {
    return slot + 1 == slots.size()
               ? problem.numTasks()
               : std::max(begins[slot] + slots[slot].needsTask,
                          slots[slot].pinnedEnd);
  }

  const Problem &problem;
  const Order &order;
  ArrayRef<Slot> slots;
  Ledger ledger;
  /// Where each slot begins, then the end of the order.
  std::vector<int> begins, lastBegins, bestBegins;
  Score best;
};

Bisection::Bisection(const Problem &problem, const Order &order,
                     ArrayRef<Slot> slots)
    : problem(problem), order(order), slots(slots), ledger(problem),
      begins(slots.size() + 1),
      lastBegins(slots.size() + 1, problem.numTasks()) {
  for (size_t i = slots.size(); i-- > 0;)
    lastBegins[i] = slots[i].hasPins() ? slots[i].pinnedBegin
                                       : lastBegins[i + 1] - slots[i].needsTask;
}

void Bisection::place(int begin, int end, int device) {
  for (int position = begin; position < end; ++position)
    ledger.move(order[position], device);
}

bool Bisection::fill(size_t slot, Limit limit) {
  int device = slots[slot].device;
  auto fits = [&](double seconds, int64_t bytes) {
    return seconds <= limit.seconds &&
           bytes - problem.devices[device].bytes <= limit.excessBytes;
  };
  int firstBegin = slot == 0 ? 0 : firstEnd(slot - 1);
  int begin = begins[slot], end = firstEnd(slot), bestEnd = none;
  place(begin, end, device);
  while (bestEnd != lastBegins[slot + 1]) {
    if (fits(ledger.seconds(device), ledger.bytes(device))) {
      begins[slot] = begin;
      bestEnd = end;
      if (end < lastBegins[slot + 1])
        ledger.move(order[end++], device);
    } else if (begin > firstBegin && fits(ledger.computeSeconds(device),
                                          ledger.replicaBytes(device))) {
      ledger.move(order[--begin], device);
    } else {
      break;
    }
  }
  if (bestEnd == none)
    return false;
  if (slot != 0)
    place(begin, begins[slot], slots[slot - 1].device);
  place(bestEnd, end, none);
  begins[slot + 1] = bestEnd;
  return true;
}

bool Bisection::tryLimit(Limit limit) {
  // Pins go first, so that a device keeps time for those of its later slots.
  place(0, problem.numTasks(), none);
  for (const Slot &slot : slots)
    place(slot.pinnedBegin, slot.pinnedEnd, slot.device);
  for (size_t slot = 0; slot < slots.size(); ++slot)
    if (!fill(slot, limit))
      return false;
  if (Score score = ledger.score(); bestBegins.empty() || score.beats(best)) {
    best = score;
    bestBegins = begins;
  }
  return true;
}

/// Moves the start of `slot` to the best position between its neighbours'.
void Bisection::shift(size_t slot, double goodEnough) {
  int before = slots[slot - 1].device, after = slots[slot].device;
  if (before == after)
    return;
  int first = firstEnd(slot - 1);
  int last = std::min(lastBegins[slot], begins[slot + 1]);
  Score chosen = ledger.score(before, after);
  place(first, begins[slot], after);
  for (int position = first; position <= last; ++position) {
    if (position != first)
      ledger.move(order[position - 1], before);
    if (Score score = ledger.score(before, after);
        score.beats(chosen, goodEnough)) {
      chosen = score;
      begins[slot] = position;
    }
  }
  place(begins[slot], last, after);
}

std::vector<int> Bisection::run() {
  if (!tryLimit({forever, 0})) {
    tryLimit({forever, INT64_MAX});
    for (int64_t tooFew = 0, enough = best.excessBytes; enough - tooFew > 1;) {
      int64_t middle = std::midpoint(tooFew, enough);
      (tryLimit({forever, middle}) ? enough : tooFew) = middle;
      enough = std::min(enough, best.excessBytes);
    }
  }
  double tooShort = 0;
  for (const Task &task : problem.tasks)
    tooShort += task.seconds;
  tooShort /= problem.totalSpeed();
  // The ledger does not tell times this small apart.
  tooShort = std::max(tooShort, 1e-12);
  for (double enough = best.busiestSeconds;
       enough > tooShort * (1 + precision);) {
    double middle = std::sqrt(tooShort * enough);
    (tryLimit({middle, best.excessBytes}) ? enough : tooShort) = middle;
    enough = std::min(enough, best.busiestSeconds);
  }

  begins = bestBegins;
  for (auto [i, slot] : llvm::enumerate(slots))
    place(begins[i], begins[i + 1], slot.device);
  // The slack has gathered at the end. Passing it forwards evens the devices
  // out, and then lets each boundary settle where it sends least.
  for (bool narrowing : {false, true}) {
    double goodEnough = narrowing ? ledger.score().busiestSeconds : 0;
    for (size_t slot = slots.size() - 1; slot > 0; --slot)
      shift(slot, goodEnough);
  }
  return begins;
}

} // namespace

Cut bisect(const Problem &problem, const Order &order,
           std::vector<Slot> slots) {
  std::vector<int> begins = Bisection(problem, order, slots).run();
  Cut cut{std::move(slots), std::vector<int>(order.size())};
  for (size_t slot = 0; slot < cut.slots.size(); ++slot)
    for (int position = begins[slot]; position < begins[slot + 1]; ++position)
      cut.slotOf[order[position]] = static_cast<int>(slot);
  return cut;
}

} // namespace stagecut::shard
