// A dense, row-major tensor that owns its data.

#ifndef STAGECUT_TOOLS_STAGECUT_ARRAY_H
#define STAGECUT_TOOLS_STAGECUT_ARRAY_H

#include "stagecut/runtime.h"

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace stagecut::cli {

struct Array {
  StagecutType type = 0;
  std::vector<int64_t> shape;
  std::vector<std::byte> data;

  static Array zeros(StagecutType type, std::span<const int64_t> shape);

  size_t size() const { return data.size() / stagecutTypeSize(type); }

  /// A long double holds every value of every element type exactly.
  long double get(size_t index) const;
  /// False if the element's type cannot hold `value` exactly.
  bool set(size_t index, long double value);
};

/// Fails if the count overflows.
size_t byteSize(StagecutType type, std::span<const int64_t> shape);

bool isFloat(StagecutType type);

std::string formatElement(const Array &array, size_t index);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_ARRAY_H
