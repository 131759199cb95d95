// Compiles a model as far as its placement, and writes that into a copy.

#ifndef STAGECUT_PASSES_ANNOTATION_H
#define STAGECUT_PASSES_ANNOTATION_H

#include "passes/Options.h"

namespace stagecut {

LogicalResult annotate(MLIRContext &context, StringRef model, StringRef output,
                       Options options);

} // namespace stagecut

#endif // STAGECUT_PASSES_ANNOTATION_H
