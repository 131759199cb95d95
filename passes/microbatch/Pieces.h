// What `cut-batch` leaves on a function, for the manifest:
//
//   graph.microbatch = {batch = "b{1..32}", piece = "b{1..4}", inputs =
//   array<i1: true>}
//
// The sizes are text, since a function may use only the symbols that its inputs
// bind, and those are now a piece's.

#ifndef STAGECUT_PASSES_MICROBATCH_PIECES_H
#define STAGECUT_PASSES_MICROBATCH_PIECES_H

#include "dialects/graph/Ops.h"

namespace stagecut::microbatch {

constexpr StringLiteral piecesAttr = "graph.microbatch";
/// Why the batch is not cut.
constexpr StringLiteral uncutAttr = "graph.uncut";

struct Pieces {
  /// Nothing if `function` has no such attribute, or if it does not fit the
  /// types of the function's ports.
  static std::optional<Pieces> of(Operation *function, TypeRange inputs,
                                  TypeRange outputs);
  void giveTo(Operation *function) const;

  /// The type of a whole request's tensor, from that of a piece's share of it.
  graph::TensorType widen(graph::TensorType share) const;

  /// The rows of a request, and those of one piece. Each is a size or a symbol.
  Dim batch, piece;
  /// Whether each input is cut. Every output is.
  SmallVector<bool> inputs;
};

} // namespace stagecut::microbatch

#endif // STAGECUT_PASSES_MICROBATCH_PIECES_H
