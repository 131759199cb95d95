// The invariants of a manifest that its readers rely on.

#include "runtime/format/Validate.h"

#include "runtime/format/Artifact.h"
#include "runtime/format/ElementType.h"
#include "runtime/format/Expression.h"

#include <set>
#include <vector>

namespace stagecut::format {

template <typename... Parts>
static void require(bool holds, const Parts &...complaint) {
  if (!holds)
    throw Error(concat(complaint...));
}

static void requireIndex(int index, int count, const char *what) {
  require(index >= 0 && index < count, "there is no ", what, " ", index);
}

static void requireSize(int64_t bytes, const char *what) {
  require(bytes >= 0 && bytes <= maxBufferBytes, what, " of ", bytes,
          " bytes is outside the limits of 0 and 16 TiB");
}

static void validateSizes(const Function &function) {
  for (const Symbol &symbol : function.symbols())
    require(symbol.min() >= 0 && symbol.min() <= symbol.max(), "symbol '",
            symbol.name(), "' has the range ", symbol.min(), "..",
            symbol.max());
  auto requireWellFormed = [&](const Expression &expression) {
    require(isWellFormed(expression, function.symbols_size()),
            "the expression '", expression.text(),
            "' is malformed or nested too deeply");
  };
  for (const Requirement &requirement : function.requirements()) {
    requireWellFormed(requirement.lhs());
    requireWellFormed(requirement.rhs());
  }
  for (const Channel &channel : function.channels()) {
    require(elementInfo(channel.type()).bytes != 0, "there is no element type ",
            channel.type());
    requireSize(channel.max_bytes(), "a channel");
    for (const Expression &size : channel.shape())
      requireWellFormed(size);
  }
}

static void validatePorts(const Function &function) {
  std::set<int> channels;
  for (const auto *ports : {&function.inputs(), &function.outputs()})
    for (const Port &port : *ports) {
      requireIndex(port.channel(), function.channels_size(), "channel");
      require(channels.insert(port.channel()).second, "'", port.name(),
              "' shares its channel with another input or output");
    }

  std::set<std::string_view> names;
  std::set<int> bound;
  for (const Port &input : function.inputs()) {
    require(names.insert(input.name()).second, "two inputs are named '",
            input.name(), "'");
    for (const Expression &size : function.channels(input.channel()).shape())
      if (std::optional<int> symbol = asSymbol(size))
        bound.insert(*symbol);
  }
  for (int i = 0; i < function.symbols_size(); ++i)
    require(bound.contains(i), "no input axis gives a value to symbol '",
            function.symbols(i).name(), "'");
}

static void validateMicrobatch(const Function &function) {
  const Microbatch &microbatch = function.microbatch();
  require(microbatch.rows() >= 0, "a microbatch has ", microbatch.rows(),
          " rows");
  if (microbatch.rows() == 0)
    return;
  const Expression &batch = microbatch.batch();
  require(isWellFormed(batch, function.symbols_size()) &&
              (asSymbol(batch) || asConstant(batch) > 0),
          "the batch '", batch.text(), "' is neither a symbol nor a size");
  for (int symbol : microbatch.symbols())
    if (symbol != -1)
      requireIndex(symbol, function.symbols_size(), "symbol");
  for (const Port &output : function.outputs())
    require(output.cut(), "every microbatch would write all of output '",
            output.name(), "'");
}

/// That data flows only forwards is what rules out deadlock.
static void validateStages(const Function &function, int deviceCount) {
  require(function.stages_size() > 0, "a function has no stages");
  std::vector<bool> written(function.channels_size());
  for (const Port &input : function.inputs())
    written[input.channel()] = true;

  int previous = -1;
  for (const Stage &stage : function.stages()) {
    require(stage.stage() > previous, "stage ", stage.stage(),
            " is out of order");
    previous = stage.stage();
    requireIndex(stage.index(), deviceCount, "device");
    for (int channel : stage.reads()) {
      requireIndex(channel, function.channels_size(), "channel");
      require(written[channel], "stage ", stage.stage(), " reads channel ",
              channel, " before it is written");
    }
    for (int channel : stage.writes()) {
      requireIndex(channel, function.channels_size(), "channel");
      require(!written[channel], "channel ", channel, " has two writers");
      written[channel] = true;
    }
    for (const Step &step : stage.steps())
      for (int node : step.nodes())
        requireIndex(node, function.plan().nodes_size(), "node");
  }
  for (const Port &output : function.outputs())
    require(written[output.channel()], "no stage writes output '",
            output.name(), "'");
}

static void validateFile(const File &file, const std::string &name) {
  require(file.name() == name, "the file '", file.name(), "' should be named '",
          name, "'");
  requireSize(file.bytes(), "a file");
}

void validate(const Manifest &manifest) {
  require(manifest.devices_size() <= maxDevices, manifest.devices_size(),
          " devices are over the limit of ", maxDevices);
  for (int i = 0; i < manifest.devices_size(); ++i) {
    const Device &device = manifest.devices(i);
    require(Device::Kind_IsValid(device.kind()), "there is no device kind ",
            device.kind());
    validateFile(device.executable(), executableName(i));
    validateFile(device.weights(), weightsName(i));
    requireSize(device.workspace_bytes(), "a workspace");
    requireSize(device.scratch_bytes(), "a scratch area");
  }
  require(manifest.functions_size() > 0, "there are no functions");
  for (const Function &function : manifest.functions()) {
    validateSizes(function);
    validatePorts(function);
    validateMicrobatch(function);
    validateStages(function, manifest.devices_size());
  }
}

} // namespace stagecut::format
