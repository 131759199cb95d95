// Users name the source model's nodes, and the compiler places ops. A node may
// have many ops, and an op may stand for many nodes.

#ifndef STAGECUT_PASSES_SHARD_NODES_H
#define STAGECUT_PASSES_SHARD_NODES_H

#include "dialects/graph/Placement.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace stagecut::shard {

/// Every node that can be named, also one that left no op.
llvm::SetVector<graph::OriginAttr> findNodes(func::FuncOp function);

/// For each node that reads an input, the op whose placement counts as the
/// node's: the last that computes, which follows all of the node's operands and
/// precedes all of its readers; or else its first view.
llvm::MapVector<graph::OriginAttr, Operation *> findHomes(Block &body);

/// Takes each node off the ops that are outside its home's stage, so that a
/// plan lists it where it can be pinned.
void keepNodesAtHome(Block &body);

/// "the nearest are 'a', 'b', 'c'", for a name that is none of `names`.
std::string describeNearest(StringRef wanted, ArrayRef<StringRef> names);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_NODES_H
