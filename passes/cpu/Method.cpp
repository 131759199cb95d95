#include "passes/cpu/Method.h"

#include "passes/cpu/Contraction.h"
#include "passes/cpu/Winograd.h"

namespace stagecut::cpu {
namespace {

using program::Algorithm;

/// Each row needs a general register for its address.
constexpr int64_t maxTileRows = 8;
constexpr int64_t maxTileVectors = 4;

/// The best tile for `count` products of [rows, depth] and [depth, columns].
Method chooseTile(Algorithm algorithm, const Dim &count, const Dim &rows,
                  const Dim &depth, const Dim &columns, const Target &target) {
  Method best{algorithm};
  for (int64_t vectors = 1; vectors <= maxTileVectors; ++vectors) {
    // Besides the accumulators: a row of the panel, a broadcast, a product.
    int64_t spare = target.vectorRegisters - vectors - (target.hasFma ? 1 : 2);
    int64_t tileRows = std::min(spare / vectors, maxTileRows);
    int64_t tileColumns = vectors * target.floatLanes();

    double tiles = std::max(real(ceilDiv(rows, tileRows)), 1.0);
    double height = real(rows) / tiles;
    auto width = static_cast<double>(vectors);
    double step = std::max({height * width / nominal::vectorOpsPerCycle,
                            (height + width) / nominal::loadsPerCycle,
                            nominal::fmaLatency});
    // The panel streams from the second cache, which favours narrow tiles.
    step += width / 16;
    double panels = real(count) * real(ceilDiv(columns, tileColumns));
    double arithmetic = tiles * (step * real(depth) + 2 * height * width);
    double traffic =
        4 * real(depth * tileColumns) /
        (algorithm == Algorithm::Tiled ? nominal::cacheBytesPerCycle
                                       : nominal::memoryBytesPerCycle);
    // Weights arrive during the arithmetic, though never wholly for free.
    double cycles = panels * (algorithm == Algorithm::Tiled
                                  ? arithmetic + traffic
                                  : std::max(arithmetic, traffic) +
                                        std::min(arithmetic, traffic) / 8);
    if (best.tileRows == 0 || cycles < best.cycles)
      best = {algorithm, tileRows, tileColumns, 0, cycles};
  }
  return best;
}

bool suitsWinograd(graph::ConvOp conv) {
  static constexpr std::array<int64_t, 2> ones{1, 1};
  return conv.getGroups() == 1 && conv.getStrides() == ArrayRef(ones) &&
         conv.getDilations() == ArrayRef(ones) &&
         graph::shapeOf(conv.getFilter()).drop_front(2) == ArrayRef<Dim>{3, 3};
}

Method planWinograd(graph::ConvOp conv, int64_t size, const Target &target) {
  ArrayRef<Dim> result = graph::shapeOf(conv);
  Dim inputs = graph::shapeOf(conv.getInput())[1];
  Dim patches = result[0] * ceilDiv(result[2], size) * ceilDiv(result[3], size);
  int64_t points = (size + 2) * (size + 2);
  Method method = chooseTile(Algorithm::Winograd, points, patches, inputs,
                             result[1], target);
  method.winograd = size;
  // Each transformed vector takes a few additions, a store and a load.
  constexpr double cyclesPerVector = 6;
  method.cycles += cyclesPerVector * real(patches * points) *
                   real(ceilDiv(inputs, target.floatLanes()) +
                        ceilDiv(result[1], target.floatLanes()));
  return method;
}

Method planAttention(graph::AttentionOp attention, const Target &target) {
  ArrayRef<Dim> query = graph::shapeOf(attention.getQuery());
  ArrayRef<Dim> value = graph::shapeOf(attention.getValue());
  Dim heads = product(query.drop_back(2));
  const Dim &queries = query[query.size() - 2];
  const Dim &keys = value[value.size() - 2];
  // One tile serves both products, and the values have the fewest columns.
  Method method =
      chooseTile(Algorithm::Tiled, heads, queries, keys, value.back(), target);
  constexpr double softmaxCyclesPerVector = 10;
  method.cycles *= 1 + real(query.back()) / std::max(real(value.back()), 1.0);
  method.cycles += softmaxCyclesPerVector * real(heads) * real(queries) *
                   real(ceilDiv(keys, target.floatLanes()) + 4);
  return method;
}

} // namespace

bool isDepthwise(graph::ConvOp conv) {
  ArrayRef<Dim> filter = graph::shapeOf(conv.getFilter());
  return filter[0] == conv.getGroupsAttr().getInt() && filter[1] == 1;
}

Method chooseMethod(Operation *op, const graph::Layout &rhs, bool isWeight,
                    const Target &target) {
  if (auto attention = dyn_cast<graph::AttentionOp>(op))
    return planAttention(attention, target);
  auto conv = dyn_cast<graph::ConvOp>(op);
  if (!graph::elementTypeOf(op->getResult(0)).isF32() ||
      (conv && isDepthwise(conv)))
    return {};

  Contraction c(op, graph::Layout::plain(graph::shapeOf(op->getOperand(0))),
                rhs);
  isWeight &= c.rhs.isStatic();
  Method best =
      chooseTile(isWeight ? Algorithm::Packed : Algorithm::Tiled, c.batches(),
                 c.rows(), c.depth(), c.columns(), target);
  if (conv && isWeight && suitsWinograd(conv))
    for (int64_t size = 2; size <= WinogradMatrices::maxSize; ++size)
      if (Method method = planWinograd(conv, size, target);
          method.cycles < best.cycles)
        best = method;
  return best;
}

} // namespace stagecut::cpu
