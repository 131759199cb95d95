// The page that `stagecut inspect --html` writes: one file that loads no other.

#ifndef STAGECUT_TOOLS_STAGECUT_PAGE_H
#define STAGECUT_TOOLS_STAGECUT_PAGE_H

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <utility>
#include <vector>

namespace stagecut::cli {

struct Listing {
  std::string title;
  /// As Table takes them.
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows = {};
};

/// A name and a value.
using Fact = std::pair<std::string, std::string>;

/// What the terminal and the page both say of a plan.
struct Summary {
  std::vector<Listing> listings;
  std::vector<Fact> facts;
};

std::string makePage(const std::string &title, const Summary &summary,
                     const nlohmann::json &plan);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_PAGE_H
