#include "tools/stagecut/Modules.h"

#include "tools/stagecut/Text.h"

#include <charconv>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace stagecut::cli {
namespace {

constexpr size_t maxShown = 10;

/// "a.b.c" gives "a", "a.b" and "a.b.c".
std::vector<std::string_view> prefixes(std::string_view path) {
  std::vector<std::string_view> result;
  for (size_t end = 1; end <= path.size(); ++end)
    if (end == path.size() || path[end] == '.')
      result.push_back(path.substr(0, end));
  return result;
}

struct Numbered {
  /// With its final dot.
  std::string_view parent;
  int64_t number;

  bool operator==(const Numbered &) const = default;
};

std::optional<Numbered> splitNumber(std::string_view path) {
  size_t start = path.rfind('.') + 1;
  uint32_t number = 0;
  const char *end = path.data() + path.size();
  auto [stop, error] = std::from_chars(path.data() + start, end, number);
  if (error != std::errc() || stop != end)
    return std::nullopt;
  return Numbered{path.substr(0, start), number};
}

std::vector<std::string> joinRuns(const std::vector<std::string> &paths) {
  std::vector<std::string> result;
  for (size_t i = 0; i < paths.size();) {
    std::optional<Numbered> first = splitNumber(paths[i]);
    int64_t length = 1;
    while (first && i + length < paths.size() &&
           splitNumber(paths[i + length]) ==
               Numbered{first->parent, first->number + length})
      ++length;
    result.push_back(length == 1
                         ? paths[i]
                         : concat(first->parent, "{", first->number, "..",
                                  first->number + length - 1, "}"));
    i += length;
  }
  return result;
}

} // namespace

std::vector<std::string>
summarizeModules(const std::vector<std::vector<std::string>> &groups) {
  // The one group that holds all of a module, or null.
  std::unordered_map<std::string_view, const void *> owners;
  for (const auto &group : groups)
    for (const std::string &path : group)
      for (std::string_view prefix : prefixes(path))
        if (auto entry = owners.emplace(prefix, &group).first;
            entry->second != &group)
          entry->second = nullptr;

  std::vector<std::string> summaries;
  for (const auto &group : groups) {
    std::vector<std::string> labels;
    std::unordered_set<std::string> seen;
    for (const std::string &path : group) {
      if (path.empty())
        continue;
      std::string label = path + " (part)";
      for (std::string_view prefix : prefixes(path)) {
        if (owners[prefix]) {
          label = prefix;
          break;
        }
      }
      if (seen.insert(label).second)
        labels.push_back(label);
    }
    labels = joinRuns(labels);
    // Both ends matter most, since they are where the cuts are.
    if (labels.size() > maxShown) {
      size_t hidden = labels.size() - maxShown + 1;
      auto gap = labels.begin() + maxShown / 2;
      *gap = concat("(", hidden, " more)");
      labels.erase(gap + 1, gap + static_cast<ptrdiff_t>(hidden));
    }
    summaries.push_back(join(labels));
  }
  return summaries;
}

} // namespace stagecut::cli
