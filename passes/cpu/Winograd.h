// The matrices of Winograd's algorithm for a filter of 3 taps. For `size`
// outputs y of the inputs d and the filter g,
//
//   y = output * ((filter * g) .* (input * d))
//
// takes `size + 2` multiplications instead of `3 * size`. In two dimensions
// each matrix is applied along both axes.

#ifndef STAGECUT_PASSES_CPU_WINOGRAD_H
#define STAGECUT_PASSES_CPU_WINOGRAD_H

#include <cstdint>
#include <vector>

namespace stagecut::cpu {

struct WinogradMatrices {
  /// Larger sizes lose too much precision in float32.
  static constexpr int64_t maxSize = 4;

  explicit WinogradMatrices(int64_t size);

  using Matrix = std::vector<std::vector<double>>;
  Matrix input, filter, output;
};

} // namespace stagecut::cpu

#endif // STAGECUT_PASSES_CPU_WINOGRAD_H
