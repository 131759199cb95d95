#include "passes/link/Manifest.h"

#include "dialects/graph/Function.h"
#include "dialects/graph/Placement.h"
#include "passes/link/Figures.h"
#include "passes/microbatch/Pieces.h"
#include "passes/split/NodeInputs.h"

namespace stagecut {
namespace {

using format::Expression;
using microbatch::Pieces;

format::ElementType describeElement(Type type) {
  if (isa<FloatType>(type))
    return type.isF32() ? format::FLOAT32 : format::FLOAT64;
  bool isUnsigned = type.isUnsignedInteger();
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return format::BOOL;
  case 8:
    return isUnsigned ? format::UINT8 : format::INT8;
  case 16:
    return isUnsigned ? format::UINT16 : format::INT16;
  case 32:
    return isUnsigned ? format::UINT32 : format::INT32;
  default:
    return isUnsigned ? format::UINT64 : format::INT64;
  }
}

/// The algebra of `Dim::evaluate` whose values are postfix programs.
struct Postfix {
  using Tokens = SmallVector<std::pair<Expression::Kind, int64_t>>;
  llvm::StringMap<int64_t> numbers;

  Tokens symbol(const Atom &atom) const {
    return {{Expression::SYMBOL, numbers.lookup(atom.name)}};
  }
  static Tokens constant(int64_t value) {
    return {{Expression::CONSTANT, value}};
  }
  static Tokens add(const Tokens &lhs, const Tokens &rhs) {
    return lhs == constant(0) ? rhs : join(Expression::ADD, lhs, rhs);
  }
  static Tokens multiply(const Tokens &lhs, const Tokens &rhs) {
    return lhs == constant(1) ? rhs : join(Expression::MULTIPLY, lhs, rhs);
  }
  static Tokens apply(Atom::Kind kind, const Tokens &lhs, const Tokens &rhs) {
    if (kind == Atom::Kind::FloorDiv)
      return join(Expression::FLOOR_DIVIDE, lhs, rhs);
    return join(kind == Atom::Kind::Min ? Expression::MIN : Expression::MAX,
                lhs, rhs);
  }
  static Tokens join(Expression::Kind kind, Tokens lhs, const Tokens &rhs) {
    lhs.append(rhs);
    lhs.emplace_back(kind, 0);
    return lhs;
  }
};

class FunctionDescriber {
public:
  FunctionDescriber(Operation *source, TypeRange inputs, TypeRange outputs)
      : pieces(Pieces::of(source, inputs, outputs)) {
    function.set_name(SymbolTable::getSymbolName(source).str());
    SmallVector<Type> requested(inputs);
    for (auto [number, type] : llvm::enumerate(requested))
      if (pieces && pieces->inputs[number])
        type = pieces->widen(cast<graph::TensorType>(type));
    for (const Atom *atom : graph::findBoundSymbols(requested)) {
      postfix.numbers[atom->name] = function.symbols_size();
      format::Symbol *symbol = function.add_symbols();
      symbol->set_name(atom->name);
      symbol->set_min(atom->lowerBound);
      symbol->set_max(atom->upperBound);
    }
    if (pieces)
      addMicrobatch(*pieces, graph::findBoundSymbols(inputs));
    else if (auto reason =
                 source->getAttrOfType<StringAttr>(microbatch::uncutAttr))
      function.mutable_microbatch()->set_reason(reason.str());
  }

  void addChannel(graph::TensorType type, StringAttr input, StringAttr output) {
    bool isPort = input || output;
    if (isPort) {
      bool isCut = pieces && (!input || pieces->inputs[function.inputs_size()]);
      format::Port *port =
          input ? function.add_inputs() : function.add_outputs();
      port->set_name((input ? input : output).str());
      port->set_channel(function.channels_size());
      port->set_cut(isCut);
      if (isCut)
        type = pieces->widen(type);
    }
    format::Channel *channel = function.add_channels();
    channel->set_type(describeElement(type.getElementType()));
    channel->set_max_bytes(type.getMaxBytes());
    for (const Dim &dim : type.getShape())
      describe(isPort ? dim : inFirstPiece(dim), channel->add_shape());
  }

  void addRequirement(graph::RequireOp op) {
    format::Requirement *requirement = function.add_requirements();
    describe(inFirstPiece(op.getSides()[0]), requirement->mutable_lhs());
    describe(inFirstPiece(op.getSides()[1]), requirement->mutable_rhs());
    requirement->set_at_most(op.getAtMost());
    requirement->set_reason(op.getReason().str());
  }

  void addNode(graph::OriginAttr origin, graph::Placement placement) {
    if (!nodes.try_emplace(origin, nodes.size()).second)
      return;
    format::Plan::Node *node = function.mutable_plan()->add_nodes();
    node->set_name(origin.getNode().str());
    node->set_op(origin.getOp().str());
    node->set_module(origin.getModule().str());
    node->set_index(static_cast<int32_t>(placement.index));
    node->set_stage(static_cast<int32_t>(placement.stage));
  }

  /// The inputs of the nodes so far.
  void addNodeInputs(ArrayRef<SmallVector<int32_t>> inputs) {
    auto &listed = *function.mutable_plan()->mutable_nodes();
    for (auto [number, node, read] :
         llvm::zip(llvm::seq(listed.size()), listed, inputs))
      for (int32_t input : read)
        if (input >= 0 && input < number)
          node.add_inputs(input);
  }

  void addStage(program::StageOp op, const llvm::StringMap<int> &channels,
                SymbolTableCollection &tables) {
    format::Stage *stage = function.add_stages();
    stage->set_stage(static_cast<int32_t>(op.getNumber()));
    stage->set_index(static_cast<int32_t>(op.getParentOp().getIndex()));
    stage->set_entry(op.getEntryName());
    stage->set_serial(op.isSerial());
    for (auto receive : op.getOps<program::ReceiveOp>())
      stage->add_reads(channels.lookup(receive.getChannel()));
    for (auto send : op.getOps<program::SendOp>())
      stage->add_writes(channels.lookup(send.getChannel()));
    for (auto call : op.getOps<program::CallOp>())
      addStep(*stage, call,
              tables.lookupNearestSymbolFrom<program::KernelOp>(
                  call, call.getKernelAttr()));
  }

  format::Function function;

private:
  void addMicrobatch(const Pieces &cut, ArrayRef<const Atom *> entrySymbols) {
    format::Microbatch &microbatch = *function.mutable_microbatch();
    microbatch.set_rows(cut.piece.upperBound());
    describe(cut.batch, microbatch.mutable_batch());
    for (const Atom *symbol : entrySymbols)
      microbatch.add_symbols(
          isPiece(*symbol)
              ? -1
              : static_cast<int32_t>(postfix.numbers.lookup(symbol->name)));
  }

  bool isPiece(const Atom &symbol) const {
    const Atom *piece = pieces ? pieces->piece.getAtom() : nullptr;
    return piece && piece->name == symbol.name;
  }

  /// A size of the program's, in the request's symbols.
  Dim inFirstPiece(const Dim &dim) const {
    if (!pieces)
      return dim;
    Dim rows = min(pieces->batch, pieces->piece.upperBound());
    auto replace = [&](const Atom &symbol) {
      return isPiece(symbol) ? rows
                             : Dim::symbol(symbol.name, symbol.lowerBound,
                                           symbol.upperBound);
    };
    return dim.evaluate(DimAlgebra{replace});
  }

  void describe(const Dim &dim, Expression *expression) const {
    expression->set_text(dim.str());
    for (auto [kind, value] : dim.evaluate(postfix)) {
      Expression::Token *token = expression->add_tokens();
      token->set_kind(kind);
      token->set_value(value);
    }
  }

  /// A kernel's failure site is the number of its step.
  void addStep(format::Stage &stage, program::CallOp call,
               program::KernelOp kernel) {
    format::Step *step = stage.add_steps();
    Value result = kernel.getBody()->getTerminator()->getOperand(0);
    step->set_kernel(
        (call.getKernel() + " " + graph::typeOf(result).str()).str());
    step->set_flops(call.getFlops().convertToDouble());
    SmallVector<graph::OriginAttr> origins;
    if (ArrayAttr all = call.getOriginsAttr())
      llvm::append_range(origins, all.getAsRange<graph::OriginAttr>());
    for (graph::OriginAttr origin : origins)
      if (auto node = nodes.find(origin); node != nodes.end())
        step->add_nodes(node->second);

    std::string *failure = stage.add_failures();
    if (auto gather = dyn_cast_if_present<graph::GatherOp>(
            graph::getAnchor(*kernel.getBody())))
      *failure = (origins.empty() ? "a gather" : graph::describe(origins[0])) +
                 " got an index out of range for axis " +
                 std::to_string(gather.getAxis()) + " of " +
                 str(graph::shapeOf(gather.getInput()));
  }

  std::optional<Pieces> pieces;
  Postfix postfix;
  DenseMap<Attribute, int> nodes;
};

} // namespace

format::Function describeProgram(program::FunctionOp function) {
  SmallVector<Type> inputs, outputs;
  for (auto channel : function.getOps<program::ChannelOp>())
    if (channel.getInput() || channel.getOutput())
      (channel.getInput() ? inputs : outputs).push_back(channel.getType());
  FunctionDescriber describer(function, inputs, outputs);
  llvm::StringMap<int> channels;
  for (auto channel : function.getOps<program::ChannelOp>()) {
    channels.try_emplace(channel.getSymName(), channels.size());
    describer.addChannel(channel.getType(), channel.getInputAttr(),
                         channel.getOutputAttr());
  }
  for (auto requirement : function.getOps<graph::RequireOp>())
    describer.addRequirement(requirement);

  SymbolTableCollection tables;
  for (program::StageOp stage : function.getStages()) {
    if (ArrayAttr origins = stage.getOriginsAttr())
      for (auto origin : origins.getAsRange<graph::OriginAttr>())
        describer.addNode(origin,
                          {stage.getParentOp().getIndex(), stage.getNumber()});
    describer.addStage(stage, channels, tables);
  }
  SmallVector<SmallVector<int32_t>> nodeInputs;
  if (auto lists = function->getAttrOfType<ArrayAttr>(nodeInputsAttr))
    for (Attribute list : lists) {
      auto read = dyn_cast<DenseI32ArrayAttr>(list);
      nodeInputs.emplace_back(read ? read.asArrayRef() : ArrayRef<int32_t>());
    }
  describer.addNodeInputs(nodeInputs);
  addFigures(function, describer.function);
  return std::move(describer.function);
}

format::Function describeGraph(func::FuncOp function) {
  FunctionDescriber describer(function, function.getArgumentTypes(),
                              function.getResultTypes());
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    describer.addChannel(cast<graph::TensorType>(type),
                         graph::getInputName(function, number), nullptr);
  for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
    describer.addChannel(cast<graph::TensorType>(type), nullptr,
                         graph::getOutputName(function, number));
  DenseSet<Operation *> placeable = graph::findPlaceableOps(function.front());
  llvm::SetVector<Attribute> nodes;
  for (Operation &op : function.front())
    if (placeable.contains(&op))
      for (graph::OriginAttr origin : graph::getOrigins(&op)) {
        describer.addNode(origin, graph::getPlacement(&op));
        nodes.insert(origin);
      }
  describer.addNodeInputs(
      findNodeInputs(function.front(), nodes.getArrayRef()));
  return std::move(describer.function);
}

} // namespace stagecut
