#include "dialects/graph/Builder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stagecut::graph {

/// `shape` and `element` give what the op cannot infer.
template <typename Op>
Value Builder::create(ValueRange operands, typename Op::Properties properties,
                      std::optional<ArrayRef<Dim>> shape, Type element) {
  if (llvm::is_contained(operands, Value()))
    return {};
  if (!element)
    element = operands.empty() ? builder.getI64Type()
                               : elementTypeOf(operands.front());
  auto type = TensorType::getChecked([&] { return emitError(location); },
                                     shape.value_or(ArrayRef<Dim>()), element);
  if (!type)
    return {};

  // The op is inserted only once it is known to be valid.
  OperationState state(location, Op::getOperationName(), operands, type);
  if constexpr (!std::is_empty_v<typename Op::Properties>)
    state.useProperties(properties);
  OwningOpRef<Op> op = llvm::cast<Op>(Operation::create(state));
  if constexpr (requires { op->inferType(); }) {
    type = op->inferType();
    if (!type)
      return {};
    op->getResult().setType(type);
  } else if (failed(op->verify())) {
    return {};
  }
  heritage.giveTo(*op);
  return builder.insert(op.release())->getResult(0);
}

DimsAttr Builder::dims(ArrayRef<Dim> values) {
  return DimsAttr::get(builder.getContext(), values);
}

Value Builder::constant(DenseElementsAttr value) {
  return create<ConstantOp>({}, {.value = value},
                            Shape(value.getType().getShape()),
                            value.getElementType());
}

Value Builder::splat(TypedAttr value, ArrayRef<Dim> shape) {
  auto scalar = DenseElementsAttr::get(
      RankedTensorType::get({}, value.getType()), Attribute(value));
  return create<ConstantOp>({}, {.value = scalar}, shape, value.getType());
}

Value Builder::scalarLike(Value like, double value) {
  if (!like)
    return {};
  Type element = elementTypeOf(like);
  if (isa<FloatType>(element))
    return splat(builder.getFloatAttr(element, value));
  return splat(builder.getIntegerAttr(element, static_cast<int64_t>(value)));
}

Value Builder::weight(StringRef name, StringRef file, int64_t offset,
                      ArrayRef<Dim> shape, Type element) {
  return create<WeightOp>({},
                          {.file = builder.getStringAttr(file),
                           .name = builder.getStringAttr(name),
                           .offset = builder.getI64IntegerAttr(offset)},
                          shape, element);
}

Value Builder::sizes(ArrayRef<Dim> values, ArrayRef<Dim> shape) {
  return create<SizesOp>({}, {.values = dims(values)}, shape);
}

Value Builder::iota(const Dim &size) {
  return create<IotaOp>({}, {}, ArrayRef(size));
}

LogicalResult Builder::require(const Dim &lhs, const Dim &rhs, bool atMost,
                               const Twine &reason) {
  if (atMost ? provablyAtMost(lhs, rhs) : lhs == rhs)
    return success();
  if (atMost ? provablyAtMost(rhs + 1, lhs) : provablyDifferent(lhs, rhs))
    return emitError(location)
           << reason << ": " << lhs.str()
           << (atMost ? " is more than " : " is not ") << rhs.str();
  RequireOp::create(builder, location, ArrayRef<Dim>{lhs, rhs}, atMost,
                    reason.str());
  return success();
}

LogicalResult Builder::requireEqual(const Dim &lhs, const Dim &rhs,
                                    const Twine &reason) {
  return require(lhs, rhs, /*atMost=*/false, reason);
}

LogicalResult Builder::requireAtMost(const Dim &lhs, const Dim &rhs,
                                     const Twine &reason) {
  return require(lhs, rhs, /*atMost=*/true, reason);
}

Value Builder::reshape(Value input, ArrayRef<Dim> shape) {
  if (input && shapeOf(input) == shape)
    return input;
  return create<ReshapeOp>(input, {}, shape);
}

Value Builder::transpose(Value input, ArrayRef<int64_t> permutation) {
  if (input && rankOf(input) == std::ssize(permutation) &&
      isIdentityPermutation(permutation))
    return input;
  return create<TransposeOp>(
      input, {.permutation = builder.getDenseI64ArrayAttr(permutation)});
}

Value Builder::moveAxis(Value input, int64_t from, int64_t to) {
  if (!input)
    return {};
  return transpose(input, computePermutationVector(rankOf(input), from, to));
}

Value Builder::broadcast(Value input, ArrayRef<Dim> shape) {
  if (input && shapeOf(input) == shape)
    return input;
  return create<BroadcastOp>(input, {}, shape);
}

Value Builder::slice(Value input, ArrayRef<Dim> starts, ArrayRef<int64_t> steps,
                     ArrayRef<Dim> shape) {
  return create<SliceOp>(
      input,
      {.starts = dims(starts), .steps = builder.getDenseI64ArrayAttr(steps)},
      shape);
}

Value Builder::concat(ValueRange inputs, int64_t axis) {
  if (inputs.size() == 1)
    return inputs.front();
  return create<ConcatOp>(inputs, {.axis = builder.getI64IntegerAttr(axis)});
}

Value Builder::pad(Value input, Value value, PadMode mode, ArrayRef<Dim> low,
                   ArrayRef<Dim> high) {
  return create<PadOp>({input, value},
                       {.high = dims(high),
                        .low = dims(low),
                        .mode = PadModeAttr::get(builder.getContext(), mode)});
}

Value Builder::gather(Value input, ValueRange indices, int64_t axis) {
  SmallVector<Value> operands{input};
  llvm::append_range(operands, indices);
  return create<GatherOp>(operands, {.axis = builder.getI64IntegerAttr(axis)});
}

Value Builder::map(Scalar function, ArrayRef<Value> inputs) {
  if (llvm::is_contained(inputs, Value()))
    return {};
  Shape shape;
  for (Value input : inputs) {
    while (std::ssize(shape) < rankOf(input))
      shape.insert(shape.begin(), 1);
    for (auto [size, own] :
         llvm::zip(llvm::reverse(shape), llvm::reverse(shapeOf(input))))
      if (size == 1)
        size = own;
  }
  return create<MapOp>(
      llvm::map_to_vector(inputs,
                          [&](Value input) { return broadcast(input, shape); }),
      {.function = ScalarAttr::get(builder.getContext(), function)});
}

Value Builder::cast(Value input, Type element) {
  if (input && elementTypeOf(input) == element)
    return input;
  return create<MapOp>(
      input, {.function = ScalarAttr::get(builder.getContext(), Scalar::Cast)},
      std::nullopt, element);
}

Value Builder::reduce(Reduction kind, Value input, ArrayRef<int64_t> axes) {
  return create<ReduceOp>(
      input, {.axes = builder.getDenseI64ArrayAttr(axes),
              .kind = ReductionAttr::get(builder.getContext(), kind)});
}

Value Builder::cumsum(Value input) { return create<CumsumOp>(input); }

Value Builder::softmax(Value input) { return create<SoftmaxOp>(input); }

Value Builder::normalize(Value input, double epsilon, bool center) {
  return create<NormalizeOp>(
      input, {.center = center ? builder.getUnitAttr() : nullptr,
              .epsilon = builder.getF64FloatAttr(epsilon)});
}

Value Builder::matmul(Value lhs, Value rhs) {
  return create<MatmulOp>({lhs, rhs});
}

Value Builder::attention(Value query, Value key, Value value, Value mask,
                         double scale, bool zeroNan) {
  SmallVector<Value> operands{query, key, value};
  if (mask)
    operands.push_back(mask);
  return create<AttentionOp>(
      operands, {.scale = builder.getF64FloatAttr(scale),
                 .zero_nan = zeroNan ? builder.getUnitAttr() : nullptr});
}

Value Builder::conv(Value input, Value filter, int64_t groups,
                    const WindowSteps &steps) {
  return create<ConvOp>(
      {input, filter},
      {.dilations = builder.getDenseI64ArrayAttr(steps.dilations),
       .groups = builder.getI64IntegerAttr(groups),
       .high = dims(steps.high),
       .low = dims(steps.low),
       .strides = builder.getDenseI64ArrayAttr(steps.strides)});
}

Value Builder::pool(Reduction kind, Value input, ArrayRef<int64_t> window,
                    const WindowSteps &steps) {
  return create<PoolOp>(
      input, {.dilations = builder.getDenseI64ArrayAttr(steps.dilations),
              .high = dims(steps.high),
              .kind = ReductionAttr::get(builder.getContext(), kind),
              .low = dims(steps.low),
              .strides = builder.getDenseI64ArrayAttr(steps.strides),
              .window = builder.getDenseI64ArrayAttr(window)});
}

} // namespace stagecut::graph
