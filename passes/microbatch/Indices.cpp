// Recognises indices such as `arange(b)[:, None] * s + arange(s)`, with which
// exporters have each row of a batch read from itself.

#include "passes/microbatch/Rules.h"
#include "passes/microbatch/Stored.h"

namespace stagecut::microbatch {
namespace {

using namespace graph;

class Tracer {
public:
  explicit Tracer(const Dim &batch) : batch(batch) {}

  std::optional<RowIndices> trace(const Need &need) {
    Operation *op = need.value.getDefiningOp();
    if (!op || --opsLeft < 0 ||
        !elementTypeOf(need.value).isSignlessInteger(64))
      return std::nullopt;
    std::optional<RowIndices> found = traceOp(op, need.share);
    // Far from the limits, neither sizes saturate nor kernels wrap around.
    auto isSmall = [](const Dim &dim) {
      return dim.lowerBound() >= -TensorType::maxElements &&
             dim.upperBound() <= TensorType::maxElements;
    };
    if (found && isSmall(found->stride) && isSmall(found->low) &&
        isSmall(found->high))
      return found;
    return std::nullopt;
  }

private:
  std::optional<RowIndices> traceOp(Operation *op, const Share &share) {
    Value result = op->getResult(0);
    if (auto splat = dyn_cast_if_present<IntegerAttr>(getSplat(result)))
      return RowIndices{0, splat.getInt(), splat.getInt()};
    if (auto sizes = dyn_cast<SizesOp>(op);
        sizes && sizes.getValues().size() == 1)
      return RowIndices{0, sizes.getValues()[0], sizes.getValues()[0]};
    if (isa<IotaOp>(op))
      return traceIota(shapeOf(result), share);
    if (auto rows = StoredRows::of(result, share, batch))
      return rows->asIndices();
    if (!isView(op) && !isa<MapOp>(op))
      return std::nullopt;

    Needs needs = findNeeds(op, share, batch);
    SmallVector<RowIndices> operands;
    for (const Need &need : needs.operands) {
      std::optional<RowIndices> operand = trace(need);
      if (!operand)
        return std::nullopt;
      operands.push_back(*operand);
    }
    if (isView(op) && operands.size() == 1)
      return operands.front();
    if (operands.size() != 2)
      return std::nullopt;
    return combine(cast<MapOp>(op).getFunction(), operands[0], operands[1]);
  }

  std::optional<RowIndices> traceIota(ArrayRef<Dim> shape,
                                      const Share &share) const {
    if (share.isWhole())
      return RowIndices{0, 0, shape.front() - 1};
    std::optional<Dim> inner = findInner(shape, share, batch);
    if (!inner || share.outer != 1)
      return std::nullopt;
    return RowIndices{*inner, 0, *inner - 1};
  }

  static std::optional<RowIndices> combine(Scalar function, RowIndices lhs,
                                           RowIndices rhs) {
    if (function == Scalar::Add)
      return RowIndices{lhs.stride + rhs.stride, lhs.low + rhs.low,
                        lhs.high + rhs.high};
    auto isFactor = [](const RowIndices &side) {
      return side.stride == 0 && side.low == side.high &&
             side.low.lowerBound() >= 0;
    };
    if (!isFactor(rhs))
      std::swap(lhs, rhs);
    if (function != Scalar::Mul || !isFactor(rhs))
      return std::nullopt;
    return RowIndices{lhs.stride * rhs.low, lhs.low * rhs.low,
                      lhs.high * rhs.low};
  }

  const Dim &batch;
  /// Exporters take about a dozen.
  int opsLeft = 64;
};

} // namespace

std::optional<RowIndices> findRowIndices(const Need &indices,
                                         const Dim &batch) {
  return Tracer(batch).trace(indices);
}

} // namespace stagecut::microbatch
