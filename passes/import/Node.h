// One ONNX node as its operator sees it: inputs, attributes and an Emitter. The
// node has passed its schema's checks on counts, attributes and element types.

#ifndef STAGECUT_PASSES_IMPORT_NODE_H
#define STAGECUT_PASSES_IMPORT_NODE_H

#include "passes/import/Emitter.h"

namespace onnx {
class AttributeProto;
class NodeProto;
class OpSchema;
} // namespace onnx

namespace stagecut::importer {

using Values = SmallVector<Value>;

class Scope;
struct Source;

class Node : public Emitter {
public:
  Node(Scope &scope, const onnx::NodeProto &proto, const onnx::OpSchema &schema,
       const Source &source, Values inputs);

  /// The opset in which the operator last changed.
  int version() const;
  int numOutputs() const;

  /// Null for those left out.
  ArrayRef<Value> inputs() const { return operands; }
  Value input(size_t index = 0) const;
  /// Null if the input is left out or has no elements.
  Value optionalInput(size_t index) const;
  /// An input that is refused below `rank`.
  Value inputOfRank(size_t index, int64_t rank) const;

  /// These give the elements of an input that must be known by now.
  Shape knownSizes(size_t index);
  /// Sizes that are not negative.
  Shape knownShape(size_t index);
  SmallVector<double> knownReals(size_t index);
  Dim knownSize(size_t index);
  /// Refuses a size that depends on a symbol.
  int64_t fixed(const Dim &size, const Twine &what) const;

  /// A list that older opsets give as an attribute and newer ones as an input.
  /// Empty if it is left out.
  Shape sizes(StringRef attribute, size_t index);
  /// The same for distinct axes, counted from the front.
  Integers axes(StringRef attribute, size_t index, int64_t rank);
  /// Checks an axis, and counts it from the front.
  int64_t axis(int64_t given, int64_t rank) const;
  /// The attribute `axis`, for the first input.
  int64_t axis() const { return axis(integer("axis"), rankOf(input())); }

  /// Attributes take the schema's default. Without one, they are 0 or empty.
  bool has(StringRef name) const;
  int64_t integer(StringRef name) const;
  double real(StringRef name) const;
  StringRef text(StringRef name) const;
  /// A text that is refused unless it is among `supported`.
  StringRef choice(StringRef name, ArrayRef<StringRef> supported) const;
  Integers integers(StringRef name) const;
  SmallVector<double> reals(StringRef name) const;
  Type elementType(StringRef name) const;
  Value tensor(StringRef name);
  /// Imports a graph that has no inputs in this node's place.
  Values inlineGraph(StringRef name);

private:
  const onnx::AttributeProto &attribute(StringRef name) const;
  Elements knownElements(size_t index);
  std::string describeInput(size_t index) const;

  Scope &scope;
  const onnx::NodeProto &proto;
  const onnx::OpSchema &schema;
  const Source &source;
  Values operands;
};

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_NODE_H
