// Devices that run generated code on the host's cores.

#ifndef STAGECUT_RUNTIME_CPU_CPUDEVICE_H
#define STAGECUT_RUNTIME_CPU_CPUDEVICE_H

#include "runtime/Device.h"
#include "runtime/DeviceFiles.h"

#include <memory>

namespace stagecut::runtime::cpu {

class Seating;

/// Makes an executable's CPU devices, which divide the cores among them.
class DeviceFactory {
public:
  /// `create` will be called `count` times. Zero `threads` uses every core.
  DeviceFactory(int count, int threads);

  /// `files` must outlive the device.
  std::unique_ptr<Device> create(const format::Device &spec,
                                 const DeviceFiles &files);

private:
  std::shared_ptr<Seating> seating;
  int created = 0;
};

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_CPUDEVICE_H
