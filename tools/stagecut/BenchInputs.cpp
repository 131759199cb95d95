#include "tools/stagecut/BenchInputs.h"

#include "tools/stagecut/Text.h"

#include <algorithm>
#include <charconv>
#include <random>

namespace stagecut::cli {

std::vector<int64_t> chooseSymbols(const Executable &executable,
                                   const Inputs &given,
                                   const std::vector<std::string> &arguments) {
  std::vector<std::string> names;
  std::vector<int64_t> values;
  for (const StagecutSymbol &symbol : executable.symbols()) {
    names.emplace_back(symbol.name);
    values.push_back(symbol.max);
  }
  auto find = [&](std::string_view name) {
    auto found = std::ranges::find(names, name);
    return found == names.end() ? nullptr : &values[found - names.begin()];
  };

  for (const std::string &argument : arguments) {
    size_t equals = argument.rfind('=');
    const char *end = argument.data() + argument.size();
    int64_t size = 0;
    auto [stop, error] = std::from_chars(&argument[equals + 1], end, size);
    if (equals == std::string::npos || error != std::errc() || stop != end)
      fail("--dim takes SYMBOL=SIZE, not '", argument, "'");
    std::string name = argument.substr(0, equals);
    int64_t *value = find(name);
    if (!value)
      fail("the artifact has no open dimension '", name, "'; ",
           names.empty() ? "its sizes are all fixed" : "it has " + join(names));
    *value = size;
  }

  for (const StagecutPort &port : executable.inputs()) {
    auto entry = given.find(port.name);
    if (entry == given.end() || entry->second.shape.size() != port.rank)
      continue;
    for (size_t axis = 0; axis < port.rank; ++axis)
      if (int64_t *value = find(port.shape[axis]))
        *value = entry->second.shape[axis];
  }
  return values;
}

static Inputs generate(const Executable &executable, Inputs inputs,
                       const std::vector<int64_t> &symbols, int integer) {
  std::span<const StagecutPort> ports = executable.inputs();
  std::vector<int64_t> shapes = shapeBuffer(ports);
  check(stagecutInputShapes(executable.function(), symbols.data(),
                            shapes.data()));
  std::vector<Array> arrays = allocate(ports, shapes);
  std::mt19937 engine;
  std::normal_distribution<float> normal;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (inputs.contains(ports[i].name))
      continue;
    Array &array = inputs[ports[i].name] = std::move(arrays[i]);
    for (size_t j = 0, count = array.size(); j < count; ++j)
      array.set(j, isFloat(array.type) ? normal(engine) : integer);
  }
  return inputs;
}

Inputs completeInputs(const Executable &executable, const Inputs &given,
                      const std::vector<int64_t> &symbols) {
  // One masks nothing and divides anything, but a table of one row lacks it.
  Inputs ones = generate(executable, given, symbols, 1);
  if (Request(executable, ones).run() != STAGECUT_REQUEST_FAILED)
    return ones;
  return generate(executable, given, symbols, 0);
}

} // namespace stagecut::cli
