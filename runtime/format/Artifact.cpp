// Reading a manifest, and publishing an artifact whole or not at all.

#include "runtime/format/Artifact.h"

#include "runtime/format/Validate.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <set>

#include <fcntl.h>
#include <sys/stat.h>

namespace fs = std::filesystem;

namespace stagecut::format {

static constexpr const char *magic = "stagecut";
static constexpr size_t maxManifestBytes = size_t{1} << 30;

std::string executableName(int device) {
  return concat("device", device, ".so");
}

std::string weightsName(int device) {
  return concat("device", device, ".weights");
}

/// Fields are serialised in order, so even a truncated manifest passes.
static bool startsWithMagic(const InputFile &file) {
  Envelope envelope;
  envelope.set_magic(magic);
  std::string prefix = envelope.SerializeAsString();
  return file.read(prefix.size()) == prefix;
}

Manifest readManifest(const fs::path &folder) {
  struct stat status;
  if (stat(folder.c_str(), &status) != 0)
    throwFileError("open the artifact", folder);
  fs::path path = folder / manifestName;
  if (stat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
    throw Error(concat("'", folder.string(),
                       "' is not an artifact, which is a folder that holds ",
                       manifestName, "; `stagecut compile` makes one"));

  auto refuse = [&](const auto &...reason) {
    return Error(concat("'", path.string(), "' ", reason...,
                        "; compile the model again"));
  };
  InputFile file(path);
  if (!startsWithMagic(file))
    throw refuse("is not a stagecut manifest");
  if (file.size() > maxManifestBytes)
    throw refuse("is larger than the limit of 1 GiB");
  Envelope envelope;
  if (!envelope.ParseFromString(file.read()) || !envelope.format_version())
    throw refuse("is damaged");
  if (envelope.format_version() != formatVersion)
    throw refuse("has format version ", envelope.format_version(),
                 ", but this stagecut reads version ", formatVersion);
  Manifest manifest;
  if (checksum(envelope.manifest()) != envelope.checksum() ||
      !manifest.ParseFromString(envelope.manifest()))
    throw refuse("is damaged");
  try {
    validate(manifest);
  } catch (const Error &error) {
    throw refuse("is invalid: ", error.what());
  }
  return manifest;
}

static bool isArtifactFile(const fs::directory_entry &entry) {
  std::string name = entry.path().filename();
  if (!entry.is_regular_file())
    return false;
  if (name == manifestName)
    return startsWithMagic(InputFile(entry.path()));
  size_t digits = name.find_first_of("0123456789");
  if (digits == std::string::npos)
    return false;
  auto device = static_cast<int>(std::strtol(&name[digits], nullptr, 10));
  return name == executableName(device) || name == weightsName(device);
}

static void checkReplaceable(const fs::path &destination) {
  if (!fs::exists(fs::symlink_status(destination)))
    return;
  auto refuse = [&](const auto &...reason) {
    return Error(concat("will not replace '", destination.string(), "': ",
                        reason..., "; remove it or choose another path"));
  };
  if (!fs::is_directory(destination))
    throw refuse("it exists and is not an artifact");
  for (const fs::directory_entry &entry : fs::directory_iterator(destination))
    if (!isArtifactFile(entry))
      throw refuse("it holds '", entry.path().filename().string(),
                   "', which is not part of an artifact");
  if (!fs::is_empty(destination) && !fs::exists(destination / manifestName))
    throw refuse("it is not an artifact, since it has no ", manifestName);
}

static Error cannotWrite(const fs::path &path, const std::error_code &code) {
  return Error(concat("cannot write '", path.string(), "': ", code.message()));
}

ArtifactWriter::ArtifactWriter(const fs::path &given) try {
  if (given.empty())
    throw Error("the artifact's path is empty");
  // Resolving links keeps the staging folder on the destination's file system.
  destination = fs::weakly_canonical(fs::absolute(given));
  if (!destination.has_filename())
    destination = destination.parent_path();
  checkReplaceable(destination);

  std::string name = destination.parent_path() / ".stagecut-XXXXXX";
  if (!mkdtemp(name.data()))
    throwFileError("write in the folder", destination.parent_path());
  temporary = name;
  staging = temporary / "new";
  std::error_code code;
  if (!fs::create_directory(staging, code)) {
    fs::remove(temporary);
    throw cannotWrite(destination, code);
  }
} catch (const fs::filesystem_error &error) {
  throw cannotWrite(given, error.code());
}

ArtifactWriter::~ArtifactWriter() {
  std::error_code ignored;
  fs::remove_all(temporary, ignored);
}

fs::path ArtifactWriter::pathOf(std::string_view name) const {
  return staging / name;
}

void ArtifactWriter::commit(const Manifest &manifest) try {
  validate(manifest);
  std::set<fs::path> kept;
  for (const Device &device : manifest.devices())
    for (const File *file : {&device.executable(), &device.weights()}) {
      fs::path path = pathOf(file->name());
      if (InputFile(path).size() != static_cast<size_t>(file->bytes()))
        throw Error(concat("'", file->name(),
                           "' does not have the size that the manifest gives"));
      kept.insert(path);
    }
  for (const fs::directory_entry &entry : fs::directory_iterator(staging))
    if (!kept.contains(entry.path()))
      fs::remove_all(entry.path());

  Envelope envelope;
  envelope.set_magic(magic);
  envelope.set_format_version(formatVersion);
  envelope.set_manifest(manifest.SerializeAsString());
  envelope.set_checksum(checksum(envelope.manifest()));
  std::string bytes = envelope.SerializeAsString();
  FileWriter writer(pathOf(manifestName));
  writer.append(bytes.data(), bytes.size());
  writer.finish();
  publish();
} catch (const fs::filesystem_error &error) {
  throw cannotWrite(destination, error.code());
}

void ArtifactWriter::publish() {
  // A compilation is long enough for the destination to have changed.
  checkReplaceable(destination);
  if (rename(staging.c_str(), destination.c_str()) == 0)
    return;
  if (errno != ENOTEMPTY && errno != EEXIST)
    throwFileError("write", destination);
  if (renameat2(AT_FDCWD, staging.c_str(), AT_FDCWD, destination.c_str(),
                RENAME_EXCHANGE) == 0)
    return;
  if (errno != EINVAL)
    throwFileError("replace", destination);

  // The file system cannot exchange folders, as NFS cannot.
  fs::path old = temporary / "old";
  fs::rename(destination, old);
  std::error_code code;
  fs::rename(staging, destination, code);
  if (code) {
    fs::rename(old, destination);
    throw cannotWrite(destination, code);
  }
}

} // namespace stagecut::format
