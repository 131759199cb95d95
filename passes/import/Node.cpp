#include "passes/import/Node.h"

#include "onnx/defs/schema.h"
#include "passes/import/Scope.h"

namespace stagecut::importer {

/// An input that is needed as a list may be larger than what is evaluated.
constexpr int64_t maxListLength = 1 << 16;

Node::Node(Scope &scope, const onnx::NodeProto &proto,
           const onnx::OpSchema &schema, const Source &source, Values inputs)
    : Emitter(scope.model.builder, source.location, source.heritage),
      scope(scope), proto(proto), schema(schema), source(source),
      operands(std::move(inputs)) {}

int Node::version() const { return schema.SinceVersion(); }
int Node::numOutputs() const { return proto.output_size(); }

std::string Node::describeInput(size_t index) const {
  const auto &formals = schema.inputs();
  return "input '" + formals[std::min(index, formals.size() - 1)].GetName() +
         "'";
}

Value Node::input(size_t index) const {
  if (index >= operands.size() || !operands[index])
    fail(describeInput(index) + " is missing");
  return operands[index];
}

Value Node::optionalInput(size_t index) const {
  Value given = index < operands.size() ? operands[index] : Value();
  return given && typeOf(given).getNumElements() != 0 ? given : Value();
}

Value Node::inputOfRank(size_t index, int64_t rank) const {
  if (rankOf(input(index)) < rank)
    fail(describeInput(index) + " needs rank " + Twine(rank) +
         " or more, but is " + typeOf(input(index)).str());
  return input(index);
}

Elements Node::knownElements(size_t index) {
  Value given = input(index);
  if (auto weight = given.getDefiningOp<graph::WeightOp>();
      weight && typeOf(given).getNumElements().upperBound() <= maxListLength)
    given = graph::Builder(builder, location).constant(readWeight(weight));
  if (std::optional<Elements> elements = elementsOf(given, maxListLength))
    return *elements;
  fail(describeInput(index) + " ('" + proto.input(index) +
       "') must be known when compiling; if it comes from an input of the "
       "model, fix that with --pin INPUT=VALUE");
}

Shape Node::knownSizes(size_t index) {
  Shape sizes = knownElements(index);
  if (isFloat(input(index)))
    fail(describeInput(index) + " needs integers");
  return sizes;
}

Shape Node::knownShape(size_t index) {
  Shape shape = knownSizes(index);
  for (const Dim &size : shape)
    requireAtMost(0, size, "a size must not be negative");
  return shape;
}

SmallVector<double> Node::knownReals(size_t index) {
  return llvm::map_to_vector(knownElements(index), [&](const Dim &element) {
    return isFloat(input(index)) ? toReal(element)
                                 : fixed(element, describeInput(index));
  });
}

Dim Node::knownSize(size_t index) {
  Shape elements = knownSizes(index);
  if (elements.size() != 1)
    fail(describeInput(index) + " needs one element, but is " +
         typeOf(input(index)).str());
  return elements.front();
}

int64_t Node::fixed(const Dim &size, const Twine &what) const {
  if (!size.isConstant())
    fail(what + " must be fixed, but is " + size.str() +
         "; give that one size with --dim");
  return size.getConstantTerm();
}

Shape Node::sizes(StringRef attribute, size_t index) {
  if (schema.attributes().contains(attribute.str()))
    return llvm::to_vector_of<Dim, 4>(integers(attribute));
  return optionalInput(index) ? knownSizes(index) : Shape();
}

Integers Node::axes(StringRef attribute, size_t index, int64_t rank) {
  Integers result;
  for (const Dim &given : sizes(attribute, index)) {
    int64_t next = axis(fixed(given, "an axis"), rank);
    if (llvm::is_contained(result, next))
      fail("axis " + Twine(next) + " is given twice");
    result.push_back(next);
  }
  return result;
}

int64_t Node::axis(int64_t given, int64_t rank) const {
  if (given < -rank || given >= rank)
    fail("axis " + Twine(given) + " is out of range for rank " + Twine(rank));
  return given < 0 ? given + rank : given;
}

const onnx::AttributeProto &Node::attribute(StringRef name) const {
  for (const onnx::AttributeProto &given : proto.attribute())
    if (given.name() == name)
      return given;
  auto declared = schema.attributes().find(name.str());
  return declared == schema.attributes().end()
             ? onnx::AttributeProto::default_instance()
             : declared->second.default_value;
}

bool Node::has(StringRef name) const { return attribute(name).has_type(); }
int64_t Node::integer(StringRef name) const { return attribute(name).i(); }
double Node::real(StringRef name) const { return attribute(name).f(); }
StringRef Node::text(StringRef name) const { return attribute(name).s(); }

StringRef Node::choice(StringRef name, ArrayRef<StringRef> supported) const {
  if (!llvm::is_contained(supported, text(name)))
    fail(name + " '" + text(name) + "' is not supported; it can be " +
         quoteAll(supported));
  return text(name);
}

Integers Node::integers(StringRef name) const {
  return llvm::to_vector_of<int64_t>(attribute(name).ints());
}

SmallVector<double> Node::reals(StringRef name) const {
  return llvm::to_vector_of<double>(attribute(name).floats());
}

Type Node::elementType(StringRef name) const {
  return importElementType(location, integer(name));
}

Value Node::tensor(StringRef name) {
  return scope.model.tensors.read(builder, attribute(name).t(),
                                  proto.output(0));
}

Values Node::inlineGraph(StringRef name) {
  return scope.inlineGraph(attribute(name).g(), source);
}

} // namespace stagecut::importer
