// What a function takes and gives, and the checks on every request.

#include "runtime/Signature.h"

#include "runtime/Failure.h"
#include "runtime/format/ElementType.h"
#include "runtime/format/Expression.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace stagecut::runtime {

using format::elementInfo;
using format::evaluate;
using format::Expression;

/// Lists `count` items, given by index, with commas between them.
template <typename Item>
static std::string join(size_t count, Item item) {
  constexpr size_t limit = 32;
  std::string text;
  for (size_t i = 0; i < std::min(count, limit); ++i)
    text += concat(i ? ", " : "", item(i));
  return count > limit ? text + ", ..." : text;
}

template <typename Size>
static std::string shapeText(const Size *shape, size_t rank) {
  return "[" + join(rank, [&](size_t i) { return shape[i]; }) + "]";
}

/// `sizeOf` gives the size of an axis from its expression.
template <typename SizeOf>
static int64_t bytesOf(const format::Channel &channel, SizeOf sizeOf) {
  auto bytes = static_cast<int64_t>(elementInfo(channel.type()).bytes);
  for (const Expression &size : channel.shape())
    bytes = format::saturatingMultiply(bytes, sizeOf(size));
  return bytes;
}

int64_t bytesAt(const format::Channel &channel, const int64_t *values) {
  return bytesOf(channel, [&](auto &size) { return evaluate(size, values); });
}

static bool alwaysFits(const format::Channel &channel,
                       const format::Function &function) {
  bool negative = false;
  int64_t most = bytesOf(channel, [&](const Expression &size) {
    format::Range range = rangeOf(size, function);
    negative |= range.min < 0;
    return range.max;
  });
  return !negative && most <= channel.max_bytes();
}

Signature::Signature(const format::Function &function)
    : function(function), sources(function.symbols_size()) {
  for (int i = 0; i < function.inputs_size(); ++i) {
    const format::Port &port = function.inputs(i);
    inputs.push_back(describe(port));
    inputByName.emplace(inputs.back().name, i);
    const auto &shape = channelOf(port).shape();
    for (int axis = 0; axis < shape.size(); ++axis)
      if (auto symbol = asSymbol(shape[axis]);
          symbol && sources[*symbol].input < 0)
        sources[*symbol] = {i, axis};
  }
  for (const format::Port &port : function.outputs())
    outputs.push_back(describe(port));
  for (const format::Symbol &symbol : function.symbols())
    symbols.push_back({symbol.name().c_str(), symbol.min(), symbol.max()});
  for (const format::Channel &channel : function.channels())
    if (!alwaysFits(channel, function))
      unproven.push_back(&channel);
  described = {function.name().c_str(), inputs.data(),  inputs.size(),
               outputs.data(),          outputs.size(), symbols.data(),
               symbols.size()};
}

const format::Channel &Signature::channelOf(const format::Port &port) const {
  return function.channels(port.channel());
}

StagecutPort Signature::describe(const format::Port &port) {
  const format::Channel &channel = channelOf(port);
  PortStorage &axes = storage.emplace_back();
  for (const Expression &size : channel.shape()) {
    format::Range range = rangeOf(size, function);
    axes.shape.push_back(size.text().c_str());
    axes.minShape.push_back(std::max<int64_t>(range.min, 0));
    axes.maxShape.push_back(range.max);
  }
  return {port.name().c_str(), channel.type(),       axes.shape.size(),
          axes.shape.data(),   axes.minShape.data(), axes.maxShape.data()};
}

std::string Signature::listInputs() const {
  if (inputs.empty())
    return "the model takes no inputs";
  return "the model takes " + join(inputs.size(), [&](size_t i) {
           return concat("'", inputs[i].name, "'");
         });
}

std::string Signature::shapeMismatch(int input,
                                     const StagecutInput &given) const {
  const StagecutPort &port = inputs[input];
  return concat("input '", port.name, "' has shape ",
                shapeText(given.shape, given.rank), ", but the model takes ",
                shapeText(port.shape, port.rank));
}

/// Says where the symbols in `sizes` got their values.
std::string Signature::explain(std::initializer_list<const Expression *> sizes,
                               const int64_t *values) const {
  std::set<int64_t> used;
  for (const Expression *size : sizes)
    for (const Expression::Token &token : size->tokens())
      if (token.kind() == Expression::SYMBOL)
        used.insert(token.value());
  std::string text;
  for (int64_t i : used)
    text += concat("; ", symbols[i].name, " is ", values[i], ", from axis ",
                   sources[i].axis, " of input '",
                   inputs[sources[i].input].name, "'");
  return text;
}

void Signature::matchNames(std::span<const StagecutInput> given,
                           Binding &binding) const {
  binding.inputs.assign(inputs.size(), nullptr);
  for (size_t position = 0; position < given.size(); ++position) {
    const char *name = given[position].name;
    size_t index = position;
    if (!name && position >= inputs.size())
      throwInvalid("too many inputs were given; ", listInputs());
    if (name && (position >= inputs.size() ||
                 std::strcmp(name, inputs[position].name) != 0)) {
      auto found = inputByName.find(name);
      if (found == inputByName.end())
        throwInvalid("there is no input '", name, "'; ", listInputs());
      index = found->second;
    }
    if (binding.inputs[index])
      throwInvalid("input '", inputs[index].name, "' was given twice");
    binding.inputs[index] = &given[position];
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    if (!binding.inputs[i])
      throwInvalid("input '", inputs[i].name, "' is missing; ", listInputs());
}

void Signature::checkTypeAndRank(int input, const StagecutInput &given) const {
  const StagecutPort &port = inputs[input];
  if (given.type != port.type) {
    format::ElementInfo type = elementInfo(given.type);
    throwInvalid("input '", port.name, "' has ",
                 type.bytes ? concat("type ", type.name)
                            : "an unsupported type",
                 ", but the model takes ", elementInfo(port.type).name);
  }
  if (given.rank != 0 && !given.shape)
    throwInvalid("input '", port.name, "' has a null shape");
  if (given.rank != port.rank)
    throwInvalid(shapeMismatch(input, given), ": its rank is ", given.rank,
                 " and must be ", port.rank);
}

void Signature::checkAxes(int input, const Binding &binding) const {
  const StagecutInput &given = *binding.inputs[input];
  const auto &shape = channelOf(function.inputs(input)).shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    int64_t expected = evaluate(shape[axis], binding.symbols.data());
    if (given.shape[axis] != expected)
      throwInvalid(shapeMismatch(input, given), ": axis ", axis, " must be ",
                   expected, explain({&shape[axis]}, binding.symbols.data()));
  }
}

void Signature::checkRequirements(const int64_t *values) const {
  for (const format::Requirement &need : function.requirements()) {
    int64_t lhs = evaluate(need.lhs(), values);
    int64_t rhs = evaluate(need.rhs(), values);
    if (need.at_most() ? lhs > rhs : lhs != rhs)
      throwInvalid("the inputs' sizes do not suit the model: ", need.reason(),
                   "; it needs ", need.lhs().text(),
                   need.at_most() ? " <= " : " == ", need.rhs().text(),
                   ", but these are ", lhs, " and ", rhs,
                   explain({&need.lhs(), &need.rhs()}, values));
  }
  for (const format::Channel *channel : unproven) {
    for (const Expression &size : channel->shape())
      if (int64_t value = evaluate(size, values); value < 0)
        throwInvalid("the inputs are too small for the model: the size ",
                     size.text(), " would be ", value,
                     explain({&size}, values));
    if (int64_t bytes = bytesAt(*channel, values); bytes > channel->max_bytes())
      throwInvalid(
          "the inputs are too large for the model: a tensor of shape [",
          join(channel->shape_size(),
               [&](int i) { return channel->shape(i).text(); }),
          "] would take ", bytes, " bytes, and has room for ",
          channel->max_bytes());
  }
}

static bool inRange(const StagecutSymbol &symbol, int64_t value) {
  return value >= symbol.min && value <= symbol.max;
}

static std::string outOfRange(const StagecutSymbol &symbol, int64_t value) {
  return concat(symbol.name, " is ", value, ", outside the range ", symbol.min,
                "..", symbol.max,
                " that it was compiled for; --dim sets that range");
}

void Signature::bind(std::span<const StagecutInput> given,
                     Binding &binding) const {
  matchNames(given, binding);
  for (int i = 0; i < function.inputs_size(); ++i)
    checkTypeAndRank(i, *binding.inputs[i]);
  binding.symbols.resize(symbols.size());
  for (size_t i = 0; i < symbols.size(); ++i) {
    const StagecutInput &source = *binding.inputs[sources[i].input];
    int64_t value = binding.symbols[i] = source.shape[sources[i].axis];
    if (!inRange(symbols[i], value))
      throwInvalid(shapeMismatch(sources[i].input, source), ": ",
                   outOfRange(symbols[i], value));
  }
  for (int i = 0; i < function.inputs_size(); ++i)
    checkAxes(i, binding);
  checkRequirements(binding.symbols.data());
}

static void checkPointer(const char *role, const StagecutPort &port,
                         const void *data, int64_t bytes) {
  if (bytes == 0)
    return;
  if (!data)
    throwInvalid(role, " '", port.name, "' has a null data pointer");
  size_t alignment = elementInfo(port.type).bytes;
  if (reinterpret_cast<uintptr_t>(data) & (alignment - 1))
    throwInvalid("the data of ", role, " '", port.name,
                 "' is not aligned to its elements' ", alignment, " bytes");
}

void Signature::checkBuffers(const Binding &binding,
                             std::span<const StagecutOutput> given) const {
  const int64_t *values = binding.symbols.data();
  for (int i = 0; i < function.inputs_size(); ++i)
    checkPointer("input", inputs[i], binding.inputs[i]->data,
                 bytesAt(channelOf(function.inputs(i)), values));
  if (given.size() != outputs.size())
    throwInvalid("the number of output buffers is ", given.size(),
                 " and must be ", outputs.size());
  for (int i = 0; i < function.outputs_size(); ++i) {
    int64_t bytes = bytesAt(channelOf(function.outputs(i)), values);
    if (given[i].bytes < static_cast<size_t>(bytes))
      throwInvalid("output '", outputs[i].name, "' takes ", bytes,
                   " bytes, but its buffer has ", given[i].bytes);
    checkPointer("output", outputs[i], given[i].data, bytes);
  }
}

static void
writeShapes(const format::Function &function,
            const google::protobuf::RepeatedPtrField<format::Port> &ports,
            const int64_t *values, int64_t *shapes) {
  for (const format::Port &port : ports)
    for (const Expression &size : function.channels(port.channel()).shape()) {
      if (!shapes)
        throwInvalid("'shapes' is null");
      *shapes++ = evaluate(size, values);
    }
}

void Signature::writeOutputShapes(const Binding &binding,
                                  int64_t *shapes) const {
  writeShapes(function, function.outputs(), binding.symbols.data(), shapes);
}

void Signature::writeInputShapes(const int64_t *values, int64_t *shapes) const {
  for (size_t i = 0; i < symbols.size(); ++i)
    if (!inRange(symbols[i], values[i]))
      throwInvalid(outOfRange(symbols[i], values[i]));
  checkRequirements(values);
  writeShapes(function, function.inputs(), values, shapes);
}

} // namespace stagecut::runtime
