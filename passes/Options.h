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

  /// Bytes for each device; 0 for no limit.
  int64_t memory = 0;
  /// The option `rows` of the pass `cut-batch`.
  std::optional<int64_t> microbatch;
  SmallVector<std::string> rules, dims, pins;
};

} // namespace stagecut

#endif // STAGECUT_PASSES_OPTIONS_H
