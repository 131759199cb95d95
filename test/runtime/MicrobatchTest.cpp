// Requests that are cut into pieces.

#include "test/runtime/Fixture.h"

#include <nlohmann/json.hpp>

#include <numeric>

namespace stagecut::test {
namespace {

class Microbatch : public Fixture {
protected:
  static Values countFrom(int64_t first, size_t size) {
    Values values(size);
    std::iota(values.begin(), values.end(), first);
    return values;
  }

  /// Before the members that stages use are destroyed.
  void TearDown() override { unload(); }

  Counter entered, gate;
};

TEST_F(Microbatch, PiecesPointIntoTheCallersBuffers) {
  Call call(countFrom(0, 8));
  Values seen;
  addStage(0, {x}, {y}, [&](const StagecutCall &stage, int64_t thread) {
    seen.insert(seen.end(), {slot(stage, 0) - call.x.data(),
                             slot(stage, 1) - call.y.data(), stage.symbols[0]});
    sumPlusOne()(stage, thread);
  });
  cutInto(3);
  load();
  ASSERT_EQ(call.run(function), STAGECUT_OK);
  EXPECT_EQ(seen, (Values{0, 0, 3, 3, 3, 3, 6, 6, 2}));
  EXPECT_EQ(call.y, countFrom(1, 8));
}

TEST_F(Microbatch, EveryBatchSizeGivesTheWholeResult) {
  addChain({0, 1, 0});
  cutInto(5);
  load(2);
  for (size_t size = 0; size <= 64; ++size)
    ASSERT_EQ(run(countFrom(0, size)), countFrom(3, size));
}

TEST_F(Microbatch, StagesOverlapWithinOneCall) {
  // Stage 0 of the second piece and stage 1 of the first wait for each other.
  addChain({0, 1}, [&](int, int64_t value) {
    if (value == 1 || value == 100) {
      entered.increment();
      entered.waitFor(2);
    }
  });
  for (format::Stage &stage : *spec().mutable_stages())
    stage.set_serial(true);
  cutInto(1);
  load();
  EXPECT_THAT(run({0, 100}), ElementsAre(2, 102));
}

TEST_F(Microbatch, FixedBatchWithAnInputThatIsNotCut) {
  // x and y are [5, 2], and every piece adds the last of table[n].
  int table = addChannel();
  format::Port &port = *spec().add_inputs();
  port.set_name("table");
  port.set_channel(table);
  for (int channel : {x, y}) {
    *spec().mutable_channels(channel)->mutable_shape(0) = expression("5");
    *spec().mutable_channels(channel)->add_shape() = expression("2");
  }
  addStage(0, {x, table}, {y}, [](const StagecutCall &call, int64_t) {
    for (int64_t i = 0; i < 2 * call.symbols[0]; ++i)
      slot(call, 2)[i] = slot(call, 0)[i] + slot(call, 1)[call.symbols[1] - 1];
  });
  cutInto(2);
  *spec().mutable_microbatch()->mutable_batch() = expression("5");
  spec().mutable_microbatch()->add_symbols(0);
  load();

  Values rows = countFrom(0, 10), added = {1, 2, 30}, result(10);
  Values shape = {5, 2}, length = {3};
  std::array<StagecutInput, 2> inputs = {
      {{"x", STAGECUT_INT64, 2, shape.data(), rows.data()},
       {"table", STAGECUT_INT64, 1, length.data(), added.data()}}};
  StagecutOutput output = {result.data(), 10 * sizeof(int64_t)};
  ASSERT_EQ(stagecutRun(function, inputs.data(), 2, &output, 1), STAGECUT_OK);
  EXPECT_EQ(result, countFrom(30, 10));
}

TEST_F(Microbatch, FailingPieceFailsItsRequestOnly) {
  int middle = addChannel();
  addStage(0, {x}, {middle}, [&](const StagecutCall &call, int64_t thread) {
    entered.increment();
    if (*slot(call, 0) == 104)
      call.host->fail(&call, 0, 104);
    sumPlusOne()(call, thread);
  }).add_failures("bad row");
  addStage(1, {middle}, {y});
  cutInto(2);
  load();
  Call bad(countFrom(100, 40)), good(countFrom(0, 40));
  bad.submit(function);
  good.submit(function);
  EXPECT_THAT(bad.wait(), failsWith(STAGECUT_REQUEST_FAILED, "bad row: 104"));
  ASSERT_EQ(good.wait(), STAGECUT_OK);
  EXPECT_EQ(good.y, countFrom(2, 40));
  EXPECT_EQ(entered.get(), 3 + 20) << "pieces after the failure are skipped";
}

TEST_F(Microbatch, AbandoningSkipsTheRemainingPieces) {
  addChain({0}, [&](int, int64_t) {
    entered.increment();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  cutInto(1);
  load();
  {
    Call call(countFrom(0, 64));
    call.submit(function);
    entered.waitFor(1);
    stagecutAbandon(call.request);
  }
  int before = entered.get();
  EXPECT_THAT(run({7}), ElementsAre(8));
  EXPECT_EQ(entered.get(), before + 1);
}

TEST_F(Microbatch, TraceCountsRequestsAndShowsPieces) {
  addChain({0});
  cutInto(2);
  load();
  ASSERT_EQ(stagecutStartTrace(executable), STAGECUT_OK);
  run(countFrom(0, 5));
  StagecutTrace *trace = nullptr;
  ASSERT_EQ(stagecutStopTrace(executable, &trace), STAGECUT_OK);
  size_t count = 0;
  EXPECT_EQ(stagecutTraceStages(trace, &count)->runs, 1);
  Values pieces;
  auto json = nlohmann::json::parse(stagecutTraceJson(trace));
  for (const auto &event : json["traceEvents"])
    if (event["ph"] == "X")
      pieces.push_back(event["args"]["microbatch"]);
  EXPECT_THAT(pieces, ElementsAre(0, 1, 2));
  stagecutTraceDestroy(trace);
}

TEST_F(Microbatch, InconsistentManifestsAreRefused) {
  addChain({0});
  cutInto(2);
  const format::Function valid = spec();
  auto expectRefused = [&](const char *complaint) {
    EXPECT_THAT([&] { load(); },
                ::testing::ThrowsMessage<std::exception>(HasSubstr(complaint)));
    spec() = valid;
  };
  spec().mutable_microbatch()->set_rows(-1);
  expectRefused("has -1 rows");
  spec().mutable_microbatch()->add_symbols(1);
  expectRefused("there is no symbol 1");
  *spec().mutable_microbatch()->mutable_batch() = expression("$0 1 +");
  expectRefused("neither a symbol nor a size");
  spec().mutable_outputs(0)->set_cut(false);
  expectRefused("would write all of output 'y'");
}

} // namespace
} // namespace stagecut::test
