// Each op's result type, and the checks on its operands that come with it.

#include "dialects/graph/Ops.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stagecut::graph {
namespace {

/// Reports `problem` together with the operand types.
TensorType reject(Operation *op, const Twine &problem) {
  InFlightDiagnostic error = op->emitOpError() << problem << "; it is given ";
  llvm::interleave(
      op->getOperands(), [&](Value operand) { error << typeOf(operand).str(); },
      [&] { error << " and "; });
  return {};
}

/// Of the element type of the first operand, unless another is given.
TensorType result(Operation *op, ArrayRef<Dim> shape, Type element = {}) {
  return TensorType::getChecked([&] { return op->emitOpError(); }, shape,
                                element ? element
                                        : elementTypeOf(op->getOperand(0)));
}

bool haveOneElementType(ValueRange values) {
  return llvm::all_equal(llvm::map_range(values, elementTypeOf));
}
bool haveOneShape(ValueRange values) {
  return llvm::all_equal(llvm::map_range(values, shapeOf));
}
bool isFloat(Value tensor) { return isa<FloatType>(elementTypeOf(tensor)); }
bool isBool(Value tensor) { return elementTypeOf(tensor).isInteger(1); }
bool mayAllBeNonNegative(ArrayRef<Dim> dims) {
  return llvm::all_of(dims, [](const Dim &d) { return d.upperBound() >= 0; });
}

/// For the ops that work along the last axis and keep the type.
TensorType inferRows(Operation *op, bool needsFloats) {
  Value input = op->getOperand(0);
  if (rankOf(input) == 0 || (needsFloats ? !isFloat(input) : isBool(input)))
    return reject(op, Twine("needs ") + (needsFloats ? "floats" : "numbers") +
                          " of rank 1 or more");
  return typeOf(input);
}

/// The shape of a matrix product, if the operands fit.
std::optional<Shape> multiplyShapes(ArrayRef<Dim> lhs, ArrayRef<Dim> rhs) {
  if (lhs.size() < 2 || rhs.size() < 2 || lhs.back() != rhs[rhs.size() - 2] ||
      (rhs.size() > 2 && lhs.drop_back(2) != rhs.drop_back(2)))
    return std::nullopt;
  Shape shape(lhs);
  shape.back() = rhs.back();
  return shape;
}

template <typename Op>
TensorType inferWindows(Op op, const Dim &channels, ArrayRef<Dim> window) {
  ArrayRef<Dim> input = shapeOf(op.getInput());
  size_t axes = window.size();
  if (input.size() != axes + 2 ||
      !llvm::all_equal({axes, op.getStrides().size(), op.getDilations().size(),
                        op.getLow().size(), op.getHigh().size()}))
    return reject(op, "needs a window size, stride, dilation and padding for "
                      "each spatial axis");
  Shape shape{input[0], channels};
  for (size_t i = 0; i < axes; ++i) {
    if (std::min({window[i].lowerBound(), op.getStrides()[i],
                  op.getDilations()[i]}) < 1 ||
        !mayAllBeNonNegative({op.getLow()[i], op.getHigh()[i]}))
      return reject(op, "needs positive windows, strides and dilations, and "
                        "padding that is not negative");
    Dim room = input[i + 2] + op.getLow()[i] + op.getHigh()[i] -
               (window[i] - 1) * op.getDilations()[i] - 1;
    if (room.upperBound() < 0)
      return reject(op, "has a window larger than its padded input");
    shape.push_back(floorDiv(room, op.getStrides()[i]) + 1);
  }
  return result(op, shape);
}

} // namespace

TensorType ReshapeOp::inferType() {
  if (provablyDifferent(getInput().getType().getNumElements(),
                        getType().getNumElements()))
    return reject(*this, "cannot change the number of elements to make " +
                             str(getType().getShape()));
  return result(*this, getType().getShape());
}

TensorType TransposeOp::inferType() {
  if (std::ssize(getPermutation()) != rankOf(getInput()) ||
      !isPermutationVector(getPermutation()))
    return reject(*this, "needs a permutation of its input's axes");
  return result(*this, applyPermutation(shapeOf(getInput()), getPermutation()));
}

TensorType BroadcastOp::inferType() {
  ArrayRef<Dim> from = shapeOf(getInput());
  ArrayRef<Dim> to = getType().getShape();
  if (from.size() > to.size() ||
      !llvm::equal(from, to.take_back(from.size()),
                   [](const Dim &a, const Dim &b) { return a == 1 || a == b; }))
    return reject(*this, "cannot broadcast to " + str(to));
  return result(*this, to);
}

TensorType SliceOp::inferType() {
  ArrayRef<Dim> from = shapeOf(getInput());
  ArrayRef<Dim> to = getType().getShape();
  if (!llvm::all_equal(
          {from.size(), to.size(), getStarts().size(), getSteps().size()}) ||
      llvm::is_contained(getSteps(), 0))
    return reject(*this, "needs a start, a size and a step other than 0 for "
                         "each axis");
  for (auto [size, count, start, step] :
       llvm::zip(from, to, getStarts(), getSteps()))
    for (const Dim &end : {start, start + (count - 1) * step})
      if (count.lowerBound() > 0 &&
          (end.upperBound() < 0 || provablyAtMost(size, end)))
        return reject(*this, "reaches position " + end.str() +
                                 " of an axis of size " + size.str());
  return result(*this, to);
}

TensorType ConcatOp::inferType() {
  if (getInputs().empty() || getAxis() >= shapeOf(getInputs()[0]).size())
    return reject(*this, "needs an input that has axis " + Twine(getAxis()));
  Shape shape(shapeOf(getInputs()[0]));
  Dim total = 0;
  for (Value input : getInputs()) {
    if (shapeOf(input).size() == shape.size())
      shape[getAxis()] = shapeOf(input)[getAxis()];
    if (shapeOf(input) != ArrayRef(shape) ||
        elementTypeOf(input) != elementTypeOf(getInputs()[0]))
      return reject(*this, "needs inputs that differ only along axis " +
                               Twine(getAxis()));
    total = total + shape[getAxis()];
  }
  shape[getAxis()] = total;
  return result(*this, shape);
}

TensorType PadOp::inferType() {
  Shape shape(shapeOf(getInput()));
  if (rankOf(getValue()) != 0 || !haveOneElementType(getOperands()))
    return reject(*this, "needs a scalar of its input's element type");
  if (getLow().size() != shape.size() || getHigh().size() != shape.size() ||
      !mayAllBeNonNegative(getLow()) || !mayAllBeNonNegative(getHigh()))
    return reject(*this, "needs two amounts of 0 or more for each axis");
  for (auto [size, low, high] : llvm::zip(shape, getLow(), getHigh())) {
    if (getMode() != PadMode::Constant && size == 0 && low + high != 0)
      return reject(*this, "has no element to pad an empty axis with");
    size = size + low + high;
  }
  return result(*this, shape);
}

TensorType GatherOp::inferType() {
  ArrayRef<Dim> input = shapeOf(getInput());
  if (getIndices().empty() || getAxis() >= input.size() ||
      getIndices().size() > input.size() - getAxis())
    return reject(*this, "indexes axes that its input does not have");
  if (!haveOneShape(getIndices()) || llvm::any_of(getIndices(), isFloat) ||
      llvm::any_of(getIndices(), isBool))
    return reject(*this, "needs integer indices of one shape");
  Shape shape(input.take_front(getAxis()));
  llvm::append_range(shape, shapeOf(getIndices()[0]));
  llvm::append_range(shape, input.drop_front(getAxis() + getIndices().size()));
  return result(*this, shape);
}

TensorType MapOp::inferType() {
  // The functions are declared by arity, then by the types that they take.
  Scalar function = getFunction();
  auto within = [&](Scalar first, Scalar last) {
    return first <= function && function <= last;
  };
  std::string prefix = ("'" + stringifyScalar(function) + "'").str();
  bool isSelect = function == Scalar::Select;
  size_t arity = 1 + (function >= Scalar::Add) + isSelect;
  if (getInputs().size() != arity)
    return reject(*this, prefix + " takes " + Twine(arity) + " operands");
  if (!haveOneShape(getInputs()))
    return reject(*this, prefix + " needs operands of one shape");
  if (!haveOneElementType(getInputs().drop_front(isSelect)))
    return reject(*this, prefix + " needs operands of one element type");
  if (isSelect && !isBool(getInputs()[0]))
    return reject(*this, prefix + " needs a bool condition");

  Value last = getInputs().back();
  if (within(Scalar::Floor, Scalar::Atanh) && !isFloat(last))
    return reject(*this, prefix + " needs floats");
  if ((function == Scalar::Not || within(Scalar::And, Scalar::Shr)) &&
      isFloat(last))
    return reject(*this, prefix + " needs integers or bools");
  if ((within(Scalar::Neg, Scalar::Abs) || within(Scalar::Add, Scalar::Pow) ||
       within(Scalar::Shl, Scalar::Shr)) &&
      isBool(last))
    return reject(*this, prefix + " needs numbers");

  Type element = elementTypeOf(last);
  if (function == Scalar::Cast)
    element = getType().getElementType();
  if (within(Scalar::Eq, Scalar::Le))
    element = IntegerType::get(getContext(), 1);
  return result(*this, shapeOf(last), element);
}

TensorType ReduceOp::inferType() {
  Shape shape(shapeOf(getInput()));
  if (isBool(getInput()) && getKind() <= Reduction::Product)
    return reject(*this, "takes only the min or max of bools");
  int64_t previous = -1;
  for (int64_t axis : getAxes()) {
    if (axis <= previous || axis >= std::ssize(shape))
      return reject(*this, "needs axes of its input, in increasing order");
    shape[previous = axis] = 1;
  }
  return result(*this, shape);
}

TensorType CumsumOp::inferType() { return inferRows(*this, false); }
TensorType SoftmaxOp::inferType() { return inferRows(*this, true); }
TensorType NormalizeOp::inferType() { return inferRows(*this, true); }

TensorType MatmulOp::inferType() {
  std::optional<Shape> shape =
      multiplyShapes(shapeOf(getLhs()), shapeOf(getRhs()));
  if (!shape || !haveOneElementType(getOperands()) || isBool(getLhs()))
    return reject(*this,
                  "needs [..., M, K] and [..., K, N] of one number type");
  return result(*this, *shape);
}

TensorType AttentionOp::inferType() {
  std::optional<Shape> scores =
      multiplyShapes(shapeOf(getQuery()), shapeOf(getKey()));
  std::optional<Shape> shape =
      scores ? multiplyShapes(*scores, shapeOf(getValue())) : std::nullopt;
  if (!shape || !llvm::all_equal(llvm::map_range(getOperands(), rankOf)) ||
      (getMask() && shapeOf(getMask()) != ArrayRef(*scores)))
    return reject(*this, "needs [..., Q, D], [..., D, K], [..., K, E] and a "
                         "mask [..., Q, K]");
  if (!haveOneElementType(getOperands()) || !elementTypeOf(getQuery()).isF32())
    return reject(*this, "needs f32 operands");
  return result(*this, *shape);
}

TensorType ConvOp::inferType() {
  ArrayRef<Dim> filter = shapeOf(getFilter());
  int64_t groups = getGroupsAttr().getInt();
  if (rankOf(getInput()) < 3 || rankOf(getFilter()) != rankOf(getInput()) ||
      !getFilter().getType().isStatic() || !haveOneElementType(getOperands()) ||
      isBool(getInput()))
    return reject(*this, "needs an input and a static filter of one number "
                         "type and one rank, 3 or more");
  if (groups < 1 || filter[1] * groups != shapeOf(getInput())[1] ||
      filter[0].getConstantTerm() % groups != 0)
    return reject(*this, "has channels that do not fit its filter in " +
                             Twine(groups) + " groups");
  return inferWindows(*this, filter[0], filter.drop_front(2));
}

TensorType PoolOp::inferType() {
  if (rankOf(getInput()) < 3 || isBool(getInput()))
    return reject(*this, "needs numbers of rank 3 or more");
  return inferWindows(*this, shapeOf(getInput())[1], Shape(getWindow()));
}

} // namespace stagecut::graph
