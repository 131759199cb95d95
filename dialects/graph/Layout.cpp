#include "dialects/graph/Layout.h"

namespace stagecut::graph {

Layout Layout::dense(ArrayRef<Dim> shape, ArrayRef<int64_t> order) {
  Layout layout{Shape(shape), Shape(shape.size())};
  Dim stride = 1;
  for (int64_t axis : llvm::reverse(order)) {
    if (shape[axis] != 1)
      layout.strides[axis] = stride;
    stride = stride * shape[axis];
  }
  return layout;
}

std::optional<Layout> Layout::through(Operation *view) const {
  ArrayRef<Dim> to = shapeOf(view->getResult(0));
  if (isa<ReshapeOp>(view))
    return reshaped(to);
  if (auto transpose = dyn_cast<TransposeOp>(view))
    return select(transpose.getPermutation());

  Layout result{Shape(to), Shape(to.size()), offset};
  auto slice = dyn_cast<SliceOp>(view);
  for (int64_t axis = 0; axis < rank(); ++axis) {
    int64_t resultAxis = result.rank() - rank() + axis;
    if (slice)
      result.offset = result.offset + slice.getStarts()[axis] * strides[axis];
    if (varies(axis) && to[resultAxis] != 1)
      result.strides[resultAxis] =
          strides[axis] * (slice ? slice.getSteps()[axis] : 1);
  }
  return result;
}

std::optional<Layout> Layout::reshaped(ArrayRef<Dim> to) const {
  // Each run of elements has to divide into whole axes of the result. The
  // outermost takes what is left, since the counts are known to agree.
  Layout runs = coalesced();
  Layout result{Shape(to), Shape(to.size()), offset};
  int64_t run = runs.rank() - 1;
  Dim taken = 1;
  for (int64_t axis = result.rank() - 1; axis >= 0 && run >= 0; --axis) {
    if (to[axis] == 1)
      continue;
    result.strides[axis] = runs.strides[run] * taken;
    taken = taken * to[axis];
    if (run > 0 && taken == runs.shape[run]) {
      --run;
      taken = 1;
    }
  }
  if (run > 0)
    return std::nullopt;
  return result;
}

Layout Layout::select(ArrayRef<int64_t> axes) const {
  Layout result{{}, {}, offset};
  for (int64_t axis : axes) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

Layout Layout::coalesced() const {
  Layout result{{}, {}, offset};
  for (auto [size, stride] : llvm::zip(shape, strides)) {
    if (size == 1)
      continue;
    if (result.rank() > 0 && result.strides.back() == stride * size) {
      result.shape.back() = result.shape.back() * size;
      result.strides.back() = stride;
    } else {
      result.shape.push_back(size);
      result.strides.push_back(stride);
    }
  }
  return result;
}

bool Layout::isContiguous() const {
  Layout runs = coalesced();
  return runs.rank() == 0 || (runs.rank() == 1 && runs.strides[0] == 1);
}

bool Layout::isStatic() const {
  return offset.isConstant() &&
         llvm::all_of(llvm::concat<const Dim>(shape, strides),
                      std::mem_fn(&Dim::isConstant));
}

AxisOrder Layout::order() const {
  AxisOrder order = plainOrder(shape.size());
  AxisOrder places =
      llvm::filter_to_vector(order, [&](int64_t axis) { return varies(axis); });
  AxisOrder sorted = places;
  llvm::sort(sorted, [&](int64_t lhs, int64_t rhs) {
    return std::pair(std::abs(strides[rhs].atMaxima()), lhs) <
           std::pair(std::abs(strides[lhs].atMaxima()), rhs);
  });
  for (auto [place, axis] : llvm::zip(places, sorted))
    order[place] = axis;
  return order;
}

int64_t Layout::innerAxis() const {
  AxisOrder axes = order();
  for (int64_t axis : llvm::reverse(axes))
    if (varies(axis))
      return axis;
  return -1;
}

} // namespace stagecut::graph
