#include "tools/stagecut/Executable.h"

#include "tools/stagecut/Npy.h"
#include "tools/stagecut/Text.h"

#include <utility>

namespace stagecut::cli {

void check(StagecutStatus status) {
  if (status != STAGECUT_OK)
    fail(stagecutLastError());
}

Executable::Executable(const std::string &artifact, int threads) {
  StagecutLoadOptions options{threads};
  StagecutExecutable *loaded = nullptr;
  check(stagecutLoad(artifact.c_str(), &options, &loaded));
  handle.reset(loaded);
}

std::span<const StagecutPort> Executable::inputs() const {
  const StagecutSignature *signature = stagecutSignature(function());
  return {signature->inputs, signature->inputCount};
}

std::span<const StagecutPort> Executable::outputs() const {
  const StagecutSignature *signature = stagecutSignature(function());
  return {signature->outputs, signature->outputCount};
}

std::span<const StagecutSymbol> Executable::symbols() const {
  const StagecutSignature *signature = stagecutSignature(function());
  return {signature->symbols, signature->symbolCount};
}

static Array convertExactly(const Array &array, const StagecutPort &port,
                            const std::string &file) {
  Array result = Array::zeros(port.type, array.shape);
  for (size_t i = 0, count = array.size(); i < count; ++i)
    if (!result.set(i, array.get(i)))
      fail("input '", port.name, "' is ", stagecutTypeName(port.type),
           ", which cannot hold the value ", formatElement(array, i), " in '",
           file, "'");
  return result;
}

Inputs Executable::readInputs(const std::vector<std::string> &arguments) const {
  Inputs result;
  for (const std::string &argument : arguments) {
    size_t equals = argument.find('=');
    if (equals == std::string::npos)
      fail("--input takes NAME=FILE, not '", argument, "'");
    // The name and the file may both contain '=', so the longest name wins.
    const StagecutPort *port = nullptr;
    for (const StagecutPort &candidate : inputs()) {
      std::string name = candidate.name;
      if (name.size() >= equals && argument.starts_with(name + "=")) {
        port = &candidate;
        equals = name.size();
      }
    }
    std::string name = argument.substr(0, equals);
    std::string file = argument.substr(equals + 1);
    if (result.contains(name))
      fail("input '", name, "' is given twice");
    Array array = readNpy(file);
    // The runtime reports an unknown name, and any other type that differs.
    if (port && array.type != port->type && !isFloat(array.type))
      array = convertExactly(array, *port, file);
    result[name] = std::move(array);
  }
  return result;
}

std::vector<int64_t> shapeBuffer(std::span<const StagecutPort> ports) {
  size_t count = 0;
  for (const StagecutPort &port : ports)
    count += port.rank;
  return std::vector<int64_t>(count);
}

std::vector<Array> allocate(std::span<const StagecutPort> ports,
                            std::span<const int64_t> shapes) {
  std::vector<Array> arrays;
  for (const StagecutPort &port : ports) {
    arrays.push_back(Array::zeros(port.type, shapes.first(port.rank)));
    shapes = shapes.subspan(port.rank);
  }
  return arrays;
}

Request::Request(const Executable &executable, const Inputs &given)
    : function(executable.function()) {
  for (const auto &[name, array] : given)
    inputs.push_back({name.c_str(), array.type, array.shape.size(),
                      array.shape.data(), array.data.data()});
  std::vector<int64_t> shapes = shapeBuffer(executable.outputs());
  check(stagecutOutputShapes(function, inputs.data(), inputs.size(),
                             shapes.data()));
  arrays = allocate(executable.outputs(), shapes);
  for (Array &array : arrays)
    outputs.push_back({array.data.data(), array.data.size()});
}

StagecutStatus Request::run() {
  return stagecutRun(function, inputs.data(), inputs.size(), outputs.data(),
                     outputs.size());
}

void Request::submit() {
  check(stagecutSubmit(function, inputs.data(), inputs.size(), outputs.data(),
                       outputs.size(), &inFlight));
}

void Request::wait() {
  if (inFlight)
    check(stagecutWait(std::exchange(inFlight, nullptr), -1));
}

} // namespace stagecut::cli
