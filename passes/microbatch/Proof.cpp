#include "passes/microbatch/Proof.h"

#include "dialects/graph/Function.h"
#include "dialects/graph/Placement.h"

namespace stagecut::microbatch {
namespace {

using namespace graph;

/// Keeps the work linear. Real models need one share of a value, seldom two.
constexpr size_t maxShares = 4;

/// The share of an input or an output that is cut.
const Share leadingRows{0};

class Prover {
public:
  Prover(func::FuncOp function, const Dim &batch) : function(function) {
    proof.batch = batch;
  }

  std::variant<Proof, Refusal> run() {
    std::optional<Refusal> refusal = needOutputs();
    for (Operation &op : llvm::reverse(function.front().without_terminator()))
      if (!refusal)
        refusal = visit(&op);
    if (!refusal)
      refusal = checkInputs();
    if (refusal)
      return *refusal;
    return std::move(proof);
  }

private:
  bool mentionsBatch(const Dim &dim) const {
    const Atom *batch = proof.batch.getAtom();
    bool found = false;
    if (batch)
      dim.forEachSymbol(
          [&](const Atom &symbol) { found |= symbol.name == batch->name; });
    return found;
  }

  bool mentionsBatch(ArrayRef<Dim> dims) const {
    return llvm::any_of(dims, [&](const Dim &d) { return mentionsBatch(d); });
  }

  /// Whether a share has a shape that the piece's own rows determine.
  bool fits(const Need &need) const {
    Shape rest(shapeOf(need.value));
    if (!need.share.isWhole()) {
      std::optional<Dim> inner = findInner(rest, need.share, proof.batch);
      if (!inner)
        return false;
      rest[need.share.axis] = *inner;
      rest.push_back(need.share.outer);
    }
    return !mentionsBatch(rest);
  }

  bool isNeeded(Value value, function_ref<bool(const Share &)> as) const {
    auto found = proof.steps.find(value);
    return found != proof.steps.end() &&
           llvm::any_of(found->second, [&](const Proof::Step &step) {
             return as(step.share);
           });
  }

  bool isNeededInRows(Value value) const {
    return isNeeded(value, [](const Share &share) { return !share.isWhole(); });
  }

  void add(const Need &need) {
    if (!isNeeded(need.value,
                  [&](const Share &share) { return share == need.share; }))
      proof.steps[need.value].push_back({need.share});
  }

  static Refusal blame(Operation *op, StringRef reason) {
    std::string name = describe(op);
    if (isStored(op)) {
      auto weight = dyn_cast<WeightOp>(op);
      name = weight ? "the weight '" + weight.getName().str() + "'"
                    : "a constant " + typeOf(op->getResult(0)).str();
    } else if (auto require = dyn_cast<RequireOp>(op)) {
      name = "the requirement '" + require.getReason().str() + "'";
    }
    // What comes from no node of the model is known by the node that reads it.
    if (op->getNumOperands() == 0)
      if (Operation *reader = findNamedReader(op))
        name += ", read by " + describe(reader) + ",";
    return {op->getLoc(), name + " " + reason.str()};
  }

  static Operation *findNamedReader(Operation *op) {
    while (op && getOrigins(op).empty())
      op = op->use_empty() ? nullptr : *op->user_begin();
    return op;
  }

  std::optional<Refusal> needOutputs() {
    for (auto [number, value] :
         llvm::enumerate(function.front().getTerminator()->getOperands())) {
      if (!fits({value, leadingRows}))
        return Refusal{function.getLoc(),
                       "output '" + getOutputName(function, number).str() +
                           "'" + madeBy(value) + " has the shape " +
                           str(shapeOf(value)) + ", so a batch of " +
                           proof.batch.str() + " is not just its first axis"};
      add({value, leadingRows});
    }
    return std::nullopt;
  }

  static std::string madeBy(Value value) {
    Operation *op = value.getDefiningOp();
    return op ? ", from " + describe(op) + "," : "";
  }

  /// A piece checks the requirement with its own rows for the batch.
  bool holdsForAnyRows(RequireOp op) const {
    return !mentionsBatch(op.getSides()) ||
           llvm::all_of(op.getSides(), [&](const Dim &side) {
             std::optional<Dim> perRow = divideExactly(side, proof.batch);
             return perRow && !mentionsBatch(*perRow);
           });
  }

  bool attributesMentionBatch(Operation *op) const {
    return llvm::any_of(op->getAttrDictionary(), [&](NamedAttribute field) {
      auto dims = dyn_cast<DimsAttr>(field.getValue());
      return dims && mentionsBatch(dims.getValue());
    });
  }

  std::optional<Refusal> visit(Operation *op) {
    constexpr StringLiteral seesSize = "depends on the size of the batch";
    if (auto require = dyn_cast<RequireOp>(op))
      return holdsForAnyRows(require) ? std::nullopt
                                      : std::optional(blame(op, seesSize));
    for (Value result : op->getResults()) {
      // A copy, since adding needs moves the map's entries.
      SmallVector<Proof::Step, 1> steps = proof.steps.lookup(result);
      if (steps.size() > maxShares)
        return blame(op, "is read along too many axes");
      for (Proof::Step &step : steps) {
        step.needs = findNeeds(op, step.share, proof.batch);
        if (!step.needs.refusal.empty())
          return blame(op, step.needs.refusal);
        for (const Need &need : step.needs.operands) {
          if (!fits(need))
            return blame(op, readsAllRows);
          add(need);
        }
        if (attributesMentionBatch(op))
          return blame(op, seesSize);
      }
      if (!steps.empty())
        proof.steps[result] = std::move(steps);
    }
    return std::nullopt;
  }

  std::optional<Refusal> checkInputs() {
    bool tellsRows = false;
    for (BlockArgument input : function.getArguments()) {
      SmallVector<Proof::Step, 1> &steps = proof.steps[input];
      if (steps.empty())
        steps.push_back({fits({input, {}}) ? Share() : leadingRows});
      for (const Proof::Step &step : steps)
        if (!fits({input, step.share}) ||
            !(step.share.isWhole() || step.share == leadingRows))
          return Refusal{
              input.getLoc(),
              "input '" + getInputName(function, input.getArgNumber()).str() +
                  "' would have to be cut along more than its first axis"};
      if (steps.size() > 1)
        return blame(findMixer(input), readsAllRows);
      tellsRows |= !steps.front().share.isWhole() &&
                   shapeOf(input).front() == proof.batch;
    }
    if (tellsRows)
      return std::nullopt;
    return Refusal{function.getLoc(), "each row of the outputs may depend on "
                                      "every row of the inputs"};
  }

  /// The op that makes a piece need all of an input that is also cut. On the
  /// way from the input to it, ops either keep rows apart or are not its cause.
  Operation *findMixer(Value input) {
    DenseSet<Value> whole{input};
    for (Operation &op : function.front())
      for (Value result : op.getResults())
        for (const Proof::Step &step : proof.steps.lookup(result)) {
          if (llvm::none_of(step.needs.operands, [&](const Need &need) {
                return need.share.isWhole() && whole.contains(need.value);
              }))
            continue;
          if (!step.share.isWhole() ||
              !(isa<MapOp, ReshapeOp, TransposeOp, BroadcastOp>(op) ||
                isNeededInRows(result)))
            return &op;
          whole.insert(result);
        }
    llvm_unreachable("only ops need whole values");
  }

  static constexpr StringLiteral readsAllRows =
      "reads across the rows of the batch";

  func::FuncOp function;
  Proof proof;
};

} // namespace

std::variant<Proof, Refusal> proveIndependence(func::FuncOp function,
                                               const Dim &batch) {
  return Prover(function, batch).run();
}

} // namespace stagecut::microbatch
