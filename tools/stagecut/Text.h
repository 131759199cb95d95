// Text for people to read: errors, names, quantities and tables.

#ifndef STAGECUT_TOOLS_STAGECUT_TEXT_H
#define STAGECUT_TOOLS_STAGECUT_TEXT_H

#include <cstdint>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace stagecut::cli {

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// Ends the command with this message. `main` puts "error: " in front.
template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  throw std::runtime_error(concat(parts...));
}

/// Spells out control characters, which a terminal would obey.
std::string printable(std::string_view text, bool keepNewlines = false);

std::string join(std::span<const std::string> items);

/// Such as "[1, 128]".
std::string formatShape(std::span<const int64_t> shape);
std::string formatFixed(double value, int decimals);
/// Three digits and an SI prefix, such as "1.25 ms" or "438 MB".
std::string formatQuantity(double value, std::string_view unit);
std::string formatPercent(double share);

class Table {
public:
  /// A heading that starts with '>' has its column aligned to the right.
  explicit Table(std::vector<std::string> headings);
  void addRow(std::vector<std::string> cells);
  void print() const;

private:
  std::vector<bool> alignRight;
  std::vector<std::vector<std::string>> rows;
};

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_TEXT_H
