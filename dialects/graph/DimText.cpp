// Sizes as text.
//
//   sum     = product { ("+" | "-") product }
//   product = factor { ("*" | "//") factor }
//   factor  = integer | "-" factor | "(" sum ")"
//           | ("min" | "max") "(" sum "," sum ")"
//           | name [ "{" integer ".." integer "}" ]

#include "dialects/graph/Dim.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace stagecut {
namespace {

constexpr int maxNesting = 64;
constexpr size_t maxTerms = 256;

class Parser {
public:
  Parser(StringRef text, function_ref<std::optional<Dim>(StringRef)> lookUp)
      : rest(text), lookUp(lookUp) {}

  llvm::Expected<Dim> parse() {
    Dim dim = parseSum();
    if (!rest.trim().empty())
      fail("unexpected '" + rest.trim() + "'");
    if (!error.empty())
      return llvm::createStringError(error);
    return dim;
  }

private:
  /// Drops the rest of the text, which ends every loop of the parser.
  Dim fail(const Twine &message) {
    if (error.empty())
      error = message.str();
    rest = "";
    return 0;
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  void expect(StringRef token) {
    if (!consume(token))
      fail("expected '" + token + "'");
  }

  int64_t parseInteger() {
    int64_t value = 0;
    rest = rest.ltrim();
    if (rest.consumeInteger(10, value))
      fail("expected a number or a name");
    return value;
  }

  Dim parseSum() {
    Dim sum = parseProduct();
    for (;;) {
      if (consume("+"))
        sum = sum + parseProduct();
      else if (consume("-"))
        sum = sum - parseProduct();
      else
        return sum;
    }
  }

  Dim parseProduct() {
    Dim product = parseFactor();
    while (product.getTerms().size() <= maxTerms) {
      if (consume("*"))
        product = product * parseFactor();
      else if (consume("//"))
        product = floorDiv(product, parseFactor());
      else
        return product;
    }
    return fail("more than " + Twine(maxTerms) + " terms");
  }

  Dim parseFactor() {
    if (++nesting > maxNesting)
      return fail("nested more than " + Twine(maxNesting) + " deep");
    Dim factor;
    if (consume("-")) {
      factor = parseFactor() * -1;
    } else if (consume("(")) {
      factor = parseSum();
      expect(")");
    } else if (rest.empty() || !(llvm::isAlpha(rest[0]) || rest[0] == '_')) {
      factor = parseInteger();
    } else {
      factor = parseNamed();
    }
    --nesting;
    return factor;
  }

  Dim parseNamed() {
    StringRef name = rest.take_while(
        [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
    rest = rest.drop_front(name.size());
    if ((name == "min" || name == "max") && consume("(")) {
      Dim lhs = parseSum();
      expect(",");
      Dim rhs = parseSum();
      expect(")");
      return name == "min" ? min(lhs, rhs) : max(lhs, rhs);
    }
    if (consume("{")) {
      int64_t low = parseInteger();
      expect("..");
      int64_t high = parseInteger();
      expect("}");
      if (low < 0 || low > high)
        return fail("the range of '" + name + "' is empty or negative");
      return Dim::symbol(name, low, high);
    }
    if (std::optional<Dim> known = lookUp ? lookUp(name) : std::nullopt)
      return *known;
    return fail("'" + name + "' has no bounds");
  }

  StringRef rest;
  function_ref<std::optional<Dim>(StringRef)> lookUp;
  std::string error;
  int nesting = 0;
};

/// An operand of `//`.
std::string operand(const Dim &dim, bool withBounds) {
  const Atom *atom = dim.getAtom();
  bool bare = atom ? atom->kind != Atom::Kind::FloorDiv : dim.isConstant();
  return bare ? dim.str(withBounds) : "(" + dim.str(withBounds) + ")";
}

} // namespace

llvm::Expected<Dim>
Dim::parse(StringRef text, function_ref<std::optional<Dim>(StringRef)> lookUp) {
  return Parser(text, lookUp).parse();
}

std::string Atom::str(bool withBounds) const {
  if (kind == Kind::Symbol)
    return withBounds
               ? llvm::formatv("{0}{{{1}..{2}}", name, lowerBound, upperBound)
               : name;
  if (kind == Kind::FloorDiv)
    return operand(lhs, withBounds) + "//" + operand(rhs, withBounds);
  return llvm::formatv("{0}({1}, {2})", kind == Kind::Min ? "min" : "max",
                       lhs.str(withBounds), rhs.str(withBounds));
}

std::string Dim::str(bool withBounds) const {
  if (isConstant())
    return std::to_string(constant);
  std::string text;
  // Writes the sign, and returns the magnitude.
  auto startTerm = [&](int64_t value) {
    if (value < 0)
      text += text.empty() ? "-" : " - ";
    else if (!text.empty())
      text += " + ";
    return std::to_string(llvm::AbsoluteValue(value));
  };
  for (const Term &term : getTerms()) {
    SmallVector<std::string> parts{startTerm(term.coefficient)};
    if (parts.front() == "1")
      parts.clear();
    bool alone = term.coefficient == 1 && term.factors.size() == 1;
    for (const auto &atom : term.factors)
      parts.push_back(atom->kind == Atom::Kind::FloorDiv && !alone
                          ? "(" + atom->str(withBounds) + ")"
                          : atom->str(withBounds));
    text += llvm::join(parts, "*");
  }
  if (constant != 0) {
    std::string magnitude = startTerm(constant);
    text += magnitude;
  }
  return text;
}

std::string str(ArrayRef<Dim> dims) {
  auto text = [](const Dim &dim) { return dim.str(); };
  return "[" + llvm::join(llvm::map_range(dims, text), ", ") + "]";
}

} // namespace stagecut
