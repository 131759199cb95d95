// Normalisations. Scale and bias are ops of their own.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

/// The input at `index`, which has one element for each channel, shaped to
/// broadcast over [N, C, ...].
Value perChannel(Node &n, size_t index) {
  Value x = n.input();
  Dim channels = rankOf(x) > 1 ? shapeOf(x)[1] : 1;
  Value given = n.inputOfRank(index, 1);
  n.requireEqual(typeOf(given).getNumElements(), channels,
                 "there must be one parameter for each channel");
  Shape shape(std::max<int64_t>(rankOf(x) - 1, 1), 1);
  shape[0] = typeOf(given).getNumElements();
  return n.reshape(n.cast(given, elementTypeOf(x)), shape);
}

Value scaleChannels(Node &n, Value x) {
  return n.add(n.mul(x, perChannel(n, 1)), perChannel(n, 2));
}

/// Normalises all the axes from `first` on together.
Value normalizeFrom(Node &n, Value x, int64_t first, bool center) {
  return n.reshape(
      n.normalize(n.mergeFrom(x, first), n.real("epsilon"), center),
      shapeOf(x));
}

Value deviation(Node &n, Value variance) {
  return n.map(Scalar::Sqrt,
               n.add(variance, n.scalarLike(variance, n.real("epsilon"))));
}

Value batchNormalization(Node &n) {
  if (n.integer("training_mode") || (n.version() < 14 && n.numOutputs() > 1))
    n.fail("batch normalisation in training mode is not supported; export the "
           "model after .eval()");
  if (n.has("spatial") && !n.integer("spatial"))
    n.fail("spatial = 0 is not supported");
  Value factor = n.div(perChannel(n, 1), deviation(n, perChannel(n, 4)));
  Value offset = n.sub(perChannel(n, 2), n.mul(perChannel(n, 3), factor));
  return n.add(n.mul(n.input(), factor), offset);
}

Values layerNormalization(Node &n) {
  Value x = n.input();
  Value y = n.mul(normalizeFrom(n, x, n.axis(), /*center=*/true), n.input(1));
  if (Value bias = n.optionalInput(2))
    y = n.add(y, bias);
  if (n.numOutputs() == 1)
    return {y};
  Integers axes = axesBetween(n.axis(), rankOf(x));
  x = n.cast(x, n.elementType("stash_type"));
  Value mean = n.mean(x, axes);
  Value centered = n.sub(x, mean);
  Value variance = n.mean(n.mul(centered, centered), axes);
  return {y, mean, n.div(n.scalarLike(x, 1), deviation(n, variance))};
}

Value rmsNormalization(Node &n) {
  Value y = normalizeFrom(n, n.input(), n.axis(), /*center=*/false);
  return n.mul(n.cast(y, elementTypeOf(n.input(1))), n.input(1));
}

Value instanceNormalization(Node &n) {
  return scaleChannels(
      n, normalizeFrom(n, n.inputOfRank(0, 2), 2, /*center=*/true));
}

Value groupNormalization(Node &n) {
  ArrayRef<Dim> shape = shapeOf(n.inputOfRank(0, 2));
  int64_t groups = n.integer("num_groups");
  if (groups < 1)
    n.fail("needs a positive number of groups");
  Value grouped =
      n.reshape(n.input(), {shape[0], groups, floorDiv(shape[1], groups),
                            product(shape.drop_front(2))});
  return scaleChannels(
      n, n.reshape(normalizeFrom(n, grouped, 2, /*center=*/true), shape));
}

Value lpNormalization(Node &n) {
  Value x = n.input();
  int64_t p = n.integer("p");
  if (p != 1 && p != 2)
    n.fail("p must be 1 or 2");
  Value norm = n.reduce(Reduction::Sum,
                        p == 1 ? n.map(Scalar::Abs, x) : n.mul(x, x), n.axis());
  if (p == 2)
    norm = n.map(Scalar::Sqrt, norm);
  Value zero = n.scalarLike(x, 0);
  return n.select(n.map(Scalar::Eq, {norm, zero}), zero, n.div(x, norm));
}

Value localResponseNormalization(Node &n) {
  Value x = n.inputOfRank(0, 2);
  int64_t size = n.integer("size");
  if (size < 1)
    n.fail("needs a positive size");
  // The window moves over the channels, so they become a spatial axis.
  ArrayRef<Dim> shape = shapeOf(x);
  Value squares = n.reshape(
      n.mul(x, x), {shape[0], 1, shape[1], product(shape.drop_front(2))});
  Value sums = n.pool(Reduction::Sum, squares, {size, 1},
                      {{1, 1}, {1, 1}, {(size - 1) / 2, 0}, {size / 2, 0}});
  Value scaled =
      n.mul(n.reshape(sums, shape), n.scalarLike(x, n.real("alpha") / size));
  Value base = n.add(scaled, n.scalarLike(x, n.real("bias")));
  return n.div(x, n.map(Scalar::Pow, {base, n.scalarLike(x, n.real("beta"))}));
}

} // namespace

Operators normalizationOperators() {
  return {
      {"BatchNormalization", batchNormalization},
      {"GroupNormalization", groupNormalization},
      {"InstanceNormalization", instanceNormalization},
      {"LayerNormalization", layerNormalization},
      {"LpNormalization", lpNormalization},
      {"LRN", localResponseNormalization},
      {"RMSNormalization", rmsNormalization},
  };
}

} // namespace stagecut::importer
