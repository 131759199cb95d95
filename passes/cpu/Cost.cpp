#include "passes/cpu/Cost.h"

#include "passes/cpu/Method.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stagecut::cpu {
namespace {

using graph::Scalar;

constexpr double wakeUpSeconds = 5e-6;

double elements(Value tensor) {
  return real(graph::typeOf(tensor).getNumElements());
}

/// Instructions for one vector of results.
double vectorOps(Scalar function, const Target &target) {
  if (function == Scalar::Div || function == Scalar::Sqrt)
    return 7;
  if (function == Scalar::Exp || function == Scalar::Log ||
      function == Scalar::Erf || function == Scalar::Tanh)
    return 20;
  bool callsLibrary = (function > Scalar::Exp && function <= Scalar::Atanh) ||
                      function == Scalar::Pow || function == Scalar::Rem;
  return callsLibrary ? 40.0 * static_cast<double>(target.floatLanes()) : 1;
}

/// The operations that `op` stands for, and the instructions that each takes.
std::pair<double, double> countWork(Operation *op, const Target &target) {
  using Work = std::pair<double, double>;
  double results = elements(op->getResult(0));
  double inputs = elements(op->getOperand(0));
  return TypeSwitch<Operation *, Work>(op)
      .Case([&](graph::MapOp map) {
        return Work{results, vectorOps(map.getFunction(), target)};
      })
      .Case([&](graph::MatmulOp matmul) {
        return Work{2 * results * real(graph::shapeOf(matmul.getLhs()).back()),
                    2};
      })
      .Case([&](graph::ConvOp conv) {
        Dim depth = product(graph::shapeOf(conv.getFilter()).drop_front());
        return Work{2 * results * real(depth), 2};
      })
      .Case([&](graph::AttentionOp attention) {
        double keys = real(graph::shapeOf(attention.getKey()).back());
        return Work{2 * (inputs + results) * keys, 1};
      })
      .Case([&](graph::PoolOp pool) {
        return Work{results * real(product(Shape(pool.getWindow()))), 4};
      })
      .Case([&](graph::SoftmaxOp) { return Work{inputs, 24}; })
      .Case([&](graph::NormalizeOp) { return Work{inputs, 8}; })
      .Case<graph::ReduceOp, graph::CumsumOp>(
          [&](Operation *) { return Work{inputs, 4}; })
      .Default(Work{0, 0});
}

} // namespace

Cost estimateCost(Operation *op, const Target &target) {
  if (op->getNumRegions() != 0) {
    Cost total;
    for (Operation &inner : op->getRegion(0).getOps()) {
      Cost cost = estimateCost(&inner, target);
      total = {total.flops + cost.flops, total.seconds + cost.seconds};
    }
    return total;
  }
  if (!isa<graph::PlacedOp>(op) || graph::isView(op))
    return {};

  auto [flops, instructions] = countWork(op, target);
  double cycles = flops * instructions / nominal::vectorOpsPerCycle /
                  static_cast<double>(target.floatLanes());
  if (isa<graph::MatmulOp, graph::ConvOp, graph::AttentionOp>(op)) {
    // What the right operand will be is not known yet, but is mostly a weight.
    Method method = chooseMethod(
        op, graph::Layout::plain(graph::shapeOf(op->getOperand(1))),
        /*isWeight=*/true, target);
    if (method.tileRows != 0)
      cycles = method.cycles;
  } else if (!isa<graph::MapOp>(op)) {
    cycles += 4 * elements(op->getResult(0)) / nominal::cacheBytesPerCycle;
  }
  return {flops, cycles / nominal::cyclesPerSecond};
}

double estimateTransferSeconds(int64_t bytes) {
  return wakeUpSeconds + static_cast<double>(bytes) /
                             nominal::memoryBytesPerCycle /
                             nominal::cyclesPerSecond;
}

} // namespace stagecut::cpu
