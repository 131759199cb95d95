#include "passes/import/Scope.h"

#include "passes/import/Modules.h"
#include "passes/import/Survey.h"

namespace stagecut::importer {
namespace {

/// A field of the placement in the node's metadata.
std::optional<int64_t> readMark(Location location, const onnx::NodeProto &node,
                                StringRef key) {
  std::optional<StringRef> text = findMetadata(node.metadata_props(), key);
  if (!text)
    return std::nullopt;
  int32_t value = 0;
  if (text->trim().getAsInteger(10, value) || value < -1)
    refuse(location, "the metadata " + key + " is '" + *text +
                         "', but must be -1 or a number from 0 to 2^31 - 1");
  return value;
}

graph::Placement readPlacement(Location location, const onnx::NodeProto &node,
                               Configuration &configuration,
                               graph::Placement inherited) {
  std::optional<int64_t> index = readMark(location, node, indexKey);
  std::optional<int64_t> stage = readMark(location, node, stageKey);
  std::optional<int64_t> pipelineStage =
      configuration.readStage(location, node);
  if (!index && !stage)
    stage = pipelineStage;
  if (!index && !stage)
    return inherited;
  return {index.value_or(graph::Placement::unassigned),
          stage.value_or(graph::Placement::unassigned)};
}

} // namespace

Scope::Scope(Model &model, const onnx::GraphProto &graph, Opsets opsets)
    : model(model), opsets(std::move(opsets)),
      location(model.builder.getUnknownLoc()) {
  adopt(graph);
}

Scope::Scope(Scope &parent, const Source &owner)
    : model(parent.model), opsets(parent.opsets), location(owner.location),
      nesting(parent.nesting + 1), owner(&owner),
      isDefinition(parent.isDefinition), inFunction(parent.inFunction) {
  checkExpansion(location, model.importedNodes, nesting);
}

void Scope::adopt(const onnx::GraphProto &graph) {
  if (graph.sparse_initializer_size() > 0)
    refuse(location, "sparse initializers are not supported; store '" +
                         graph.sparse_initializer(0).values().name() +
                         "' as a dense tensor");
  SmallVector<StringRef> weightNames;
  for (const onnx::TensorProto &tensor : graph.initializer()) {
    if (!initializers.try_emplace(tensor.name(), &tensor).second)
      refuse(location, "the value '" + tensor.name() + "' is defined twice");
    weightNames.push_back(tensor.name());
  }
  for (const onnx::ValueInfoProto &output : graph.output())
    outputs.push_back(output.name());
  adopt(graph.node(), weightNames);
}

void Scope::adopt(const NodeList &all, ArrayRef<StringRef> weightNames) {
  nodes = orderNodes(location, all, outputs);
  modules = findModules(nodes, weightNames,
                        owner ? owner->origin().getModule().getValue() : "");
}

void Scope::checkOperators() const {
  surveyOperators(location, model.definitions, opsets, nodes, modules);
}

std::vector<Source> Scope::describeNodes() {
  if (isDefinition)
    return {nodes.size(), *owner};
  OpBuilder &builder = model.builder;
  std::string prefix = owner ? owner->origin().getNode().str() + "/" : "";
  // Given names are claimed first, so that no made-up name takes their place.
  std::vector<bool> keepsName;
  for (const onnx::NodeProto *node : nodes)
    keepsName.push_back(
        !node->name().empty() &&
        model.nodeNames.try_emplace(prefix + node->name(), 0).second);

  std::vector<Source> sources;
  for (auto [node, module, keeps] : llvm::zip(nodes, modules, keepsName)) {
    std::string stem =
        prefix + (node->name().empty() ? node->op_type() : node->name());
    std::string name = stem;
    while (!keeps && !model.nodeNames.try_emplace(name, 0).second)
      name = stem + "_" + std::to_string(++model.nodeNames[stem]);
    std::string op = qualifiedName(*node);
    Location place = namedLocation(
        builder.getContext(),
        "node '" + name + "' (" + op + ")" +
            (module.empty() ? "" : " in module '" + module + "'"));
    auto origin = graph::OriginAttr::get(
        builder.getContext(), builder.getStringAttr(name),
        builder.getStringAttr(op), builder.getStringAttr(module));
    graph::Placement placement =
        readPlacement(place, *node, model.configuration,
                      owner ? owner->heritage.placement : graph::Placement());
    sources.push_back({place,
                       {placement, builder.getArrayAttr(origin)},
                       inFunction ? owner->value : firstOutput(*node)});
  }
  llvm::append_range(model.sources, sources);
  return sources;
}

Value Scope::lookUp(StringRef name, Location reader) {
  if (name.empty())
    return {};
  if (auto found = values.find(name); found != values.end())
    return found->second;
  if (const onnx::TensorProto *tensor = initializers.lookup(name))
    return values[name] = model.tensors.read(model.builder, *tensor, name);
  if (LocationAttr producer = withheld.lookup(name))
    refuse(producer, "the optional output '" + name + "' is not supported");
  if (outer)
    return outer->lookUp(name, reader);
  refuse(reader, "no node, input or initializer defines '" + name + "'");
}

Values Scope::run() {
  std::vector<Source> sources = describeNodes();
  for (auto [node, source] : llvm::zip(nodes, sources)) {
    checkExpansion(source.location, ++model.importedNodes, nesting);
    Values results;
    try {
      results = importNode(*node, source);
    } catch (const std::exception &error) {
      refuse(source.location, error.what());
    }
    for (auto [index, name] : llvm::enumerate(node->output())) {
      if (name.empty())
        continue;
      if (values.contains(name) || initializers.contains(name))
        refuse(source.location, "the value '" + name + "' is defined twice");
      if (index < results.size() && results[index])
        define(name, results[index]);
      else
        withheld[name] = source.location;
    }
  }
  return llvm::map_to_vector(
      outputs, [&](StringRef name) { return lookUp(name, location); });
}

Values Scope::importNode(const onnx::NodeProto &node, const Source &source) {
  std::optional<Definition> definition = model.definitions.find(node, opsets);
  if (!definition)
    refuse(source.location, "this needs the operator " + qualifiedName(node) +
                                ", which is not supported");
  Values inputs;
  for (const std::string &name : node.input())
    inputs.push_back(lookUp(name, source.location));
  if (definition->schema)
    checkAgainstSchema(source.location, node, *definition->schema, inputs);
  if (!definition->builtIn)
    return call(*definition, node, source, inputs);
  Node view(*this, node, *definition->schema, source, std::move(inputs));
  return definition->builtIn->apply(view);
}

Values Scope::call(const Definition &definition, const onnx::NodeProto &node,
                   const Source &source, ArrayRef<Value> inputs) {
  // Inside a function, an input that its caller left out still has a name.
  onnx::NodeProto given = node;
  for (auto [name, input] : llvm::zip(*given.mutable_input(), inputs))
    if (!input)
      name.clear();
  onnx::FunctionProto body =
      instantiate(source.location, definition, given, inputs);
  if (node.input_size() > body.input_size() ||
      node.output_size() > body.output_size())
    refuse(source.location, "has more inputs or outputs than its function");

  Scope inner(*this, source);
  inner.opsets = readOpsets(source.location, body.opset_import(), opsets);
  inner.inFunction = true;
  inner.isDefinition |= !definition.local;
  for (auto [index, name] : llvm::enumerate(body.input()))
    inner.define(name, index < inputs.size() ? inputs[index] : Value());
  for (auto [wanted, name] : llvm::zip(node.output(), body.output()))
    inner.outputs.push_back(wanted.empty() ? StringRef() : name);
  inner.adopt(body.node(), {});
  return inner.run();
}

Values Scope::inlineGraph(const onnx::GraphProto &graph, const Source &owner) {
  Scope inner(*this, owner);
  inner.outer = this;
  inner.adopt(graph);
  inner.checkOperators();
  return inner.run();
}

} // namespace stagecut::importer
