// Kernels that take the last axis as a whole, in a few passes over each row.

#include "passes/cpu/kernels/Arithmetic.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Elementary.h"

namespace stagecut::cpu {
namespace {

struct Row {
  Kernel &kernel;
  Index number;
  Dim length;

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

  e.share(e.size(product(shape.drop_back())),
          [&](Index number, Index) { body({kernel, number, shape.back()}); });
}

} // namespace

void emit(Kernel &kernel, graph::CumsumOp op) {
  Emitter &e = kernel.e;
  Combiner sum(e, graph::Reduction::Sum, graph::elementTypeOf(op));
  forEachRow(kernel, [&](const Row &row) {
    e.fold(0, e.size(row.length), 1, e.splat(sum.identity, 1),
           [&](Index column, ValueRange before) -> Values {
             Value total = sum.combine(before[0], row.load(column, 1));
             row.finish(column, total);
             return {total};
           });
  });
}

Value emitExponentials(Emitter &e, Pointer row, const Dim &count,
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
  Index end = e.size(count);
  e.when(end % lanes,
         [&] { (row + end).store(e.splat(largest.identity, lanes)); });
  return reduceVectors(e, Combiner(e, graph::Reduction::Sum, row.element),
                       ceilDiv(count, lanes) * lanes, e.lanes(4),
                       [&](Index column, int64_t width) {
                         Value x = (row + column).load(width);
                         Value power = emitDecayingExp(
                             e, e.sub(x, e.broadcast(maximum, width)));
                         (row + column).store(power);
                         return power;
                       });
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
    e.forVectors(e.size(row.length), e.lanes(2),
                 [&](Index column, int64_t width) {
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
    Value count = emitCast(e, e.broadcast(e.size(row.length).toValue(e), 1),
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
    e.forVectors(e.size(row.length), e.lanes(2),
                 [&](Index column, int64_t width) {
                   Value x = centered(column, width);
                   row.finish(column, e.mul(x, e.broadcast(factor, width)));
                 });
  });
}

} // namespace stagecut::cpu
