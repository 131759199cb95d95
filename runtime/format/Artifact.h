// An artifact is a folder: manifest.pb, and two files for each device.
// Everything here throws format::Error.

#ifndef STAGECUT_RUNTIME_FORMAT_ARTIFACT_H
#define STAGECUT_RUNTIME_FORMAT_ARTIFACT_H

#include "runtime/format/Error.h"
#include "runtime/format/Files.h"
#include "runtime/format/manifest.pb.h"

#include <filesystem>
#include <string>

namespace stagecut::format {

inline constexpr int formatVersion = 1;
inline constexpr const char *manifestName = "manifest.pb";

std::string executableName(int device);
std::string weightsName(int device);

/// Reads and validates the manifest. It opens none of the devices' files.
Manifest readManifest(const std::filesystem::path &folder);

/// Builds an artifact beside its destination, and moves it there when whole.
class ArtifactWriter {
public:
  /// Refuses a destination that exists, unless it is an empty folder or an
  /// earlier artifact with nothing else in it.
  explicit ArtifactWriter(const std::filesystem::path &destination);
  ArtifactWriter(const ArtifactWriter &) = delete;
  ArtifactWriter &operator=(const ArtifactWriter &) = delete;
  ~ArtifactWriter();

  /// Where to write a file. One that the manifest does not name is temporary.
  std::filesystem::path pathOf(std::string_view name) const;

  /// Validates and writes the manifest, then publishes the folder. On failure
  /// the destination is as it was.
  void commit(const Manifest &manifest);

private:
  void publish();

  std::filesystem::path destination;
  /// Private to this user. The artifact is a folder inside it, so that it has
  /// ordinary permissions.
  std::filesystem::path temporary;
  std::filesystem::path staging;
};

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_ARTIFACT_H
