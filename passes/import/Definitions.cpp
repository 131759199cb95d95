#include "passes/import/Definitions.h"

#include "onnx/defs/schema.h"
#include "onnx/shape_inference/attribute_binder.h"
#include "passes/import/Tensors.h"

namespace stagecut::importer {
namespace {

constexpr int oldestOpset = 7;

std::string canonicalDomain(const std::string &domain) {
  return domain == "ai.onnx" ? "" : domain;
}

/// The newest body that is no newer than `opset`, or else the oldest.
int chooseBodyVersion(const onnx::OpSchema &schema, int64_t opset) {
  int chosen = 0;
  for (int version : schema.HasContextDependentFunction()
                         ? schema.context_dependent_function_opset_versions()
                         : schema.function_opset_versions())
    if (!chosen || version <= opset)
      chosen = version;
  return chosen;
}

onnx::TypeProto exportType(Value tensor) {
  onnx::TypeProto proto;
  if (!tensor)
    return proto;
  onnx::TypeProto::Tensor *type = proto.mutable_tensor_type();
  type->set_elem_type(exportElementType(elementTypeOf(tensor)));
  onnx::TensorShapeProto *shape = type->mutable_shape();
  for (const Dim &size : shapeOf(tensor)) {
    if (size.isConstant())
      shape->add_dim()->set_dim_value(size.getConstantTerm());
    else
      shape->add_dim()->set_dim_param(size.str());
  }
  return proto;
}

onnx::FunctionProto buildBody(Location location, const Definition &definition,
                              const onnx::NodeProto &call,
                              ArrayRef<Value> inputs) {
  const onnx::OpSchema &schema = *definition.schema;
  onnx::FunctionProto body;
  if (schema.HasContextDependentFunction()) {
    std::vector<onnx::TypeProto> types;
    llvm::transform(inputs, std::back_inserter(types), exportType);
    if (!schema.BuildContextDependentFunction(
            onnx::FunctionBodyBuildContextImpl(call, types), body,
            definition.bodyVersion))
      refuse(location, "ONNX does not define this operator for these inputs "
                       "and attributes");
  } else {
    body = *schema.GetFunction(definition.bodyVersion);
  }
  body.clear_opset_import();
  body.add_opset_import()->set_version(definition.bodyVersion);
  for (const auto &[name, attribute] : schema.attributes())
    if (attribute.default_value.has_type())
      *body.add_attribute_proto() = attribute.default_value;
  return body;
}

} // namespace

Opsets readOpsets(
    Location location,
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> &imports,
    Opsets inherited) {
  int newest = onnx::OpSchemaRegistry::DomainToVersionRange::Instance()
                   .Map()
                   .at("")
                   .second;
  for (const onnx::OperatorSetIdProto &opset : imports) {
    std::string domain = canonicalDomain(opset.domain());
    if (domain.empty() &&
        (opset.version() < oldestOpset || opset.version() > newest))
      refuse(location,
             llvm::formatv("opset {0} is not supported; export or convert the "
                           "model to an opset from {1} to {2}",
                           opset.version(), oldestOpset, newest));
    inherited[domain] = opset.version();
  }
  return inherited;
}

std::string qualifiedName(const onnx::NodeProto &node) {
  std::string domain = canonicalDomain(node.domain());
  return domain.empty() ? node.op_type() : domain + "." + node.op_type();
}

Definitions::Definitions(const onnx::ModelProto &model) {
  for (const onnx::FunctionProto &function : model.functions())
    functions[{function.domain(), function.name(), function.overload()}] =
        &function;
}

std::optional<Definition> Definitions::find(const onnx::NodeProto &node,
                                            const Opsets &opsets) const {
  if (auto local =
          functions.find({node.domain(), node.op_type(), node.overload()});
      local != functions.end())
    return Definition{.local = local->second};
  auto opset = opsets.find("");
  if (!canonicalDomain(node.domain()).empty() || opset == opsets.end())
    return std::nullopt;
  const onnx::OpSchema *schema = onnx::OpSchemaRegistry::Schema(
      node.op_type(), static_cast<int>(opset->second));
  if (!schema)
    return std::nullopt;
  if (const Operator *builtIn = findOperator(node.op_type()))
    return Definition{.schema = schema, .builtIn = builtIn};

  int version = chooseBodyVersion(*schema, opset->second);
  if (!version)
    return std::nullopt;
  // A body that depends on the inputs can be judged only once they are known.
  if (!schema->HasContextDependentFunction())
    for (const onnx::NodeProto &inner : schema->GetFunction(version)->node())
      if (!find(inner, {{"", version}}))
        return std::nullopt;
  return Definition{.schema = schema, .bodyVersion = version};
}

void checkAgainstSchema(Location location, const onnx::NodeProto &node,
                        const onnx::OpSchema &schema, ArrayRef<Value> inputs) {
  schema.Verify(node);
  for (auto [index, input] : llvm::enumerate(inputs)) {
    const auto &formal =
        schema.inputs()[std::min(index, schema.inputs().size() - 1)];
    if (!input && formal.GetOption() != onnx::OpSchema::Optional)
      refuse(location, "input '" + formal.GetName() + "' is missing");
    if (!input)
      continue;
    std::string type = "tensor(" +
                       onnx::Utils::DataTypeUtils::ToDataTypeString(
                           exportElementType(elementTypeOf(input))) +
                       ")";
    if (llvm::none_of(formal.GetTypes(),
                      [&](onnx::DataType allowed) { return *allowed == type; }))
      refuse(location, "input '" + formal.GetName() + "' cannot be " +
                           typeOf(input).str());
  }
}

onnx::FunctionProto instantiate(Location location, const Definition &definition,
                                const onnx::NodeProto &call,
                                ArrayRef<Value> inputs) {
  onnx::FunctionProto body =
      definition.local ? *definition.local
                       : buildBody(location, definition, call, inputs);
  onnx::internal::AttributeMap attributes;
  for (const auto *list : {&body.attribute_proto(), &call.attribute()})
    for (const onnx::AttributeProto &attribute : *list)
      attributes[attribute.name()] = &attribute;
  onnx::internal::AttributeBinder(attributes).VisitFunction(&body);
  return body;
}

} // namespace stagecut::importer
