#include "dialects/program/Ops.h"

#include "dialects/graph/Function.h"

namespace stagecut::program {

FunctionOp getFunction(ModuleOp module) {
  auto functions = module.getOps<FunctionOp>();
  if (llvm::hasSingleElement(functions))
    return *functions.begin();
  emitError(module.getLoc(), "expected exactly one 'program.function'");
  return {};
}

std::vector<StageOp> FunctionOp::getStages() {
  std::vector<StageOp> stages;
  for (DeviceOp device : getParentOp().getOps<DeviceOp>())
    llvm::append_range(stages, device.getOps<StageOp>());
  llvm::sort(stages, [](StageOp lhs, StageOp rhs) {
    return lhs.getNumber() < rhs.getNumber();
  });
  return stages;
}

SmallVector<const Atom *> FunctionOp::getSizeSymbols() {
  SmallVector<Type> inputs;
  for (ChannelOp channel : getOps<ChannelOp>())
    if (channel.getInput())
      inputs.push_back(channel.getType());
  return graph::findBoundSymbols(inputs);
}

/// Checks the ends of the channels in one stage, given those of earlier stages.
static LogicalResult verifyEnds(StageOp stage, SymbolTable &channels,
                                DenseMap<Operation *, StageOp> &senders) {
  for (Operation &op : *stage.getBody()) {
    auto send = dyn_cast<SendOp>(op);
    auto receive = dyn_cast<ReceiveOp>(op);
    if (!send && !receive)
      continue;
    StringRef name = send ? send.getChannel() : receive.getChannel();
    auto channel = channels.lookup<ChannelOp>(name);
    if (!channel)
      return op.emitOpError() << "names the unknown channel @" << name;
    Type type = (send ? send.getMessage() : receive.getMessage()).getType();
    if (!isa<BufferType>(type) && type != channel.getType())
      return op.emitOpError() << "has another type than @" << name
                              << ", which carries " << channel.getType().str();
    StageOp sender = senders.lookup(channel);
    if (receive && !channel.getInput() && (!sender || sender == stage))
      return op.emitOpError()
             << "reads @" << name << ", which no earlier stage sends";
    if (send && (channel.getInput() || sender))
      return op.emitOpError() << "is a second sender on @" << name;
    if (send)
      senders[channel] = stage;
  }
  return success();
}

LogicalResult FunctionOp::verifySymbolUses(SymbolTableCollection &tables) {
  for (auto [index, device] : llvm::enumerate(getParentOp().getOps<DeviceOp>()))
    if (std::cmp_not_equal(device.getIndex(), index))
      return device.emitOpError()
             << "is out of order; expected device " << index;
  DenseMap<Operation *, StageOp> senders;
  int64_t previous = -1;
  for (StageOp stage : getStages()) {
    if (std::exchange(previous, stage.getNumber()) == stage.getNumber())
      return stage.emitOpError() << "repeats the stage number " << previous;
    if (failed(verifyEnds(stage, tables.getSymbolTable(*this), senders)))
      return failure();
  }
  for (ChannelOp channel : getOps<ChannelOp>())
    if (!channel.getInput() && !senders.contains(channel))
      return channel.emitOpError("has no sender");
  return success();
}

LogicalResult ChannelOp::verify() {
  if (getInput() && getOutput())
    return emitOpError("cannot be both an input and an output");
  return success();
}

bool StageOp::isSerial() {
  return llvm::all_of(getOps<CallOp>(), std::mem_fn(&CallOp::getSerial));
}

int64_t StageOp::getWorkspaceBytes() {
  int64_t end = 0;
  for (AllocOp alloc : getOps<AllocOp>())
    if (std::optional<int64_t> at = alloc.getAt())
      end = std::max(end, *at + alloc.getBytes());
  return end;
}

LogicalResult KernelOp::verifyRegions() {
  if (failed(graph::verifyFusedBody(*this, *getBody())))
    return failure();
  SmallVector<Value> operands(getBody()->getArguments());
  llvm::append_range(operands, getBody()->back().getOperands());
  if (!llvm::equal(operands, getStrides().getAsRange<graph::DimsAttr>(),
                   [](Value operand, graph::DimsAttr strides) {
                     return graph::rankOf(operand) ==
                            std::ssize(strides.getValue());
                   }))
    return emitOpError("needs a stride for each axis of each argument and "
                       "result");
  Operation *anchor = graph::getAnchor(*getBody());
  bool contracts =
      isa_and_present<graph::MatmulOp, graph::ConvOp, graph::AttentionOp>(
          anchor);
  if (getAlgorithm() >= Algorithm::Tiled &&
      (!contracts || getTileRows() == 0 || getTileColumns() == 0))
    return emitOpError("needs a contraction and a tile for its algorithm");
  if ((getAlgorithm() == Algorithm::Winograd) !=
      (isa_and_present<graph::ConvOp>(anchor) && getWinograd() != 0))
    return emitOpError("needs a convolution and a size for Winograd's "
                       "algorithm, and only for that");
  return success();
}

LogicalResult SendOp::verify() {
  if (isa<graph::TensorType>(getMessage().getType()))
    return success();
  if (!getMessage().getDefiningOp<AllocOp>() ||
      llvm::count_if(getMessage().getUsers(), llvm::IsaPred<SendOp>) != 1)
    return emitOpError("needs a 'program.alloc' of its own");
  return success();
}

bool AllocOp::isSent() {
  return llvm::any_of(getBuffer().getUsers(), llvm::IsaPred<SendOp>);
}

LogicalResult WeightOp::verify() {
  if (getValue().has_value() == getFile().has_value())
    return emitOpError("needs either a value or a file");
  if (!getElement().isIntOrFloat() ||
      getShape().size() != getStrides().size() ||
      llvm::any_of(getShape(), [](int64_t size) { return size < 0; }))
    return emitOpError("needs a number type, and a size and a stride for each "
                       "axis");
  if (getPanel() != 0 &&
      (!getElement().isF32() || getBatchRank() >= std::ssize(getShape())))
    return emitOpError("packs only f32, with an axis of columns");
  if (getWinograd() != 0 &&
      (getPanel() == 0 || getBatchRank() != 0 || getShape().size() != 4 ||
       getShape()[0] != 3 || getShape()[1] != 3))
    return emitOpError("transforms only packed filters of 3 by 3");
  return success();
}

int64_t WeightOp::getBytes() {
  Shape written(getShape());
  if (getPanel() != 0)
    written.back() = ceilDiv(written.back(), getPanel()) * getPanel();
  if (getWinograd() != 0)
    written[0] = written[1] = getWinograd() + 2;
  return (product(written) * graph::byteWidth(getElement())).getConstantTerm();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &tables) {
  auto kernel =
      tables.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError() << "names the unknown kernel @" << getKernel();
  if (getInputs().size() != kernel.getBody()->getNumArguments() ||
      getNumOperands() != kernel.getStrides().size() ||
      getNumOperands() != getOffsets().size())
    return emitOpError() << "needs a buffer and an offset for each argument "
                            "and result of @"
                         << getKernel();
  for (Value output : getOutputs())
    if (!output.getDefiningOp<AllocOp>())
      return emitOpError("writes to a buffer that is only for reading");
  return success();
}

} // namespace stagecut::program
