// Which nodes of the source model read which, for drawing the plan.

#ifndef STAGECUT_PASSES_SPLIT_NODEINPUTS_H
#define STAGECUT_PASSES_SPLIT_NODEINPUTS_H

#include "dialects/graph/Ops.h"

namespace stagecut {

/// Left on a `program.function`: the result below, for the origins of its
/// stages in order.
constexpr StringLiteral nodeInputsAttr = "graph.node_inputs";

/// For each of `nodes`, which are origins, the positions of the earlier ones
/// that it reads. Nodes that became one op form a chain, of which the first
/// reads all that the op does.
SmallVector<SmallVector<int32_t>> findNodeInputs(Block &body,
                                                 ArrayRef<Attribute> nodes);

} // namespace stagecut

#endif // STAGECUT_PASSES_SPLIT_NODEINPUTS_H
