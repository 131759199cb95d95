// The processor that CPU code is generated for.

#ifndef STAGECUT_PASSES_TARGET_TARGET_H
#define STAGECUT_PASSES_TARGET_TARGET_H

#include "dialects/graph/Dim.h"
#include "mlir/IR/Location.h"

namespace stagecut {

struct Target {
  /// `name` is "host", an instruction set or a processor. Reports an unknown
  /// one at `location`.
  static FailureOr<Target> lookUp(StringRef name, Location location);

  /// Of the instruction set; never "host".
  StringRef name;
  StringRef architecture;
  /// All that generated code may use, in LLVM's spelling.
  SmallVector<StringRef> features;
  int64_t vectorBytes;
  int64_t vectorRegisters;
  bool hasFma;
  /// Data caches of one core.
  int64_t l1Bytes, l2Bytes;
  /// The processor that LLVM schedules for.
  std::string tuning = "generic";

  int64_t floatLanes() const { return vectorBytes / 4; }
};

constexpr int64_t cacheLineBytes = 64;

} // namespace stagecut

#endif // STAGECUT_PASSES_TARGET_TARGET_H
