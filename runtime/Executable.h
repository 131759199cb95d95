// A loaded artifact: its files, devices, functions and scheduler.

#ifndef STAGECUT_RUNTIME_EXECUTABLE_H
#define STAGECUT_RUNTIME_EXECUTABLE_H

#include "runtime/Device.h"
#include "runtime/DeviceFiles.h"
#include "runtime/Pipeline.h"
#include "runtime/Scheduler.h"
#include "runtime/Signature.h"

#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

namespace stagecut::runtime {

class Executable;

class Function : public Pipeline {
public:
  Function(Executable &executable, int index);

  const std::string &plan() const;

  Executable &executable;
  const Signature signature;

private:
  mutable std::once_flag rendered;
  mutable std::string planText;
};

class Executable {
public:
  /// Zero `threads` divides the cores among the devices.
  Executable(const std::filesystem::path &folder, int threads);

  /// Whether this process is a fork of the one that loaded it. Its threads do
  /// not exist here, and any of its locks may be held for ever.
  bool isInherited() const;

  /// Throws if `isInherited()`.
  Scheduler &scheduler();

  Clock::duration busyTime(size_t device) const {
    return ownScheduler.busyTime(device);
  }

  // Each member uses those above it, so the order matters.
  const std::shared_ptr<const format::Manifest> manifest;
  const std::vector<DeviceFiles> files;
  /// By index. Null where a device has no stage.
  const std::vector<std::unique_ptr<Device>> devices;
  std::deque<Function> functions;

private:
  const unsigned forksAtLoad;
  Scheduler ownScheduler;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_EXECUTABLE_H
