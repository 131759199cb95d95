// Describing a function, and the checks on each request.

#include "test/runtime/Fixture.h"

namespace stagecut::test {
namespace {

/// Takes x: int64[n] and mask: float32[n, 2], and gives y: int64[n].
class Inputs : public Fixture {
protected:
  Inputs() {
    format::Port &port = *spec().add_inputs();
    port.set_name("mask");
    port.set_channel(addChannel({"$0", "2"}, format::FLOAT32));
    addStage(0, {x}, {y});
  }

  StagecutStatus call(size_t count = 2) {
    return stagecutRun(function, inputs, count, &output, 1);
  }

  void expectRefused(const char *text, size_t count = 2) {
    EXPECT_THAT(call(count), failsWith(STAGECUT_INVALID_ARGUMENT, text));
  }

  int64_t xShape[1] = {3}, maskShape[2] = {3, 2};
  int64_t xData[3] = {1, 2, 3}, yData[3] = {};
  float maskData[6] = {};
  StagecutInput inputs[3] = {{"x", STAGECUT_INT64, 1, xShape, xData},
                             {"mask", STAGECUT_FLOAT32, 2, maskShape, maskData},
                             {}};
  StagecutOutput output = {yData, sizeof yData};
};

TEST_F(Inputs, AreDescribed) {
  *spec().mutable_channels(y)->mutable_shape(0) = expression("$0 2 / 1 +");
  load();
  const StagecutSignature &signature = *stagecutSignature(function);
  ASSERT_EQ(signature.inputCount, 2u);
  const StagecutPort &mask = signature.inputs[1];
  EXPECT_STREQ(mask.name, "mask");
  EXPECT_EQ(mask.type, STAGECUT_FLOAT32);
  ASSERT_EQ(mask.rank, 2u);
  EXPECT_STREQ(mask.shape[0], "n");
  EXPECT_THAT(Values(mask.maxShape, mask.maxShape + 2), ElementsAre(64, 2));
  EXPECT_EQ(signature.outputs[0].minShape[0], 1);
  EXPECT_EQ(signature.outputs[0].maxShape[0], 33);
  EXPECT_STREQ(signature.symbols[0].name, "n");
  EXPECT_THAT(stagecutPlan(function), HasSubstr("\"mask\""));
  EXPECT_EQ(stagecutFunction(executable, 1), nullptr);

  int64_t n = 7, shapes[3] = {};
  ASSERT_EQ(stagecutOutputShapes(function, inputs, 2, shapes), STAGECUT_OK);
  EXPECT_THAT(shapes, ElementsAre(2, 0, 0));
  ASSERT_EQ(stagecutInputShapes(function, &n, shapes), STAGECUT_OK);
  EXPECT_THAT(shapes, ElementsAre(7, 7, 2));
  n = 65;
  EXPECT_THAT(stagecutInputShapes(function, &n, shapes),
              failsWith(STAGECUT_INVALID_ARGUMENT, "n is 65"));
}

TEST_F(Inputs, MatchByNameOrPosition) {
  load();
  std::swap(inputs[0], inputs[1]);
  ASSERT_EQ(call(), STAGECUT_OK);
  EXPECT_THAT(yData, ElementsAre(2, 3, 4));
  std::swap(inputs[0], inputs[1]);
  inputs[0].name = inputs[1].name = nullptr;
  xData[0] = 8;
  ASSERT_EQ(call(), STAGECUT_OK);
  EXPECT_THAT(yData, ElementsAre(9, 3, 4));
}

TEST_F(Inputs, WrongNames) {
  load();
  expectRefused("input 'mask' is missing; the model takes 'x', 'mask'", 1);
  expectRefused("too many inputs", 3);
  inputs[1].name = "masc";
  expectRefused("there is no input 'masc'; the model takes 'x', 'mask'");
  inputs[1].name = "x";
  expectRefused("input 'x' was given twice");
}

TEST_F(Inputs, WrongType) {
  load();
  inputs[1].type = STAGECUT_FLOAT64;
  expectRefused("input 'mask' has type float64, but the model takes float32");
  inputs[1].type = 10;
  expectRefused("input 'mask' has an unsupported type");
}

TEST_F(Inputs, WrongShapes) {
  load();
  maskShape[1] = 5;
  expectRefused("input 'mask' has shape [3, 5], but the model takes [n, 2]: "
                "axis 1 must be 2");
  maskShape[0] = 4;
  expectRefused("axis 0 must be 3; n is 3, from axis 0 of input 'x'");
  xShape[0] = 65;
  expectRefused("input 'x' has shape [65], but the model takes [n]: n is 65, "
                "outside the range 0..64");
  xShape[0] = -1;
  expectRefused("n is -1");
  inputs[1].rank = 1;
  expectRefused("its rank is 1 and must be 2");
}

TEST_F(Inputs, UnmetRequirements) {
  format::Requirement &even = *spec().add_requirements();
  *even.mutable_lhs() = expression("$0");
  *even.mutable_rhs() = expression("$0 2 / 2 *");
  even.set_reason("'split' halves it");
  format::Requirement &small = *spec().add_requirements();
  *small.mutable_lhs() = expression("$0");
  *small.mutable_rhs() = expression("2");
  small.set_at_most(true);
  load();
  expectRefused("'split' halves it; it needs n == $0 2 / 2 *, but these are 3 "
                "and 2; n is 3, from axis 0 of input 'x'");
  xShape[0] = maskShape[0] = 4;
  expectRefused("it needs n <= 2");
  xShape[0] = maskShape[0] = 2;
  EXPECT_EQ(call(), STAGECUT_OK);
}

TEST_F(Inputs, SizesThatAChannelCannotHold) {
  spec().mutable_stages(0)->add_writes(
      addChannel({"$0 -2 +"}, format::INT8, 0));
  load();
  expectRefused("would take 1 bytes, and has room for 0");
  xShape[0] = maskShape[0] = 1;
  expectRefused("would be -1");
  xShape[0] = maskShape[0] = 2;
  EXPECT_EQ(call(), STAGECUT_OK);
}

TEST_F(Inputs, WrongBuffers) {
  load();
  EXPECT_THAT(stagecutRun(function, inputs, 2, nullptr, 0),
              failsWith(STAGECUT_INVALID_ARGUMENT, "is 0 and must be 1"));
  output.bytes = 23;
  expectRefused("output 'y' takes 24 bytes, but its buffer has 23");
  inputs[0].data = reinterpret_cast<char *>(xData) + 4;
  expectRefused("input 'x' is not aligned");
  inputs[0].data = nullptr;
  expectRefused("input 'x' has a null data pointer");
}

TEST_F(Inputs, MayBeEmpty) {
  load();
  xShape[0] = maskShape[0] = 0;
  inputs[0].data = inputs[1].data = nullptr;
  output = {nullptr, 0};
  EXPECT_EQ(call(), STAGECUT_OK);
}

TEST_F(Inputs, MayBeAbsent) {
  spec().Clear();
  spec().add_outputs()->set_channel(addChannel({}));
  addStage(0, {}, {0},
           [](const StagecutCall &call, int64_t) { *slot(call, 0) = 42; });
  load();
  EXPECT_EQ(stagecutOutputShapes(function, nullptr, 0, nullptr), STAGECUT_OK);
  ASSERT_EQ(stagecutRun(function, nullptr, 0, &output, 1), STAGECUT_OK);
  EXPECT_EQ(yData[0], 42);
  expectRefused("the model takes no inputs");
}

} // namespace
} // namespace stagecut::test
