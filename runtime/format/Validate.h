// The invariants of a manifest that its readers rely on.

#ifndef STAGECUT_RUNTIME_FORMAT_VALIDATE_H
#define STAGECUT_RUNTIME_FORMAT_VALIDATE_H

#include "runtime/format/manifest.pb.h"

#include <cstdint>

namespace stagecut::format {

inline constexpr int maxDevices = 1024;
/// For any one file, channel, workspace or scratch area: 16 TiB.
inline constexpr int64_t maxBufferBytes = int64_t{1} << 44;

/// Throws format::Error at the first broken invariant.
void validate(const Manifest &manifest);

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_VALIDATE_H
