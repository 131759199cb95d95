// Imports the nodes of a graph, a subgraph or a function body, in order, and
// knows the value of each name in it.

#ifndef STAGECUT_PASSES_IMPORT_SCOPE_H
#define STAGECUT_PASSES_IMPORT_SCOPE_H

#include "passes/import/Configuration.h"
#include "passes/import/Definitions.h"
#include "passes/import/Order.h"
#include "passes/import/Tensors.h"

namespace stagecut::importer {

/// Where the ops of one node come from.
struct Source {
  Location location;
  graph::Heritage heritage;
  /// As in `nodeValuesAttr`.
  StringRef value = {};

  graph::OriginAttr origin() const {
    return cast<graph::OriginAttr>(heritage.origins[0]);
  }
};

/// What all scopes of a model share.
struct Model {
  OpBuilder &builder;
  Definitions definitions;
  TensorReader tensors;
  Configuration configuration;
  /// Every node of the user's so far.
  std::vector<Source> sources = {};
  /// Each node name in use, with the last number that was appended to it.
  llvm::StringMap<int64_t> nodeNames = {};
  int64_t importedNodes = 0;
};

class Scope {
public:
  /// The model's own graph.
  Scope(Model &model, const onnx::GraphProto &graph, Opsets opsets);

  /// Reports every unsupported operator in one error.
  void checkOperators() const;
  void define(StringRef name, Value value) { values[name] = value; }
  /// Imports the nodes, and gives the outputs.
  Values run();
  /// Imports a subgraph of the node `owner`.
  Values inlineGraph(const onnx::GraphProto &graph, const Source &owner);

  Model &model;

private:
  Scope(Scope &parent, const Source &owner);
  void adopt(const onnx::GraphProto &graph);
  void adopt(const NodeList &all, ArrayRef<StringRef> weightNames);
  std::vector<Source> describeNodes();
  Value lookUp(StringRef name, Location reader);
  Values importNode(const onnx::NodeProto &node, const Source &source);
  Values call(const Definition &definition, const onnx::NodeProto &node,
              const Source &source, ArrayRef<Value> inputs);

  Opsets opsets;
  Location location;
  int nesting = 0;
  /// The node that this is the body of.
  const Source *owner = nullptr;
  /// Whether the nodes only spell out `owner`, and are none of the user's.
  bool isDefinition = false;
  /// Whether the nodes are a copy of a function's.
  bool inFunction = false;
  /// The scope whose names are visible here.
  Scope *outer = nullptr;

  std::vector<const onnx::NodeProto *> nodes;
  std::vector<std::string> modules;
  SmallVector<StringRef> outputs;
  DenseMap<StringRef, const onnx::TensorProto *> initializers;
  /// Null for an input that the caller left out.
  DenseMap<StringRef, Value> values;
  /// The optional outputs that their operators did not give.
  DenseMap<StringRef, LocationAttr> withheld;
};

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_SCOPE_H
