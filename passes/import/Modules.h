// The path of the source model's module that each node belongs to.

#ifndef STAGECUT_PASSES_IMPORT_MODULES_H
#define STAGECUT_PASSES_IMPORT_MODULES_H

#include "onnx/onnx_pb.h"
#include "passes/import/Refusal.h"

namespace stagecut::importer {

/// The node metadata that holds a placement.
constexpr StringLiteral indexKey = "stagecut.index";
constexpr StringLiteral stageKey = "stagecut.stage";

/// Tells a node from the others of its graph, which its name need not.
inline StringRef firstOutput(const onnx::NodeProto &node) {
  for (const std::string &name : node.output())
    if (!name.empty())
      return name;
  return "";
}

std::optional<StringRef> findMetadata(
    const google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto> &all,
    StringRef key);

/// One dotted path for each of `nodes`, which are in order; "" is the root.
/// Nodes about which nothing is known get `fallback`.
std::vector<std::string> findModules(ArrayRef<const onnx::NodeProto *> nodes,
                                     ArrayRef<StringRef> weightNames,
                                     StringRef fallback);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_MODULES_H
