// Writes the files that commands leave behind.

#ifndef STAGECUT_TOOLS_STAGECUT_FILE_H
#define STAGECUT_TOOLS_STAGECUT_FILE_H

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace stagecut::cli {

/// Writes `parts` end to end, or fails with the system's reason.
void writeFile(const std::filesystem::path &path,
               std::initializer_list<std::string_view> parts);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_FILE_H
