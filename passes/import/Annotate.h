// Writes placements into a copy of an ONNX file.

#ifndef STAGECUT_PASSES_IMPORT_ANNOTATE_H
#define STAGECUT_PASSES_IMPORT_ANNOTATE_H

#include "dialects/graph/Placement.h"
#include "llvm/ADT/StringMap.h"

namespace stagecut {

struct Annotations {
  /// By the value that a node defines, as in `nodeValuesAttr`.
  llvm::StringMap<graph::Placement> nodes;
  int64_t devices = 1;
  /// Whether the nodes of the model's functions keep the marks that they have.
  bool keepFunctions = false;
};

/// Replaces the model's own marks. `output` appears whole or not at all.
LogicalResult writeAnnotated(MLIRContext *context, StringRef model,
                             StringRef output, const Annotations &annotations);

} // namespace stagecut

#endif // STAGECUT_PASSES_IMPORT_ANNOTATE_H
