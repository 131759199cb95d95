#include "dialects/graph/Placement.h"

#include "llvm/ADT/SetVector.h"

namespace stagecut::graph {

Placement getPlacement(Operation *op) {
  auto placed = dyn_cast<PlacedOp>(op);
  PlacementAttr attr = placed ? placed.getPlacementAttr() : nullptr;
  return attr ? Placement{attr.getIndex(), attr.getStage()} : Placement{};
}

void setPlacement(Operation *op, Placement placement) {
  cast<PlacedOp>(op).setPlacementAttr(
      placement == Placement{}
          ? nullptr
          : PlacementAttr::get(op->getContext(), placement.index,
                               placement.stage));
}

std::optional<Placement> merge(Placement lhs, Placement rhs) {
  auto conflict = [](int64_t a, int64_t b) {
    return a != b && std::min(a, b) != Placement::unassigned;
  };
  if (conflict(lhs.index, rhs.index) || conflict(lhs.stage, rhs.stage))
    return std::nullopt;
  return Placement{std::max(lhs.index, rhs.index),
                   std::max(lhs.stage, rhs.stage)};
}

Heritage Heritage::of(Operation *op) {
  auto placed = dyn_cast<PlacedOp>(op);
  return {getPlacement(op), placed ? placed.getOriginsAttr() : nullptr};
}

std::optional<Heritage> Heritage::of(ArrayRef<Operation *> ops) {
  Heritage heritage;
  llvm::SetVector<Attribute> origins;
  for (Operation *op : ops) {
    std::optional<Placement> merged =
        merge(heritage.placement, getPlacement(op));
    if (!merged)
      return std::nullopt;
    heritage.placement = *merged;
    origins.insert_range(getOrigins(op));
  }
  if (!origins.empty())
    heritage.origins =
        ArrayAttr::get(ops.front()->getContext(), origins.getArrayRef());
  return heritage;
}

void Heritage::giveTo(Operation *op) const {
  if (auto placed = dyn_cast<PlacedOp>(op)) {
    setPlacement(op, placement);
    placed.setOriginsAttr(origins);
  }
}

SmallVector<OriginAttr> getOrigins(Operation *op) {
  ArrayAttr origins = Heritage::of(op).origins;
  return origins ? llvm::to_vector(origins.getAsRange<OriginAttr>())
                 : SmallVector<OriginAttr>();
}

std::string describe(OriginAttr origin) {
  std::string text = "'" + origin.getNode().str() + "'";
  if (!origin.getModule().empty())
    text += " in module '" + origin.getModule().str() + "'";
  return text;
}

std::string describe(Operation *op) {
  SmallVector<OriginAttr> origins = getOrigins(op);
  return origins.empty() ? ("'" + op->getName().getStringRef() + "'").str()
                         : describe(origins.front());
}

DenseSet<Operation *> findPlaceableOps(Block &body) {
  DenseSet<Operation *> placeable;
  auto carriesData = [&](Value value) {
    return isa<BlockArgument>(value) ||
           placeable.contains(value.getDefiningOp());
  };
  for (Operation &op : body)
    if (isa<PlacedOp>(op) && llvm::any_of(op.getOperands(), carriesData))
      placeable.insert(&op);
  return placeable;
}

} // namespace stagecut::graph
