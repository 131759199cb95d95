// The pass: reads the model, and builds the function around its nodes.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/import/Dimensions.h"
#include "passes/import/ModelFile.h"
#include "passes/import/Modules.h"
#include "passes/import/Passes.h"
#include "passes/import/Pins.h"
#include "passes/import/Records.h"
#include "passes/import/Scope.h"

namespace stagecut {
#define GEN_PASS_DEF_IMPORTONNXPASS
#include "passes/import/Passes.h.inc"

namespace importer {
namespace {

struct Input {
  const onnx::ValueInfoProto *info;
  Location location;
  Type element;
  std::optional<Pin> pin = {};
};

/// Initializers that are also listed as inputs are weights.
std::vector<Input> findInputs(MLIRContext *context,
                              const onnx::GraphProto &graph) {
  DenseSet<StringRef> weights, seen;
  for (const onnx::TensorProto &tensor : graph.initializer())
    weights.insert(tensor.name());
  std::vector<Input> inputs;
  for (const onnx::ValueInfoProto &info : graph.input()) {
    if (weights.contains(info.name()))
      continue;
    Location location = namedLocation(context, "input '" + info.name() + "'");
    if (info.name().empty() || !seen.insert(info.name()).second)
      refuse(location, "each input needs a name of its own");
    if (!info.type().has_tensor_type())
      refuse(location, "only tensors are supported, not sequences, maps or "
                       "optional values");
    inputs.push_back(
        {&info, location,
         importElementType(location, info.type().tensor_type().elem_type())});
  }
  return inputs;
}

void applyPin(Location location, StringRef option, std::vector<Input> &inputs) {
  auto [name, text] = option.rsplit('=');
  SmallVector<StringRef> names;
  for (Input &input : inputs) {
    if (input.info->name() == name) {
      input.pin = Pin::parse(input.location, text, input.element);
      return;
    }
    names.push_back(input.info->name());
  }
  refuse(location,
         "--pin " + name +
             " names no input; the model's inputs are: " + quoteAll(names));
}

/// Erases what was evaluated or is not read, and repeated requirements.
void sweep(Block &body) {
  DenseSet<std::pair<Attribute, Attribute>> required;
  for (auto require :
       llvm::make_early_inc_range(body.getOps<graph::RequireOp>()))
    if (!required.insert({require.getSidesAttr(), require.getAtMostAttr()})
             .second)
      require.erase();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (op.getNumResults() > 0 && op.use_empty())
      op.erase();
}

class FunctionBuilder {
public:
  FunctionBuilder(ModuleOp module, const ImportOnnxPassOptions &options)
      : options(options), builder(OpBuilder::atBlockEnd(module.getBody())),
        location(builder.getUnknownLoc()),
        proto(readModel(module.getContext(), options.file)),
        model{builder, Definitions(proto), TensorReader(options.file),
              Configuration(location, proto, options.configuration)},
        scope(model, proto.graph(),
              readOpsets(location, proto.opset_import())) {}

  void build() {
    scope.checkOperators();
    function = func::FuncOp::create(builder, location, "main",
                                    builder.getFunctionType({}, {}));
    Block *body = function.addEntryBlock();
    builder.setInsertionPointToEnd(body);
    SmallVector<DictionaryAttr> inputNames = addInputs(*body);

    Values results;
    SmallVector<DictionaryAttr> outputNames;
    DenseSet<StringRef> seen;
    for (auto [info, value] : llvm::zip(proto.graph().output(), scope.run())) {
      if (!value)
        refuse(location, "an output of the model has no name");
      if (!seen.insert(info.name()).second)
        continue;
      results.push_back(value);
      outputNames.push_back(portAttributes(info.name()));
    }
    if (results.empty())
      refuse(location, "the model has no outputs");
    func::ReturnOp::create(builder, location, results);
    function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                             ValueRange(results).getTypes()));
    function.setAllArgAttrs(inputNames);
    function.setAllResultAttrs(outputNames);
    sweep(*body);
    recordNodes();
  }

private:
  void recordNodes() {
    DenseSet<Attribute> present;
    for (Operation &op : function.front())
      present.insert_range(graph::getOrigins(&op));
    SmallVector<Attribute> erased;
    NamedAttrList values;
    for (const Source &source : model.sources) {
      if (!present.contains(source.origin()))
        erased.push_back(source.origin());
      else if (options.recordValues)
        values.append(source.origin().getNode(),
                      builder.getStringAttr(source.value));
    }
    if (!erased.empty())
      function->setAttr(erasedNodesAttr, builder.getArrayAttr(erased));
    if (options.recordValues)
      function->setAttr(nodeValuesAttr,
                        values.getDictionary(builder.getContext()));
  }

  DictionaryAttr portAttributes(StringRef name) {
    return builder.getDictionaryAttr(
        builder.getNamedAttr(graph::portNameAttr, builder.getStringAttr(name)));
  }

  SmallVector<DictionaryAttr> addInputs(Block &body) {
    std::vector<Input> inputs = findInputs(builder.getContext(), proto.graph());
    for (const std::string &option : options.pins)
      applyPin(location, option, inputs);
    Dimensions dimensions(
        location, llvm::map_to_vector(inputs, std::mem_fn(&Input::info)));
    dimensions.bind(options.dims);
    for (auto [index, input] : llvm::enumerate(inputs))
      if (input.pin)
        dimensions.suggest(index, input.pin->shape);
    std::vector<Shape> shapes = dimensions.resolve(options.allowUnbound);
    if (!dimensions.unbound.empty())
      function->setAttr(unboundAttr,
                        builder.getStrArrayAttr(dimensions.unbound));
    if (auto ranges =
            findMetadata(proto.graph().metadata_props(),
                         "pkg.torch.export.ExportedProgram.range_constraints");
        ranges && !options.allowUnbound)
      dimensions.checkExportedRanges(*ranges);

    SmallVector<DictionaryAttr> names;
    for (auto [input, shape] : llvm::zip(inputs, shapes)) {
      Emitter emitter(builder, input.location);
      auto type =
          TensorType::getChecked([&] { return emitError(input.location); },
                                 ArrayRef<Dim>(shape), input.element);
      if (!type)
        throw Refusal();
      const std::string &name = input.info->name();
      scope.define(name, input.pin ? input.pin->build(emitter, type)
                                   : body.addArgument(type, input.location));
      if (!input.pin)
        names.push_back(portAttributes(name));
    }
    checkSymbolsAreBound(location, shapes, body.getArguments());
    return names;
  }

  const ImportOnnxPassOptions &options;
  OpBuilder builder;
  Location location;
  onnx::ModelProto proto;
  Model model;
  Scope scope;
  func::FuncOp function;
};

struct ImportOnnx : impl::ImportOnnxPassBase<ImportOnnx> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!module.getBody()->empty()) {
      emitError(module.getLoc(), "a model is imported into an empty module");
      return signalPassFailure();
    }
    try {
      ImportOnnxPassOptions options{
          file,         llvm::to_vector(dims), llvm::to_vector(pins),
          allowUnbound, configuration,         recordValues};
      FunctionBuilder(module, options).build();
      return;
    } catch (const Refusal &) {
    } catch (const std::exception &error) {
      emitError(UnknownLoc::get(&getContext()))
          << "cannot import '" << file << "': " << error.what();
    }
    module.getBody()->clear();
    signalPassFailure();
  }
};

} // namespace
} // namespace importer
} // namespace stagecut
