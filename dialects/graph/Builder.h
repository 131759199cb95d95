// Builds graph ops with inferred types.
//
//   graph::Builder g(opBuilder, location, heritage);
//   Value y = g.map(Scalar::Add, {g.matmul(x, w), bias});
//   if (!y) return failure();
//
// An invalid op is reported at the location, is not created, and gives a null
// value. Null operands give null quietly, so one check at the end is enough.
// Views that would change nothing give their input.

#ifndef STAGECUT_DIALECTS_GRAPH_BUILDER_H
#define STAGECUT_DIALECTS_GRAPH_BUILDER_H

#include "dialects/graph/Ops.h"
#include "dialects/graph/Placement.h"
#include "mlir/IR/Builders.h"

namespace stagecut::graph {

/// How a window moves over the spatial axes.
struct WindowSteps {
  SmallVector<int64_t> strides, dilations;
  Shape low, high;
};

class Builder {
public:
  Builder(OpBuilder &builder, Location location, Heritage heritage = {})
      : builder(builder), location(location), heritage(heritage) {}

  Value constant(DenseElementsAttr value);
  /// A tensor filled with an IntegerAttr or a FloatAttr.
  Value splat(TypedAttr value, ArrayRef<Dim> shape = {});
  /// A scalar of the element type of `like`.
  Value scalarLike(Value like, double value);
  Value weight(StringRef name, StringRef file, int64_t offset,
               ArrayRef<Dim> shape, Type element);
  Value sizes(ArrayRef<Dim> values, ArrayRef<Dim> shape);
  Value iota(const Dim &size);

  /// These create nothing for what is provably true, and report `reason` with
  /// the two sizes for what is provably false.
  LogicalResult requireEqual(const Dim &lhs, const Dim &rhs,
                             const Twine &reason);
  LogicalResult requireAtMost(const Dim &lhs, const Dim &rhs,
                              const Twine &reason);

  Value reshape(Value input, ArrayRef<Dim> shape);
  Value transpose(Value input, ArrayRef<int64_t> permutation);
  /// Moves one axis, keeping the order of the others.
  Value moveAxis(Value input, int64_t from, int64_t to);
  Value broadcast(Value input, ArrayRef<Dim> shape);
  Value slice(Value input, ArrayRef<Dim> starts, ArrayRef<int64_t> steps,
              ArrayRef<Dim> shape);

  Value concat(ValueRange inputs, int64_t axis);
  Value pad(Value input, Value value, PadMode mode, ArrayRef<Dim> low,
            ArrayRef<Dim> high);
  Value gather(Value input, ValueRange indices, int64_t axis);

  /// Broadcasts the inputs to the largest shape among them. Two sizes other
  /// than 1 on the same axis must be provably equal.
  Value map(Scalar function, ArrayRef<Value> inputs);
  Value cast(Value input, Type element);
  Value reduce(Reduction kind, Value input, ArrayRef<int64_t> axes);
  Value cumsum(Value input);
  Value softmax(Value input);
  Value normalize(Value input, double epsilon, bool center);
  Value matmul(Value lhs, Value rhs);
  /// `mask` may be null.
  Value attention(Value query, Value key, Value value, Value mask, double scale,
                  bool zeroNan);
  Value conv(Value input, Value filter, int64_t groups,
             const WindowSteps &steps);
  Value pool(Reduction kind, Value input, ArrayRef<int64_t> window,
             const WindowSteps &steps);

private:
  template <typename Op>
  Value create(ValueRange operands, typename Op::Properties properties = {},
               std::optional<ArrayRef<Dim>> shape = std::nullopt,
               Type element = {});
  LogicalResult require(const Dim &lhs, const Dim &rhs, bool atMost,
                        const Twine &reason);
  DimsAttr dims(ArrayRef<Dim> values);

  OpBuilder &builder;
  Location location;
  Heritage heritage;
};

} // namespace stagecut::graph

#endif // STAGECUT_DIALECTS_GRAPH_BUILDER_H
