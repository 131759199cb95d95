#include "tools/stagecut/Array.h"

#include "tools/stagecut/Text.h"

#include <cstring>
#include <iomanip>
#include <limits>

namespace stagecut::cli {

/// Calls `function` with a value of the C++ type that stores `type`.
template <typename Function>
static auto withStorage(StagecutType type, Function function) {
  switch (type) {
  case STAGECUT_FLOAT32:
    return function(float{});
  case STAGECUT_FLOAT64:
    return function(double{});
  case STAGECUT_INT8:
    return function(int8_t{});
  case STAGECUT_INT16:
    return function(int16_t{});
  case STAGECUT_INT32:
    return function(int32_t{});
  case STAGECUT_INT64:
    return function(int64_t{});
  case STAGECUT_BOOL:
  case STAGECUT_UINT8:
    return function(uint8_t{});
  case STAGECUT_UINT16:
    return function(uint16_t{});
  case STAGECUT_UINT32:
    return function(uint32_t{});
  case STAGECUT_UINT64:
    return function(uint64_t{});
  default:
    fail("element type ", type, " is not supported");
  }
}

Array Array::zeros(StagecutType type, std::span<const int64_t> shape) {
  return {type,
          {shape.begin(), shape.end()},
          std::vector<std::byte>(byteSize(type, shape))};
}

long double Array::get(size_t index) const {
  return withStorage(type, [&](auto element) -> long double {
    std::memcpy(&element, &data[index * sizeof element], sizeof element);
    return type == STAGECUT_BOOL ? element != 0 : element;
  });
}

bool Array::set(size_t index, long double value) {
  return withStorage(type, [&]<typename Element>(Element element) {
    using Limits = std::numeric_limits<Element>;
    if (value < Limits::lowest() ||
        value > (type == STAGECUT_BOOL ? 1 : Limits::max()))
      return false;
    element = static_cast<Element>(value);
    std::memcpy(&data[index * sizeof element], &element, sizeof element);
    return element == value;
  });
}

size_t byteSize(StagecutType type, std::span<const int64_t> shape) {
  auto bytes = static_cast<int64_t>(stagecutTypeSize(type));
  for (int64_t size : shape)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      fail("the shape ", formatShape(shape), " is too large");
  return bytes;
}

bool isFloat(StagecutType type) {
  return type == STAGECUT_FLOAT32 || type == STAGECUT_FLOAT64;
}

std::string formatElement(const Array &array, size_t index) {
  return concat(std::setprecision(isFloat(array.type) ? 6 : 20),
                array.get(index));
}

} // namespace stagecut::cli
