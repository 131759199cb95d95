// Turns a proof into the function that it describes.

#include "dialects/graph/Builder.h"
#include "dialects/graph/Function.h"
#include "passes/microbatch/Pieces.h"
#include "passes/microbatch/Proof.h"

namespace stagecut::microbatch {
namespace {

using namespace graph;

/// A fixed size if every piece has it, since fixed sizes make better kernels.
Dim describePiece(func::FuncOp function, const Dim &batch, int64_t rows) {
  if (const Atom *symbol = batch.getAtom())
    return Dim::symbol(symbol->name, std::min<int64_t>(symbol->lowerBound, 1),
                       rows);
  if (batch.getConstantTerm() % rows == 0)
    return rows;
  std::string name = "rows";
  while (llvm::any_of(findBoundSymbols(function.getArgumentTypes()),
                      [&](const Atom *taken) { return taken->name == name; }))
    name += '_';
  return Dim::symbol(name, 1, rows);
}

class Rebuilder {
public:
  Rebuilder(func::FuncOp source, const Proof &proof, int64_t rows)
      : source(source), proof(proof), builder(source.getContext()),
        pieces{proof.batch, describePiece(source, proof.batch, rows), {}} {}

  func::FuncOp run() {
    func::FuncOp function = source.cloneWithoutRegions();
    Block &body = function.getBody().emplaceBlock();
    builder.setInsertionPointToEnd(&body);
    for (BlockArgument input : source.getArguments()) {
      Share share = proof.steps.at(input).front().share;
      pieces.inputs.push_back(!share.isWhole());
      built[input].emplace_back(
          share, body.addArgument(typeOfShare(input, share), input.getLoc()));
    }
    for (Operation &op : source.front().without_terminator()) {
      if (auto require = dyn_cast<RequireOp>(op))
        copyRequirement(require);
      else if (op.getNumResults() == 1)
        for (const Proof::Step &step : proof.steps.lookup(op.getResult(0))) {
          Value value = build(&op, step);
          built[op.getResult(0)].emplace_back(step.share, value);
        }
    }
    Operation *end = builder.insert(source.front().getTerminator()->clone());
    for (OpOperand &output : end->getOpOperands())
      output.set(lookUp({output.get(), {0}}));
    function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                             end->getOperandTypes()));
    pieces.giveTo(function);
    return function;
  }

private:
  /// For a multiple of the batch.
  Dim shrink(const Dim &size) const {
    return divideExactly(size, pieces.batch).value_or(0) * pieces.piece;
  }

  graph::TensorType typeOfShare(Value value, const Share &share) {
    if (share.isWhole())
      return typeOf(value);
    graph::TensorType &type = shrunk[{value.getType(), share.axis}];
    if (!type) {
      Shape shape(shapeOf(value));
      shape[share.axis] = shrink(shape[share.axis]);
      type = graph::TensorType::get(shape, elementTypeOf(value));
    }
    return type;
  }

  Value lookUp(const Need &need) const {
    return llvm::find_if(
               built.at(need.value),
               [&](const auto &entry) { return entry.first == need.share; })
        ->second;
  }

  void copyRequirement(RequireOp op) {
    Shape sides(op.getSides());
    if (!pieces.batch.isConstant() && llvm::all_of(sides, [&](const Dim &side) {
          return divideExactly(side, pieces.batch).has_value();
        }))
      sides = {shrink(sides[0]), shrink(sides[1])};
    cast<RequireOp>(builder.clone(*op)).setSides(sides);
  }

  Value build(Operation *op, const Proof::Step &step) {
    if (step.needs.bypassed)
      return lookUp(step.needs.operands.front());
    TensorType type = typeOfShare(op->getResult(0), step.share);
    if (!step.share.isWhole() && step.needs.operands.empty() &&
        !isa<IotaOp>(op))
      return takeFirstRows(op, type.getShape());
    Operation *copy = builder.clone(*op);
    copy->setOperands(llvm::map_to_vector(
        step.needs.operands, [&](const Need &need) { return lookUp(need); }));
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  }

  /// Of what is stored, or of a slice of that.
  Value takeFirstRows(Operation *op, ArrayRef<Dim> shape) {
    graph::Builder g(builder, op->getLoc());
    if (TypedAttr splat = getSplat(op->getResult(0)))
      return g.splat(splat, shape);
    auto copy = [&](Operation *stored) {
      return builder.clone(*stored)->getResult(0);
    };
    if (auto slice = dyn_cast<SliceOp>(op))
      return g.slice(copy(slice.getInput().getDefiningOp()), slice.getStarts(),
                     slice.getSteps(), shape);
    return g.slice(copy(op), Shape(shape.size(), 0),
                   SmallVector<int64_t>(shape.size(), 1), shape);
  }

  func::FuncOp source;
  const Proof &proof;
  OpBuilder builder;
  Pieces pieces;
  /// By the whole type and the axis. A model has few types, and sizes are slow.
  DenseMap<std::pair<Type, int64_t>, graph::TensorType> shrunk;
  /// From the source's values.
  DenseMap<Value, SmallVector<std::pair<Share, Value>, 1>> built;
};

} // namespace

OwningOpRef<func::FuncOp> buildPiece(func::FuncOp function, const Proof &proof,
                                     int64_t rows) {
  return Rebuilder(function, proof, rows).run();
}

} // namespace stagecut::microbatch
