// Reading and writing the single files of an artifact, with their checksums.

#ifndef STAGECUT_RUNTIME_FORMAT_FILES_H
#define STAGECUT_RUNTIME_FORMAT_FILES_H

#include "runtime/format/Error.h"
#include "runtime/format/manifest.pb.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

struct XXH3_state_s;

namespace stagecut::format {

inline constexpr size_t hugePageBytes = size_t{2} << 20;

/// XXH3, 64 bits.
uint64_t checksum(std::string_view bytes);

/// Throws "cannot <action> '<path>': <what errno says>".
[[noreturn]] void throwFileError(std::string_view action,
                                 const std::filesystem::path &path);

/// Owns a file descriptor, which is negative if opening failed.
class Descriptor {
public:
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() { reset(); }

  int get() const { return number; }
  /// Closes the descriptor, and says whether that went well.
  bool reset(int replacement = -1);
  /// On failure, `errno` says why.
  [[nodiscard]] bool writeAll(std::string_view bytes) const;

private:
  int number;
};

/// A regular file, open for reading.
class InputFile {
public:
  explicit InputFile(const std::filesystem::path &path);

  int descriptor() const { return file.get(); }
  size_t size() const { return bytes; }
  /// Reads the first `limit` bytes, or all if there are fewer.
  std::string read(size_t limit = SIZE_MAX) const;

private:
  std::filesystem::path path;
  Descriptor file;
  size_t bytes = 0;
};

/// The manifest's entry for a small file that another tool has written.
File describeFile(const std::filesystem::path &path);

/// Streams to a new file. It writes whole, aligned huge pages, which lets the
/// page cache hold the file in huge pages for whoever maps it next.
class FileWriter {
public:
  explicit FileWriter(std::filesystem::path path);

  void append(const void *data, size_t size);
  /// Appends zeros up to `offset`, which must not be less than `size()`.
  void padTo(uint64_t offset);
  uint64_t size() const { return written + pending.size(); }
  /// Closes the file, and gives the manifest's entry for it.
  File finish();

private:
  void write(std::string_view piece);
  void flush();

  struct FreeState {
    void operator()(XXH3_state_s *state) const;
  };

  std::filesystem::path path;
  Descriptor file;
  std::unique_ptr<XXH3_state_s, FreeState> hash;
  std::string pending;
  uint64_t written = 0;
};

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_FILES_H
