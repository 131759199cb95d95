#include "tools/stagecut/File.h"

#include "tools/stagecut/Text.h"

#include <cstring>
#include <fstream>

void stagecut::cli::writeFile(const std::filesystem::path &path,
                              std::initializer_list<std::string_view> parts) {
  std::ofstream file(path, std::ios::binary);
  for (std::string_view part : parts)
    file << part;
  file.close();
  if (!file)
    fail("cannot write '", path.string(), "': ", std::strerror(errno));
}
