// Runs stagecut's passes on MLIR text.

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "passes/Registration.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  stagecut::registerDialects(registry);
  stagecut::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "stagecut's passes on MLIR\n", registry));
}
