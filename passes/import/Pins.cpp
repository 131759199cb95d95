#include "passes/import/Pins.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

namespace json = llvm::json;

namespace stagecut::importer {

/// JSON has no such numbers, so they go through it as strings.
static std::string quoteNonFinite(StringRef text) {
  llvm::Regex word("[-+]?(infinity|inf|nan)", llvm::Regex::IgnoreCase);
  std::string quoted;
  for (SmallVector<StringRef> found; word.match(text, &found);) {
    quoted.append(text.begin(), found[0].begin());
    quoted += '"' + found[0].str() + '"';
    text = text.drop_front(found[0].end() - text.begin());
  }
  return quoted + text.str();
}

static std::optional<Dim> toElement(const json::Value &value, Type element) {
  if (isa<FloatType>(element)) {
    std::optional<double> real = value.getAsNumber();
    if (auto word = value.getAsString();
        word && !llvm::to_float(*word, real.emplace()))
      return std::nullopt;
    return real ? std::optional(fromReal(*real)) : std::nullopt;
  }
  if (std::optional<bool> truth = value.getAsBoolean())
    return *truth;
  if (auto bits = value.getAsUINT64(); bits && element.isUnsignedInteger(64))
    return static_cast<int64_t>(*bits);
  std::optional<int64_t> integer = value.getAsInteger();
  if (integer && fitsInteger(*integer, element))
    return *integer;
  return std::nullopt;
}

Pin Pin::parse(Location location, StringRef text, Type element) {
  // The JSON parser recurses without a limit.
  int64_t depth = 0;
  for (char c : text)
    if ((depth += (c == '[' || c == '{') - (c == ']')) > TensorType::maxRank)
      refuse(location, "the value of --pin nests too deeply");
  std::optional<json::Value> parsed =
      expectedToOptional(json::parse(quoteNonFinite(text)));
  if (!parsed)
    refuse(location, "cannot be pinned to '" + text +
                         "'; write a number, true, false or a list such as "
                         "[1,2,3]");

  Pin pin;
  std::vector<const json::Value *> level{&*parsed};
  while (!level.empty() && level.front()->getAsArray()) {
    pin.shape.push_back(std::ssize(*level.front()->getAsArray()));
    for (const json::Value *value : std::exchange(level, {})) {
      const json::Array *list = value->getAsArray();
      if (!list || pin.shape.back() != std::ssize(*list))
        refuse(location, "cannot be pinned to lists of unequal lengths");
      llvm::append_range(level, llvm::make_pointer_range(*list));
    }
  }
  for (const json::Value *value : level) {
    std::optional<Dim> next = toElement(*value, element);
    if (!next)
      refuse(location, llvm::formatv("cannot be pinned to {0}, which is not a "
                                     "value of {1}",
                                     *value, element));
    pin.elements.push_back(*next);
  }
  return pin;
}

Value Pin::build(Emitter &emitter, TensorType type) const {
  Value given = emitter.constant(elements, shape, type.getElementType());
  if (shape.empty())
    return emitter.broadcast(given, type.getShape());
  if (typeOf(given) != type &&
      (shape.size() != 1 || shape[0] != type.getNumElements()))
    emitter.fail("is " + type.str() + ", but is pinned to a value of shape " +
                 str(shape));
  return emitter.reshape(given, type.getShape());
}

} // namespace stagecut::importer
