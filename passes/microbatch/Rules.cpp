#include "passes/microbatch/Rules.h"

#include "passes/microbatch/Stored.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stagecut::microbatch {
namespace {

using namespace graph;

constexpr StringLiteral mixesRows = "combines the rows of the batch";
constexpr StringLiteral movesRows = "picks or moves rows of the batch";

Needs refuse(StringRef reason) { return {{}, reason}; }

Needs ofEachOperand(Operation *op, const Share &share) {
  Needs needs;
  for (Value operand : op->getOperands())
    needs.operands.push_back({operand, share});
  return needs;
}

/// The input of a concatenation that `slice` takes back out of it, or null.
Value findJoined(SliceOp slice) {
  auto concat = slice.getInput().getDefiningOp<ConcatOp>();
  if (!concat ||
      llvm::any_of(slice.getSteps(), [](int64_t step) { return step != 1; }))
    return {};
  Shape starts(rankOf(slice), 0);
  for (Value input : concat.getInputs()) {
    if (input.getType() == slice.getType() &&
        slice.getStarts() == ArrayRef(starts))
      return input;
    Dim &start = starts[concat.getAxis()];
    start = start + shapeOf(input)[concat.getAxis()];
  }
  return {};
}

/// For a share that is not whole.
struct Rules {
  Needs of(Operation *op) const {
    return TypeSwitch<Operation *, Needs>(op)
        .Case<ConstantOp, WeightOp>([&](Operation *) { return ofStored(op); })
        .Case<IotaOp, ReshapeOp, TransposeOp, BroadcastOp, SliceOp, ConcatOp,
              PadOp, GatherOp, MatmulOp, AttentionOp, ConvOp>(
            [&](auto known) { return rule(known); })
        .Case([&](MapOp) { return ofEachOperand(op, share); })
        .Case([&](ReduceOp reduce) {
          return unless(llvm::is_contained(reduce.getAxes(), axis), op);
        })
        .Case<CumsumOp, SoftmaxOp, NormalizeOp>(
            [&](Operation *) { return unless(axis == rank - 1, op); })
        .Case([&](PoolOp) { return unless(axis > 1, op); })
        .Default(refuse("is not known to treat all rows alike"));
  }

  Needs unless(bool mixes, Operation *op) const {
    return mixes ? refuse(mixesRows) : ofEachOperand(op, share);
  }

  /// Needs no operands: the piece takes the first rows of what is stored.
  Needs ofStored(Operation *op) const {
    Value tensor = op->getResult(0);
    if (getSplat(tensor))
      return {};
    std::optional<StoredRows> rows = StoredRows::of(tensor, share, batch);
    if (rows && (share.renumbered || rows->areEqual()))
      return {};
    return refuse("may differ from row to row of the batch");
  }

  Needs rule(IotaOp) const {
    return share.renumbered ? Needs() : refuse("counts the rows of the batch");
  }

  /// The rows are where as many elements come before them as in the result.
  Needs rule(ReshapeOp op) const {
    Dim before = product(shapeOf(op).take_front(axis)) * share.outer;
    ArrayRef<Dim> shape = shapeOf(op.getInput());
    for (int64_t from = 0; from < std::ssize(shape); ++from)
      if (auto outer = divideExactly(before, product(shape.take_front(from))))
        if (Share found{from, *outer, share.renumbered};
            findInner(shape, found, batch))
          return ofEachOperand(op, found);
    return refuse("makes the batch out of other axes");
  }

  Needs rule(TransposeOp op) const {
    return ofEachOperand(op, share.along(op.getPermutation()[axis]));
  }

  Needs rule(BroadcastOp op) const {
    int64_t from = axis - rank + rankOf(op.getInput());
    bool repeats = from < 0 || shapeOf(op.getInput())[from] == 1;
    return ofEachOperand(op, repeats ? Share() : share.along(from));
  }

  Needs rule(SliceOp op) const {
    // Both ways see through the tuples of indices that GatherND takes.
    if (Value joined = findJoined(op))
      return {{{joined, share}}, {}, /*bypassed=*/true};
    if (StoredRows::of(op, share, batch))
      return ofStored(op);
    if (op.getStarts()[axis] != 0 || op.getSteps()[axis] != 1 ||
        shapeOf(op)[axis] != shapeOf(op.getInput())[axis])
      return refuse(movesRows);
    return ofEachOperand(op, share);
  }

  Needs rule(ConcatOp op) const {
    return op.getAxisAttr().getInt() == axis ? refuse(movesRows)
                                             : ofEachOperand(op, share);
  }

  Needs rule(PadOp op) const {
    if (op.getLow()[axis] != 0 || op.getHigh()[axis] != 0)
      return refuse(movesRows);
    return {{{op.getInput(), share}, {op.getValue(), {}}}};
  }

  Needs rule(GatherOp op) const {
    int64_t first = op.getAxisAttr().getInt();
    if (axis < first || axis >= first + rankOf(op.getIndices().front())) {
      Needs needs = ofEachOperand(op, {});
      needs.operands.front().share = share.along(
          axis < first ? axis : axis - rank + rankOf(op.getInput()));
      return needs;
    }
    Needs needs = ofEachOperand(op, share.along(axis - first));
    needs.operands.front().share = {};
    for (int64_t i = 0; i < std::ssize(op.getIndices()); ++i) {
      Need indices = needs.operands[i + 1];
      indices.share.renumbered = true;
      if (staysInItsRow(indices, shapeOf(op.getInput())[first + i])) {
        needs.operands.front().share = {first + i};
        needs.operands[i + 1] = indices;
        break;
      }
    }
    return needs;
  }

  /// Whether each row of `indices` points into the same row of an axis.
  bool staysInItsRow(const Need &indices, const Dim &size) const {
    std::optional<RowIndices> found = findRowIndices(indices, batch);
    return found && found->stride != 0 && found->stride * batch == size &&
           provablyAtMost(0, found->low) &&
           provablyAtMost(found->high + 1, found->stride);
  }

  Needs rule(MatmulOp op) const {
    int64_t rhsRank = rankOf(op.getRhs());
    if (axis == rank - 1)
      return {{{op.getLhs(), {}}, {op.getRhs(), share.along(rhsRank - 1)}}};
    bool isShared = axis == rank - 2 || rhsRank == 2;
    return {{{op.getLhs(), share}, {op.getRhs(), isShared ? Share() : share}}};
  }

  Needs rule(AttentionOp op) const {
    Needs needs = unless(axis == rank - 1, op);
    // Each query reads all keys and values.
    if (axis == rank - 2)
      needs.operands[1].share = needs.operands[2].share = {};
    return needs;
  }

  Needs rule(ConvOp op) const {
    if (axis != 0)
      return refuse(mixesRows);
    return {{{op.getInput(), share}, {op.getFilter(), {}}}};
  }

  const Share &share;
  const Dim &batch;
  int64_t axis, rank;
};

} // namespace

Needs findNeeds(Operation *op, const Share &share, const Dim &batch) {
  if (isa<FusionOp>(op))
    return refuse("is fused already");
  if (!share.isWhole())
    return Rules{share, batch, share.axis, rankOf(op->getResult(0))}.of(op);
  if (auto slice = dyn_cast<SliceOp>(op))
    if (Value joined = findJoined(slice))
      return {{{joined, share}}, {}, /*bypassed=*/true};
  return ofEachOperand(op, share);
}

std::optional<Dim> findInner(ArrayRef<Dim> shape, const Share &share,
                             const Dim &batch) {
  if (share.axis >= std::ssize(shape))
    return std::nullopt;
  return divideExactly(shape[share.axis], share.outer * batch);
}

} // namespace stagecut::microbatch
