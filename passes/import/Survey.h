// What is checked of a whole graph before any of it is imported.

#ifndef STAGECUT_PASSES_IMPORT_SURVEY_H
#define STAGECUT_PASSES_IMPORT_SURVEY_H

#include "passes/import/Definitions.h"

namespace stagecut::importer {

/// Refuses a model that is too large or too deep with its functions inlined.
void checkExpansion(Location location, int64_t nodes, int nesting);

/// Lists all unsupported operators of `nodes`, and of the model's functions
/// that they call, in one error. Subgraphs wait until it is known that they
/// run.
void surveyOperators(Location location, const Definitions &definitions,
                     const Opsets &opsets,
                     ArrayRef<const onnx::NodeProto *> nodes,
                     ArrayRef<std::string> modules);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_SURVEY_H
