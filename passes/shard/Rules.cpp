// llvm::GlobPattern has no ranges of numbers, and would read the brackets and
// backslashes of a node's name as syntax, so patterns are matched here.

#include "passes/shard/Rules.h"

#include "llvm/ADT/StringExtras.h"

namespace stagecut::shard {

constexpr size_t maxRuleBytes = 4096;

static llvm::Error parseField(StringRef text, StringRef what, int64_t &field) {
  text = text.trim();
  if (!text.getAsInteger(10, field) && field >= graph::Placement::unassigned &&
      field <= INT32_MAX)
    return llvm::Error::success();
  return llvm::createStringError(
      "the " + what + " is " +
      (text.empty() ? "missing" : "'" + text.str() + "'") +
      "; give a number from 0 to 2^31 - 1, or -1 to let the compiler choose");
}

llvm::Expected<Rule> Rule::parse(StringRef text) {
  if (text.size() > maxRuleBytes)
    return llvm::createStringError("it is longer than the limit of " +
                                   Twine(maxRuleBytes) + " bytes");
  // A name may hold '=' or ':', and a placement holds no '='.
  auto [pattern, fields] = text.rsplit('=');
  if (!text.contains('=') || pattern.trim().empty())
    return llvm::createStringError(
        "write PATTERN=INDEX or PATTERN=INDEX:STAGE, as in 'layer.{0..2}=0'");
  Rule rule;
  rule.text = text.trim();
  rule.pattern = pattern.trim();
  auto [index, stage] = fields.split(':');
  if (llvm::Error error =
          parseField(index, "device index", rule.placement.index))
    return error;
  if (fields.contains(':'))
    if (llvm::Error error = parseField(stage, "stage", rule.placement.stage))
      return error;
  if (llvm::Error error = rule.parsePattern())
    return error;
  return rule;
}

llvm::Error Rule::parsePattern() {
  for (StringRef rest = pattern; !rest.empty();) {
    if (rest.consume_front("*")) {
      pieces.push_back({Piece::Kind::Star});
      continue;
    }
    if (!rest.consume_front("{")) {
      StringRef plain = rest.take_front(rest.find_first_of("*{"));
      pieces.push_back({Piece::Kind::Texts, {plain.str()}});
      rest = rest.drop_front(plain.size());
      continue;
    }
    if (!rest.contains('}'))
      return llvm::createStringError("a '{' has no '}'");
    StringRef inside;
    std::tie(inside, rest) = rest.split('}');
    auto [first, last] = inside.split("..");
    Piece &piece = pieces.emplace_back(Piece{Piece::Kind::Range});
    if (inside.contains(',') && !inside.contains("..") &&
        inside.find_first_of("*{") == StringRef::npos) {
      piece.kind = Piece::Kind::Texts;
      for (StringRef choice : llvm::split(inside, ','))
        piece.texts.push_back(choice.trim().str());
    } else if (first.trim().getAsInteger(10, piece.first) ||
               last.trim().getAsInteger(10, piece.last)) {
      return llvm::createStringError(
          "'{" + inside +
          "}' is neither a range such as {0..5} nor a list such as {1,3}");
    } else if (piece.first > piece.last) {
      return llvm::createStringError("the range '{" + inside +
                                     "}' is empty; put the lower end first");
    }
  }
  return llvm::Error::success();
}

// Tracks every position in the name at which the pieces so far can end, which
// cannot take exponential time as backtracking could.
bool Rule::matches(StringRef name, bool orParent) const {
  constexpr size_t maxDigits = 19;
  SmallVector<size_t, 8> ends{0}, starts;
  for (const Piece &piece : pieces) {
    starts.swap(ends);
    ends.clear();
    if (piece.kind == Piece::Kind::Star) {
      llvm::append_range(ends, llvm::seq(starts.front(), name.size() + 1));
      continue;
    }
    for (size_t start : starts) {
      StringRef rest = name.drop_front(start);
      for (const std::string &choice : piece.texts)
        if (rest.starts_with(choice))
          ends.push_back(start + choice.size());
      if (piece.kind != Piece::Kind::Range)
        continue;
      uint64_t number = 0;
      for (char digit : rest.take_front(maxDigits).take_while(llvm::isDigit)) {
        number = 10 * number + (digit - '0');
        ++start;
        if (piece.first <= number && number <= piece.last)
          ends.push_back(start);
      }
    }
    if (ends.empty())
      return false;
    llvm::sort(ends);
    ends.erase(llvm::unique(ends), ends.end());
  }
  return llvm::any_of(ends, [&](size_t end) {
    return end == name.size() || (orParent && name[end] == '.');
  });
}

std::string Rule::example() const {
  std::string name;
  for (const Piece &piece : pieces) {
    if (piece.kind == Piece::Kind::Range)
      name += std::to_string(piece.first);
    if (piece.kind == Piece::Kind::Texts)
      name += piece.texts.front();
  }
  return name;
}

std::optional<Rule> findRuleBehind(Operation *op) {
  auto texts = op->getParentOp()->getAttrOfType<ArrayAttr>(rulesAttr);
  if (!texts)
    return std::nullopt;
  // The function may have been edited since, so nothing here is taken on trust.
  for (Attribute entry : llvm::reverse(texts)) {
    auto text = dyn_cast<StringAttr>(entry);
    std::optional<Rule> rule =
        llvm::expectedToOptional(Rule::parse(text ? text.getValue() : ""));
    if (rule && rule->placement == graph::getPlacement(op) &&
        llvm::any_of(graph::getOrigins(op), [&](graph::OriginAttr origin) {
          return rule->covers(origin);
        }))
      return rule;
  }
  return std::nullopt;
}

} // namespace stagecut::shard
