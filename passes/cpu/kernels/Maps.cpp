// Kernels without an anchor: maps, and copies from one layout to another.

#include "passes/cpu/kernels/Builders.h"
#include "passes/cpu/kernels/Nest.h"
#include "passes/cpu/kernels/Packing.h"

namespace stagecut::cpu {
namespace {

/// Whether neighbours in `input` lie along another axis than in the result, and
/// both axes are long enough to exchange them in whole vectors.
bool liesAcross(const Kernel &kernel, const Operand &input) {
  int64_t along = kernel.result().innerAxis();
  int64_t across = input.layout.innerAxis();
  auto isLong = [&](int64_t axis) {
    return input.layout.shape[axis].upperBound() >= kernel.e.lanes();
  };
  return !kernel.e.plain && input.base.element.isF32() && across != along &&
         across != Lanes::noAxis && input.layout.strides[across] == 1 &&
         input.layout.varies(along) && isLong(along) && isLong(across);
}

/// Takes the provided input through a small panel, so that both it and the
/// results are touched a cache line at a time.
void emitTransposing(Kernel &kernel) {
  constexpr int64_t columns = cacheLineBytes / sizeof(float);
  constexpr int64_t rows = 64;
  Emitter &e = kernel.e;
  const Operand &input = kernel.input(kernel.provided);
  ArrayRef<Dim> shape = input.layout.shape;
  int64_t along = kernel.result().innerAxis();
  int64_t across = input.layout.innerAxis();
  graph::AxisOrder others = graph::plainOrder(shape.size());
  llvm::erase_if(others,
                 [&](int64_t axis) { return axis == along || axis == across; });

  Pointer panel = e.scratch(e.getF32Type(), rows * columns);
  Shape items{product(input.layout.select(others).shape),
              ceilDiv(shape[across], rows), ceilDiv(shape[along], columns)};
  e.share(e.size(product(items)), [&](Index item, Index) {
    Indices digits = e.split(item, items);
    Index firstRow = digits[1] * rows;
    Index rowCount = min(e.size(shape[across]) - firstRow, rows);
    emitPacking(e,
                {input.at({{others, digits[0]}, {{across}, firstRow}}),
                 input.layout.select({across, along})},
                digits[2], columns, panel, rowCount);
    forPanelColumns(
        e, digits[2], columns, shape[along], [&](Index column, int64_t width) {
          e.loop(0, rowCount, 1, [&](Index row) {
            kernel.finish({{others, digits[0]},
                           {{across}, firstRow + row},
                           {{along}, digits[2] * columns + column}},
                          {along, width},
                          (panel + row * columns + column).load(width));
          });
        });
  });
}

} // namespace

void emitMaps(Kernel &kernel) {
  kernel.mergeAxes();
  for (Value argument : kernel.op.getBody()->getArguments())
    if (liesAcross(kernel, kernel.input(argument))) {
      kernel.provided = argument;
      return emitTransposing(kernel);
    }
  Nest{kernel.e.lanes(2)}.emit(kernel,
                               [](ArrayRef<Index>, Lanes) { return Value(); });
}

} // namespace stagecut::cpu
