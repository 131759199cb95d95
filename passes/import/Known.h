// Small tensors whose elements are known while importing.
//
// Exporters compute shapes with ordinary nodes. Each op whose operands are
// known is evaluated as soon as it is built, and a `graph.constant` or a
// `graph.sizes` takes its place. Those that no run-time op reads are erased in
// the end, so shape arithmetic leaves nothing behind.

#ifndef STAGECUT_PASSES_IMPORT_KNOWN_H
#define STAGECUT_PASSES_IMPORT_KNOWN_H

#include "dialects/graph/Builder.h"
#include "passes/import/Refusal.h"

#include <bit>

namespace stagecut::importer {

/// In row-major order. A bool is 0 or 1, a `ui64` keeps its bits, and a float
/// is the bits of a double.
using Elements = SmallVector<Dim>;

inline Dim fromReal(double value) { return std::bit_cast<int64_t>(value); }
inline double toReal(const Dim &element) {
  return std::bit_cast<double>(element.getConstantTerm());
}

inline bool isFloat(Value tensor) {
  return isa<FloatType>(elementTypeOf(tensor));
}

constexpr int64_t maxEvaluatedElements = 256;

/// Nothing for a tensor that is not known, or has more than `limit` elements.
std::optional<Elements> elementsOf(Value tensor,
                                   int64_t limit = maxEvaluatedElements);

/// Exactly what `op` would give at run time, or nothing.
std::optional<Elements> evaluate(Operation *op);

/// One element of a `graph.map`, whose last operand is of the type `from`.
std::optional<Dim> evaluateScalar(graph::Scalar function,
                                  ArrayRef<Dim> operands, Type from, Type to);

/// Whether `element` is short, and too small to have saturated.
bool isTame(const Dim &element);

/// Whether an integer type holds every value of `element`.
bool fitsInteger(const Dim &element, Type type);

/// These take a static type, and the second constant elements.
RankedTensorType toBuiltinType(TensorType type);
DenseElementsAttr toAttribute(ArrayRef<Dim> elements, TensorType type);

Value materialize(graph::Builder &g, ArrayRef<Dim> elements, TensorType type);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_KNOWN_H
