#include "passes/link/WeightFile.h"

#include "passes/cpu/Winograd.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

namespace stagecut {
namespace {

/// Some axes of a weight's source, with strides in bytes.
struct Axes {
  ArrayRef<int64_t> shape, strides;

  Axes front(size_t count) const {
    return {shape.take_front(count), strides.take_front(count)};
  }
  Axes after(size_t count) const {
    return {shape.drop_front(count), strides.drop_front(count)};
  }
  /// Visits the address of each element in row-major order.
  void forEach(const char *start,
               function_ref<void(const char *)> visit) const {
    if (shape.empty())
      return visit(start);
    for (int64_t index = 0; index < shape.front(); ++index)
      after(1).forEach(start + index * strides.front(), visit);
  }
};

/// Sources need not be aligned.
float loadFloat(const char *address) {
  float value = 0;
  std::memcpy(&value, address, sizeof(value));
  return value;
}

void writePlain(format::FileWriter &file, const char *start, Axes axes,
                int64_t width) {
  size_t outer = axes.shape.size();
  if (outer > 0 && axes.strides.back() == width)
    width *= axes.shape[--outer];
  axes.front(outer).forEach(start,
                            [&](const char *run) { file.append(run, width); });
}

/// The panels of one matrix. `fill` gets the address of a panel's first column
/// and its number of columns, and writes them into a panel of zeros.
void writePanels(format::FileWriter &file, const char *start, Axes axes,
                 int64_t columns, int64_t rows,
                 function_ref<void(const char *, int64_t, float *)> fill) {
  std::vector<float> panel(rows * columns);
  for (int64_t first = 0; first < axes.shape.back(); first += columns) {
    int64_t count = std::min(columns, axes.shape.back() - first);
    if (count < columns)
      llvm::fill(panel, 0);
    fill(start + first * axes.strides.back(), count, panel.data());
    file.append(panel.data(), panel.size() * sizeof(float));
  }
}

void writePacked(format::FileWriter &file, const char *start, Axes axes,
                 int64_t columns) {
  Axes depth = axes.front(axes.shape.size() - 1);
  int64_t stride = axes.strides.back();
  writePanels(file, start, axes, columns, llvm::product_of(depth.shape),
              [&](const char *first, int64_t count, float *panel) {
                depth.forEach(first, [&](const char *row) {
                  for (int64_t column = 0; column < count; ++column)
                    panel[column] = loadFloat(row + column * stride);
                  panel += columns;
                });
              });
}

void writeTransformed(format::FileWriter &file, const char *start, Axes axes,
                      int64_t columns, int64_t size) {
  cpu::WinogradMatrices::Matrix matrix = cpu::WinogradMatrices(size).filter;
  int64_t inputs = axes.shape[2];
  auto dot = [](ArrayRef<double> row, const std::array<double, 3> &taps) {
    return row[0] * taps[0] + row[1] * taps[1] + row[2] * taps[2];
  };
  auto transform = [&](const char *filter, float *point) {
    std::array<std::array<double, 3>, 3> byColumn{};
    for (int64_t tap = 0; tap < 9; ++tap)
      byColumn[tap % 3][tap / 3] = loadFloat(
          filter + tap / 3 * axes.strides[0] + tap % 3 * axes.strides[1]);
    for (ArrayRef<double> y : matrix) {
      std::array row{dot(y, byColumn[0]), dot(y, byColumn[1]),
                     dot(y, byColumn[2])};
      for (ArrayRef<double> x : matrix) {
        *point = static_cast<float>(dot(x, row));
        point += inputs * columns;
      }
    }
  };
  writePanels(file, start, axes, columns, (size + 2) * (size + 2) * inputs,
              [&](const char *first, int64_t count, float *panel) {
                for (int64_t input = 0; input < inputs; ++input)
                  for (int64_t column = 0; column < count; ++column)
                    transform(first + input * axes.strides[2] +
                                  column * axes.strides[3],
                              panel + input * columns + column);
              });
}

/// A file is mapped for one weight at a time, so that the pages that have been
/// read do not add up.
llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
openSource(program::WeightOp weight) {
  if (std::optional<StringRef> path = weight.getFile())
    return llvm::MemoryBuffer::getFile(*path, /*IsText=*/false,
                                       /*RequiresNullTerminator=*/false);
  DenseElementsAttr value = weight.getValueAttr();
  if (value.getElementType().isInteger(1))
    return llvm::MemoryBuffer::getMemBufferCopy(
        std::string(value.value_begin<bool>(), value.value_end<bool>()));
  return llvm::MemoryBuffer::getMemBuffer(
      {value.getRawData().data(), value.getRawData().size()}, "a constant",
      /*RequiresNullTerminator=*/false);
}

LogicalResult writeWeight(program::WeightOp weight, format::FileWriter &file) {
  auto source = openSource(weight);
  if (!source)
    return emitError(weight.getLoc())
           << "cannot read weights from '" << weight.getFileAttr().getValue()
           << "': " << source.getError().message();

  int64_t width = graph::byteWidth(weight.getElement());
  SmallVector<int64_t> strides;
  Dim first = weight.getOffset();
  Dim end = first + width;
  for (auto [size, stride] :
       llvm::zip(weight.getShape(), weight.getStrides())) {
    strides.push_back((Dim(stride) * width).getConstantTerm());
    Dim &bound = stride < 0 ? first : end;
    bound = bound + Dim(size - 1) * strides.back();
  }
  if (first.getConstantTerm() < 0 ||
      std::cmp_greater(end.getConstantTerm(), (*source)->getBufferSize()))
    return emitError(weight.getLoc())
           << "a weight needs bytes " << first.str() << " to " << end.str()
           << " of '" << (*source)->getBufferIdentifier() << "', which has "
           << (*source)->getBufferSize();

  const char *start = (*source)->getBufferStart() + weight.getOffset();
  Axes axes{weight.getShape(), strides};
  if (weight.getWinograd() != 0)
    writeTransformed(file, start, axes, weight.getPanel(),
                     weight.getWinograd());
  else if (weight.getPanel() != 0)
    axes.front(weight.getBatchRank()).forEach(start, [&](const char *matrix) {
      writePacked(file, matrix, axes.after(weight.getBatchRank()),
                  weight.getPanel());
    });
  else
    writePlain(file, start, axes, width);
  return success();
}

} // namespace

LogicalResult writeWeights(program::DeviceOp device, format::FileWriter &file) {
  for (auto stage : device.getOps<program::StageOp>())
    for (auto weight : stage.getOps<program::WeightOp>()) {
      // A place that has been passed is that of an equal weight.
      int64_t at = weight.getAt().value_or(0);
      if (weight.getBytes() == 0 || std::cmp_less(at, file.size()))
        continue;
      file.padTo(at);
      if (failed(writeWeight(weight, file)))
        return failure();
    }
  return success();
}

} // namespace stagecut
