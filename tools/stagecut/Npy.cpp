#include "tools/stagecut/Npy.h"

#include "tools/stagecut/File.h"
#include "tools/stagecut/Text.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <regex>

namespace stagecut::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
/// Room for NumPy's 64 axes, twice over.
constexpr size_t maxHeaderBytes = 4096;

using TypeCode = std::pair<std::string_view, StagecutType>;
constexpr TypeCode typeCodes[] = {
    {"f4", STAGECUT_FLOAT32}, {"f8", STAGECUT_FLOAT64}, {"i1", STAGECUT_INT8},
    {"i2", STAGECUT_INT16},   {"i4", STAGECUT_INT32},   {"i8", STAGECUT_INT64},
    {"u1", STAGECUT_UINT8},   {"u2", STAGECUT_UINT16},  {"u4", STAGECUT_UINT32},
    {"u8", STAGECUT_UINT64},  {"b1", STAGECUT_BOOL}};

/// Grows as bytes arrive, so that a header's claim alone takes no memory.
std::vector<std::byte> readBytes(std::istream &file, size_t count) {
  std::vector<std::byte> bytes;
  while (bytes.size() < count) {
    size_t have = bytes.size();
    bytes.resize(std::min(count, std::max(2 * have, size_t{1} << 26)));
    if (!file.read(reinterpret_cast<char *>(&bytes[have]),
                   static_cast<std::streamsize>(bytes.size() - have)))
      fail("the file ends early");
  }
  return bytes;
}

std::string readHeader(std::istream &file) {
  std::string start(magic.size() + 2, '\0');
  if (!file.read(start.data(), std::ssize(start)) || !start.starts_with(magic))
    fail("it is not a .npy file; write one with numpy.save");
  int version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3)
    fail("version ", version, " of the .npy format is not supported");

  uint32_t length = 0;
  std::vector<std::byte> bytes = readBytes(file, version == 1 ? 2 : 4);
  std::memcpy(&length, bytes.data(), bytes.size());
  if (length > maxHeaderBytes)
    fail("its header is longer than ", maxHeaderBytes, " bytes");
  bytes = readBytes(file, length);
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

/// The header is a Python dictionary. Gives the first group of `pattern`, which
/// is matched against the value of `key`.
std::string headerField(const std::string &header, std::string_view key,
                        std::string_view pattern) {
  std::smatch match;
  std::regex expression(concat("['\"]", key, R"(['"]\s*:\s*)", pattern));
  if (!std::regex_search(header, match, expression))
    fail("its header has no '", key, "' of a plain numeric array");
  return match[1];
}

std::vector<int64_t> parseShape(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::vector<int64_t> shape;
  while (!(stream >> std::ws).eof())
    if (!(stream >> shape.emplace_back()))
      fail("its shape is too large");
  return shape;
}

void swapBytes(Array &array) {
  size_t width = stagecutTypeSize(array.type);
  for (size_t offset = 0; offset < array.data.size(); offset += width)
    std::reverse(&array.data[offset], &array.data[offset] + width);
}

/// Reorders data in which the first axis varies fastest.
void makeRowMajor(Array &array) {
  size_t width = stagecutTypeSize(array.type), count = array.size();
  std::vector<std::byte> data(array.data.size());
  for (size_t source = 0; source < count; ++source) {
    size_t target = 0, rest = source;
    for (int64_t size : array.shape) {
      target = target * size + rest % size;
      rest /= size;
    }
    std::memcpy(&data[target * width], &array.data[source * width], width);
  }
  array.data = std::move(data);
}

Array readArray(std::istream &file) {
  std::string header = readHeader(file);
  std::string descr = headerField(header, "descr", R"(['"]([<>|=]\w+))");
  const TypeCode *code =
      std::ranges::find(typeCodes, descr.substr(1), &TypeCode::first);
  if (code == std::end(typeCodes))
    fail("its element type '", descr,
         "' is not float32, float64, an integer or bool");

  Array array;
  array.type = code->second;
  array.shape = parseShape(headerField(header, "shape", R"(\(([\d,\s]*)\))"));
  array.data = readBytes(file, byteSize(array.type, array.shape));
  if (descr[0] == '>')
    swapBytes(array);
  if (headerField(header, "fortran_order", "(True|False)") == "True")
    makeRowMajor(array);
  return array;
}

} // namespace

Array readNpy(const std::filesystem::path &path) try {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    fail(std::strerror(errno));
  return readArray(file);
} catch (const std::runtime_error &error) {
  fail("cannot read '", path.string(), "': ", error.what());
}

void writeNpy(const std::filesystem::path &path, const Array &array) {
  std::string header =
      concat("{'descr': '", stagecutTypeSize(array.type) == 1 ? '|' : '<',
             std::ranges::find(typeCodes, array.type, &TypeCode::second)->first,
             "', 'fortran_order': False, 'shape': (");
  for (int64_t size : array.shape)
    header += concat(size, ",");
  header += ")}";
  // A newline ends the header, and the data starts at a multiple of 64 bytes.
  constexpr size_t prefixBytes = magic.size() + 4;
  header.append(63 - (prefixBytes + header.size()) % 64, ' ').append("\n");

  const char versionAndLength[] = {1, 0, static_cast<char>(header.size() % 256),
                                   static_cast<char>(header.size() / 256)};
  writeFile(path, {magic,
                   {versionAndLength, sizeof versionAndLength},
                   header,
                   {reinterpret_cast<const char *>(array.data.data()),
                    array.data.size()}});
}

} // namespace stagecut::cli
