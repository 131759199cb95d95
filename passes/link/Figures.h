// The plan's predictions of time, memory and transfers.

#ifndef STAGECUT_PASSES_LINK_FIGURES_H
#define STAGECUT_PASSES_LINK_FIGURES_H

#include "dialects/program/Ops.h"
#include "runtime/format/manifest.pb.h"

namespace stagecut {

/// Completes the plan of `function`, which describes `program` in all else.
/// Figures, those of steps too, come to be for all pieces of a request.
void addFigures(program::FunctionOp program, format::Function &function);

} // namespace stagecut

#endif // STAGECUT_PASSES_LINK_FIGURES_H
