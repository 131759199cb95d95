#ifndef STAGECUT_PASSES_REGISTRATION_H
#define STAGECUT_PASSES_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace stagecut {

/// Every dialect that occurs between the model and the machine code.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes the passes available by name.
void registerPasses();

} // namespace stagecut

#endif // STAGECUT_PASSES_REGISTRATION_H
