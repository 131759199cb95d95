// Reading and writing the single files of an artifact, with their checksums.

#include "runtime/format/Files.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __x86_64__
// Redirects the XXH3 calls to versions that use the widest vectors present.
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace fs = std::filesystem;

namespace stagecut::format {

uint64_t checksum(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void throwFileError(std::string_view action, const fs::path &path) {
  std::string reason = std::generic_category().message(errno);
  throw Error(concat("cannot ", action, " '", path.string(), "': ", reason));
}

bool Descriptor::reset(int replacement) {
  int old = std::exchange(number, replacement);
  return old < 0 || close(old) == 0;
}

bool Descriptor::writeAll(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t count = write(number, bytes.data(), bytes.size());
    if (count >= 0)
      bytes.remove_prefix(count);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const fs::path &path)
    : path(path), file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status;
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    throwFileError("read", path);
  if (!S_ISREG(status.st_mode))
    throw Error(concat("'", path.string(), "' is not a regular file"));
  bytes = status.st_size;
}

std::string InputFile::read(size_t limit) const {
  std::string contents(std::min(bytes, limit), '\0');
  for (size_t done = 0; done < contents.size();) {
    ssize_t count = pread(file.get(), contents.data() + done,
                          contents.size() - done, static_cast<off_t>(done));
    if (count > 0)
      done += count;
    else if (count == 0)
      throw Error(concat("'", path.string(), "' shrank while being read"));
    else if (errno != EINTR)
      throwFileError("read", path);
  }
  return contents;
}

static File makeEntry(const fs::path &path, uint64_t bytes, uint64_t checksum) {
  File entry;
  entry.set_name(path.filename());
  entry.set_bytes(static_cast<int64_t>(bytes));
  entry.set_checksum(checksum);
  return entry;
}

File describeFile(const fs::path &path) {
  std::string contents = InputFile(path).read();
  return makeEntry(path, contents.size(), checksum(contents));
}

void FileWriter::FreeState::operator()(XXH3_state_s *state) const {
  XXH3_freeState(state);
}

FileWriter::FileWriter(fs::path destination)
    : path(std::move(destination)),
      file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (file.get() < 0)
    throwFileError("create", path);
  hash.reset(XXH3_createState());
  if (!hash)
    throw std::bad_alloc();
  XXH3_64bits_reset(hash.get());
}

void FileWriter::append(const void *data, size_t size) {
  std::string_view rest(static_cast<const char *>(data), size);
  while (!rest.empty()) {
    std::string_view piece = rest.substr(0, hugePageBytes - pending.size());
    rest.remove_prefix(piece.size());
    if (piece.size() == hugePageBytes) {
      write(piece);
      continue;
    }
    pending += piece;
    if (pending.size() == hugePageBytes)
      flush();
  }
}

void FileWriter::padTo(uint64_t offset) {
  if (offset < size())
    throw Error(concat("cannot pad '", path.string(), "' to ", offset,
                       " bytes: it already has ", size()));
  while (size() < offset) {
    pending.append(
        std::min<uint64_t>(offset - size(), hugePageBytes - pending.size()),
        '\0');
    if (pending.size() == hugePageBytes)
      flush();
  }
}

File FileWriter::finish() {
  flush();
  // Network file systems report a full disk only now.
  if (!file.reset())
    throwFileError("write", path);
  return makeEntry(path, written, XXH3_64bits_digest(hash.get()));
}

void FileWriter::write(std::string_view piece) {
  XXH3_64bits_update(hash.get(), piece.data(), piece.size());
  if (!file.writeAll(piece))
    throwFileError("write", path);
  written += piece.size();
}

void FileWriter::flush() {
  write(pending);
  pending.clear();
}

} // namespace stagecut::format
