#include "passes/cpu/View.h"

#include "passes/cpu/Contraction.h"

namespace stagecut::cpu {

using graph::Layout;

View View::ofStored(Operation *op) {
  graph::TensorType type = graph::typeOf(op->getResult(0));
  View view{Layout::plain(type.getShape()), type.getElementType(), {}, op};
  if (graph::getSplat(op->getResult(0)))
    llvm::fill(view.layout.strides, 0);
  return view;
}

/// The elements of `view.stored` that the static layout `source` picks.
static program::WeightOp createWeight(OpBuilder &builder, const View &view,
                                      const Layout &source) {
  auto numbers = [](ArrayRef<Dim> dims) {
    return llvm::map_to_vector(dims, std::mem_fn(&Dim::getConstantTerm));
  };
  auto constant = dyn_cast<graph::ConstantOp>(view.stored);
  auto weight = dyn_cast<graph::WeightOp>(view.stored);
  int64_t offset =
      source.offset.getConstantTerm() * graph::byteWidth(view.element) +
      (weight ? weight.getOffsetAttr().getInt() : 0);
  return program::WeightOp::create(
      builder, view.stored->getLoc(), builder.getType<program::BufferType>(),
      constant ? constant.getValue() : nullptr,
      weight ? weight.getFileAttr() : nullptr, offset, view.element,
      numbers(source.shape), numbers(source.strides), /*panel=*/0,
      /*batch_rank=*/0, /*winograd=*/0, /*at=*/nullptr);
}

View store(OpBuilder &builder, const View &view, ArrayRef<int64_t> order) {
  Layout distinct = view.layout;
  for (int64_t axis = 0; axis < distinct.rank(); ++axis)
    if (!distinct.varies(axis) && distinct.shape[axis] != 0)
      distinct.shape[axis] = 1;
  if (!distinct.isStatic()) {
    // Which elements are read depends on the request, so all are stored.
    Layout whole = View::ofStored(view.stored).layout.coalesced();
    return {view.layout, view.element, createWeight(builder, view, whole)};
  }
  return {{view.layout.shape, Layout::dense(distinct.shape, order).strides},
          view.element,
          createWeight(builder, view, distinct.select(order).coalesced())};
}

View storePacked(OpBuilder &builder, Operation *contraction, const View &lhs,
                 const View &rhs, const Method &method) {
  program::WeightOp weight;
  if (method.winograd != 0) {
    weight = createWeight(builder, rhs, rhs.layout.select({2, 3, 1, 0}));
    weight.setWinograd(method.winograd);
  } else {
    Contraction c(contraction, lhs.layout, rhs.layout);
    weight = createWeight(builder, rhs, c.rhs);
    weight.setBatchRank(c.lhsBatch.rank());
  }
  weight.setPanel(method.tileColumns);
  return {{rhs.layout.shape, rhs.layout.strides}, rhs.element, weight};
}

} // namespace stagecut::cpu
