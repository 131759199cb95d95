// A tensor while a stage is being lowered, and how a stored one gets its bytes.

#ifndef STAGECUT_PASSES_CPU_VIEW_H
#define STAGECUT_PASSES_CPU_VIEW_H

#include "dialects/graph/Layout.h"
#include "mlir/IR/Builders.h"
#include "passes/cpu/Method.h"

namespace stagecut::cpu {

struct View {
  /// For a constant or a weight.
  static View ofStored(Operation *op);

  graph::Layout layout;
  Type element;
  /// One of these is set. What is stored has no buffer until a kernel says in
  /// which form it wants it.
  Value buffer;
  Operation *stored = nullptr;
};

/// Puts the elements that a stored view shows into the weight file, in `order`.
View store(OpBuilder &builder, const View &view, ArrayRef<int64_t> order);

/// Puts the right operand of a contraction there, packed for `method`. The
/// strides of the result still describe the source.
View storePacked(OpBuilder &builder, Operation *contraction, const View &lhs,
                 const View &rhs, const Method &method);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_VIEW_H
