// Traces: sums by step and stage, and the timeline.

#include "test/runtime/Fixture.h"

#include <nlohmann/json.hpp>

namespace stagecut::test {
namespace {

class Trace : public Fixture {
protected:
  Trace() {
    for (const char *module : {"layer.1.a", "layer.10", "", "head\xff\""})
      spec().mutable_plan()->add_nodes()->set_module(module);
    int middle = addChannel();
    addStage(0, {x}, {middle});
    format::Stage &stage =
        addStage(1, {middle}, {y}, [this](const StagecutCall &call, int64_t) {
          tracing.push_back(call.tracing);
          if (!call.tracing)
            return;
          call.host->mark(&call, 0);
          std::this_thread::sleep_for(std::chrono::milliseconds(2));
          call.host->mark(&call, 1);
        });
    stage.set_stage(5);
    addStep(stage, "matmul", {0, 1, 2});
    addStep(stage, "softmax", {3});
  }

  static void addStep(format::Stage &stage, const char *kernel,
                      const std::vector<int> &nodes) {
    format::Step &step = *stage.add_steps();
    step.set_kernel(kernel);
    step.set_flops(10);
    step.mutable_nodes()->Add(nodes.begin(), nodes.end());
  }

  /// Traces the middle two of four requests, and then unloads.
  void record() {
    load();
    run({0});
    ASSERT_EQ(stagecutStartTrace(executable), STAGECUT_OK);
    run({0});
    run({0});
    ASSERT_EQ(stagecutStopTrace(executable, &trace), STAGECUT_OK);
    run({0});
    unload();
  }

  void TearDown() override { stagecutTraceDestroy(trace); }

  Values tracing;
  StagecutTrace *trace = nullptr;
};

TEST_F(Trace, SumsStepsAndStages) {
  record();
  EXPECT_THAT(tracing, ElementsAre(0, 1, 1, 0));
  size_t count = 0;
  const StagecutTiming *steps = stagecutTraceSteps(trace, &count);
  ASSERT_EQ(count, 2u);
  EXPECT_STREQ(steps[0].kernel, "matmul");
  EXPECT_STREQ(steps[0].module, "layer");
  EXPECT_EQ(steps[1].runs, 2);
  EXPECT_EQ(steps[1].flops, 10);
  EXPECT_GE(steps[1].seconds, 0.004);

  const StagecutTiming *stages = stagecutTraceStages(trace, &count);
  ASSERT_EQ(count, 2u);
  EXPECT_EQ(stages[1].stage, 5);
  EXPECT_EQ(stages[1].device, 1);
  EXPECT_EQ(stages[1].flops, 20);
  EXPECT_GE(stages[1].seconds, steps[0].seconds + steps[1].seconds);
}

TEST_F(Trace, TimelineNamesKernelsAndModules) {
  record();
  auto json = nlohmann::json::parse(stagecutTraceJson(trace));
  std::vector<std::string> names;
  for (const auto &event : json["traceEvents"])
    if (event["ph"] == "X" && event["args"]["request"] == 1)
      names.push_back(event["name"]);
  EXPECT_THAT(names, ElementsAre("stage 0", "stage 5", "layer: matmul",
                                 "head\ufffd\": softmax"));
}

TEST_F(Trace, OneAtATime) {
  load();
  EXPECT_THAT(stagecutStopTrace(executable, &trace),
              failsWith(STAGECUT_INVALID_ARGUMENT, "no trace"));
  ASSERT_EQ(stagecutStartTrace(executable), STAGECUT_OK);
  EXPECT_THAT(stagecutStartTrace(executable),
              failsWith(STAGECUT_INVALID_ARGUMENT, "already"));
}

} // namespace
} // namespace stagecut::test
