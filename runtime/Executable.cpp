// Loading an artifact. All of it is checked before any of its code is loaded.

#include "runtime/Executable.h"

#include "runtime/Failure.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cpu/Features.h"
#include "runtime/format/Artifact.h"
#include "runtime/format/PlanJson.h"
#include "stagecut/abi.h"

#include <pthread.h>

namespace stagecut::runtime {

/// The number of forks that led to this process. Unlike `getpid`, reading it
/// takes no system call.
static std::atomic<unsigned> forks = 0;

static unsigned watchForks() {
  [[maybe_unused]] static int registered =
      pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

static std::shared_ptr<const format::Manifest>
readRunnableManifest(const std::filesystem::path &folder) {
  auto manifest =
      std::make_shared<format::Manifest>(format::readManifest(folder));
  if (manifest->abi_version() != STAGECUT_ABI_VERSION)
    throw format::Error(
        concat("'", folder.string(), "' has kernel ABI version ",
               manifest->abi_version(), ", but this stagecut runs version ",
               STAGECUT_ABI_VERSION, "; compile the model again"));
  cpu::checkTarget(manifest->target());
  return manifest;
}

static std::vector<std::unique_ptr<Device>>
createDevices(const format::Manifest &manifest,
              const std::vector<DeviceFiles> &files, int threads) {
  std::vector<bool> used(manifest.devices_size());
  for (const format::Function &function : manifest.functions())
    for (const format::Stage &stage : function.stages())
      used[stage.index()] = true;

  cpu::DeviceFactory cpus(std::count(used.begin(), used.end(), true), threads);
  std::vector<std::unique_ptr<Device>> devices(used.size());
  for (int i = 0; i < manifest.devices_size(); ++i)
    if (used[i])
      devices[i] = cpus.create(manifest.devices(i), files[i]);
  return devices;
}

Function::Function(Executable &executable, int index)
    : Pipeline(executable.manifest->functions(index), index,
               executable.devices),
      executable(executable), signature(executable.manifest->functions(index)) {
}

const std::string &Function::plan() const {
  std::call_once(rendered, [&] {
    int threads = 0;
    for (const std::unique_ptr<Device> &device : executable.devices)
      threads = std::max(threads, device ? device->threads() : 0);
    planText = toJson(executable.manifest->functions(static_cast<int>(index())),
                      threads);
  });
  return planText;
}

Executable::Executable(const std::filesystem::path &folder, int threads)
    : manifest(readRunnableManifest(folder)),
      files(openDeviceFiles(folder, *manifest)),
      devices(createDevices(*manifest, files, threads)),
      forksAtLoad(watchForks()), ownScheduler(*manifest, devices) {
  for (int i = 0; i < manifest->functions_size(); ++i)
    functions.emplace_back(*this, i);
}

bool Executable::isInherited() const { return forks != forksAtLoad; }

Scheduler &Executable::scheduler() {
  if (isInherited())
    throw Failure(STAGECUT_FORKED,
                  "this executable was loaded before the process forked, and "
                  "its threads did not survive; load it again in this process");
  return ownScheduler;
}

} // namespace stagecut::runtime
