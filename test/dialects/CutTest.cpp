// The automatic cut against an exhaustive search with a cost model of its own.

#include "passes/shard/Partition.h"
#include "passes/shard/Search.h"
#include "test/dialects/Random.h"

#include <gtest/gtest.h>

namespace stagecut::shard {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Compute and transfer times are spread so that either can dominate.
Problem randomProblem(Random &random, int tasks, int devices, int reach) {
  Problem problem;
  problem.devices.resize(devices);
  int transferScale = 1 << random.between(0, 7);
  for (int i = 0; i < tasks / 2 + 1; ++i)
    problem.replicas.push_back({random.between(1, 1000)});
  for (int id = 0; id < tasks; ++id) {
    Task &task = problem.tasks.emplace_back();
    task.seconds = 1e-6 * random.between(1, 10) * (1 << random.between(0, 6));
    task.liveBytes = random.between(0, 100);
    task.replicas = {random.between(0, tasks / 2)};
    for (int reads = id == 0 ? 0 : random.between(0, 3); reads > 0; --reads)
      problem.addRead(random.between(std::max(0, id - reach), id - 1));
    int bytes = random.between(1, 100);
    problem.addMessage(id, bytes, 1e-8 * bytes * transferScale);
  }
  return problem;
}

/// Infinite if a device is idle or over its memory.
double busiestSeconds(const Problem &problem, ArrayRef<int> deviceOf) {
  double busiest = 0;
  for (auto [index, device] : llvm::enumerate(problem.devices)) {
    double seconds = 0;
    int64_t bytes = 0, live = 0;
    uint64_t received = 0, stored = 0;
    auto isNew = [](uint64_t &set, int member) {
      uint64_t bit = uint64_t{1} << member;
      return (std::exchange(set, set | bit) & bit) == 0;
    };
    for (auto [task, where] : llvm::zip(problem.tasks, deviceOf)) {
      if (std::cmp_not_equal(where, index))
        continue;
      seconds += task.seconds / device.speed;
      live = std::max(live, task.liveBytes);
      if (isNew(stored, task.replicas.front()))
        bytes += problem.replicas[task.replicas.front()].bytes;
      for (int id : task.reads) {
        const Message &message = problem.messages[id];
        if (deviceOf[message.writer] != where && isNew(received, id)) {
          seconds += message.seconds;
          bytes += 2 * message.bytes;
        }
      }
    }
    if (stored == 0 || bytes + live > device.bytes)
      return never;
    busiest = std::max(busiest, seconds);
  }
  return busiest;
}

/// Over all cuts with stage `i` on device `i`; with `inOrder`, only those that
/// cut the tasks into runs.
double bestSeconds(const Problem &problem, bool inOrder = false,
                   SmallVector<int, 32> deviceOf = {}) {
  int task = static_cast<int>(deviceOf.size());
  if (task == problem.numTasks())
    return busiestSeconds(problem, deviceOf);
  int first = inOrder && task != 0 ? deviceOf.back() : 0;
  problem.forEachProducer(
      task, [&](int producer) { first = std::max(first, deviceOf[producer]); });
  double best = never;
  for (deviceOf.push_back(first); deviceOf.back() < problem.numDevices();
       ++deviceOf.back())
    best = std::min(best, bestSeconds(problem, inOrder, deviceOf));
  return best;
}

double chosenSeconds(const Problem &problem) {
  SmallVector<int> deviceOf;
  for (auto [index, stage] :
       partition(problem, std::get<Staging>(findStages(problem))))
    deviceOf.push_back(static_cast<int>(index));
  return busiestSeconds(problem, deviceOf);
}

Problem smallProblem(Random &random) {
  int devices = random.between(2, 5);
  return randomProblem(random, random.between(devices, 12), devices,
                       random.between(1, 8));
}

TEST(Cut, IsWithinFivePercentOfTheBest) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Problem problem = smallProblem(random);
    double best = bestSeconds(problem);
    ASSERT_LE(chosenSeconds(problem), 1.05 * best) << "seed " << seed;
    ASSERT_LE(lowerBoundSeconds(problem), best * (1 + 1e-9)) << "seed " << seed;
  }
}

TEST(Cut, FitsDevicesOfUnequalSpeedAndSize) {
  int fitting = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Problem problem = smallProblem(random);
    for (Device &device : problem.devices)
      device = {random.between(2, 8) / 4.0, random.between(800, 2500)};
    double best = bestSeconds(problem);
    fitting += best != never;
    ASSERT_LE(chosenSeconds(problem), 1.05 * best) << "seed " << seed;
  }
  EXPECT_GT(fitting, 150);
}

// Too large for the pass's own exhaustive search to hide a fault.
TEST(Cut, BisectionFindsTheBestCutOfItsOrder) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Problem problem = randomProblem(random, 30, random.between(2, 4), 4);
    auto staging = std::get<Staging>(findStages(problem));
    Order order = findOrders(problem, staging).front();
    Cut cut = bisect(problem, order, planSlots(problem, staging, order, {}));
    ASSERT_LE(busiestSeconds(problem, cut.slotOf),
              1.002 * bestSeconds(problem, /*inOrder=*/true))
        << "seed " << seed;
  }
}

TEST(Cut, ComesNearTheLowerBoundOnADeepGraph) {
  Random random(0);
  Problem problem = randomProblem(random, 20000, 64, 4);
  Ledger ledger(problem);
  int task = 0;
  for (auto [index, stage] :
       partition(problem, std::get<Staging>(findStages(problem))))
    ledger.move(task++, static_cast<int>(index));
  EXPECT_EQ(ledger.score().idleDevices, 0);
  EXPECT_LE(ledger.score().busiestSeconds, 1.02 * lowerBoundSeconds(problem));
}

} // namespace
} // namespace stagecut::shard
