// Where an op runs and which source nodes it stands for, and how both survive
// a rewrite.

#ifndef STAGECUT_DIALECTS_GRAPH_PLACEMENT_H
#define STAGECUT_DIALECTS_GRAPH_PLACEMENT_H

#include "dialects/graph/Ops.h"
#include "llvm/ADT/DenseSet.h"

namespace stagecut::graph {

struct Placement {
  static constexpr int64_t unassigned = -1;

  int64_t index = unassigned;
  int64_t stage = unassigned;

  bool isComplete() const { return index >= 0 && stage >= 0; }
  bool operator==(const Placement &) const = default;
};

/// Unassigned for an op that cannot carry a placement.
Placement getPlacement(Operation *op);
void setPlacement(Operation *op, Placement placement);

/// What satisfies both, or nothing if a field is assigned two values.
std::optional<Placement> merge(Placement lhs, Placement rhs);

/// What an op that replaces other ops takes over from them.
struct Heritage {
  Placement placement;
  /// Of OriginAttr; null for none.
  ArrayAttr origins;

  static Heritage of(Operation *op);
  /// Nothing if the ops' placements forbid merging them.
  static std::optional<Heritage> of(ArrayRef<Operation *> ops);

  /// Does nothing to an op that cannot carry a placement.
  void giveTo(Operation *op) const;
};

SmallVector<OriginAttr> getOrigins(Operation *op);

/// "'/fc/Gemm' in module 'fc'", for messages.
std::string describe(OriginAttr origin);
std::string describe(Operation *op);

/// The ops of `body` whose results depend on the elements of an argument. Only
/// these are placed: the others are repeated on each device that needs them.
DenseSet<Operation *> findPlaceableOps(Block &body);

} // namespace stagecut::graph

#endif // STAGECUT_DIALECTS_GRAPH_PLACEMENT_H
