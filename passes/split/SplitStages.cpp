#include "dialects/graph/Function.h"
#include "dialects/graph/Placement.h"
#include "dialects/program/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "passes/split/NodeInputs.h"
#include "passes/split/Passes.h"

#include <map>

namespace stagecut {
#define GEN_PASS_DEF_SPLITSTAGESPASS
#include "passes/split/Passes.h.inc"

namespace {

struct Stage {
  int64_t index = 0;
  program::StageOp op;
  /// From the function's values to the stage's own.
  IRMapping values;
  SmallVector<Attribute> origins;
};

class Splitter {
public:
  explicit Splitter(func::FuncOp source)
      : source(source), builder(source),
        placeable(graph::findPlaceableOps(source.front())) {}

  LogicalResult run(int64_t devices) {
    if (failed(findStages()))
      return failure();
    createContainers(devices);
    for (BlockArgument argument : source.getArguments())
      addChannel(argument).setInputAttr(
          graph::getInputName(source, argument.getArgNumber()));
    for (Operation &op : source.front())
      if (placeable.contains(&op))
        creditOrigins(&op, stageOf(&op));

    // Outputs get their channels first, so that later stages can share them.
    SmallVector<std::pair<Value, program::ChannelOp>> outputs;
    for (auto [number, value] :
         llvm::enumerate(source.front().getTerminator()->getOperands())) {
      outputs.emplace_back(value, addChannel(value));
      outputs.back().second.setOutputAttr(graph::getOutputName(source, number));
    }
    for (Operation &op : source.front()) {
      if (placeable.contains(&op))
        copyInto(stageOf(&op), &op);
      else if (isa<graph::RequireOp>(op))
        OpBuilder::atBlockEnd(function.getBody()).clone(op);
    }
    for (auto [value, channel] :
         llvm::concat<decltype(outputs)::value_type>(outputs, crossings))
      send(value, channel);
    recordNodes();
    return success();
  }

private:
  LogicalResult findStages() {
    for (Operation &op : source.front()) {
      if (!placeable.contains(&op))
        continue;
      graph::Placement placement = graph::getPlacement(&op);
      if (!placement.isComplete())
        return op.emitOpError("has no device or no stage; run "
                              "--assign-placement first");
      auto [entry, isNew] = stages.try_emplace(placement.stage);
      if (!isNew && entry->second.index != placement.index)
        return op.emitOpError()
               << "puts stage " << placement.stage << " on a second device";
      entry->second.index = placement.index;
    }
    // Outputs that depend on no op still have to be written by some stage.
    if (stages.empty())
      stages.try_emplace(0);
    return success();
  }

  void createContainers(int64_t deviceCount) {
    Location location = source.getLoc();
    function = program::FunctionOp::create(builder, location, source.getName());
    function->setDiscardableAttrs(source->getDiscardableAttrDictionary());
    function.getRegion().emplaceBlock();
    for (Stage &stage : llvm::make_second_range(stages))
      deviceCount = std::max(deviceCount, stage.index + 1);
    SmallVector<Block *> devices;
    for (int64_t index = 0; index < deviceCount; ++index)
      devices.push_back(&program::DeviceOp::create(builder, location, index)
                             .getRegion()
                             .emplaceBlock());
    for (auto &[number, stage] : stages) {
      builder.setInsertionPointToEnd(devices[stage.index]);
      stage.op = program::StageOp::create(builder, location, number, nullptr);
      stage.op.getRegion().emplaceBlock();
    }
  }

  program::ChannelOp addChannel(Value value) {
    builder.setInsertionPointToEnd(function.getBody());
    auto channel = program::ChannelOp::create(
        builder, value.getLoc(), "channel" + std::to_string(channelCount++),
        graph::typeOf(value), /*input=*/nullptr, /*output=*/nullptr);
    channels.try_emplace(value, channel);
    return channel;
  }

  Stage &stageOf(Operation *op) {
    return stages[graph::getPlacement(op).stage];
  }

  void creditOrigins(Operation *op, Stage &stage) {
    for (graph::OriginAttr origin : graph::getOrigins(op))
      if (credited.insert(origin).second)
        stage.origins.push_back(origin);
  }

  void recordNodes() {
    SmallVector<Attribute> nodes;
    for (Stage &stage : llvm::make_second_range(stages)) {
      stage.op.setOriginsAttr(builder.getArrayAttr(stage.origins));
      nodes.append(stage.origins);
    }
    SmallVector<Attribute> inputs;
    for (ArrayRef<int32_t> read : findNodeInputs(source.front(), nodes))
      inputs.push_back(builder.getDenseI32ArrayAttr(read));
    if (!inputs.empty())
      function->setAttr(nodeInputsAttr, builder.getArrayAttr(inputs));
  }

  /// Appends `op` to the stage, after whatever it needs that is not there yet.
  void copyInto(Stage &stage, Operation *op) {
    SmallVector<Operation *> pending{op};
    while (!pending.empty()) {
      Operation *next = pending.back();
      size_t depth = pending.size();
      for (Value operand : next->getOperands())
        if (Operation *producer = receiveOrFindProducer(stage, operand))
          pending.push_back(producer);
      if (pending.size() > depth)
        continue;
      pending.pop_back();
      if (stage.values.contains(next))
        continue;
      builder.setInsertionPointToEnd(stage.op.getBody());
      Operation *copy = builder.clone(*next, stage.values);
      if (isa<graph::PlacedOp>(copy))
        graph::setPlacement(copy, {});
      if (!graph::isView(next))
        creditOrigins(next, stage);
    }
  }

  /// The op that the stage has to repeat for `value`; else makes it available.
  Operation *receiveOrFindProducer(Stage &stage, Value value) {
    if (stage.values.contains(value))
      return nullptr;
    Operation *producer = value.getDefiningOp();
    if (producer &&
        (!placeable.contains(producer) || isa<graph::BroadcastOp>(producer)))
      return producer;
    if (!channels.contains(value))
      crossings.emplace_back(value, addChannel(value));
    builder.setInsertionPointToEnd(stage.op.getBody());
    stage.values.map(value, program::ReceiveOp::create(
                                builder, value.getLoc(), value.getType(),
                                channels[value].getSymName()));
    return nullptr;
  }

  void send(Value value, program::ChannelOp channel) {
    Stage &stage = placeable.contains(value.getDefiningOp())
                       ? stageOf(value.getDefiningOp())
                       : stages.rbegin()->second;
    if (Operation *producer = receiveOrFindProducer(stage, value))
      copyInto(stage, producer);
    builder.setInsertionPointToEnd(stage.op.getBody());
    program::SendOp::create(builder, value.getLoc(), stage.values.lookup(value),
                            channel.getSymName());
  }

  func::FuncOp source;
  OpBuilder builder;
  DenseSet<Operation *> placeable;
  program::FunctionOp function;
  std::map<int64_t, Stage> stages;
  DenseMap<Value, program::ChannelOp> channels;
  int64_t channelCount = 0;
  /// The values that go to later stages only, with their channels.
  SmallVector<std::pair<Value, program::ChannelOp>> crossings;
  DenseSet<Attribute> credited;
};

struct SplitStagesPass : impl::SplitStagesPassBase<SplitStagesPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp source = graph::getModel(getOperation());
    if (!source || failed(Splitter(source).run(devices)))
      return signalPassFailure();
    source.erase();
  }
};

} // namespace
} // namespace stagecut
