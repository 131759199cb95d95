// The arithmetic of every element-wise function and reduction, written once.

#ifndef STAGECUT_PASSES_CPU_KERNELS_ARITHMETIC_H
#define STAGECUT_PASSES_CPU_KERNELS_ARITHMETIC_H

#include "passes/cpu/kernels/Emitter.h"

namespace stagecut::cpu {

/// Any function but a cast. `element` is the graph type of the last operand.
Value emitScalar(Emitter &e, graph::Scalar function, Type element,
                 ArrayRef<Value> operands);

Value emitCast(Emitter &e, Value operand, Type from, Type to);

/// A way to combine values, and the value that changes nothing.
struct Combiner {
  Combiner(Emitter &e, graph::Reduction kind, Type element);

  TypedAttr identity;
  std::function<Value(Value, Value)> combine;
};

/// Enough independent sums to hide the latency of adding to each.
constexpr int64_t accumulators = 4;

/// A loop that carries one value.
Value accumulate(Emitter &e, Index begin, Index end, Value initial,
                 function_ref<Value(Index, Value)> step);

/// a * b + sum, for any number type.
Value multiplyAdd(Emitter &e, Type element, Value a, Value b, Value sum);

/// Combines, lane by lane, the vectors of `width` that `produce` gives for each
/// step of `span`, of which there are at most `mostTerms`.
Value reduceSpan(Emitter &e, const Combiner &combiner, const Span &span,
                 int64_t mostTerms, int64_t width,
                 function_ref<Value(Index)> produce);

/// Combines `count` elements into a vector of width 1. `produce` gives the
/// elements from an index on, as a vector of at most `width`.
Value reduceVectors(Emitter &e, const Combiner &combiner, const Dim &count,
                    int64_t width,
                    function_ref<Value(Index, int64_t width)> produce);

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_ARITHMETIC_H
