#include "passes/cpu/ResultOrder.h"

#include "dialects/program/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stagecut::cpu {
namespace {

using graph::AxisOrder;
using graph::Layout;

/// How many views in a row are looked through.
constexpr int maxViews = 6;

AxisOrder getNaturalOrder(Operation *anchor, int64_t rank,
                          ArrayRef<std::optional<Layout>> inputs) {
  if (isa_and_present<graph::ConvOp, graph::PoolOp>(anchor))
    return channelsLast(rank);
  AxisOrder order = graph::plainOrder(rank);
  if (anchor && !isa<graph::ReduceOp, graph::PadOp, graph::ConcatOp>(anchor))
    return order;
  // These read as they write, so they follow their fullest input.
  int64_t most = 0;
  for (const std::optional<Layout> &input : inputs) {
    if (!input || input->rank() != rank)
      continue;
    int64_t axes = llvm::count_if(
        llvm::seq(rank), [&](int64_t axis) { return input->varies(axis); });
    if (axes > most) {
      most = axes;
      order = input->order();
    }
  }
  return order;
}

/// Whether every reader can take `value` in `layout` as it is.
bool needsNoCopy(Value value, const Layout &layout, int views = 0) {
  return llvm::all_of(value.getUsers(), [&](Operation *user) {
    if (isa<program::SendOp>(user))
      return layout.isContiguous();
    if (!graph::isView(user) || views == maxViews)
      return true;
    std::optional<Layout> viewed = layout.through(user);
    return viewed && needsNoCopy(user->getResult(0), *viewed, views + 1);
  });
}

/// The order in which `value` is plain once it has been transposed.
AxisOrder getWantedOrder(Value value) {
  for (Operation *user : value.getUsers())
    if (auto transpose = dyn_cast<graph::TransposeOp>(user))
      return AxisOrder(transpose.getPermutation());
  return graph::plainOrder(graph::rankOf(value));
}

} // namespace

AxisOrder channelsLast(int64_t rank) {
  return computePermutationVector(rank, 1, rank - 1);
}

AxisOrder chooseResultOrder(graph::FusionOp fusion,
                            ArrayRef<std::optional<Layout>> inputs) {
  Operation *anchor = graph::getAnchor(*fusion.getBody());
  ArrayRef<Dim> shape = graph::shapeOf(fusion.getResult(0));
  AxisOrder natural = getNaturalOrder(anchor, std::ssize(shape), inputs);
  for (Value result : fusion.getResults()) {
    if (needsNoCopy(result, Layout::dense(shape, natural)))
      continue;
    AxisOrder wanted = getWantedOrder(result);
    // Maps alone are no slower in another order than the copy would be.
    if ((!anchor || wanted.back() == natural.back()) &&
        needsNoCopy(result, Layout::dense(shape, wanted)))
      return wanted;
  }
  return natural;
}

AxisOrder chooseCopyOrder(const Layout &source, Value reshaped) {
  // Keeping the inner axis makes the copy fast, and keeps channels innermost.
  int64_t inner = source.innerAxis();
  AxisOrder kept =
      computePermutationVector(source.rank(), inner, source.rank() - 1);
  std::optional<Layout> layout =
      Layout::dense(source.shape, kept).reshaped(graph::shapeOf(reshaped));
  return layout && needsNoCopy(reshaped, *layout)
             ? kept
             : graph::plainOrder(source.rank());
}

} // namespace stagecut::cpu
