// Describes IR in the manifest's terms.

#ifndef STAGECUT_PASSES_LINK_MANIFEST_H
#define STAGECUT_PASSES_LINK_MANIFEST_H

#include "dialects/program/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "runtime/format/manifest.pb.h"

namespace stagecut {

/// Everything about a function whose memory has been planned.
format::Function describeProgram(program::FunctionOp function);

/// The ports of a graph, and its nodes with the placements that they have now.
format::Function describeGraph(func::FuncOp function);

} // namespace stagecut

#endif // STAGECUT_PASSES_LINK_MANIFEST_H
