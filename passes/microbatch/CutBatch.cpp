// Finds the batch, and chooses the size of its pieces.

#include "passes/cpu/Cost.h"
#include "passes/microbatch/Passes.h"
#include "passes/microbatch/Pieces.h"
#include "passes/microbatch/Proof.h"

namespace stagecut {
#define GEN_PASS_DEF_CUTBATCHPASS
#include "passes/microbatch/Passes.h.inc"

namespace {

using namespace microbatch;

LogicalResult checkOps(func::FuncOp function) {
  Block &body = function.front();
  if (!llvm::all_of(body.getArgumentTypes(),
                    llvm::IsaPred<graph::TensorType>) ||
      !isa<func::ReturnOp>(body.back()) ||
      !llvm::all_of(body.without_terminator(), [](Operation &op) {
        return isa_and_present<graph::GraphDialect>(op.getDialect());
      }))
    return function.emitOpError("must be one block of graph ops on tensors");
  return success();
}

/// The first axes of the inputs that could be a batch, in order.
Shape findCandidates(func::FuncOp function) {
  // Each takes a walk through the function.
  constexpr size_t limit = 4;
  Shape candidates;
  for (Value input : function.getArguments())
    for (const Dim &size : graph::shapeOf(input).take_front()) {
      const Atom *atom = size.getAtom();
      if ((size.isConstant() || (atom && atom->kind == Atom::Kind::Symbol)) &&
          size.upperBound() > 1 && !llvm::is_contained(candidates, size) &&
          candidates.size() < limit)
        candidates.push_back(size);
    }
  return candidates;
}

/// On one core, for the largest request.
double estimateSeconds(func::FuncOp function, const Target &target) {
  double seconds = 0;
  for (Operation &op : function.front())
    seconds += cpu::estimateCost(&op, target).seconds;
  return seconds;
}

/// Halves the pieces while that makes the largest request clearly faster, as
/// it goes through stages of equal cost. Gives `wholeBatch` if nothing does.
int64_t chooseRows(func::FuncOp function, const Proof &proof, int64_t devices,
                   const Target &target) {
  // Waking a device and its team, and starting with cold caches.
  constexpr double handOverSeconds = 25e-6;
  // Small pieces read the weights more often, which costs throughput when
  // several requests would have filled the pipeline anyway.
  constexpr double maxExtraWork = 1.08;
  constexpr double minSpeedUp = 1.04;

  auto stages = static_cast<double>(devices);
  double wholeStage =
      estimateSeconds(function, target) / stages + handOverSeconds;
  double bestLatency = stages * wholeStage;
  int64_t best = wholeBatch;
  int64_t batch = proof.batch.upperBound();
  for (int64_t rows = batch; rows > 1;) {
    rows = llvm::divideCeilSigned(rows, 2);
    double stage =
        estimateSeconds(*buildPiece(function, proof, rows), target) / stages +
        handOverSeconds;
    double busy =
        stage * static_cast<double>(batch) / static_cast<double>(rows);
    double latency = busy + (stages - 1) * stage;
    if (busy > maxExtraWork * wholeStage || latency * minSpeedUp > bestLatency)
      break;
    bestLatency = latency;
    best = rows;
  }
  return best;
}

struct CutBatchPass : impl::CutBatchPassBase<CutBatchPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal() || function->hasAttr(piecesAttr))
      return;
    FailureOr<Target> processor = Target::lookUp(target, function.getLoc());
    if (failed(processor) || failed(checkOps(function)))
      return signalPassFailure();
    if (rows == wholeBatch)
      return leaveUncut("--microbatch is off");
    if (rows < 0 && devices <= 1)
      return leaveUncut("there is only one device");

    Shape candidates = findCandidates(function);
    std::optional<Refusal> refusal;
    for (const Dim &batch : candidates) {
      std::variant<Proof, Refusal> outcome = proveIndependence(function, batch);
      if (const auto *proof = std::get_if<Proof>(&outcome))
        return cut(*proof, *processor);
      if (!refusal)
        refusal = std::get<Refusal>(outcome);
    }
    if (!refusal)
      return leaveUncut("no input has a batch on its first axis");
    if (rows < 0 || rows >= candidates.front().upperBound())
      return leaveUncut(refusal->reason);
    InFlightDiagnostic error = mlir::emitError(refusal->location)
                               << "cannot cut the batch: " << refusal->reason;
    error.attachNote(UnknownLoc::get(&getContext()))
        << "pieces could give another result than the whole batch; leave out "
           "--microbatch to run it whole";
    signalPassFailure();
  }

  void cut(const Proof &proof, const Target &processor) {
    func::FuncOp function = getOperation();
    int64_t size =
        rows < 0 ? chooseRows(function, proof, devices, processor) : rows;
    if (size == wholeBatch)
      return leaveUncut("pieces would have too little work to gain from");
    if (size >= proof.batch.upperBound())
      return leaveUncut("the whole batch fits in one piece");
    OwningOpRef<func::FuncOp> piece = buildPiece(function, proof, size);
    function.getBody().takeBody(piece->getBody());
    function.setType(piece->getFunctionType());
    function->setAttr(piecesAttr, (*piece)->getAttr(piecesAttr));
    function->removeAttr(uncutAttr);
  }

  void leaveUncut(StringRef reason) {
    getOperation()->setAttr(uncutAttr, StringAttr::get(&getContext(), reason));
  }
};

} // namespace
} // namespace stagecut
