// ONNX's own multi-device fields, from IR version 11 on. A model declares named
// configurations, and a node may say for each where it runs.

#ifndef STAGECUT_PASSES_IMPORT_CONFIGURATION_H
#define STAGECUT_PASSES_IMPORT_CONFIGURATION_H

#include "onnx/onnx_pb.h"
#include "passes/import/Refusal.h"

namespace stagecut::importer {

class Configuration {
public:
  /// The one that `stagecut annotate` writes.
  static constexpr StringLiteral ownName = "stagecut";

  /// Takes the configuration `wanted`. If that is empty, takes the only one or
  /// our own, and refuses to choose among others. "none" ignores them all.
  Configuration(Location location, const onnx::ModelProto &model,
                StringRef wanted);

  /// The node's `pipeline_stage`. Warns of the first sharding spec that it
  /// meets.
  std::optional<int64_t> readStage(Location location,
                                   const onnx::NodeProto &node);

private:
  SmallVector<StringRef> declared;
  std::optional<StringRef> chosen;
  bool isIgnored = false;
  bool hasWarned = false;
};

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_CONFIGURATION_H
