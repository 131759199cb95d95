// The flow of requests: order, overlap, back-pressure, failure and abandoning.

#include "test/runtime/Fixture.h"

#include <random>

// The sanitizers bring their own operator new.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
#define COUNTS_ALLOCATIONS
static std::atomic<size_t> allocations = 0;

void *operator new(size_t bytes) {
  ++allocations;
  if (void *memory = malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { free(memory); }
void operator delete(void *memory, size_t) noexcept { free(memory); }
#endif

namespace stagecut::test {
namespace {

class Scheduler : public Fixture {
protected:
  /// Request `i` has the input {100 * i}.
  void submit(int count) {
    while (count--)
      calls.emplace_back(Values{100 * std::ssize(calls)}).submit(function);
  }

  void expectAllAdd(int64_t amount) {
    for (Call &call : calls) {
      ASSERT_EQ(call.wait(), STAGECUT_OK);
      EXPECT_THAT(call.y, ElementsAre(call.x[0] + amount));
    }
  }

  /// Before the members that stages use are destroyed.
  void TearDown() override { unload(); }

  std::deque<Call> calls;
  Counter entered, gate;
};

TEST_F(Scheduler, CallerRunsItsOwnStagesOnItsOwnBuffers) {
  Call call({1, 2});
  std::thread::id caller = std::this_thread::get_id();
  int middle = addChannel();
  addStage(0, {x}, {middle}, [&](const StagecutCall &stage, int64_t thread) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(slot(stage, 0), call.x.data());
    sumPlusOne()(stage, thread);
  });
  addStage(1, {middle}, {y}, [&](const StagecutCall &stage, int64_t thread) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(slot(stage, 1), call.y.data());
    sumPlusOne()(stage, thread);
  });
  load();
  ASSERT_EQ(call.run(function), STAGECUT_OK);
  EXPECT_THAT(call.y, ElementsAre(3, 4));
  EXPECT_GT(stagecutDeviceBusySeconds(executable, 1), 0);
}

#ifdef COUNTS_ALLOCATIONS
TEST_F(Scheduler, RequestsAllocateNothing) {
  addChain({0, 1, 0});
  cutInto(2);
  write();
  size_t before = allocations;
  ASSERT_EQ(tryLoad(2), STAGECUT_OK);
  ASSERT_GT(allocations, before + 10) << "the library's are not being counted";
  Call whole({1, 2}), cut({1, 2, 3, 4, 5});
  ASSERT_EQ(whole.run(function), STAGECUT_OK);
  before = allocations;
  for (int i = 0; i < 20; ++i) {
    Call &call = i % 2 ? cut : whole;
    ASSERT_EQ(call.run(function), STAGECUT_OK);
    call.submit(function);
    ASSERT_EQ(call.wait(), STAGECUT_OK);
  }
  EXPECT_EQ(allocations, before);
}
#endif

TEST_F(Scheduler, StagesOverlapAcrossRequests) {
  // Each of the two waits until the other has started.
  addChain({0, 1}, [&](int stage, int64_t value) {
    if (value == 1 || value == 100) {
      entered.increment();
      entered.waitFor(2);
    }
  });
  load();
  submit(2);
  expectAllAdd(2);
}

TEST_F(Scheduler, BranchesOfOneRequestOverlap) {
  Body meet = [&](const StagecutCall &call, int64_t thread) {
    entered.increment();
    entered.waitFor(2);
    sumPlusOne()(call, thread);
  };
  int left = addChannel(), right = addChannel();
  addStage(0, {x}, {left}, meet);
  addStage(1, {x}, {right}, meet);
  addStage(0, {left, right}, {y}, sumPlusOne(2));
  load();
  EXPECT_THAT(run({5}), ElementsAre(13));
}

TEST_F(Scheduler, SlowReaderHoldsBackItsWriter) {
  std::atomic<int> read = 0;
  addChain({0, 1}, [&](int stage, int64_t value) {
    if (stage == 0) {
      EXPECT_LT(value / 100 - read, 3) << "the channel has three buffers";
      entered.increment();
    } else {
      gate.waitFor(1);
      ++read;
    }
  });
  load();
  submit(50);
  entered.waitFor(3);
  EXPECT_EQ(stagecutWait(calls[0].request, 0), STAGECUT_PENDING);
  EXPECT_EQ(stagecutWait(calls[0].request, 0.02), STAGECUT_PENDING);
  EXPECT_EQ(entered.get(), 3);
  gate.increment();
  expectAllAdd(2);
}

TEST_F(Scheduler, DevicePrefersItsOldestRequest) {
  Values order;
  addChain({0, 0}, [&](int, int64_t value) {
    gate.waitFor(1);
    order.push_back(value);
  });
  load();
  submit(3);
  gate.increment();
  expectAllAdd(2);
  EXPECT_THAT(order, ElementsAre(0, 1, 100, 101, 200, 201));
}

TEST_F(Scheduler, FailureSkipsLaterStagesOfThatRequestOnly) {
  int middle = addChannel();
  addStage(0, {x}, {middle}, [](const StagecutCall &call, int64_t thread) {
    if (*slot(call, 0) == 200 && thread == 1) {
      call.host->fail(&call, 0, -7);
      call.host->fail(&call, 0, -8);
    }
    call.host->barrier(&call, thread);
    sumPlusOne()(call, thread);
  }).add_failures("index out of range");
  addStage(1, {middle}, {y});
  load(2);
  submit(10);
  for (Call &call : calls) {
    if (call.x[0] == 200) {
      EXPECT_THAT(call.wait(),
                  failsWith(STAGECUT_REQUEST_FAILED, "index out of range: -7"));
      EXPECT_THAT(call.y, ElementsAre(-1));
    } else {
      EXPECT_EQ(call.wait(), STAGECUT_OK);
      EXPECT_THAT(call.y, ElementsAre(call.x[0] + 2));
    }
  }
  // More failures than the channel has buffers.
  for (int i = 0; i < 10; ++i)
    EXPECT_EQ(Call({200}).run(function), STAGECUT_REQUEST_FAILED);
  EXPECT_THAT(run({1}), ElementsAre(3));
}

TEST_F(Scheduler, AbandoningSkipsWhatHasNotStarted) {
  addChain({0, 1}, [&](int, int64_t) {
    entered.increment();
    gate.waitFor(1);
  });
  load();
  submit(6);
  entered.waitFor(1);
  for (; calls.size() > 1; calls.pop_back())
    stagecutAbandon(calls.back().request);
  gate.increment();
  expectAllAdd(2);
  EXPECT_THAT(run({1}), ElementsAre(3));
  EXPECT_EQ(entered.get(), 4);
}

TEST_F(Scheduler, AbandoningWaitsForTheRunningStage) {
  addChain({0}, [&](int, int64_t) {
    entered.increment();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  load();
  submit(1);
  entered.waitFor(1);
  stagecutAbandon(calls[0].request);
  EXPECT_THAT(calls[0].y, ElementsAre(1));
}

TEST_F(Scheduler, UnloadsWithRequestsInFlight) {
  std::atomic<int> running = 0;
  addChain({0, 1, 0}, [&](int, int64_t) {
    ++running;
    entered.increment();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --running;
  });
  load(2);
  submit(100);
  entered.waitFor(3);
  unload();
  EXPECT_EQ(running, 0);
}

TEST_F(Scheduler, FunctionsShareDevices) {
  addChain({0, 1});
  format::Function longer = spec();
  spec().clear_stages();
  addChain({1});
  *manifest.add_functions() = longer;
  load();
  ASSERT_EQ(stagecutFunctionCount(executable), 2u);
  for (int i = 0; i < 20; ++i)
    calls.emplace_back(Values{i}).submit(stagecutFunction(executable, i % 2));
  for (Call &call : calls) {
    ASSERT_EQ(call.wait(), STAGECUT_OK);
    EXPECT_THAT(call.y, ElementsAre(call.x[0] + 1 + call.x[0] % 2));
  }
}

/// Eight stages wired at random over up to eight devices. Values skip stages,
/// have several readers or none, and the output is read by later stages.
class RandomGraph : public Fixture, public ::testing::WithParamInterface<int> {
protected:
  RandomGraph() {
    std::mt19937 random(GetParam());
    size_t devices = 1 + GetParam() % 8, writerOfY = 4 + random() % 4;
    // Each value is `scale * x + offset`.
    struct Value {
      int channel;
      int64_t scale, offset;
    };
    std::vector<Value> values = {{x, 1, 0}};
    for (size_t i = 0; i < 8; ++i) {
      Value value = {i == writerOfY ? y : addChannel(), 0, 1};
      std::vector<int> reads;
      for (int count = 1 + random() % 3; count > 0; --count) {
        const Value &read = values[random() % values.size()];
        reads.push_back(read.channel);
        value.scale += read.scale;
        value.offset += read.offset;
      }
      size_t device = devices == 8 ? i : random() % devices;
      addStage(device, reads, {value.channel},
               [this, device, add = sumPlusOne(reads.size())](
                   const StagecutCall &call, int64_t thread) {
                 if (thread == 0)
                   EXPECT_FALSE(busy[device].exchange(true));
                 call.host->barrier(&call, thread);
                 add(call, thread);
                 if (thread == 0)
                   busy[device] = false;
               })
          .set_serial(random() % 2);
      values.push_back(value);
      if (i == writerOfY)
        std::tie(scale, offset) = std::pair(value.scale, value.offset);
    }
  }

  /// Runs, submits and abandons requests of random sizes.
  void makeRequests(int seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 6; ++round) {
      std::deque<Call> calls;
      for (size_t i = random() % (2 * stagecutPipelineDepth(function)); i--;)
        calls.emplace_back(Values(random() % 65, random())).submit(function);
      Call blocking(Values(random() % 65, random()));
      expectRight(blocking.run(function), blocking);
      for (; !calls.empty(); calls.pop_back())
        if (random() % 4 == 0)
          stagecutAbandon(calls.back().request);
        else
          expectRight(calls.back().wait(), calls.back());
    }
  }

  void expectRight(StagecutStatus status, const Call &call) {
    ASSERT_EQ(status, STAGECUT_OK);
    for (int64_t i = 0; i < call.size; ++i)
      ASSERT_EQ(call.y[i], scale * call.x[i] + offset);
  }

  void TearDown() override { unload(); }

  int64_t scale = 0, offset = 0;
  std::atomic<bool> busy[8] = {};
};

TEST_P(RandomGraph, ServesManyCallers) {
  if (GetParam() >= 24)
    cutInto(GetParam() - 20);
  load(1 + GetParam() % 3);
  makeRequests(0);
  std::vector<std::jthread> callers;
  for (int seed = 1; seed <= 3; ++seed)
    callers.emplace_back([this, seed] { makeRequests(seed); });
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, ::testing::Range(0, 40));

} // namespace
} // namespace stagecut::test
