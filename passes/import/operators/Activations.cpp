// Activation functions that have no function body in some opset, or whose body
// overflows or cancels.

#include "passes/import/operators/Operators.h"

#include <numbers>

namespace stagecut::importer {
namespace {

/// A scalar of the input's element type.
Value number(Node &n, double value) { return n.scalarLike(n.input(), value); }
Value parameter(Node &n, StringRef name) { return number(n, n.real(name)); }

Value relu(Node &n) { return n.map(Scalar::Max, {n.input(), number(n, 0)}); }

Value belowZero(Node &n, Value replacement) {
  return n.select(n.map(Scalar::Lt, {n.input(), number(n, 0)}), replacement,
                  n.input());
}

Value leakyRelu(Node &n) {
  return belowZero(n, n.mul(n.input(), parameter(n, "alpha")));
}

Value parametricRelu(Node &n) {
  Value slope = n.broadcast(n.input(1), shapeOf(n.input()));
  return belowZero(n, n.mul(n.input(), slope));
}

Value elu(Node &n) {
  return belowZero(
      n, n.mul(n.map(Scalar::Expm1, n.input()), parameter(n, "alpha")));
}

Value sigmoid(Node &n) {
  Value one = number(n, 1);
  return n.div(one,
               n.add(n.map(Scalar::Exp, n.map(Scalar::Neg, n.input())), one));
}

Value hardSigmoid(Node &n) {
  Value line =
      n.add(n.mul(n.input(), parameter(n, "alpha")), parameter(n, "beta"));
  return n.map(Scalar::Max,
               {n.map(Scalar::Min, {line, number(n, 1)}), number(n, 0)});
}

Value softplus(Node &n) {
  Value decay =
      n.map(Scalar::Exp, n.map(Scalar::Neg, n.map(Scalar::Abs, n.input())));
  return n.add(relu(n), n.map(Scalar::Log1p, decay));
}

Value softsign(Node &n) {
  return n.div(n.input(), n.add(n.map(Scalar::Abs, n.input()), number(n, 1)));
}

Value gelu(Node &n) {
  Value x = n.input();
  Value step;
  if (n.choice("approximate", {"none", "tanh"}) == "none") {
    step = n.map(Scalar::Erf, n.mul(x, number(n, 1 / std::numbers::sqrt2)));
  } else {
    Value cubic = n.mul(n.mul(n.mul(x, x), x), number(n, 0.044715));
    step =
        n.map(Scalar::Tanh, n.mul(n.add(x, cubic),
                                  number(n, std::sqrt(2 / std::numbers::pi))));
  }
  return n.mul(n.mul(x, number(n, 0.5)), n.add(step, number(n, 1)));
}

} // namespace

Operators activationOperators() {
  return {
      {"Elu", elu},
      {"Gelu", gelu},
      {"HardSigmoid", hardSigmoid},
      {"LeakyRelu", leakyRelu},
      {"PRelu", parametricRelu},
      {"Relu", relu},
      {"Selu", [](Node &n) { return n.mul(elu(n), parameter(n, "gamma")); }},
      {"Sigmoid", sigmoid},
      {"Softplus", softplus},
      {"Softsign", softsign},
  };
}

} // namespace stagecut::importer
