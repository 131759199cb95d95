// Operators that combine the elements along axes.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

/// Leaves the reduced axes with size 1.
using Reducer = Value (*)(Node &, Value, ArrayRef<int64_t>);

template <Reduction kind>
Value plain(Node &n, Value x, ArrayRef<int64_t> axes) {
  return n.reduce(kind, x, axes);
}

Value mean(Node &n, Value x, ArrayRef<int64_t> axes) { return n.mean(x, axes); }

Value sumOfSquares(Node &n, Value x, ArrayRef<int64_t> axes) {
  return n.reduce(Reduction::Sum, n.mul(x, x), axes);
}

Value l1Norm(Node &n, Value x, ArrayRef<int64_t> axes) {
  return n.reduce(Reduction::Sum, n.map(Scalar::Abs, x), axes);
}

Value asFloat(Node &n, Value x) {
  return isFloat(x) ? x : n.cast(x, n.builder.getF64Type());
}

Value l2Norm(Node &n, Value x, ArrayRef<int64_t> axes) {
  return n.map(Scalar::Sqrt, sumOfSquares(n, asFloat(n, x), axes));
}

Value logSum(Node &n, Value x, ArrayRef<int64_t> axes) {
  return n.map(Scalar::Log, n.reduce(Reduction::Sum, asFloat(n, x), axes));
}

Value logSumExp(Node &n, Value x, ArrayRef<int64_t> axes) {
  x = asFloat(n, x);
  // Subtracting an infinite maximum would give NaN.
  Value top = n.reduce(Reduction::Max, x, axes);
  Value finite =
      n.map(Scalar::Lt, {n.map(Scalar::Abs, top), n.scalarLike(x, HUGE_VAL)});
  Value shift = n.select(finite, top, n.scalarLike(x, 0));
  return n.add(logSum(n, n.map(Scalar::Exp, n.sub(x, shift)), axes), shift);
}

Value dropUnlessKept(Node &n, Value reduced, ArrayRef<int64_t> axes) {
  return n.integer("keepdims") ? reduced : n.squeeze(reduced, axes);
}

template <Reducer reducer>
Value reduce(Node &n) {
  Value x = n.input();
  Integers axes = n.axes("axes", 1, rankOf(x));
  if (axes.empty() && !n.integer("noop_with_empty_axes"))
    axes = axesBetween(0, rankOf(x));
  llvm::sort(axes);
  return dropUnlessKept(n, n.cast(reducer(n, x, axes), elementTypeOf(x)), axes);
}

template <Reducer reducer>
Value globalPool(Node &n) {
  Value x = n.inputOfRank(0, 2);
  return reducer(n, x, axesBetween(2, rankOf(x)));
}

/// The first or last position of the least or greatest element. NaN is both.
Value findExtreme(Node &n, Reduction kind, Value x, int64_t axis, bool last) {
  const Dim &size = shapeOf(x)[axis];
  Value found = n.map(Scalar::Eq, {x, n.reduce(kind, x, axis)});
  if (isFloat(x))
    found = n.map(Scalar::Or, {found, n.map(Scalar::Ne, {x, x})});
  Value candidates =
      n.select(found, n.iota(size, axis, rankOf(x)), n.size(last ? 0 : size));
  return n.reduce(last ? Reduction::Max : Reduction::Min, candidates, axis);
}

template <Reduction kind>
Value argument(Node &n) {
  int64_t axis = n.axis();
  n.requireAtMost(1, shapeOf(n.input())[axis], "the axis must not be empty");
  return dropUnlessKept(
      n, findExtreme(n, kind, n.input(), axis, n.integer("select_last_index")),
      axis);
}

Value cumulativeSum(Node &n) {
  int64_t last = rankOf(n.input()) - 1;
  int64_t axis = n.axis(n.fixed(n.knownSize(1), "the axis"), last + 1);
  auto orient = [&](Value x) {
    return n.integer("reverse") ? n.reverse(x, last) : x;
  };
  Value x = n.cumsum(orient(n.moveAxis(n.input(), axis, last)));
  if (n.integer("exclusive")) {
    Shape none(last + 1, 0);
    Shape first = none;
    first.back() = 1;
    Value shifted =
        n.pad(x, n.scalarLike(x, 0), graph::PadMode::Constant, first, none);
    x = n.sliceAxis(shifted, last, 0, shapeOf(x).back());
  }
  return n.moveAxis(orient(x), last, axis);
}

Value softmax(Node &n, Value rows) { return n.softmax(rows); }

Value logSoftmax(Node &n, Value rows) {
  int64_t last = rankOf(rows) - 1;
  Value shifted = n.sub(rows, n.reduce(Reduction::Max, rows, last));
  return n.sub(shifted, logSum(n, n.map(Scalar::Exp, shifted), last));
}

Value hardmax(Node &n, Value rows) {
  int64_t last = rankOf(rows) - 1;
  Value best = findExtreme(n, Reduction::Max, rows, last, /*last=*/false);
  return n.cast(n.map(Scalar::Eq, {best, n.iota(shapeOf(rows).back())}),
                elementTypeOf(rows));
}

/// Before opset 13, a row is all the axes from `axis` on.
template <Value (*function)(Node &, Value)>
Value alongRows(Node &n) {
  Value x = n.input();
  int64_t axis = n.axis();
  int64_t last = rankOf(x) - 1;
  if (n.version() < 13)
    return n.reshape(function(n, n.mergeFrom(x, axis)), shapeOf(x));
  return n.moveAxis(function(n, n.moveAxis(x, axis, last)), last, axis);
}

} // namespace

Operators reductionOperators() {
  return {
      {"ArgMax", argument<Reduction::Max>},
      {"ArgMin", argument<Reduction::Min>},
      {"CumSum", cumulativeSum},
      {"GlobalAveragePool", globalPool<mean>},
      {"GlobalMaxPool", globalPool<plain<Reduction::Max>>},
      {"Hardmax", alongRows<hardmax>},
      {"LogSoftmax", alongRows<logSoftmax>},
      {"ReduceL1", reduce<l1Norm>},
      {"ReduceL2", reduce<l2Norm>},
      {"ReduceLogSum", reduce<logSum>},
      {"ReduceLogSumExp", reduce<logSumExp>},
      {"ReduceMax", reduce<plain<Reduction::Max>>},
      {"ReduceMean", reduce<mean>},
      {"ReduceMin", reduce<plain<Reduction::Min>>},
      {"ReduceProd", reduce<plain<Reduction::Product>>},
      {"ReduceSum", reduce<plain<Reduction::Sum>>},
      {"ReduceSumSquare", reduce<sumOfSquares>},
      {"Softmax", alongRows<softmax>},
  };
}

} // namespace stagecut::importer
