// Proves that the rows of a batch are independent, by constructing what a piece
// would compute.
//
// A piece has to give its own rows of each output. Going backwards, each op's
// rule (Rules.h) turns the share of its result that is needed into shares of
// its operands. The proof holds if no rule refuses, if each input is needed
// either whole or by rows but not both, and if nothing that a piece computes
// mentions the size of the batch. So no guess is made as to which inputs hold
// the batch: one whose first axis has that size by chance is simply needed
// whole.

#ifndef STAGECUT_PASSES_MICROBATCH_PROOF_H
#define STAGECUT_PASSES_MICROBATCH_PROOF_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/microbatch/Rules.h"

#include <variant>

namespace stagecut::microbatch {

struct Proof {
  struct Step {
    Share share;
    Needs needs = {};
  };

  /// A size or a symbol.
  Dim batch;
  /// Each share of a value that a piece computes. An input has one.
  DenseMap<Value, SmallVector<Step, 1>> steps;
};

struct Refusal {
  Location location;
  /// Names the op or the port.
  std::string reason;
};

std::variant<Proof, Refusal> proveIndependence(func::FuncOp function,
                                               const Dim &batch);

/// A copy of `function`, in no module, that computes pieces of up to `rows`.
OwningOpRef<func::FuncOp> buildPiece(func::FuncOp function, const Proof &proof,
                                     int64_t rows);

} // namespace stagecut::microbatch

#endif // STAGECUT_PASSES_MICROBATCH_PROOF_H
