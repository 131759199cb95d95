// Memory that comes straight from the kernel, in huge pages where it can.

#ifndef STAGECUT_RUNTIME_MAPPING_H
#define STAGECUT_RUNTIME_MAPPING_H

#include "runtime/format/Files.h"

#include <cstddef>
#include <memory>
#include <string_view>

namespace stagecut::runtime {

/// `data()` is page-aligned, and is not null even for a size of zero.
class Mapping {
public:
  Mapping() = default;

  /// Takes address space now, and memory only as pages are touched. `purpose`
  /// is for the error message.
  static Mapping reserve(size_t bytes, std::string_view purpose);

  /// Read-only. It keeps the file alive after its name is gone.
  static Mapping ofFile(const format::InputFile &file, std::string_view name);

  char *data() const { return start; }
  std::string_view contents() const { return {start, bytes}; }

private:
  static Mapping withProtection(size_t bytes, int protection,
                                std::string_view purpose);

  struct Unmap {
    size_t bytes;
    void operator()(void *address) const;
  };

  /// Includes the slack that was needed to align `start`.
  std::unique_ptr<void, Unmap> region;
  char *start = nullptr;
  size_t bytes = 0;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_MAPPING_H
