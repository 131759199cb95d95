#include "passes/cpu/kernels/Packing.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace stagecut::cpu {

/// Exchanges the rows and columns of a square of vectors. Each round
/// interleaves the upper rows with the lower, which rotates the bits of each
/// position.
static Values transpose(Emitter &e, Values rows) {
  int64_t size = std::ssize(rows);
  for (int64_t round = 1; round < size; round *= 2) {
    Values next;
    for (int64_t row = 0; row < size; ++row) {
      SmallVector<int64_t> lanes;
      for (int64_t lane = 0; lane < size; ++lane)
        lanes.push_back(row % 2 * size / 2 + lane / 2 + lane % 2 * size);
      next.push_back(vector::ShuffleOp::create(
          e, rows[row / 2], rows[row / 2 + size / 2], lanes));
    }
    rows = next;
  }
  return rows;
}

void emitPacking(Emitter &e, const Operand &matrix, Index number,
                 int64_t columns, Pointer panel,
                 std::optional<Index> rowCount) {
  int64_t lanes = e.target.floatLanes();
  graph::Layout rows = matrix.layout;
  Dim total = rows.shape.pop_back_val();
  Index columnStride = e.size(rows.strides.pop_back_val());
  Index depth = rowCount ? *rowCount : e.size(product(rows.shape));
  Index valid = e.size(total) - number * columns;
  Pointer start = matrix.base + number * columns * columnStride;

  auto packWhole = [&] {
    // A transposed matrix is read along its depth, a square at a time.
    Index done = 0;
    if (rows.isContiguous() && !columnStride.is(1)) {
      done = depth - depth % lanes;
      e.loop(0, columns, lanes, [&](Index column) {
        e.loop(0, done, lanes, [&](Index row) {
          Values square;
          for (int64_t lane = 0; lane < lanes; ++lane)
            square.push_back(
                (start + (column + lane) * columnStride + row).load(lanes));
          square = transpose(e, square);
          for (int64_t lane = 0; lane < lanes; ++lane)
            (panel + (row + lane) * columns + column).store(square[lane]);
        });
      });
    }
    e.loop(done, depth, 1, [&](Index row) {
      (panel + row * columns)
          .store((start + e.locate(row, rows)).load(columns, columnStride));
    });
  };
  auto packPart = [&] {
    e.loop(0, depth, 1, [&](Index row) {
      Pointer source = start + e.locate(row, rows);
      (panel + row * columns).store(e.splat(0, columns));
      e.forVectors(valid, lanes, [&](Index column, int64_t width) {
        (panel + row * columns + column)
            .store((source + column * columnStride).load(width, columnStride));
      });
    });
  };
  e.when(divideExactly(total, columns) ? 0 : less(valid, columns), packPart,
         packWhole);
}

void forPanelColumns(Emitter &e, Index number, int64_t columns,
                     const Dim &total,
                     function_ref<void(Index, int64_t)> body) {
  Index rest = e.size(total) % columns;
  e.when(
      rest.is(0) ? 1 : less(number, e.size(total) / columns),
      [&] { body(0, columns); },
      [&] { e.forVectors(rest, e.target.floatLanes(), body); });
}

} // namespace stagecut::cpu
