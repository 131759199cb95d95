// The names and sizes of element types.

#ifndef STAGECUT_RUNTIME_FORMAT_ELEMENTTYPE_H
#define STAGECUT_RUNTIME_FORMAT_ELEMENTTYPE_H

#include <cstddef>

namespace stagecut::format {

struct ElementInfo {
  /// As NumPy spells it.
  const char *name;
  size_t bytes;
};

/// Gives {"unsupported", 0} for a number that is not an ElementType.
ElementInfo elementInfo(int type);

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_ELEMENTTYPE_H
