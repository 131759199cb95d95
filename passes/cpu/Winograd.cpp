// The Toom-Cook construction: evaluate at `size + 1` points and at infinity,
// multiply, and interpolate by Lagrange's formula.

#include "passes/cpu/Winograd.h"

#include <cmath>

namespace stagecut::cpu {

WinogradMatrices::WinogradMatrices(int64_t size) : output(size) {
  std::vector<double> points{0, 1, -1, 2, -2};
  points.resize(size + 1);
  for (size_t row = 0; row <= points.size(); ++row) {
    bool atInfinity = row == points.size();
    double point = atInfinity ? 0 : points[row];

    // The polynomial with roots at all other points, and its value at this one.
    std::vector<double> polynomial(size + 2);
    polynomial[0] = 1;
    double value = 1;
    for (size_t other = 0; other < points.size(); ++other) {
      if (other == row)
        continue;
      for (int64_t power = size + 1; power >= 0; --power)
        polynomial[power] = (power > 0 ? polynomial[power - 1] : 0) -
                            points[other] * polynomial[power];
      value *= point - points[other];
    }
    input.push_back(polynomial);
    filter.push_back(atInfinity ? std::vector<double>{0, 0, 1}
                                : std::vector{1 / value, point / value,
                                              point * point / value});
    for (int64_t power = 0; power < size; ++power)
      output[power].push_back(atInfinity ? power == size - 1
                                         : std::pow(point, power));
  }
}

} // namespace stagecut::cpu
