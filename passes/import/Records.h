// What the importer leaves on a function about the source model, where no op
// can say it.

#ifndef STAGECUT_PASSES_IMPORT_RECORDS_H
#define STAGECUT_PASSES_IMPORT_RECORDS_H

#include "llvm/ADT/StringRef.h"

namespace stagecut {

/// The origins of the nodes that left no op, such as Dropout and Shape.
constexpr llvm::StringLiteral erasedNodesAttr = "graph.erased_nodes";

/// With `allow-unbound`, the symbols whose range is made up.
constexpr llvm::StringLiteral unboundAttr = "graph.unbound";

/// With `record-values`, from each node's name to the value that it defines in
/// the file. For the node of a function, that is the value of its call.
constexpr llvm::StringLiteral nodeValuesAttr = "graph.node_values";

} // namespace stagecut

#endif // STAGECUT_PASSES_IMPORT_RECORDS_H
