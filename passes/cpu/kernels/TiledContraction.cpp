// Matmul and convolution on register tiles.
//
// An item of work is one panel times one block of row tiles. The panels of a
// block are consecutive items, so threads divide the columns where there are
// few rows, and the rows where there are many.

#include "passes/cpu/Contraction.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Tile.h"

namespace stagecut::cpu {

void emitTiledContraction(Kernel &kernel) {
  Emitter &e = kernel.e;
  const Operand &lhs = kernel.input(kernel.anchor->getOperand(0));
  const Operand &rhs = kernel.input(kernel.anchor->getOperand(1));
  Contraction c(kernel.anchor, lhs.layout, rhs.layout);
  bool isPacked = kernel.op.getAlgorithm() == program::Algorithm::Packed;
  int64_t height = kernel.op.getTileRows();
  int64_t columns = kernel.op.getTileColumns();
  Dim panels = ceilDiv(c.columns(), columns);

  // Weights that fit the second cache stay there, and pass by one tile whose
  // rows stay in the first. Otherwise the rows take the second cache.
  int64_t cacheFloats = e.target.l2Bytes / 2 / 4;
  int64_t depth = std::max<int64_t>(c.depth().upperBound(), 1);
  bool weightsStay =
      isPacked && depth * (panels * columns).upperBound() <= cacheFloats / 2;
  // Long rows overflow it in any case, and then the weights should come from
  // memory as seldom as possible.
  constexpr int64_t minStreamingTiles = 24;
  RowTiles tiles(e, c.rows(), height);
  TileBlocks blocks(e, tiles,
                    weightsStay ? 1
                                : std::max(cacheFloats / (depth * height),
                                           minStreamingTiles));

  Pointer sums = e.scratch(e.getF32Type(), height * columns);
  Pointer ownPanel = e.scratch(e.getF32Type(), isPacked ? 0 : depth * columns);
  Shape items{c.batches(), blocks.count, panels};
  e.share(e.size(product(items)), [&](Index item, Index) {
    Indices digits = e.split(item, items);
    Index batch = digits[0];
    Index number = digits[2];
    Pointer panel = ownPanel;
    if (isPacked) {
      panel = rhs.base +
              (batch * e.size(panels) + number) * e.size(c.depth() * columns);
    } else {
      graph::AxisOrder axes = graph::plainOrder(c.rhs.rank());
      ArrayRef<int64_t> all(axes);
      Index offset =
          e.locate(batch, c.rhs.select(all.take_front(c.lhsBatch.rank())));
      emitPacking(
          e,
          {rhs.base + offset, c.rhs.select(all.drop_front(c.lhsBatch.rank()))},
          number, columns, panel);
    }
    Pointer left =
        lhs.base + e.size(c.lhsBatch.offset) + e.locate(batch, c.lhsBatch);
    Index firstColumn = number * columns;
    if (c.batchAxes.empty())
      firstColumn = firstColumn + batch * e.size(c.columns());

    Index firstTile = blocks.firstTile(digits[1]);
    Index endTile = blocks.firstTile(digits[1] + 1);
    e.loop(firstTile, endTile, 1, [&](Index tile) {
      Index rows = tiles.height(tile);
      auto at = [&, first = tiles.firstRow(tile)](Index row,
                                                  Index column) -> Position {
        return {{c.batchAxes, batch},
                {c.rowAxes, first + row},
                {{c.columnAxis}, firstColumn + column}};
      };
      // The rows of a panel are too far apart for the processor to foresee.
      e.loop(0, rows, 1, [&](Index row) {
        kernel.prefetch(at(row, 0), {c.columnAxis, columns});
      });

      TileJob job{{}, c.lhsDepth, panel, columns, sums, columns};
      // A lone tile reads at the speed of memory, which the processor foresees.
      if (isPacked && blocks.usual > 1)
        job.lookahead = {tile - firstTile, endTile - firstTile, blocks.usual};
      tiles.emit(
          tile, [&](Index row) { return left + e.locate(row, c.lhsRows); },
          job);

      forPanelColumns(
          e, number, columns, c.columns(), [&](Index column, int64_t width) {
            e.loop(0, rows, 1, [&](Index row) {
              kernel.finish(at(row, column), {c.columnAxis, width},
                            (sums + row * columns + column).load(width));
            });
          });
    });
  });
}

} // namespace stagecut::cpu
