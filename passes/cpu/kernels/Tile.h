// The register tile, which does all the multiplying of matmul, convolution and
// attention.
//
// A tile multiplies a few rows of the left operand by one panel of the right.
// Its sums stay in registers over the whole depth: each step loads a row of the
// panel, and adds its product with one broadcast element of each left row.

#ifndef STAGECUT_PASSES_CPU_KERNELS_TILE_H
#define STAGECUT_PASSES_CPU_KERNELS_TILE_H

#include "passes/cpu/kernels/Packing.h"

namespace stagecut::cpu {

/// Brings the panel that follows the present one into the cache. Each of the
/// tiles that use the present one fetches a part, so that the weights arrive
/// from memory at an even rate while the arithmetic goes on.
struct Lookahead {
  /// This tile's place among them, and their number, which is usually `usual`.
  Index tile, tiles;
  int64_t usual;
};

struct TileJob {
  /// The start of each left row.
  SmallVector<Pointer> rows;
  /// The way along a left row.
  graph::Layout depth;
  Pointer panel;
  int64_t columns;
  /// Gets the sums, in rows that are `sumStride` apart.
  Pointer sums;
  Index sumStride;
  std::optional<Lookahead> lookahead = std::nullopt;
};

void emitTile(Emitter &e, const TileJob &job);

/// Cuts rows into tiles whose heights differ by one at most, so that no tile is
/// left with too few rows to keep the processor busy.
class RowTiles {
public:
  RowTiles(Emitter &e, const Dim &rows, int64_t maxHeight);

  const Dim count;
  Index firstRow(Index tile) const { return tile * least + min(tile, taller); }
  Index height(Index tile) const { return least + less(tile, taller); }

  /// Emits `tile`, with code for each height that it can have. `rowAt` gives
  /// the start of a row, and `job` everything else.
  void emit(Index tile, function_ref<Pointer(Index row)> rowAt,
            TileJob job) const;

private:
  Emitter &e;
  Index least, taller;
  /// From the tallest down.
  SmallVector<int64_t> heights;
};

/// Groups tiles into blocks of nearly equal size, each to be kept in the cache
/// while all panels pass by.
struct TileBlocks {
  TileBlocks(Emitter &e, const RowTiles &tiles, int64_t maxTiles);

  Index firstTile(Index block) const { return block * tileCount / blockCount; }

  Dim count;
  Index tileCount, blockCount;
  /// Tiles in a block, with every symbol at its maximum.
  int64_t usual;
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_KERNELS_TILE_H
