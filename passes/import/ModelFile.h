// Reads a model file, or says what the file is instead.

#ifndef STAGECUT_PASSES_IMPORT_MODELFILE_H
#define STAGECUT_PASSES_IMPORT_MODELFILE_H

#include "onnx/onnx_pb.h"
#include "passes/import/Refusal.h"

namespace stagecut::importer {

/// Whether the name is that of ONNX text.
bool isText(StringRef path);

/// Without `withWeights`, the large tensors of a binary file come back as
/// external data.
onnx::ModelProto readModel(MLIRContext *context, StringRef path,
                           bool withWeights = false);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_MODELFILE_H
