// Makes up the inputs that `bench` and `verify` were not given.

#ifndef STAGECUT_TOOLS_STAGECUT_BENCHINPUTS_H
#define STAGECUT_TOOLS_STAGECUT_BENCHINPUTS_H

#include "tools/stagecut/Executable.h"

namespace stagecut::cli {

/// A value for each symbol: from the shapes of the given inputs, else from an
/// argument of the form SYMBOL=SIZE, else its upper bound.
std::vector<int64_t> chooseSymbols(const Executable &executable,
                                   const Inputs &given,
                                   const std::vector<std::string> &arguments);

/// Adds the inputs that `given` lacks, with values that the model accepts.
Inputs completeInputs(const Executable &executable, const Inputs &given,
                      const std::vector<int64_t> &symbols);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_BENCHINPUTS_H
