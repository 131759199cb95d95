// The plan as users see it, in `stagecut inspect --json` and `exe.plan`.

#ifndef STAGECUT_RUNTIME_FORMAT_PLANJSON_H
#define STAGECUT_RUNTIME_FORMAT_PLANJSON_H

#include "runtime/format/manifest.pb.h"

#include <string>

namespace stagecut::format {

/// It reads the plan, the symbols, the ports and their channels, so the
/// function need not have been compiled. Bytes that are not UTF-8 become
/// U+FFFD.
///
/// Peaks count `threads` on each device, or an equal share of this machine's
/// hardware threads if that is more.
std::string toJson(const Function &function, int threads = 0);

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_PLANJSON_H
