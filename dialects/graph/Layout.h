// Where the elements of a tensor lie in a buffer. Views only change this, so
// they move no data:
//
//   plain({2, 3})                       strides [3, 1]
//   ... transposed by [1, 0]            strides [1, 3]
//   ... broadcast to [4, 3, 2]          strides [0, 1, 3]

#ifndef STAGECUT_DIALECTS_GRAPH_LAYOUT_H
#define STAGECUT_DIALECTS_GRAPH_LAYOUT_H

#include "dialects/graph/Ops.h"

namespace stagecut::graph {

/// Axes, from the outermost in memory to the innermost.
using AxisOrder = SmallVector<int64_t>;

inline AxisOrder plainOrder(size_t rank) {
  return llvm::to_vector(llvm::seq<int64_t>(static_cast<int64_t>(rank)));
}

/// Strides and the offset count elements.
struct Layout {
  Shape shape;
  Shape strides;
  Dim offset = 0;

  /// Without gaps, and with a stride of 0 for each axis of size 1.
  static Layout dense(ArrayRef<Dim> shape, ArrayRef<int64_t> order);
  static Layout plain(ArrayRef<Dim> shape) {
    return dense(shape, plainOrder(shape.size()));
  }

  /// The layout of a view op's result. Nothing for a reshape that strides
  /// cannot express.
  std::optional<Layout> through(Operation *view) const;
  std::optional<Layout> reshaped(ArrayRef<Dim> to) const;
  /// Only the given axes, in the given order.
  Layout select(ArrayRef<int64_t> axes) const;
  /// The same elements in the same order, in as few axes as possible.
  Layout coalesced() const;

  /// Whether the elements follow each other in row-major order.
  bool isContiguous() const;
  /// Whether nothing in it depends on a symbol.
  bool isStatic() const;
  /// Whether different positions on `axis` are different elements.
  bool varies(int64_t axis) const {
    return shape[axis] != 1 && strides[axis] != 0;
  }
  /// By falling stride. Axes that do not vary keep their places.
  AxisOrder order() const;
  /// The axis along which the nearest elements lie; -1 if no axis varies.
  int64_t innerAxis() const;
  int64_t rank() const { return std::ssize(shape); }
};

} // namespace stagecut::graph

#endif // STAGECUT_DIALECTS_GRAPH_LAYOUT_H
