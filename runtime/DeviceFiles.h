// The devices' files, checked against the manifest and held independently of
// the folder that they came from.

#ifndef STAGECUT_RUNTIME_DEVICEFILES_H
#define STAGECUT_RUNTIME_DEVICEFILES_H

#include "runtime/Mapping.h"
#include "runtime/format/manifest.pb.h"

#include <filesystem>
#include <string>
#include <vector>

namespace stagecut::runtime {

struct DeviceFiles {
  std::string code;
  Mapping weights;
};

/// By device index. Checks every size and checksum.
std::vector<DeviceFiles> openDeviceFiles(const std::filesystem::path &folder,
                                         const format::Manifest &manifest);

void saveArtifact(const std::filesystem::path &folder,
                  const format::Manifest &manifest,
                  const std::vector<DeviceFiles> &files);

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_DEVICEFILES_H
