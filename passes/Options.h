// The options of a compile, read from the text that every interface passes.

#ifndef STAGECUT_PASSES_OPTIONS_H
#define STAGECUT_PASSES_OPTIONS_H

#include "dialects/graph/Dim.h"
#include "mlir/IR/Location.h"

namespace stagecut {

struct Options {
  /// Takes one option, or reports at `location` what is wrong with it.
  LogicalResult add(StringRef name, StringRef value, Location location);

  // What is not given here may have been recorded in printed MLIR.
  std::optional<int64_t> devices;
  std::optional<std::string> target;
  std::optional<bool> optimize;

  /// Each holds nothing, one value for all devices, or one for each.
  SmallVector<int64_t> memory;
  SmallVector<double> speed;
  /// The option `rows` of the pass `cut-batch`.
  std::optional<int64_t> microbatch;
  SmallVector<std::string> rules, dims, pins;
  /// Empty if not given.
  std::string plan, profile, configuration;

  /// Builds what `verify` compares with: plain loops on one device, whatever
  /// the model and the other options say.
  bool reference = false;
  /// The window of `exposeModuleResults`.
  std::optional<int64_t> expose;
  /// The option `record-values` of the pass `import-onnx`.
  bool recordValues = false;
  /// Is told the name of each step as it starts.
  std::function<void(const char *)> onStep = [](const char *) {};
};

} // namespace stagecut

#endif // STAGECUT_PASSES_OPTIONS_H
