#include "passes/cpu/kernels/Tile.h"

namespace stagecut::cpu {
namespace {

constexpr int64_t usualUnrolling = 4;
constexpr int64_t maxUnrolling = 8;
constexpr int64_t floatsPerLine = cacheLineBytes / sizeof(float);

} // namespace

void emitTile(Emitter &e, const TileJob &job) {
  int64_t lanes = e.target.floatLanes();
  int64_t vectors = job.columns / lanes;
  // The innermost run of the depth is unrolled, and the others form one loop.
  graph::Layout outer = job.depth.coalesced();
  bool hasRun = outer.rank() > 0;
  Index run = hasRun ? e.size(outer.shape.pop_back_val()) : 1;
  Index runStride = hasRun ? e.size(outer.strides.pop_back_val()) : 0;
  int64_t unrolling = run.constant().value_or(0);
  if (unrolling < 1 || unrolling > maxUnrolling)
    unrolling = usualUnrolling;

  Index depth = e.size(product(job.depth.shape));
  int64_t lines = 0;
  Index pace;
  Pointer ahead;
  if (job.lookahead) {
    lines = llvm::divideCeilSigned(unrolling * job.columns,
                                   job.lookahead->usual * floatsPerLine);
    pace = min(ceilDiv(job.columns, job.lookahead->tiles),
               lines * floatsPerLine / unrolling);
    ahead = job.panel + (job.columns + job.lookahead->tile * pace) * depth;
  }

  auto addRun = [&](Index number, ValueRange initial) {
    Index start = e.locate(number, outer);
    auto addSteps = [&](int64_t count) {
      return [&, count](Index first, ValueRange before) {
        Index panelRow = number * run + first;
        for (int64_t line = 0; line < lines && count == unrolling; ++line)
          (ahead + panelRow * pace + line * floatsPerLine).prefetch();
        Pointer right = job.panel + panelRow * job.columns;
        Values sums(before);
        for (int64_t step = 0; step < count; ++step) {
          Values panel;
          for (int64_t vector = 0; vector < vectors; ++vector)
            panel.push_back(
                (right + (step * job.columns + vector * lanes)).load(lanes));
          for (auto [row, left] : llvm::enumerate(job.rows)) {
            Value x = (left + start + first * runStride + step * runStride)
                          .load(lanes, 0);
            for (int64_t vector = 0; vector < vectors; ++vector) {
              Value &sum = sums[row * vectors + vector];
              sum = e.fma(x, panel[vector], sum);
            }
          }
        }
        return sums;
      };
    };
    Index whole = run - run % unrolling;
    return e.fold(whole, run, 1,
                  e.fold(0, whole, unrolling, initial, addSteps(unrolling)),
                  addSteps(1));
  };
  Values sums =
      e.fold(0, e.size(product(outer.shape)), 1,
             Values(job.rows.size() * vectors, e.splat(0, lanes)), addRun);
  for (int64_t number = 0; number < std::ssize(sums); ++number)
    (job.sums + number / vectors * job.sumStride + number % vectors * lanes)
        .store(sums[number]);
}

RowTiles::RowTiles(Emitter &e, const Dim &rows, int64_t maxHeight)
    : count(ceilDiv(rows, maxHeight)), e(e) {
  Index divisor = max(e.size(count), 1);
  least = e.size(rows) / divisor;
  taller = e.size(rows) % divisor;
  // Few rows make low tiles. From maxHeight^2 rows on, only two heights occur.
  int64_t fewest = std::max<int64_t>(rows.lowerBound(), 1);
  int64_t most = std::min(rows.upperBound(), fewest + maxHeight * maxHeight);
  for (int64_t total = fewest; total <= most; ++total) {
    int64_t tiles = llvm::divideCeilSigned(total, maxHeight);
    heights.append({total / tiles, llvm::divideCeilSigned(total, tiles)});
  }
  llvm::sort(heights, std::greater());
  heights.erase(llvm::unique(heights), heights.end());
}

void RowTiles::emit(Index tile, function_ref<Pointer(Index)> rowAt,
                    TileJob job) const {
  Index first = firstRow(tile);
  Index actual = height(tile);
  std::function<void(ArrayRef<int64_t>)> dispatch =
      [&](ArrayRef<int64_t> left) {
        if (left.empty())
          return;
        e.when(
            left.size() == 1 ? 1 : equal(actual, left.front()),
            [&] {
              job.rows.clear();
              for (int64_t row = 0; row < left.front(); ++row)
                job.rows.push_back(rowAt(first + row));
              emitTile(e, job);
            },
            [&] { dispatch(left.drop_front()); });
      };
  dispatch(heights);
}

TileBlocks::TileBlocks(Emitter &e, const RowTiles &tiles, int64_t maxTiles)
    : count(tiles.count.upperBound() <= maxTiles
                ? 1
                : ceilDiv(tiles.count, maxTiles)),
      tileCount(e.size(tiles.count)), blockCount(e.size(count)),
      usual(std::max<int64_t>(floorDiv(tiles.count, count).atMaxima(), 1)) {}

} // namespace stagecut::cpu
