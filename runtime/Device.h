// What the scheduler needs from a device of any kind.

#ifndef STAGECUT_RUNTIME_DEVICE_H
#define STAGECUT_RUNTIME_DEVICE_H

#include "runtime/format/manifest.pb.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace stagecut::runtime {

using Clock = std::chrono::steady_clock;

/// Why a kernel failed a request.
struct Fault {
  /// An index into the stage's `failures`.
  int64_t site;
  int64_t value;
};

struct StageArguments {
  void *const *slots;
  const int64_t *symbols;
  /// When tracing, receives the time at which each step ended. Else empty.
  std::span<Clock::time_point> stepEnds;
};

/// A stage's code on its device.
class StageCode {
public:
  virtual ~StageCode() = default;

  /// Returns once the stage is complete. Any thread may call it, but a device
  /// runs one stage at a time.
  virtual std::optional<Fault>
  run(const StageArguments &arguments) noexcept = 0;
};

class Device {
public:
  virtual ~Device() = default;

  virtual int threads() const = 0;

  /// The result must not outlive the device.
  virtual std::unique_ptr<StageCode> prepare(const format::Stage &stage) = 0;

  /// Called once, on the thread that the runtime dedicates to this device.
  virtual void adoptThread() = 0;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_DEVICE_H
