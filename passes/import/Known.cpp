// Evaluates ops on known tensors. The ops are verified, so their operands fit.

#include "passes/import/Known.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace stagecut::graph;

namespace stagecut::importer {
namespace {

using Index = SmallVector<int64_t>;

Index sizesOf(ArrayRef<Dim> shape) {
  return llvm::map_to_vector(shape, std::mem_fn(&Dim::getConstantTerm));
}

bool isSmall(Value tensor, int64_t limit) {
  return typeOf(tensor).isStatic() &&
         typeOf(tensor).getNumElements().getConstantTerm() <= limit;
}

struct Array {
  Index sizes;
  Elements elements;

  /// Nothing for an index out of range, which is left to fail at run time.
  std::optional<Dim> at(ArrayRef<int64_t> index) const {
    int64_t offset = 0;
    for (auto [position, size] : llvm::zip(index, sizes)) {
      if (position < 0 || position >= size)
        return std::nullopt;
      offset = offset * size + position;
    }
    return elements[offset];
  }
};

/// Calls `element` with each index of `shape`, in row-major order.
std::optional<Elements>
generate(ArrayRef<Dim> shape, function_ref<std::optional<Dim>(Index)> element) {
  Index sizes = sizesOf(shape);
  Index index(sizes.size());
  Elements elements;
  for (int64_t left = product(shape).getConstantTerm(); left > 0; --left) {
    std::optional<Dim> next = element(index);
    if (!next)
      return std::nullopt;
    elements.push_back(*next);
    for (auto [position, size] : llvm::reverse(llvm::zip(index, sizes))) {
      position = (position + 1) % size;
      if (position != 0)
        break;
    }
  }
  return elements;
}

std::optional<Dim> elementAt(BroadcastOp, ArrayRef<Array> in, Index index) {
  index.erase(index.begin(), index.end() - in[0].sizes.size());
  for (auto [position, size] : llvm::zip(index, in[0].sizes))
    position = size == 1 ? 0 : position;
  return in[0].at(index);
}

std::optional<Dim> elementAt(TransposeOp op, ArrayRef<Array> in,
                             const Index &index) {
  return in[0].at(
      applyPermutation(index, invertPermutationVector(op.getPermutation())));
}

std::optional<Dim> elementAt(SliceOp op, ArrayRef<Array> in, Index index) {
  for (auto [position, start, step] :
       llvm::zip(index, op.getStarts(), op.getSteps())) {
    if (!start.isConstant())
      return std::nullopt;
    position = start.getConstantTerm() + position * step;
  }
  return in[0].at(index);
}

std::optional<Dim> elementAt(ConcatOp op, ArrayRef<Array> in, Index index) {
  int64_t &position = index[op.getAxis()];
  for (; position >= in[0].sizes[op.getAxis()]; in = in.drop_front())
    position -= in[0].sizes[op.getAxis()];
  return in[0].at(index);
}

std::optional<Dim> elementAt(GatherOp op, ArrayRef<Array> in,
                             ArrayRef<int64_t> index) {
  size_t rank = in[1].sizes.size();
  Index source(index.take_front(op.getAxis()));
  for (auto [indices, tensor] : llvm::zip(in.drop_front(), op.getIndices())) {
    Dim chosen = *indices.at(index.slice(op.getAxis(), rank));
    if (!chosen.isConstant() || !fitsInteger(chosen, elementTypeOf(tensor)))
      return std::nullopt;
    int64_t position = chosen.getConstantTerm();
    source.push_back(position +
                     (position < 0 ? in[0].sizes[source.size()] : 0));
  }
  llvm::append_range(source, index.drop_front(op.getAxis() + rank));
  return in[0].at(source);
}

std::optional<Dim> elementAt(MapOp op, ArrayRef<Array> in, const Index &index) {
  return evaluateScalar(
      op.getFunction(),
      llvm::map_to_vector(in, [&](const Array &a) { return *a.at(index); }),
      elementTypeOf(op.getInputs().back()), elementTypeOf(op));
}

std::optional<Dim> elementAt(ReduceOp op, ArrayRef<Array> in, Index index) {
  // The order of a sum of floats is the kernel's to choose.
  if (isFloat(op))
    return std::nullopt;
  Shape reduced = llvm::map_to_vector<4>(
      op.getAxes(), [&](int64_t axis) { return Dim(in[0].sizes[axis]); });
  Elements terms = *generate(reduced, [&](const Index &inner) {
    for (auto [axis, position] : llvm::zip(op.getAxes(), inner))
      index[axis] = position;
    return in[0].at(index);
  });
  if (terms.empty() && op.getKind() <= Reduction::Product)
    return op.getKind() == Reduction::Product;
  if (terms.empty())
    return std::nullopt;
  constexpr Scalar combiners[] = {Scalar::Add, Scalar::Mul, Scalar::Min,
                                  Scalar::Max};
  std::optional<Dim> total = terms.pop_back_val();
  while (total && !terms.empty())
    total = evaluateScalar(combiners[llvm::to_underlying(op.getKind())],
                           {*total, terms.pop_back_val()}, elementTypeOf(op),
                           elementTypeOf(op));
  return total;
}

std::optional<Elements> evaluateWithin(Operation *op, int64_t limit) {
  if (!isSmall(op->getResult(0), limit))
    return std::nullopt;
  SmallVector<Array, 3> in;
  for (Value operand : op->getOperands()) {
    std::optional<Elements> elements = elementsOf(operand, limit);
    if (!elements)
      return std::nullopt;
    in.push_back({sizesOf(shapeOf(operand)), std::move(*elements)});
  }
  ArrayRef<Dim> shape = shapeOf(op->getResult(0));
  return llvm::TypeSwitch<Operation *, std::optional<Elements>>(op)
      .Case([&](ReshapeOp) { return in[0].elements; })
      .Case([&](IotaOp) {
        return generate(shape, [](Index index) { return Dim(index[0]); });
      })
      .Case<BroadcastOp, TransposeOp, SliceOp, ConcatOp, GatherOp, MapOp,
            ReduceOp>([&](auto known) {
        return generate(shape, [&](const Index &index) {
          return elementAt(known, in, index);
        });
      })
      .Default([](Operation *) { return std::nullopt; });
}

Elements fromAttribute(DenseElementsAttr attr) {
  Elements elements;
  Type type = attr.getElementType();
  if (isa<FloatType>(type))
    for (const APFloat &value : attr.getValues<APFloat>())
      elements.push_back(fromReal(value.convertToDouble()));
  else
    for (const APInt &value : attr.getValues<APInt>())
      elements.push_back(type.isUnsignedInteger() || type.isInteger(1)
                             ? static_cast<int64_t>(value.getZExtValue())
                             : value.getSExtValue());
  return elements;
}

} // namespace

std::optional<Elements> elementsOf(Value tensor, int64_t limit) {
  Operation *op = tensor.getDefiningOp();
  if (!isa_and_present<ConstantOp, SizesOp, BroadcastOp, MapOp>(op) ||
      !isSmall(tensor, limit))
    return std::nullopt;
  if (auto sizes = dyn_cast<SizesOp>(op))
    return Elements(sizes.getValues());
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    Elements elements = fromAttribute(constant.getValue());
    if (constant.getValue().getType().getRank() == 0)
      elements.assign(typeOf(tensor).getNumElements().getConstantTerm(),
                      Dim(elements[0]));
    return elements;
  }
  // A map broadcasts its operands by itself, and `materialize` casts sizes.
  if (isa<BroadcastOp>(op) || (cast<MapOp>(op).getFunction() == Scalar::Cast &&
                               op->getOperand(0).getDefiningOp<SizesOp>()))
    return evaluateWithin(op, limit);
  return std::nullopt;
}

std::optional<Elements> evaluate(Operation *op) {
  return evaluateWithin(op, maxEvaluatedElements);
}

RankedTensorType toBuiltinType(TensorType type) {
  return RankedTensorType::get(sizesOf(type.getShape()), type.getElementType());
}

DenseElementsAttr toAttribute(ArrayRef<Dim> elements, TensorType type) {
  Type element = type.getElementType();
  auto toFloat = [&](const Dim &value) {
    return element.isF32() ? APFloat(static_cast<float>(toReal(value)))
                           : APFloat(toReal(value));
  };
  auto toInteger = [&](const Dim &value) {
    return APInt(64,
                 element.isInteger(1) ? value != 0 : value.getConstantTerm())
        .trunc(element.getIntOrFloatBitWidth());
  };
  if (isa<FloatType>(element))
    return DenseElementsAttr::get(toBuiltinType(type),
                                  llvm::map_to_vector(elements, toFloat));
  return DenseElementsAttr::get(toBuiltinType(type),
                                llvm::map_to_vector(elements, toInteger));
}

Value materialize(graph::Builder &g, ArrayRef<Dim> elements, TensorType type) {
  if (llvm::all_of(elements, std::mem_fn(&Dim::isConstant)))
    return g.constant(toAttribute(elements, type));
  return g.cast(g.sizes(elements, type.getShape()), type.getElementType());
}

} // namespace stagecut::importer
