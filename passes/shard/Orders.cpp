// A cut through an order can only separate what the order keeps apart, so the
// orders differ in how they treat parallel branches: one after the other, from
// either side, or abreast.

#include "passes/shard/Search.h"

#include <numeric>

namespace stagecut::shard {
namespace {

Order asWritten(const Problem &problem) {
  Order order(problem.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// Each task just before the first that needs it.
Order depthFirst(const Problem &problem, bool mirrored) {
  Order order;
  std::vector<bool> seen(problem.tasks.size());
  std::vector<std::pair<int, size_t>> path;
  for (int i = 0; i < problem.numTasks(); ++i) {
    int root = mirrored ? problem.numTasks() - 1 - i : i;
    bool isRead = false;
    problem.forEachConsumer(root, [&](int) { isRead = true; });
    if (!isRead)
      path.emplace_back(root, 0);
    while (!path.empty()) {
      int task = path.back().first;
      size_t next = path.back().second++;
      ArrayRef<int> reads = problem.tasks[task].reads;
      if (next == reads.size()) {
        order.push_back(task);
        path.pop_back();
        continue;
      }
      int message = reads[mirrored ? reads.size() - 1 - next : next];
      int producer = problem.messages[message].writer;
      if (!seen[producer])
        path.emplace_back(producer, 0);
      seen[producer] = true;
    }
  }
  return order;
}

/// By the longest time from a task to the end.
Order abreast(const Problem &problem) {
  std::vector<double> remaining(problem.tasks.size());
  for (int task = problem.numTasks() - 1; task >= 0; --task) {
    problem.forEachConsumer(task, [&](int consumer) {
      remaining[task] = std::max(remaining[task], remaining[consumer]);
    });
    remaining[task] += problem.tasks[task].seconds;
  }
  Order order = asWritten(problem);
  sortByKey(order, [&](int task) { return -remaining[task]; });
  return order;
}

/// Where a task goes that the pins leave a choice.
enum class Lean : uint8_t { InPlace, Early, Late };

/// Sorts by rank: 2s + 1 for the tasks that have to be in stage s, and 2s for
/// those that are put between it and the stage before.
Order followStages(const Problem &problem, const Staging &staging, Order order,
                   Lean lean) {
  int end = 2 * static_cast<int>(staging.stages.size());
  std::vector<int> latest(order.size(), end + 1), rank(order.size());
  for (int task : llvm::reverse(order)) {
    problem.forEachConsumer(task, [&](int consumer) {
      latest[task] = std::min(latest[task], latest[consumer]);
    });
    if (problem.tasks[task].isPinned())
      latest[task] = 2 * staging.stageOf[task] + 1;
  }
  int wanted = lean == Lean::Late ? end : 0;
  for (int task : order) {
    if (problem.tasks[task].isPinned()) {
      rank[task] = latest[task];
      if (lean == Lean::InPlace)
        wanted = rank[task] + 1;
      continue;
    }
    int earliest = 0;
    problem.forEachProducer(task, [&](int producer) {
      earliest = std::max(earliest, rank[producer]);
    });
    rank[task] =
        earliest == latest[task]
            ? earliest
            : std::clamp(wanted, earliest + earliest % 2, latest[task] - 1);
  }
  sortByKey(order, [&](int task) { return rank[task]; });
  return order;
}

} // namespace

std::vector<Order> findOrders(const Problem &problem, const Staging &staging) {
  std::vector<Order> orders;
  auto add = [&](Order base, Lean lean) {
    Order order = followStages(problem, staging, std::move(base), lean);
    if (!llvm::is_contained(orders, order))
      orders.push_back(std::move(order));
  };
  for (Lean lean : {Lean::InPlace, Lean::Early, Lean::Late})
    add(asWritten(problem), lean);
  add(depthFirst(problem, /*mirrored=*/false), Lean::InPlace);
  add(depthFirst(problem, /*mirrored=*/true), Lean::InPlace);
  add(abreast(problem), Lean::InPlace);
  return orders;
}

} // namespace stagecut::shard
