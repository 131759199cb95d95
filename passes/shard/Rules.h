// Shard rules, such as `encoder.layer.{0..2}=0` and `pooler=1:3`.

#ifndef STAGECUT_PASSES_SHARD_RULES_H
#define STAGECUT_PASSES_SHARD_RULES_H

#include "dialects/graph/Placement.h"

namespace stagecut::shard {

/// The text of the rules that were applied to a function, weakest first.
constexpr StringLiteral rulesAttr = "graph.shard_rules";

class Rule {
public:
  /// The error says what is wrong, without repeating `text`.
  static llvm::Expected<Rule> parse(StringRef text);

  /// Whether the pattern matches the node's name, its module or a module that
  /// holds it.
  bool covers(graph::OriginAttr origin) const {
    return matches(origin.getModule(), /*orParent=*/true) ||
           matches(origin.getNode(), /*orParent=*/false);
  }

  /// The pattern with a name in place of each wildcard, to compare paths with.
  std::string example() const;

  std::string text, pattern;
  graph::Placement placement;

private:
  /// A star, a range of numbers, or one of some texts.
  struct Piece {
    enum class Kind : uint8_t { Star, Range, Texts };
    Kind kind;
    SmallVector<std::string, 1> texts = {};
    uint64_t first = 0, last = 0;
  };

  llvm::Error parsePattern();
  bool matches(StringRef name, bool orParent) const;

  std::vector<Piece> pieces;
};

/// The rule that was applied to the function around `op` and gave it its
/// present placement, if one did.
std::optional<Rule> findRuleBehind(Operation *op);

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_RULES_H
