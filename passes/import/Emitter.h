// What operators build with: graph::Builder with ONNX's broadcasting and shape
// arithmetic. No result is null, since an invalid op refuses the model. Sizes
// that must agree, but are not provably equal, are checked for each request.

#ifndef STAGECUT_PASSES_IMPORT_EMITTER_H
#define STAGECUT_PASSES_IMPORT_EMITTER_H

#include "passes/import/Known.h"

namespace stagecut::importer {

using graph::Reduction;
using graph::Scalar;
using Integers = SmallVector<int64_t>;

class Emitter {
public:
  Emitter(OpBuilder &builder, Location location, graph::Heritage heritage = {})
      : builder(builder), location(location), g(builder, location, heritage) {}

  [[noreturn]] void fail(const Twine &message) const {
    refuse(location, message);
  }
  void requireEqual(const Dim &lhs, const Dim &rhs, const Twine &reason);
  void requireAtMost(const Dim &lhs, const Dim &rhs, const Twine &reason);

  Value constant(ArrayRef<Dim> elements, ArrayRef<Dim> shape, Type element);
  Value scalar(double value, Type element);
  Value scalarLike(Value like, double value) {
    return scalar(value, elementTypeOf(like));
  }
  /// An i64 scalar.
  Value size(const Dim &value) {
    return constant(value, {}, builder.getI64Type());
  }
  Value sizeList(ArrayRef<Dim> values) {
    return constant(values, Dim(std::ssize(values)), builder.getI64Type());
  }
  /// 0, 1, 2, ... along `axis` of an i64 tensor whose other sizes are 1.
  Value iota(const Dim &size, int64_t axis = 0, int64_t rank = 1);
  /// Column minus row, for the matrices at the end of `shape`.
  Value diagonals(ArrayRef<Dim> shape) {
    return sub(iota(shape.back()), iota(shape.end()[-2], 0, 2));
  }

  Value reshape(Value input, ArrayRef<Dim> shape);
  /// Gives `input` a shape that it must already have.
  Value conform(Value input, ArrayRef<Dim> shape, const Twine &reason);
  Value squeeze(Value input, ArrayRef<int64_t> axes);
  /// Merges the axes from `first` to the last into one.
  Value mergeFrom(Value input, int64_t first);
  Value transpose(Value input, ArrayRef<int64_t> permutation) {
    return finish(g.transpose(input, permutation));
  }
  Value moveAxis(Value input, int64_t from, int64_t to) {
    return finish(g.moveAxis(input, from, to));
  }
  /// The shape to which both broadcast.
  Shape commonShape(ArrayRef<Dim> lhs, ArrayRef<Dim> rhs);
  Value broadcast(Value input, ArrayRef<Dim> shape);
  /// Repeats an axis as a whole, or each of its elements in place.
  Value repeat(Value input, int64_t axis, const Dim &count, bool eachElement);
  Value slice(Value input, ArrayRef<Dim> starts, ArrayRef<int64_t> steps,
              ArrayRef<Dim> shape);
  Value sliceAxis(Value input, int64_t axis, const Dim &start, const Dim &count,
                  int64_t step = 1);
  Value reverse(Value input, int64_t axis);

  Value concat(ArrayRef<Value> inputs, int64_t axis);
  /// Negative amounts remove elements, before any are added.
  Value pad(Value input, Value value, graph::PadMode mode, ArrayRef<Dim> low,
            ArrayRef<Dim> high);
  Value gather(Value input, ArrayRef<Value> indices, int64_t axis) {
    return finish(g.gather(input, indices, axis));
  }

  Value map(Scalar function, ArrayRef<Value> inputs);
  Value add(Value lhs, Value rhs) { return map(Scalar::Add, {lhs, rhs}); }
  Value sub(Value lhs, Value rhs) { return map(Scalar::Sub, {lhs, rhs}); }
  Value mul(Value lhs, Value rhs) { return map(Scalar::Mul, {lhs, rhs}); }
  Value div(Value lhs, Value rhs) { return map(Scalar::Div, {lhs, rhs}); }
  Value select(Value condition, Value lhs, Value rhs) {
    return map(Scalar::Select, {condition, lhs, rhs});
  }
  Value cast(Value input, Type element) {
    return finish(g.cast(input, element));
  }
  /// These leave the axes, given in increasing order, with size 1.
  Value reduce(Reduction kind, Value input, ArrayRef<int64_t> axes);
  Value mean(Value input, ArrayRef<int64_t> axes);
  Value cumsum(Value input) { return finish(g.cumsum(input)); }
  Value softmax(Value input) { return finish(g.softmax(input)); }
  Value normalize(Value input, double epsilon, bool center) {
    return finish(g.normalize(input, epsilon, center));
  }
  /// Of rank 2 or more, with leading axes that broadcast.
  Value matmul(Value lhs, Value rhs);
  Value conv(Value input, Value filter, int64_t groups,
             const graph::WindowSteps &steps) {
    return finish(g.conv(input, filter, groups, steps));
  }
  Value pool(Reduction kind, Value input, ArrayRef<int64_t> window,
             const graph::WindowSteps &steps) {
    return finish(g.pool(kind, input, window, steps));
  }

  OpBuilder &builder;
  const Location location;

private:
  Value finish(Value built);
  /// Makes each size of `input` either 1 or the one at the end of `shape`.
  Value prepareBroadcast(Value input, ArrayRef<Dim> shape);

  graph::Builder g;
};

/// `first`, `first + 1`, ..., `end - 1`.
inline Integers axesBetween(int64_t first, int64_t end) {
  return llvm::to_vector(llvm::seq(first, std::max(first, end)));
}

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_EMITTER_H
