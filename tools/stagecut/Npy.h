// NumPy's .npy files, as numpy.lib.format describes them.

#ifndef STAGECUT_TOOLS_STAGECUT_NPY_H
#define STAGECUT_TOOLS_STAGECUT_NPY_H

#include "tools/stagecut/Array.h"

#include <filesystem>

namespace stagecut::cli {

/// Reads versions 1 to 3, in either byte order and either axis order.
Array readNpy(const std::filesystem::path &path);

void writeNpy(const std::filesystem::path &path, const Array &array);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_NPY_H
