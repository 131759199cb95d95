#include "tools/stagecut/Text.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace stagecut::cli {

std::string printable(std::string_view text, bool keepNewlines) {
  std::string result;
  for (unsigned char c : text) {
    if ((c >= ' ' && c != 0x7f) || (c == '\n' && keepNewlines))
      result.push_back(static_cast<char>(c));
    else
      result += concat("\\x", std::hex, c / 16, c % 16);
  }
  return result;
}

std::string join(std::span<const std::string> items) {
  std::string result;
  for (const std::string &item : items)
    result.append(&item == items.data() ? "" : ", ").append(item);
  return result;
}

std::string formatShape(std::span<const int64_t> shape) {
  std::vector<std::string> sizes;
  for (int64_t size : shape)
    sizes.push_back(std::to_string(size));
  return "[" + join(sizes) + "]";
}

std::string formatFixed(double value, int decimals) {
  return concat(std::fixed, std::setprecision(decimals), value);
}

std::string formatQuantity(double value, std::string_view unit) {
  if (value == 0)
    return concat("0 ", unit);
  constexpr const char *prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T"};
  size_t prefix = 3;
  for (; value < 0.9995 && prefix > 0; --prefix)
    value *= 1000;
  for (; value >= 999.5 && prefix + 1 < std::size(prefixes); ++prefix)
    value /= 1000;
  int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return concat(formatFixed(value, decimals), " ", prefixes[prefix], unit);
}

std::string formatPercent(double share) {
  return formatFixed(share * 100, 1) + "%";
}

Table::Table(std::vector<std::string> headings) {
  for (std::string &heading : headings) {
    alignRight.push_back(heading.starts_with('>'));
    heading.erase(0, alignRight.back() ? 1 : 0);
  }
  addRow(std::move(headings));
}

void Table::addRow(std::vector<std::string> cells) {
  for (std::string &cell : cells)
    cell = printable(cell);
  rows.push_back(std::move(cells));
}

/// Code points, which is the width of all but wide and combining characters.
static size_t displayWidth(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

void Table::print() const {
  std::vector<size_t> widths(alignRight.size());
  for (const auto &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], displayWidth(row[i]));
  for (const auto &row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      std::string padding(widths[i] - displayWidth(row[i]), ' ');
      line += (alignRight[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    std::cout << line << '\n';
  }
}

} // namespace stagecut::cli
