// A device's threads: barriers, memory, binding and idleness.

#include "runtime/cpu/Cores.h"
#include "test/runtime/Fixture.h"

#include <cstring>
#include <fstream>

#include <sched.h>
#include <sys/mman.h>

using namespace std::chrono_literals;

namespace stagecut::test {
namespace {

cpu_set_t affinity() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

void pinTo(int cpu) {
  cpu_set_t cpus = {};
  CPU_SET(cpu, &cpus);
  ASSERT_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

bool canSeat(int teams, int threads) {
  using namespace runtime::cpu;
  return !divideCores(inspectMachine(), teams, threads).seats.empty();
}

class Team : public Fixture {};
class TeamOfSize : public Fixture, public ::testing::WithParamInterface<int> {};

TEST_P(TeamOfSize, BarriersOrderEveryThreadsWrites) {
  // Values go round a ring, so a thread that runs early or late loses count.
  addStage(0, {x}, {y}, [](const StagecutCall &call, int64_t thread) {
    auto *ring = static_cast<int64_t *>(call.workspace);
    int64_t value = thread;
    for (int round = 0; round < 50; ++round) {
      ring[thread] = value + 1;
      // Long enough for the others to fall asleep.
      if (round == 25 && thread == call.threads - 1)
        std::this_thread::sleep_for(4ms);
      call.host->barrier(&call, thread);
      value = ring[(thread + 1) % call.threads];
      call.host->barrier(&call, thread);
    }
    slot(call, 1)[thread] = value;
  });
  int threads = GetParam();
  manifest.mutable_devices(0)->set_workspace_bytes(int64_t{threads} * 8);
  load(threads);
  Values expected;
  for (int thread = 0; thread < threads; ++thread)
    expected.push_back((thread + 50) % threads + 50);
  for (auto pause : {0ms, 0ms, 3ms}) {
    std::this_thread::sleep_for(pause);
    EXPECT_EQ(run(Values(threads)), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Threads, TeamOfSize, ::testing::Values(1, 2, 3, 16));

TEST_F(Team, SerialStageRunsAsATeamOfOne) {
  std::atomic<int> entries = 0;
  addStage(0, {x}, {y}, [&](const StagecutCall &call, int64_t thread) {
    EXPECT_EQ(call.threads, 1);
    call.host->barrier(&call, thread);
    ++entries;
  }).set_serial(true);
  load(4);
  run({0});
  EXPECT_EQ(entries, 1);
}

TEST_F(Team, MemoryIsAlignedAndTouchedOnlyAsUsed) {
  constexpr size_t workspaceBytes = size_t{1} << 30;
  addStage(0, {x}, {y}, [](const StagecutCall &call, int64_t thread) {
    char *scratch =
        static_cast<char *>(call.scratch) + thread * call.scratchStride;
    for (const void *start : {call.weights, static_cast<const void *>(scratch),
                              static_cast<const void *>(call.workspace)})
      EXPECT_EQ(reinterpret_cast<uintptr_t>(start) % STAGECUT_ALIGNMENT, 0u);
    std::memset(scratch, 'a' + thread, 5001);
    call.host->barrier(&call, thread);
    EXPECT_EQ(std::string_view(scratch, 5001), std::string(5001, 'a' + thread));

    char *workspace = static_cast<char *>(call.workspace);
    workspace[workspaceBytes - 1 - thread] = 1;
    unsigned char resident = 1;
    EXPECT_EQ(mincore(workspace, 1, &resident), 0);
    EXPECT_EQ(resident & 1, 0);
  });
  manifest.mutable_devices(0)->set_workspace_bytes(workspaceBytes);
  manifest.mutable_devices(0)->set_scratch_bytes(5001);
  load(3);
  run({0});
}

TEST_F(Team, IdleThreadsFallAsleep) {
  addChain({0});
  load(2);
  run({0});
  // The third field of `stat` is the thread's state.
  auto countAsleep = [] {
    int count = 0;
    for (const auto &task : fs::directory_iterator("/proc/self/task")) {
      std::string pid, name, state;
      std::ifstream(task.path() / "stat") >> pid >> name >> state;
      count += name.starts_with("(stagecut-") && state == "S";
    }
    return count;
  };
  for (int tries = 0; tries < 3000 && countAsleep() != 2; ++tries)
    std::this_thread::sleep_for(10ms);
  EXPECT_EQ(countAsleep(), 2) << "one worker, and the device's own thread";
}

TEST_F(Team, WorkerKeepsOffTheCallersCore) {
  if (!canSeat(1, 2))
    GTEST_SKIP() << "needs two cores";
  cpu_set_t seen[2];
  addStage(0, {x}, {y}, [&](const StagecutCall &, int64_t thread) {
    seen[thread] = affinity();
  });
  load(2);
  cpu_set_t mask = affinity();
  run({0});
  EXPECT_TRUE(CPU_EQUAL(&seen[0], &mask));

  std::jthread([&] {
    for (int i = 0; i < 2 * CPU_SETSIZE; ++i) {
      int cpu = i % CPU_SETSIZE;
      if (!CPU_ISSET(cpu, &mask))
        continue;
      pinTo(cpu);
      run({0});
      EXPECT_FALSE(CPU_ISSET(cpu, &seen[1])) << cpu;
    }
  });
}

TEST_F(Team, DevicesGetSeparateCores) {
  if (!canSeat(2, 1))
    GTEST_SKIP() << "needs two cores";
  cpu_set_t seen[2], common;
  addChain({0, 1}, [&](int stage, int64_t) { seen[stage] = affinity(); });
  load();
  Call call({0});
  call.submit(function);
  ASSERT_EQ(call.wait(), STAGECUT_OK);
  CPU_AND(&common, &seen[0], &seen[1]);
  EXPECT_EQ(CPU_COUNT(&common), 0);
}

TEST_F(Team, DefaultSizeFollowsTheAffinityMask) {
  addChain({0});
  write();
  std::jthread([&] {
    pinTo(sched_getcpu());
    ASSERT_EQ(tryLoad(0), STAGECUT_OK);
  }).join();
  EXPECT_EQ(stagecutDeviceThreads(executable, 0), 1);
}

} // namespace
} // namespace stagecut::test
