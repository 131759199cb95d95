// Memory that comes straight from the kernel, in huge pages where it can.

#include "runtime/Mapping.h"

#include "runtime/Failure.h"
#include "runtime/format/Footprint.h"

#include <algorithm>

#include <sys/mman.h>

namespace stagecut::runtime {

using format::alignUp;
using format::hugePageBytes;
using format::residentBytes;

void Mapping::Unmap::operator()(void *address) const { munmap(address, bytes); }

Mapping Mapping::withProtection(size_t bytes, int protection,
                                std::string_view purpose) {
  bool huge = bytes >= hugePageBytes;
  size_t length =
      huge ? residentBytes(bytes) + hugePageBytes : std::max<size_t>(bytes, 1);
  void *address = mmap(nullptr, length, protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    throwSystemError("cannot reserve ", bytes, " bytes for ", purpose);

  Mapping mapping;
  mapping.region = {address, Unmap{length}};
  mapping.bytes = bytes;
  mapping.start = static_cast<char *>(address);
  if (huge) {
    auto number = reinterpret_cast<uintptr_t>(address);
    mapping.start += alignUp(number, hugePageBytes) - number;
  }
  return mapping;
}

// Advice is allowed to fail: a kernel may lack huge pages or be too old.

Mapping Mapping::reserve(size_t bytes, std::string_view purpose) {
  Mapping mapping = withProtection(bytes, PROT_READ | PROT_WRITE, purpose);
  if (bytes >= hugePageBytes)
    madvise(mapping.start, residentBytes(bytes), MADV_HUGEPAGE);
  return mapping;
}

Mapping Mapping::ofFile(const format::InputFile &file, std::string_view name) {
  Mapping mapping = withProtection(file.size(), PROT_READ, name);
  if (file.size() == 0)
    return mapping;
  if (mmap(mapping.start, file.size(), PROT_READ, MAP_PRIVATE | MAP_FIXED,
           file.descriptor(), 0) == MAP_FAILED)
    throwSystemError("cannot map ", name);
  madvise(mapping.start, file.size(), MADV_HUGEPAGE);
  madvise(mapping.start, file.size(), MADV_POPULATE_READ);
  return mapping;
}

} // namespace stagecut::runtime
