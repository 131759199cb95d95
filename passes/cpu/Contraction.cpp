#include "passes/cpu/Contraction.h"

namespace stagecut::cpu {

using graph::AxisOrder;
using graph::Layout;

static void append(Layout &layout, const Dim &size, const Dim &stride) {
  layout.shape.push_back(size);
  layout.strides.push_back(stride);
}

static void describeMatmul(Contraction &c, const Layout &lhs,
                           const Layout &rhs) {
  // Leading axes along which the right side stays the same are just more rows.
  for (int64_t axis = 0; axis < lhs.rank() - 1; ++axis)
    (axis < rhs.rank() - 2 && rhs.varies(axis) ? c.batchAxes : c.rowAxes)
        .push_back(axis);
  c.columnAxis = lhs.rank() - 1;
  c.lhsBatch = lhs.select(c.batchAxes);
  c.lhsRows = lhs.select(c.rowAxes);
  c.lhsDepth = lhs.select(c.columnAxis);
  AxisOrder rhsAxes = c.batchAxes;
  rhsAxes.append({rhs.rank() - 2, rhs.rank() - 1});
  c.rhs = rhs.select(rhsAxes);
}

static void describeConv(Contraction &c, graph::ConvOp conv,
                         const Layout &input, const Layout &filter) {
  int64_t groups = conv.getGroupsAttr().getInt();
  ArrayRef<Dim> result = graph::shapeOf(conv);
  c.columnAxis = 1;
  c.lhsBatch = {{groups}, {filter.shape[1] * input.strides[1]}, input.offset};
  c.rowAxes = {0};
  c.lhsRows = input.select(0);
  append(c.lhsDepth, filter.shape[1], input.strides[1]);
  for (int64_t axis = 2; axis < input.rank(); ++axis) {
    const Dim &stride = input.strides[axis];
    c.rowAxes.push_back(axis);
    append(c.lhsRows, result[axis], stride * conv.getStrides()[axis - 2]);
    append(c.lhsDepth, filter.shape[axis],
           stride * conv.getDilations()[axis - 2]);
    c.lhsBatch.offset = c.lhsBatch.offset - stride * conv.getLow()[axis - 2];
  }

  // The depth is walked in the order in which the input lies in memory.
  AxisOrder order = c.lhsDepth.order();
  c.lhsDepth = c.lhsDepth.select(order);
  Dim columns = floorDiv(filter.shape[0], groups);
  c.rhs = {{groups}, {columns * filter.strides[0]}, filter.offset};
  for (int64_t axis : order)
    append(c.rhs, filter.shape[axis + 1], filter.strides[axis + 1]);
  append(c.rhs, columns, filter.strides[0]);
}

Contraction::Contraction(Operation *op, const Layout &lhs, const Layout &rhs) {
  if (auto conv = dyn_cast<graph::ConvOp>(op))
    describeConv(*this, conv, lhs, rhs);
  else
    describeMatmul(*this, lhs, rhs);
}

} // namespace stagecut::cpu
