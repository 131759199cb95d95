// Applies the recipes of a device's weights while streaming them to its file.

#ifndef STAGECUT_PASSES_LINK_WEIGHTFILE_H
#define STAGECUT_PASSES_LINK_WEIGHTFILE_H

#include "dialects/program/Ops.h"
#include "runtime/format/Files.h"

namespace stagecut {

LogicalResult writeWeights(program::DeviceOp device, format::FileWriter &file);

} // namespace stagecut

#endif // STAGECUT_PASSES_LINK_WEIGHTFILE_H
