// Opening and copying the devices' files.

#include "runtime/DeviceFiles.h"

#include "runtime/Failure.h"
#include "runtime/format/Artifact.h"

#include <atomic>
#include <future>
#include <thread>

namespace fs = std::filesystem;

namespace stagecut::runtime {

template <typename... Parts>
static format::Error damaged(const fs::path &path, const Parts &...reason) {
  return format::Error(
      concat("'", path.string(), "' is damaged: ", reason...,
             "; copy the artifact or compile the model again"));
}

static Mapping mapChecked(const fs::path &folder, const format::File &entry) {
  fs::path path = folder / entry.name();
  format::InputFile file(path);
  if (file.size() != static_cast<size_t>(entry.bytes()))
    throw damaged(path, "it has ", file.size(), " bytes, and should have ",
                  entry.bytes());
  Mapping mapping = Mapping::ofFile(file, entry.name());
  if (format::checksum(mapping.contents()) != entry.checksum())
    throw damaged(path, "its checksum does not match the manifest");
  return mapping;
}

std::vector<DeviceFiles> openDeviceFiles(const fs::path &folder,
                                         const format::Manifest &manifest) {
  int count = manifest.devices_size();
  std::vector<DeviceFiles> files(count);
  std::atomic<int> next = 0;
  auto openRest = [&] {
    for (int i = next++; i < count; i = next++) {
      const format::Device &device = manifest.devices(i);
      files[i].code = mapChecked(folder, device.executable()).contents();
      files[i].weights = mapChecked(folder, device.weights());
    }
  };

  int threads = std::min<int>(count, std::thread::hardware_concurrency());
  std::vector<std::future<void>> others;
  for (int i = 1; i < threads; ++i)
    others.push_back(std::async(std::launch::async, openRest));
  openRest();
  for (std::future<void> &other : others)
    other.get();
  return files;
}

void saveArtifact(const fs::path &folder, const format::Manifest &manifest,
                  const std::vector<DeviceFiles> &files) {
  format::ArtifactWriter artifact(folder);
  auto copy = [&](const format::File &entry, std::string_view contents) {
    format::FileWriter writer(artifact.pathOf(entry.name()));
    writer.append(contents.data(), contents.size());
    if (writer.finish().checksum() != entry.checksum())
      throw damaged(entry.name(), "it was overwritten after it was loaded");
  };
  for (int i = 0; i < manifest.devices_size(); ++i) {
    copy(manifest.devices(i).executable(), files[i].code);
    copy(manifest.devices(i).weights(), files[i].weights.contents());
  }
  artifact.commit(manifest);
}

} // namespace stagecut::runtime
