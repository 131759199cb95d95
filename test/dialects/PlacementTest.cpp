// assign-placement on random graphs with random partial placements.

#include "dialects/graph/Builder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "passes/shard/Passes.h"
#include "test/dialects/Random.h"

#include <gtest/gtest.h>

namespace stagecut {
namespace {

using graph::Placement;

class PlacementTest : public testing::Test {
protected:
  PlacementTest() {
    context.loadDialect<graph::GraphDialect, func::FuncDialect>();
    context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        error = diagnostic.str();
    });
  }

  /// Contractions, fusable maps and views, some of them of a weight alone.
  void buildGraph(Random &random, int count) {
    OpBuilder builder(&context);
    Location location = builder.getUnknownLoc();
    Shape shape(2, 1 << random.between(2, 8));
    Type type = graph::TensorType::get(shape, builder.getF32Type());
    function = func::FuncOp::create(location, "main",
                                    builder.getFunctionType({type}, {type}));
    builder.setInsertionPointToEnd(function->addEntryBlock());
    graph::Builder g(builder, location);
    SmallVector<Value> values{
        g.weight("w", "w.bin", 0, shape, builder.getF32Type()),
        function->getArgument(0)};
    auto pick = [&] {
      int last = static_cast<int>(values.size()) - 1;
      return values[random.between(random.percent(70) ? last - 1 : 0, last)];
    };
    for (int i = 0; i < count; ++i) {
      Value a = pick(), b = pick();
      int kind = random.between(0, 5);
      values.push_back(kind < 2    ? g.matmul(a, b)
                       : kind < 4  ? g.map(graph::Scalar::Add, {a, b})
                       : kind == 4 ? g.softmax(a)
                                   : g.transpose(a, {1, 0}));
    }
    func::ReturnOp::create(builder, location, values.back());

    DenseSet<Operation *> placeable =
        graph::findPlaceableOps(function->front());
    ops.clear();
    for (Operation &op : function->front())
      if (placeable.contains(&op))
        ops.push_back(&op);
  }

  std::vector<Placement> placements() const {
    std::vector<Placement> all;
    llvm::append_range(all, llvm::map_range(ops, graph::getPlacement));
    return all;
  }

  bool assign(int devices, int64_t memory = 0) {
    error.clear();
    PassManager passes = PassManager::on<func::FuncOp>(&context);
    passes.addPass(createAssignPlacementPass(
        {.devices = devices, .memory = {memory}, .target = "avx2"}));
    return succeeded(passes.run(*function));
  }

  /// The earliest stage of `op`, given those of the ops before it.
  int64_t earliestStage(Operation *op, ArrayRef<int64_t> stages) const {
    int64_t earliest = 0;
    for (auto [producer, stage] : llvm::zip(ops, stages))
      if (llvm::is_contained(producer->getUsers(), op))
        earliest = std::max(earliest, stage);
    return earliest;
  }

  /// Brute force: tries each stage below `end` for each op.
  bool canPlace(ArrayRef<Placement> pins, int64_t end,
                SmallVector<int64_t, 8> stages = {}) const {
    size_t next = stages.size();
    if (next == ops.size())
      return true;
    auto [index, wanted] = pins[next];
    for (int64_t stage = earliestStage(ops[next], stages); stage < end;
         ++stage) {
      bool fits = wanted < 0 || wanted == stage;
      for (auto [pin, taken] : llvm::zip(pins, stages))
        fits &=
            taken != stage || graph::merge({index}, {pin.index}).has_value();
      stages.push_back(stage);
      if (fits && canPlace(pins, end, stages))
        return true;
      stages.pop_back();
    }
    return false;
  }

  void expectValid(ArrayRef<Placement> pins, int devices) {
    std::map<int64_t, int64_t> deviceOfStage;
    for (auto [op, pin] : llvm::zip(ops, pins)) {
      Placement placed = graph::getPlacement(op);
      ASSERT_TRUE(placed.isComplete() && placed.index < devices);
      ASSERT_TRUE(graph::merge(pin, placed)) << "a pin was changed";
      ASSERT_EQ(deviceOfStage.emplace(placed.stage, placed.index).first->second,
                placed.index);
      for (Value operand : op->getOperands())
        if (Operation *producer = operand.getDefiningOp())
          ASSERT_LE(graph::getPlacement(producer).stage, placed.stage);
    }
    ASSERT_EQ(llvm::count_if(function->front(),
                             [](Operation &op) {
                               return graph::getPlacement(&op) != Placement{};
                             }),
              std::ssize(ops));
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<func::FuncOp> function;
  /// The placeable ones.
  std::vector<Operation *> ops;
  std::string error;
};

TEST_F(PlacementTest, FailsOnlyWhereBruteForceDoes) {
  constexpr int seeds = 4000, lastPinnedStage = 3;
  int failures = 0, withoutRoom = 0;
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    int devices = random.between(1, 3), count = random.between(1, 8);
    buildGraph(random, count);
    int indices = random.between(0, 100), stages = random.between(0, 60);
    for (Operation *op : ops)
      graph::setPlacement(
          op,
          {random.percent(indices) ? random.between(0, devices - 1) : -1,
           random.percent(stages) ? random.between(0, lastPinnedStage) : -1});
    std::vector<Placement> pins = placements();
    if (assign(devices)) {
      expectValid(pins, devices);
      continue;
    }
    ++failures;
    withoutRoom += StringRef(error).starts_with("no stage number");
    EXPECT_FALSE(error.empty());
    EXPECT_FALSE(canPlace(pins, lastPinnedStage + count + 1)) << error;
  }
  EXPECT_GT(withoutRoom, seeds / 100);
  EXPECT_LT(failures, seeds / 2);
}

TEST_F(PlacementTest, IndicesAloneGiveTheFewestStages) {
  for (int seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    buildGraph(random, random.between(2, 9));
    for (Operation *op : ops)
      graph::setPlacement(op, {random.between(0, 2)});
    std::vector<Placement> pins = placements();
    ASSERT_TRUE(assign(3)) << error;
    expectValid(pins, 3);
    int64_t last = 0;
    for (Placement placement : placements())
      last = std::max(last, placement.stage);
    EXPECT_TRUE(ops.empty() || !canPlace(pins, last));
  }
}

// Too large for brute force, so the pins are what is left of a valid placement.
TEST_F(PlacementTest, CompletesAPartlyErasedPlacement) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    int devices = random.between(2, 6);
    buildGraph(random, random.between(20, 200));
    int indices = random.between(0, 10), stages = random.between(0, 5);
    Placement current{0, 0};
    for (Operation *op : ops) {
      if (random.percent(10))
        current = {random.between(0, devices - 1), current.stage + 1};
      graph::setPlacement(
          op, {random.percent(indices * indices) ? current.index : -1,
               random.percent(stages * stages) ? current.stage : -1});
    }
    std::vector<Placement> pins = placements();
    ASSERT_TRUE(assign(devices)) << error;
    expectValid(pins, devices);

    std::vector<Placement> first = placements();
    ASSERT_TRUE(assign(devices)) << error;
    EXPECT_EQ(placements(), first);
  }
}

TEST_F(PlacementTest, FitsInTheMemoryThatItsErrorAsksFor) {
  int refusals = 0;
  for (int seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    int devices = random.between(1, 4);
    buildGraph(random, random.between(10, 100));
    for (Operation *op : ops)
      if (random.percent(seed % 5))
        graph::setPlacement(op, {random.between(0, devices - 1)});
    if (assign(devices, /*memory=*/1))
      continue;
    ++refusals;
    int64_t needed = 0;
    ASSERT_FALSE(
        StringRef(error).split(" needs ").second.consumeInteger(10, needed))
        << error;
    EXPECT_TRUE(assign(devices, needed)) << error;
  }
  EXPECT_GT(refusals, 150);
}

} // namespace
} // namespace stagecut
