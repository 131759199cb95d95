// Walks a stage in order, keeping a View for each tensor.

#include "dialects/graph/Builder.h"
#include "passes/cpu/Calls.h"
#include "passes/cpu/Passes.h"
#include "passes/cpu/ResultOrder.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stagecut {
#define GEN_PASS_DEF_LOWERTOCALLSPASS
#include "passes/cpu/Passes.h.inc"
} // namespace stagecut

namespace stagecut::cpu {
namespace {

using graph::AxisOrder;
using graph::Layout;
using program::Algorithm;

constexpr int64_t scatteredChannelLimit = 16;

class StageLowering {
public:
  StageLowering(program::StageOp stage, CallBuilder &calls,
                const Target &target, bool optimize)
      : stage(stage), builder(stage), calls(calls), target(target),
        optimize(optimize) {}

  LogicalResult run() {
    SmallVector<Operation *> ops =
        llvm::to_vector(llvm::make_pointer_range(*stage.getBody()));
    builder.setInsertionPointToEnd(stage.getBody());
    for (Operation *op : ops) {
      current = op;
      if (failed(lower(op)))
        return failure();
    }
    for (Operation *op : llvm::reverse(ops))
      op->erase();
    return success();
  }

private:
  LogicalResult lower(Operation *op) {
    auto receive = dyn_cast<program::ReceiveOp>(op);
    if (graph::isStored(op)) {
      views[op->getResult(0)] = View::ofStored(op);
    } else if (graph::isView(op)) {
      lowerView(op);
    } else if (receive && isa<graph::TensorType>(receive.getType())) {
      views[receive] = {
          Layout::plain(graph::shapeOf(receive)), graph::elementTypeOf(receive),
          program::ReceiveOp::create(builder, op->getLoc(),
                                     builder.getType<program::BufferType>(),
                                     receive.getChannel())};
    } else if (auto send = dyn_cast<program::SendOp>(op)) {
      lowerSend(send);
    } else if (auto fusion = dyn_cast<graph::FusionOp>(op)) {
      return lowerFusion(fusion);
    } else {
      return op->emitOpError("is not a fusion or a view; run --fuse before "
                             "--split-stages");
    }
    return success();
  }

  void lowerView(Operation *op) {
    View view = views.lookup(op->getOperand(0));
    std::optional<Layout> layout;
    // The order is one that takes the reshape, so this copies once at most.
    while (!(layout = view.layout.through(op)))
      view = copy(view, chooseCopyOrder(view.layout, op->getResult(0)));
    view.layout = *layout;
    views[op->getResult(0)] = view;
  }

  void lowerSend(program::SendOp send) {
    View view = views.lookup(send.getMessage());
    // A buffer can live in the channel's slot if it holds the message only.
    if (!view.layout.isContiguous() || view.layout.offset != 0 ||
        sendable.lookup_or(view.buffer, -1) != product(view.layout.shape))
      view = copy(view, graph::plainOrder(view.layout.rank()));
    sendable.erase(view.buffer);
    program::SendOp::create(builder, send.getLoc(), view.buffer,
                            send.getChannel());
  }

  LogicalResult lowerFusion(graph::FusionOp fusion) {
    Block &body = *fusion.getBody();
    std::vector<View> inputs;
    std::vector<std::optional<Layout>> computed;
    for (Value input : fusion.getInputs()) {
      inputs.push_back(views.lookup(input));
      computed.push_back(inputs.back().stored
                             ? std::nullopt
                             : std::optional(inputs.back().layout));
    }
    AxisOrder order =
        optimize ? chooseResultOrder(fusion, computed)
                 : graph::plainOrder(graph::rankOf(fusion.getResult(0)));

    Method method = getLoops();
    Operation *anchor = graph::getAnchor(body);
    // Attention has no plain form: without optimisation nothing creates it.
    if (anchor && (optimize || isa<graph::AttentionOp>(anchor)) &&
        failed(prepareAnchor(anchor, inputs, method)))
      return failure();
    for (auto [input, argument] : llvm::zip(inputs, body.getArguments()))
      if (input.stored)
        input = store(builder, input,
                      graph::shapeOf(argument) ==
                              graph::shapeOf(fusion.getResult(0))
                          ? order
                          : graph::plainOrder(input.layout.rank()));
    for (auto [result, view] :
         llvm::zip(fusion.getResults(), call(body, method, inputs, order)))
      views[result] = view;
    return success();
  }

  /// Chooses the method, and brings the anchor's operands into its forms.
  LogicalResult prepareAnchor(Operation *anchor, MutableArrayRef<View> inputs,
                              Method &method) {
    auto operand = [&](int number) -> View & {
      return inputs[cast<BlockArgument>(anchor->getOperand(number))
                        .getArgNumber()];
    };
    if (isa<graph::MatmulOp, graph::ConvOp, graph::AttentionOp>(anchor))
      method =
          chooseMethod(anchor, operand(1).layout, operand(1).stored, target);

    auto conv = dyn_cast<graph::ConvOp>(anchor);
    bool depthwise = conv && isDepthwise(conv);
    bool isTiledConv = conv && method.tileRows != 0 && method.winograd == 0;
    if (conv || isa<graph::PoolOp>(anchor)) {
      // Most of these take a vector of channels at a time. A tile reads any
      // layout, but many channels far apart would each miss the cache.
      View &input = operand(0);
      Dim channels = input.layout.shape[1];
      if (input.stored ||
          (input.layout.strides[1] != 1 &&
           channels.upperBound() >= (isTiledConv ? scatteredChannelLimit : 2)))
        input = copy(input, channelsLast(input.layout.rank()));
    }
    if (isTiledConv && failed(surroundWithZeros(operand(0), conv)))
      return failure();

    if (depthwise && operand(1).stored) {
      AxisOrder order = graph::plainOrder(operand(1).layout.rank());
      std::rotate(order.begin(), order.begin() + 1, order.end());
      operand(1) = store(builder, operand(1), order);
    } else if (method.algorithm >= Algorithm::Packed) {
      // The packing follows the left operand's layout, so that is fixed first.
      operand(0) = withBuffer(operand(0));
      operand(1) = storePacked(builder, anchor, operand(0), operand(1), method);
    }
    return success();
  }

  /// Makes `input` the inside of a copy that has the convolution's padding.
  LogicalResult surroundWithZeros(View &input, graph::ConvOp conv) {
    Shape low(2);
    Shape high(2);
    llvm::append_range(low, conv.getLow());
    llvm::append_range(high, conv.getHigh());
    if (llvm::all_of(llvm::concat<Dim>(low, high),
                     [](const Dim &amount) { return amount == 0; }))
      return success();
    Value zero =
        graph::Builder(builder, conv.getLoc()).scalarLike(conv.getInput(), 0);
    View padded = callOnce({input, View::ofStored(zero.getDefiningOp())},
                           input.layout.order(),
                           [&](graph::Builder &g, ValueRange arguments) {
                             return g.pad(arguments[0], arguments[1],
                                          graph::PadMode::Constant, low, high);
                           });
    zero.getDefiningOp()->erase();
    for (auto [amount, stride] : llvm::zip(low, padded.layout.strides))
      padded.layout.offset = padded.layout.offset + amount * stride;
    padded.layout.shape = input.layout.shape;
    input = padded;
    return success(padded.buffer != nullptr);
  }

  View copy(const View &view, ArrayRef<int64_t> order) {
    return callOnce(view, order, [](graph::Builder &, ValueRange arguments) {
      return arguments[0];
    });
  }

  /// Calls a kernel of the one result that `build` gives. The view has no
  /// buffer if that fails.
  View callOnce(ArrayRef<View> inputs, ArrayRef<int64_t> order,
                function_ref<Value(graph::Builder &, ValueRange)> build) {
    Region region;
    Block &body = region.emplaceBlock();
    std::vector<View> buffers;
    for (const View &input : inputs) {
      body.addArgument(
          graph::TensorType::get(input.layout.shape, input.element),
          current->getLoc());
      buffers.push_back(withBuffer(input));
    }
    OpBuilder inside(builder.getContext());
    inside.setInsertionPointToEnd(&body);
    graph::Builder g(inside, current->getLoc());
    Value result = build(g, body.getArguments());
    if (!result)
      return {};
    graph::YieldOp::create(inside, current->getLoc(), result);
    return call(body, getLoops(), buffers, order).front();
  }

  std::vector<View> call(Block &body, const Method &method,
                         ArrayRef<View> inputs, ArrayRef<int64_t> order) {
    std::vector<View> outputs =
        calls.call(builder, current, body, method, inputs, order);
    for (const View &output : outputs)
      sendable[output.buffer] = product(output.layout.shape);
    return outputs;
  }

  View withBuffer(const View &view) {
    return view.stored
               ? store(builder, view, graph::plainOrder(view.layout.rank()))
               : view;
  }

  Method getLoops() const {
    return {optimize ? Algorithm::Vector : Algorithm::Scalar};
  }

  program::StageOp stage;
  OpBuilder builder;
  CallBuilder &calls;
  const Target &target;
  bool optimize;
  Operation *current = nullptr;
  DenseMap<Value, View> views;
  /// The allocs that have not been sent, with their numbers of elements.
  DenseMap<Value, Dim> sendable;
};

} // namespace
} // namespace stagecut::cpu

namespace stagecut {
namespace {

struct LowerToCallsPass : impl::LowerToCallsPassBase<LowerToCallsPass> {
  using Base::Base;

  void runOnOperation() override {
    program::DeviceOp device = getOperation();
    FailureOr<Target> processor = Target::lookUp(target, device.getLoc());
    if (failed(processor))
      return signalPassFailure();
    cpu::CallBuilder calls(device, *processor);
    for (auto stage : device.getOps<program::StageOp>())
      if (failed(cpu::StageLowering(stage, calls, *processor, optimize).run()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace stagecut
