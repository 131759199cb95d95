// Matmul and convolution as one problem. For each batch,
//
//   result[row][column] = sum over depth of lhs[row][depth] *
//   rhs[depth][column]
//
// where batch, row and depth may each span several axes. A convolution's batch
// is its groups, its rows are the output positions, and its depth is the window
// and the input channels. Its rows overlap in memory, so nothing is unfolded.

#ifndef STAGECUT_PASSES_CPU_CONTRACTION_H
#define STAGECUT_PASSES_CPU_CONTRACTION_H

#include "dialects/graph/Layout.h"

namespace stagecut::cpu {

struct Contraction {
  /// `op` is a matmul or a convolution. A convolution's padding is taken to lie
  /// around its input in memory.
  Contraction(Operation *op, const graph::Layout &lhs,
              const graph::Layout &rhs);

  /// The three parts of the left operand. `lhsBatch` has the offset.
  graph::Layout lhsBatch, lhsRows, lhsDepth;
  /// The batch's axes, the depth's axes, then the columns.
  graph::Layout rhs;
  /// Axes of the result. Without `batchAxes`, batches lie side by side along
  /// the column axis.
  graph::AxisOrder batchAxes, rowAxes;
  int64_t columnAxis;

  Dim batches() const { return product(lhsBatch.shape); }
  Dim rows() const { return product(lhsRows.shape); }
  Dim depth() const { return product(lhsDepth.shape); }
  const Dim &columns() const { return rhs.shape.back(); }
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_CONTRACTION_H
