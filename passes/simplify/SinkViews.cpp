// One walk in block order, since the views that this puts on the other operands
// would invite a pattern to move them back.

#include "dialects/graph/Layout.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "passes/simplify/Rewrites.h"

namespace stagecut {
namespace {

using graph::Layout;

/// How many views in a row are looked through.
constexpr size_t maxViews = 4;

/// A value as reshapes and transposes of another.
struct Chain {
  Value source;
  /// The last one first.
  SmallVector<Operation *> views;

  explicit Chain(Value value) : source(value) {
    while (views.size() < maxViews &&
           isa_and_present<graph::ReshapeOp, graph::TransposeOp>(
               source.getDefiningOp())) {
      views.push_back(source.getDefiningOp());
      source = views.back()->getOperand(0);
    }
  }

  /// Whether the source would reach only maps, once they are all moved.
  bool feedsOnlyMaps() const {
    Operation *next = nullptr;
    auto isRead = [&](Value value) {
      return llvm::all_of(value.getUsers(), [&](Operation *user) {
        return user == next || isa<graph::MapOp>(user);
      });
    };
    for (Operation *view : views) {
      if (!isRead(view->getResult(0)))
        return false;
      next = view;
    }
    return isRead(source);
  }

  /// Whether undoing the views on `other` is free of copies.
  bool canUndo(Value other) const {
    std::optional<Layout> layout = Layout::plain(graph::shapeOf(other));
    if (auto broadcast = other.getDefiningOp<graph::BroadcastOp>())
      layout = Layout::plain(graph::shapeOf(broadcast.getInput()))
                   .through(broadcast);
    for (Operation *view : views) {
      if (!layout)
        break;
      auto transpose = dyn_cast<graph::TransposeOp>(view);
      layout = transpose
                   ? layout->select(
                         invertPermutationVector(transpose.getPermutation()))
                   : layout->reshaped(graph::shapeOf(view->getOperand(0)));
    }
    return layout.has_value();
  }

  Value undo(graph::Builder &g, Value value) const {
    for (Operation *view : views) {
      auto transpose = dyn_cast<graph::TransposeOp>(view);
      value = transpose ? g.transpose(value, invertPermutationVector(
                                                 transpose.getPermutation()))
                        : g.reshape(value, graph::shapeOf(view->getOperand(0)));
    }
    return value;
  }

  Value redo(graph::Builder &g, Value value) const {
    for (Operation *view : llvm::reverse(views)) {
      auto transpose = dyn_cast<graph::TransposeOp>(view);
      value = transpose ? g.transpose(value, transpose.getPermutation())
                        : g.reshape(value, graph::shapeOf(view->getResult(0)));
    }
    return value;
  }

  bool hasViewsOf(const Chain &other) const {
    return llvm::equal(views, other.views, [](Operation *a, Operation *b) {
      auto lhs = dyn_cast<graph::TransposeOp>(a);
      auto rhs = dyn_cast<graph::TransposeOp>(b);
      return graph::shapeOf(a->getOperand(0)) ==
                 graph::shapeOf(b->getOperand(0)) &&
             (lhs && rhs ? lhs.getPermutation() == rhs.getPermutation()
                         : !lhs && !rhs);
    });
  }
};

} // namespace

void sinkViews(Block &body) {
  // Ops that compute from the inputs, numbered in block order.
  DenseSet<Operation *> placeable = graph::findPlaceableOps(body);
  DenseMap<Operation *, size_t> position;
  size_t count = 0;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (!placeable.contains(&op) || graph::isView(&op))
      continue;
    position[&op] = ++count;
    auto map = dyn_cast<graph::MapOp>(op);
    if (!map)
      continue;

    // The map is to fuse with the operand that is computed last.
    auto lateness = [&](Value value) {
      return position.lookup(Chain(value).source.getDefiningOp());
    };
    Value leader = *llvm::max_element(map.getInputs(), [&](Value a, Value b) {
      return lateness(a) < lateness(b);
    });
    Chain chain(leader);
    auto isCheap = [&](Value other) {
      return graph::getSplat(other) || Chain(other).hasViewsOf(chain) ||
             chain.canUndo(other);
    };
    if (chain.views.empty() || lateness(leader) == 0 ||
        !chain.feedsOnlyMaps() ||
        graph::getPlacement(chain.source.getDefiningOp()) !=
            graph::getPlacement(map) ||
        !llvm::all_of(map.getInputs(), isCheap))
      continue;

    OpBuilder builder(map);
    graph::Builder g(builder, map.getLoc(), graph::Heritage::of(map));
    for (OpOperand &operand : map->getOpOperands()) {
      Chain own(operand.get());
      TypedAttr splat = graph::getSplat(operand.get());
      if (splat)
        operand.set(g.splat(splat, graph::shapeOf(chain.source)));
      else
        operand.set(own.hasViewsOf(chain) ? own.source
                                          : chain.undo(g, operand.get()));
    }
    SmallVector<OpOperand *> uses =
        llvm::to_vector(llvm::make_pointer_range(map->getUses()));
    map.getResult().setType(graph::TensorType::get(graph::shapeOf(chain.source),
                                                   graph::elementTypeOf(map)));
    builder.setInsertionPointAfter(map);
    Value viewed = chain.redo(g, map);
    for (OpOperand *use : uses)
      use->set(viewed);
    for (Operation *view : chain.views)
      if (view->use_empty())
        view->erase();
  }
}

} // namespace stagecut
