// What a node's operator means: an entry of our own table, a function body from
// its schema, or a function of the model.

#ifndef STAGECUT_PASSES_IMPORT_DEFINITIONS_H
#define STAGECUT_PASSES_IMPORT_DEFINITIONS_H

#include "onnx/onnx_pb.h"
#include "passes/import/operators/Operators.h"

#include <map>

namespace stagecut::importer {

/// The version of each domain; ONNX's own is "".
using Opsets = std::map<std::string, int64_t>;

/// Adds `imports` to `inherited`, and refuses versions out of range.
Opsets readOpsets(
    Location location,
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> &imports,
    Opsets inherited = {});

/// "Gemm", or "com.microsoft.Attention".
std::string qualifiedName(const onnx::NodeProto &node);

struct Definition {
  const onnx::OpSchema *schema = nullptr;
  const Operator *builtIn = nullptr;
  const onnx::FunctionProto *local = nullptr;
  /// The opset in which the schema's function body is written; 0 for none.
  int bodyVersion = 0;
};

class Definitions {
public:
  explicit Definitions(const onnx::ModelProto &model);

  /// Nothing if the operator is not supported.
  std::optional<Definition> find(const onnx::NodeProto &node,
                                 const Opsets &opsets) const;

private:
  std::map<std::tuple<StringRef, StringRef, StringRef>,
           const onnx::FunctionProto *>
      functions;
};

/// Checks the node's attributes, and the number and element types of `inputs`.
void checkAgainstSchema(Location location, const onnx::NodeProto &node,
                        const onnx::OpSchema &schema, ArrayRef<Value> inputs);

/// The function that `call` stands for, with its attributes filled in.
onnx::FunctionProto instantiate(Location location, const Definition &definition,
                                const onnx::NodeProto &call,
                                ArrayRef<Value> inputs);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_DEFINITIONS_H
