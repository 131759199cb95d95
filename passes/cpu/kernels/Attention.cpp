// Attention without the matrix of all scores. A thread packs the keys and
// values of a head once. Then each tile of queries goes through its scores,
// their softmax and the sum of values while those few rows are in the first
// cache.

#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Tile.h"

namespace stagecut::cpu {

void emit(Kernel &kernel, graph::AttentionOp op) {
  Emitter &e = kernel.e;
  int64_t height = kernel.op.getTileRows();
  int64_t columns = kernel.op.getTileColumns();
  int64_t columnAxis = kernel.result().rank() - 1;
  int64_t rowAxis = columnAxis - 1;
  graph::AxisOrder headAxes = graph::plainOrder(rowAxis);
  auto matrixOf = [&](Value tensor, Index head) {
    const Operand &all = kernel.input(tensor);
    return Operand{all.at({{headAxes, head}}),
                   all.layout.select({rowAxis, columnAxis})};
  };

  /// The right operand of one of the two products, and that product's rows.
  struct Product {
    Value tensor;
    Dim depth, panels;
    Pointer packed, sums;
    int64_t sumStride;
  };
  auto plan = [&](Value tensor) {
    Dim depth = graph::shapeOf(tensor)[rowAxis];
    Dim panels = ceilDiv(graph::shapeOf(tensor).back(), columns);
    int64_t width = panels.upperBound() * columns;
    // The extra line is room for emitExponentials, and spreads the rows over
    // the cache sets.
    int64_t stride = width + cacheLineBytes / 4;
    Pointer packed = e.scratch(e.getF32Type(), depth.upperBound() * width);
    return Product{tensor,
                   depth,
                   panels,
                   packed,
                   e.scratch(e.getF32Type(), height * stride),
                   stride};
  };
  Product scores = plan(op.getKey());
  Product results = plan(op.getValue());
  auto forPanels = [&](const Product &product,
                       function_ref<void(Index, Pointer)> body) {
    e.loop(0, e.size(product.panels), 1, [&](Index number) {
      body(number, product.packed + number * e.size(product.depth * columns));
    });
  };
  Pointer factors = e.scratch(e.getF32Type(), height);

  RowTiles tiles(e, kernel.result().shape[rowAxis], height);
  Shape items{product(kernel.result().select(headAxes).shape), tiles.count};
  e.share(e.size(product(items)), [&](Index item, Index isFirst) {
    Indices digits = e.split(item, items);
    Index head = digits[0];
    Index tile = digits[1];
    Index firstRow = tiles.firstRow(tile);
    Index keys = e.size(results.depth);
    auto at = [&](Index row, Index column) -> Position {
      return {{headAxes, head},
              {{rowAxis}, firstRow + row},
              {{columnAxis}, column}};
    };
    auto multiply = [&](const Operand &left, const Product &product) {
      forPanels(product, [&](Index number, Pointer panel) {
        tiles.emit(tile,
                   [&](Index row) { return left.base + row * left.stride(0); },
                   {{},
                    left.layout.select(1),
                    panel,
                    columns,
                    product.sums + number * columns,
                    product.sumStride});
      });
    };

    e.when(isFirst | equal(tile, 0), [&] {
      for (const Product *product : {&scores, &results})
        forPanels(*product, [&](Index number, Pointer panel) {
          emitPacking(e, matrixOf(product->tensor, head), number, columns,
                      panel);
        });
    });
    multiply(matrixOf(op.getQuery(), head), scores);

    e.loop(0, tiles.height(tile), 1, [&](Index row) {
      Pointer weights = scores.sums + row * scores.sumStride;
      Value sum = emitExponentials(
          e, weights, results.depth, [&](Index column, int64_t width) {
            Value score = (weights + column).load(width);
            Value scale = e.splat(op.getScale().convertToDouble(), width);
            if (!op.getMask())
              return e.mul(score, scale);
            return e.fma(score, scale,
                         kernel.input(op.getMask())
                             .load(at(row, column), {columnAxis, width}));
          });
      // The largest term is 1, so the sum is less only when there are no keys.
      Value one = e.splat(1, 1);
      (factors + row).store(e.div(one, e.atLeast(sum, one)));
      if (!op.getZeroNan())
        return;
      // Softmax of a fully masked row is NaN, which the model turns into zero.
      e.when(e.firstLane(e.isNan(sum)), [&] {
        (factors + row).store(one);
        e.loop(0, keys, e.lanes(), [&](Index column) {
          (weights + column).store(e.splat(0, e.lanes()));
        });
      });
    });

    multiply({scores.sums + (0 - firstRow) * scores.sumStride,
              {{height, results.depth}, {scores.sumStride, 1}}},
             results);
    e.loop(0, tiles.height(tile), 1, [&](Index row) {
      Pointer sums = results.sums + row * results.sumStride;
      e.forVectors(e.size(kernel.result().shape.back()), e.lanes(2),
                   [&](Index column, int64_t width) {
                     Value sum = (sums + column).load(width);
                     kernel.finish(at(row, column), {columnAxis, width},
                                   e.mul(sum, (factors + row).load(width, 0)));
                   });
    });
  });
}

} // namespace stagecut::cpu
