// Whether this processor can run an artifact's code.

#ifndef STAGECUT_RUNTIME_CPU_FEATURES_H
#define STAGECUT_RUNTIME_CPU_FEATURES_H

#include "runtime/format/manifest.pb.h"

namespace stagecut::runtime::cpu {

/// Throws format::Error, naming what this processor lacks.
void checkTarget(const format::Target &target);

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_FEATURES_H
