// Resize and Upsample, one axis at a time. Each output position has a
// coordinate in the input, computed in f64 from sizes alone, and gathers the
// elements next to it.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

/// How one axis changes.
struct Stretch {
  int64_t axis;
  Dim from, to;
  /// Unless the node gives sizes.
  std::optional<double> scale = {};
};

Dim scaleSize(Node &n, const Dim &size, double scale) {
  if (!(scale > 0 && scale <= INT32_MAX))
    n.fail("scales must be positive, and below 2^31");
  if (size.isConstant())
    return static_cast<int64_t>(
        std::min(scale * static_cast<double>(size.getConstantTerm()), 0x1p62));
  // A float is a whole number over a power of two.
  int64_t denominator = 1;
  for (; scale != std::trunc(scale) && denominator < int64_t{1} << 32;
       scale *= 2)
    denominator *= 2;
  if (scale != std::trunc(scale) || !llvm::isInt<31>(size.upperBound()))
    n.fixed(size, "a size with so extreme a scale");
  return floorDiv(size * static_cast<int64_t>(scale), denominator);
}

/// Gives all axes the one scale with which they fit into, or cover, their
/// sizes.
void keepAspectRatio(Node &n, MutableArrayRef<Stretch> stretches, bool fit) {
  auto real = [&](const Dim &size) {
    return static_cast<double>(n.fixed(size, "a size whose ratio is kept"));
  };
  double scale = fit ? HUGE_VAL : 0;
  for (const Stretch &each : stretches) {
    double own = real(each.to) / real(max(each.from, 1));
    scale = fit ? std::min(scale, own) : std::max(scale, own);
  }
  for (Stretch &each : stretches) {
    each.scale = scale;
    each.to =
        static_cast<int64_t>(std::min(scale * real(each.from) + 0.5, 0x1p62));
  }
}

SmallVector<Stretch> readStretches(Node &n) {
  ArrayRef<Dim> shape = shapeOf(n.input());
  Integers axes = n.has("axes") ? n.axes("axes", 0, shape.size())
                                : axesBetween(0, shape.size());
  size_t scalesIndex = n.version() < 11 ? 1 : 2;
  SmallVector<double> scales = n.optionalInput(scalesIndex)
                                   ? n.knownReals(scalesIndex)
                                   : n.reals("scales");
  Shape sizes = n.optionalInput(3) ? n.knownShape(3) : Shape();
  if (scales.size() + sizes.size() != axes.size() ||
      (!scales.empty() && !sizes.empty()))
    n.fail("needs either " + Twine(axes.size()) + " scales or as many sizes");

  SmallVector<Stretch> stretches;
  for (auto [axis, scale] : llvm::zip(axes, scales))
    stretches.push_back(
        {axis, shape[axis], scaleSize(n, shape[axis], scale), scale});
  for (auto [axis, size] : llvm::zip(axes, sizes))
    stretches.push_back({axis, shape[axis], size});
  if (StringRef name = "keep_aspect_ratio_policy";
      scales.empty() && n.has(name))
    if (StringRef policy =
            n.choice(name, {"stretch", "not_larger", "not_smaller"});
        policy != "stretch")
      keepAspectRatio(n, stretches, policy == "not_larger");
  return stretches;
}

class Resizer {
public:
  explicit Resizer(Node &n) : n(n), f64(n.builder.getF64Type()) {
    isLinear = n.choice("mode", {"nearest", "linear"}) == "linear";
    if (n.integer("antialias") && isLinear)
      n.fail("antialias is not supported");
    if (isLinear && !isFloat(n.input()))
      n.fail("linear interpolation of integers is not supported");
    if (n.version() < 11)
      return;
    transform =
        n.choice("coordinate_transformation_mode",
                 {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                  "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
    rounding = n.choice("nearest_mode", {"round_prefer_floor",
                                         "round_prefer_ceil", "floor", "ceil"});
  }

  Value build() {
    Value x = n.input();
    for (const Stretch &stretch : readStretches(n))
      if (stretch.from != stretch.to || stretch.scale.value_or(1) != 1 ||
          transform == "tf_half_pixel_for_nn")
        x = isLinear ? interpolate(x, stretch) : takeNearest(x, stretch);
    return x;
  }

private:
  Value real(double value) { return n.scalar(value, f64); }
  Value real(const Dim &size) { return n.cast(n.size(size), f64); }

  /// Multiplying first keeps the coordinates that lie on a tie exact.
  Value unscale(Value position, const Stretch &s) {
    return s.scale ? n.div(position, real(*s.scale))
                   : n.div(n.mul(position, real(s.from)), real(s.to));
  }

  Value coordinates(const Stretch &s) {
    Value position = n.cast(n.iota(s.to), f64);
    if (transform == "asymmetric")
      return unscale(position, s);
    if (transform == "align_corners") {
      if (s.scale && *s.scale != std::trunc(*s.scale) &&
          *s.scale * static_cast<double>(n.fixed(s.from, "the scaled size")) !=
              static_cast<double>(s.to.getConstantTerm()))
        n.fail(
            "align_corners is ambiguous with a scale that gives a fractional "
            "size; export the model with sizes instead of scales");
      return n.div(n.mul(position, real(s.from - 1)), real(max(s.to - 1, 1)));
    }
    Value center = unscale(n.add(position, real(0.5)), s);
    if (transform == "tf_half_pixel_for_nn")
      return center;
    Value result = n.sub(center, real(0.5));
    if (transform == "pytorch_half_pixel")
      return n.mul(result, real(min(max(s.to - 1, 0), 1)));
    if (transform == "half_pixel_symmetric")
      return n.add(result, n.mul(n.sub(real(s.from), unscale(real(s.to), s)),
                                 real(0.5)));
    return result;
  }

  Value clamp(Value coordinate, const Stretch &s) {
    return n.map(Scalar::Min, {n.map(Scalar::Max, {coordinate, real(0.0)}),
                               real(s.from - 1)});
  }

  Value take(Value x, Value position, const Stretch &s) {
    return n.gather(x, n.cast(position, n.builder.getI64Type()), s.axis);
  }

  Value takeNearest(Value x, const Stretch &s) {
    if (n.version() < 11 && s.scale < 1)
      n.fail("before opset 11, ONNX does not say which element is nearest when "
             "shrinking; export the model with a later opset");
    std::optional<Dim> factor = divideExactly(s.to, s.from);
    if (transform == "asymmetric" && rounding == "floor" && factor &&
        (!s.scale || *s.scale == std::trunc(*s.scale)))
      return n.repeat(x, s.axis, *factor, /*eachElement=*/true);
    Value position = coordinates(s);
    if (rounding.starts_with("round"))
      position =
          n.add(position, real(rounding == "round_prefer_ceil" ? 0.5 : -0.5));
    bool down = rounding == "floor" || rounding == "round_prefer_ceil";
    return take(
        x, clamp(n.map(down ? Scalar::Floor : Scalar::Ceil, position), s), s);
  }

  Value interpolate(Value x, const Stretch &s) {
    Value position = clamp(coordinates(s), s);
    Value below = n.map(Scalar::Floor, position);
    Value fraction = n.sub(position, below);
    Shape shape(rankOf(x) - s.axis, 1);
    shape[0] = s.to;
    auto weigh = [&](Value neighbour, Value weight) {
      return n.mul(take(x, neighbour, s),
                   n.reshape(n.cast(weight, elementTypeOf(x)), shape));
    };
    return n.add(weigh(below, n.sub(real(1.0), fraction)),
                 weigh(n.map(Scalar::Ceil, position), fraction));
  }

  Node &n;
  Type f64;
  bool isLinear;
  /// The defaults are what opsets before 11 mean.
  StringRef transform = "asymmetric";
  StringRef rounding = "floor";
};

Value resize(Node &n) { return Resizer(n).build(); }

} // namespace

Operators resizeOperators() {
  return {{"Resize", resize}, {"Upsample", resize}};
}

} // namespace stagecut::importer
