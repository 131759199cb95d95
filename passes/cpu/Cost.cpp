#include "passes/cpu/Cost.h"

#include "llvm/ADT/TypeSwitch.h"

namespace stagecut::cpu {
namespace {

using graph::Scalar;

// A nominal core. Cuts depend only on the ratios between these.
constexpr double cyclesPerSecond = 3e9;
constexpr double vectorOpsPerCycle = 2;
constexpr double memoryBytesPerSecond = 16e9;
constexpr double cacheBytesPerSecond = 40e9;
constexpr double wakeUpSeconds = 5e-6;

double elements(Value tensor) {
  return static_cast<double>(graph::typeOf(tensor).getNumElements().atMaxima());
}

double lastSize(Value tensor) {
  return static_cast<double>(graph::shapeOf(tensor).back().atMaxima());
}

/// Instructions for one vector of results.
double vectorOps(Scalar function, const Target &target) {
  if (function == Scalar::Div || function == Scalar::Sqrt)
    return 7;
  if (function == Scalar::Exp || function == Scalar::Erf ||
      function == Scalar::Tanh)
    return 20;
  bool callsLibrary = (function > Scalar::Exp && function <= Scalar::Atanh) ||
                      function == Scalar::Pow || function == Scalar::Rem;
  return callsLibrary ? 40.0 * static_cast<double>(target.floatLanes()) : 1;
}

} // namespace

Cost estimateCost(Operation *op, const Target &target) {
  Cost total;
  if (op->getNumRegions() != 0) {
    for (Operation &inner : op->getRegion(0).getOps()) {
      Cost cost = estimateCost(&inner, target);
      total = {total.flops + cost.flops, total.seconds + cost.seconds};
    }
    return total;
  }
  if (!isa<graph::PlacedOp>(op) || graph::isView(op))
    return total;

  double results = elements(op->getResult(0));
  double inputs = elements(op->getOperand(0));
  double laneOpsPerSecond = cyclesPerSecond * vectorOpsPerCycle *
                            static_cast<double>(target.floatLanes());
  auto contract = [&](double depth, Value weights) {
    double products = results * depth;
    return Cost{2 * products,
                std::max(products / laneOpsPerSecond,
                         4 * elements(weights) / memoryBytesPerSecond)};
  };
  auto sweep = [&](double count, double opsEach) {
    return Cost{count, count * opsEach / laneOpsPerSecond};
  };
  if (auto map = dyn_cast<graph::MapOp>(op))
    return sweep(results, vectorOps(map.getFunction(), target));

  total =
      TypeSwitch<Operation *, Cost>(op)
          .Case([&](graph::MatmulOp matmul) {
            return contract(lastSize(matmul.getLhs()), matmul.getRhs());
          })
          .Case([&](graph::ConvOp conv) {
            Dim depth = product(graph::shapeOf(conv.getFilter()).drop_front());
            return contract(static_cast<double>(depth.atMaxima()),
                            conv.getFilter());
          })
          .Case([&](graph::AttentionOp attention) {
            double keys = lastSize(attention.getKey());
            double scores =
                inputs / std::max(lastSize(attention.getQuery()), 1.0) * keys;
            double products = (inputs + results) * keys;
            return Cost{2 * products,
                        (products + 20 * scores) / laneOpsPerSecond};
          })
          .Case([&](graph::PoolOp pool) {
            Dim window = product(Shape(pool.getWindow()));
            return sweep(results * static_cast<double>(window.atMaxima()), 2);
          })
          .Case([&](graph::SoftmaxOp) { return sweep(inputs, 24); })
          .Case([&](graph::NormalizeOp) { return sweep(inputs, 8); })
          .Case<graph::ReduceOp, graph::CumsumOp>(
              [&](Operation *) { return sweep(inputs, 4); })
          .Default(Cost{});
  total.seconds += 4 * results / cacheBytesPerSecond;
  return total;
}

double estimateTransferSeconds(int64_t bytes) {
  return wakeUpSeconds + static_cast<double>(bytes) / memoryBytesPerSecond;
}

} // namespace stagecut::cpu
