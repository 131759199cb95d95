#include "passes/Options.h"

#include "mlir/IR/Diagnostics.h"
#include "passes/microbatch/Passes.h"
#include "passes/target/Target.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace stagecut {
namespace {

/// A count, or a list with "cpu" for each device.
std::optional<int64_t> parseDevices(StringRef text) {
  int64_t count = 0;
  if (llvm::to_integer(text, count, 10))
    return count > 0 ? std::optional(count) : std::nullopt;
  for (StringRef device : llvm::split(text, ',')) {
    if (!device.trim().equals_insensitive("cpu"))
      return std::nullopt;
    ++count;
  }
  return count;
}

std::optional<int64_t> parseMicrobatch(StringRef text) {
  if (text.equals_insensitive("auto"))
    return automaticRows;
  if (text.equals_insensitive("off"))
    return wholeBatch;
  int64_t rows = 0;
  return llvm::to_integer(text, rows, 10) && rows > 0 ? std::optional(rows)
                                                      : std::nullopt;
}

/// "1.5GiB" or "512 MB". A bare prefix, as in "4G", is binary.
std::optional<int64_t> parseBytes(StringRef text) {
  StringRef number =
      text.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
  std::string lowered = text.drop_front(number.size()).ltrim().lower();
  StringRef unit = lowered;
  double bytes = 0;
  if (number.getAsDouble(bytes))
    return std::nullopt;
  if (size_t prefix = StringRef("kmgt").find(unit.take_front());
      !unit.empty() && prefix != StringRef::npos) {
    unit = unit.drop_front();
    bytes *= std::pow(unit == "b" ? 1000 : 1024, prefix + 1);
    unit.consume_front("i");
  }
  if ((!unit.empty() && unit != "b") || bytes < 1 || bytes > 0x1p62)
    return std::nullopt;
  return static_cast<int64_t>(bytes);
}

std::optional<double> parseSpeed(StringRef text) {
  double speed = 0;
  return llvm::to_float(text, speed) && speed > 0 ? std::optional(speed)
                                                  : std::nullopt;
}

template <typename Value>
bool parseList(StringRef text, std::optional<Value> (*parse)(StringRef),
               SmallVectorImpl<Value> &values) {
  values.clear();
  for (StringRef item : llvm::split(text, ',')) {
    std::optional<Value> value = parse(item.trim());
    if (!value)
      return false;
    values.push_back(*value);
  }
  return true;
}

} // namespace

LogicalResult Options::add(StringRef name, StringRef value, Location location) {
  auto reject = [&](StringRef expected) -> LogicalResult {
    return emitError(location) << "--" << name << " takes " << expected
                               << ", not '" << value << "'";
  };
  StringRef trimmed = value.trim();
  if (name == "shard") {
    rules.push_back(value.str());
  } else if (name == "dim") {
    dims.push_back(value.str());
  } else if (name == "pin") {
    pins.push_back(value.str());
  } else if (name == "devices") {
    devices = parseDevices(trimmed);
    if (!devices)
      return reject("a count of CPU devices, or a list such as 'cpu,cpu'");
  } else if (name == "memory") {
    if (!parseList(trimmed, parseBytes, memory))
      return reject("a size such as 4GiB, or a list such as 512MiB,4GiB");
  } else if (name == "speed") {
    if (!parseList(trimmed, parseSpeed, speed))
      return reject("a relative speed for each device, such as 1,2.5");
  } else if (name == "plan" || name == "profile") {
    (name == "plan" ? plan : profile) = value;
    if (value.empty())
      return reject("the name of a file");
  } else if (name == "configuration") {
    configuration = value;
    if (value.empty())
      return reject("the name of a device configuration, or 'none'");
  } else if (name == "reference") {
    reference = true;
  } else if (name == "expose") {
    if (!llvm::to_integer(trimmed, expose.emplace(), 10) || *expose < 0)
      return reject("the number of a window, from 0");
  } else if (name == "microbatch") {
    microbatch = parseMicrobatch(trimmed);
    if (!microbatch)
      return reject("'auto', 'off' or the number of rows in a piece");
  } else if (name == "target") {
    target = trimmed.lower();
    return Target::lookUp(*target, location);
  } else if (name == "opt-level") {
    if (!llvm::is_contained({"0", "1", "2", "3"}, trimmed))
      return reject("0 for plain loops, or 1 to 3 for the tuned code");
    optimize = trimmed != "0";
  } else {
    return emitError(location) << "unknown option '" << name << "'";
  }
  return success();
}

} // namespace stagecut
