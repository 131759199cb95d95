// Kernels that take the last axis as a whole, in a few passes over each row.

#include "passes/cpu/kernels/Arithmetic.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Elementary.h"

namespace stagecut::cpu {
namespace {

struct Row {
  Kernel &kernel;
  Index number;
  Index length;

  Position at(Index column) const {
    int64_t last = kernel.result().rank() - 1;
    return {{graph::plainOrder(last), number}, {{last}, column}};
  }
  Lanes lanes(int64_t width) const {
    return {kernel.result().rank() - 1, width};
  }
  Value load(Index column, int64_t width) const {
    return kernel.input(kernel.anchor->getOperand(0))
        .load(at(column), lanes(width));
  }
  void finish(Index column, Value value) const {
    kernel.finish(at(column), lanes(widthOf(value)), value);
  }
};

void forEachRow(Kernel &kernel, function_ref<void(const Row &)> body) {
  Emitter &e = kernel.e;
  ArrayRef<Dim> shape = kernel.result().shape;
  Index length = e.size(shape.back());
  e.share(e.size(product(shape.drop_back())),
          [&](Index number, Index) { body({kernel, number, length}); });
}

} // namespace

void emit(Kernel &kernel, graph::CumsumOp op) {
  Emitter &e = kernel.e;
  Combiner sum(e, graph::Reduction::Sum, graph::elementTypeOf(op));
  forEachRow(kernel, [&](const Row &row) {
    e.fold(0, row.length, 1, e.splat(sum.identity, 1),
           [&](Index column, ValueRange before) -> Values {
             Value total = sum.combine(before[0], row.load(column, 1));
             row.finish(column, total);
             return {total};
           });
  });
}

Value emitExponentials(Emitter &e, Pointer row, Index count,
                       function_ref<Value(Index, int64_t)> produce) {
  // The maximum may ignore NaN, which reaches the sum in any case.
  Combiner largest(e, graph::Reduction::Max, row.element);
  largest.combine = [&](Value a, Value b) { return e.atLeast(a, b); };
  Value maximum = reduceVectors(e, largest, count, e.lanes(2),
                                [&](Index column, int64_t width) {
                                  Value x = produce(column, width);
                                  (row + column).store(x);
                                  return x;
                                });

  // Filling up with minus infinity spares the costly pass its remainder.
  int64_t lanes = e.lanes();
  e.when(count % lanes,
         [&] { (row + count).store(e.splat(largest.identity, lanes)); });
  Value shift = e.broadcast(maximum, lanes);
  Combiner sum(e, graph::Reduction::Sum, row.element);
  Values sums = e.fold(0, count, lanes, e.splat(sum.identity, lanes),
                       [&](Index column, ValueRange total) -> Values {
                         Value x = e.sub((row + column).load(lanes), shift);
                         Value power = emitDecayingExp(e, x);
                         (row + column).store(power);
                         return {e.add(total[0], power)};
                       });
  return reduceLanes(e, sum, sums.front());
}

void emit(Kernel &kernel, graph::SoftmaxOp op) {
  Emitter &e = kernel.e;
  Type element = graph::elementTypeOf(op);
  Pointer powers =
      e.scratch(element, graph::shapeOf(op).back().upperBound() + e.lanes());
  forEachRow(kernel, [&](const Row &row) {
    Value sum = emitExponentials(
        e, powers, row.length,
        [&](Index column, int64_t width) { return row.load(column, width); });
    Value factor = e.div(e.splat(1, 1, element), sum);
    e.forVectors(row.length, e.lanes(2), [&](Index column, int64_t width) {
      row.finish(column, e.mul((powers + column).load(width),
                               e.broadcast(factor, width)));
    });
  });
}

void emit(Kernel &kernel, graph::NormalizeOp op) {
  Emitter &e = kernel.e;
  Type element = graph::elementTypeOf(op);
  Combiner sum(e, graph::Reduction::Sum, element);
  forEachRow(kernel, [&](const Row &row) {
    Value count = emitCast(e, e.broadcast(row.length.toValue(e), 1),
                           e.getI64Type(), element);
    auto mean = [&](function_ref<Value(Index, int64_t)> produce) {
      return e.div(reduceVectors(e, sum, row.length, e.lanes(4), produce),
                   count);
    };
    // The variance is taken from the centred values. The mean of the squares
    // less the square of the mean would lose its digits to cancellation.
    Value center;
    auto centered = [&](Index column, int64_t width) {
      Value x = row.load(column, width);
      return center ? e.sub(x, e.broadcast(center, width)) : x;
    };
    if (op.getCenter())
      center = mean(centered);
    Value variance = mean([&](Index column, int64_t width) {
      Value x = centered(column, width);
      return e.mul(x, x);
    });
    Value epsilon = e.splat(op.getEpsilon().convertToDouble(), 1, element);
    Value deviation =
        emitScalar(e, graph::Scalar::Sqrt, element, e.add(variance, epsilon));
    Value factor = e.div(e.splat(1, 1, element), deviation);
    e.forVectors(row.length, e.lanes(2), [&](Index column, int64_t width) {
      Value x = centered(column, width);
      row.finish(column, e.mul(x, e.broadcast(factor, width)));
    });
  });
}

} // namespace stagecut::cpu
