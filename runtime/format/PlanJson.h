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
/// Peaks count `threads` as `countThreads` does.
std::string toJson(const Function &function, int threads = 0);

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_PLANJSON_H
