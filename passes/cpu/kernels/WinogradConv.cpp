// A 3 by 3 convolution by Winograd's algorithm; see ../Winograd.h.
//
// The result is cut into square patches. The input of each patch is transformed
// into points, and for each point the patches times the transformed filter are
// a matmul over the channels. A thread transforms a block of patches, then
// takes one panel of output channels after another through all points and back.

#include "passes/cpu/Winograd.h"
#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Tile.h"

namespace stagecut::cpu {
namespace {

using Matrix = WinogradMatrices::Matrix;

/// The sum of every `step`-th product from `first` on; null if all are zero.
Value dot(Emitter &e, ArrayRef<double> weights, ArrayRef<Value> values,
          size_t first, size_t step) {
  SmallVector<size_t> terms;
  for (size_t i = first; i < weights.size(); i += step)
    if (weights[i] != 0)
      terms.insert(weights[i] == 1 ? terms.begin() : terms.end(), i);
  Value sum;
  for (size_t i : terms) {
    Value weight = e.splat(weights[i], widthOf(values[i]));
    if (!sum)
      sum = e.mul(values[i], weight);
    else if (std::abs(weights[i]) == 1)
      sum = weights[i] > 0 ? e.add(sum, values[i]) : e.sub(sum, values[i]);
    else
      sum = e.fma(values[i], weight, sum);
  }
  return sum;
}

/// The rows for the points p and -p differ only in the signs of every other
/// term, so two half sums serve both.
Values multiply(Emitter &e, const Matrix &matrix, ArrayRef<Value> values) {
  Values results;
  while (results.size() < matrix.size()) {
    ArrayRef<double> row = matrix[results.size()];
    std::vector<double> mirrored = row;
    for (size_t i = 1; i < row.size(); i += 2)
      mirrored[i] = -mirrored[i];
    if (results.size() + 1 == matrix.size() ||
        matrix[results.size() + 1] != mirrored) {
      results.push_back(dot(e, row, values, 0, 1));
      continue;
    }
    Value even = dot(e, row, values, 0, 2);
    Value odd = dot(e, row, values, 1, 2);
    results.append({e.add(even, odd), e.sub(even, odd)});
  }
  return results;
}

/// Applies `matrix` along both axes of a square.
void transform(Emitter &e, const Matrix &matrix,
               function_ref<Value(int64_t, int64_t)> load,
               function_ref<void(int64_t, int64_t, Value)> store) {
  int64_t inputs = std::ssize(matrix.front());
  SmallVector<Values> halfway(matrix.size());
  for (int64_t y = 0; y < inputs; ++y) {
    Values row;
    for (int64_t x = 0; x < inputs; ++x)
      row.push_back(load(y, x));
    for (auto [column, value] : llvm::zip(halfway, multiply(e, matrix, row)))
      column.push_back(value);
  }
  for (auto [x, column] : llvm::enumerate(halfway))
    for (auto [y, value] : llvm::enumerate(multiply(e, matrix, column)))
      store(static_cast<int64_t>(y), static_cast<int64_t>(x), value);
}

class WinogradBuilder {
public:
  explicit WinogradBuilder(Kernel &kernel)
      : kernel(kernel), e(kernel.e), conv(cast<graph::ConvOp>(kernel.anchor)),
        input(kernel.input(conv.getInput())), result(kernel.result().shape),
        size(kernel.op.getWinograd()), span(size + 2), matrices(size),
        columns(kernel.op.getTileColumns()),
        channels(input.layout.shape[1].getConstantTerm()),
        // A line more than needed keeps the points in different cache sets.
        pointStride(static_cast<int64_t>(llvm::alignTo(channels, 32)) + 16),
        patches{result[0], ceilDiv(result[2], size), ceilDiv(result[3], size)} {
  }

  void emit() {
    int64_t points = span * span;
    int64_t height = kernel.op.getTileRows();
    // Fewer tiles than this would fetch the filter faster than memory can.
    constexpr int64_t minTiles = 4;
    int64_t maxTiles = std::max(
        e.target.l2Bytes / 2 / (4 * height * points * pointStride), minTiles);
    RowTiles tiles(e, product(patches), height);
    TileBlocks blocks(e, tiles, maxTiles);
    Type f32 = e.getF32Type();
    Pointer transformed =
        e.scratch(f32, maxTiles * height * points * pointStride);
    Pointer sums = e.scratch(f32, maxTiles * height * points * columns);
    outputs = e.scratch(f32, size * size * columns);
    zeros = e.scratch(f32, channels);
    e.forVectors(channels, e.lanes(), [&](Index channel, int64_t width) {
      (zeros + channel).store(e.splat(0, width));
    });

    Shape items{blocks.count, ceilDiv(result[1], columns)};
    e.share(e.size(product(items)), [&](Index item, Index isFirst) {
      Indices digits = e.split(item, items);
      Index number = digits[1];
      Index firstTile = blocks.firstTile(digits[0]);
      Index endTile = blocks.firstTile(digits[0] + 1);
      Index first = tiles.firstRow(firstTile);
      Index end = tiles.firstRow(endTile);
      auto pointsOf = [&](Index patch) {
        return transformed + (patch - first) * (points * pointStride);
      };
      auto sumsOf = [&](Index patch) {
        return sums + (patch - first) * (points * columns);
      };

      e.when(isFirst | equal(number, 0), [&] {
        e.loop(first, end, 1,
               [&](Index patch) { transformInput(patch, pointsOf(patch)); });
      });
      e.loop(0, points, 1, [&](Index point) {
        Pointer panel = kernel.input(conv.getFilter()).base +
                        (number * points + point) * (channels * columns);
        e.loop(firstTile, endTile, 1, [&](Index tile) {
          tiles.emit(
              tile,
              [&](Index patch) {
                return pointsOf(patch) + point * pointStride;
              },
              {{},
               {{channels}, {1}},
               panel,
               columns,
               sumsOf(tiles.firstRow(tile)) + point * columns,
               points * columns,
               Lookahead{tile - firstTile, endTile - firstTile, blocks.usual}});
        });
      });
      e.loop(first, end, 1, [&](Index patch) {
        transformOutput(patch, number, sumsOf(patch));
      });
    });
  }

private:
  void transformInput(Index patch, Pointer points) {
    Indices at = e.split(patch, patches);
    SmallVector<Pointer> pixels;
    for (int64_t pixel = 0; pixel < span * span; ++pixel) {
      Index y = at[1] * size - e.size(conv.getLow()[0]) + pixel / span;
      Index x = at[2] * size - e.size(conv.getLow()[1]) + pixel % span;
      Index inside = inRange(y, e.size(input.layout.shape[2])) &
                     inRange(x, e.size(input.layout.shape[3]));
      pixels.push_back(
          select(inside, input.at(positionOf({at[0], 0, y, x})), zeros));
    }
    e.forVectors(channels, e.lanes(), [&](Index channel, int64_t width) {
      transform(
          e, matrices.input,
          [&](int64_t y, int64_t x) {
            return (pixels[y * span + x] + channel).load(width);
          },
          [&](int64_t y, int64_t x, Value value) {
            (points + channel + (y * span + x) * pointStride).store(value);
          });
    });
  }

  void transformOutput(Index patch, Index panel, Pointer sums) {
    e.loop(0, columns, e.lanes(), [&](Index column) {
      transform(
          e, matrices.output,
          [&](int64_t y, int64_t x) {
            return (sums + column + (y * span + x) * columns).load(e.lanes());
          },
          [&](int64_t y, int64_t x, Value value) {
            (outputs + column + (y * size + x) * columns).store(value);
          });
    });
    Indices at = e.split(patch, patches);
    Index top = at[1] * size;
    Index left = at[2] * size;
    forPanelColumns(
        e, panel, columns, result[1], [&](Index column, int64_t width) {
          e.loop(0, min(e.size(result[2]) - top, size), 1, [&](Index y) {
            e.loop(0, min(e.size(result[3]) - left, size), 1, [&](Index x) {
              kernel.finish(
                  positionOf(
                      {at[0], panel * columns + column, top + y, left + x}),
                  {1, width},
                  (outputs + (y * size + x) * columns + column).load(width));
            });
          });
        });
  }

  Kernel &kernel;
  Emitter &e;
  graph::ConvOp conv;
  const Operand &input;
  ArrayRef<Dim> result;
  /// The side of a patch in the result, and in the input.
  int64_t size, span;
  WinogradMatrices matrices;
  int64_t columns, channels, pointStride;
  Shape patches;
  Pointer outputs, zeros;
};

} // namespace

void emitWinogradConv(Kernel &kernel) { WinogradBuilder(kernel).emit(); }

} // namespace stagecut::cpu
