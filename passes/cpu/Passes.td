include "mlir/Pass/PassBase.td"

defvar targetOption =
    Option<"target", "target", "std::string", [{"host"}], "The processor">;

def LowerToCallsPass : Pass<"lower-to-calls", "program::DeviceOp"> {
  let summary = "Choose layouts and algorithms, and turn fusions into calls";
  let description = [{
    Needs stages of fusions and views. Leaves calls of `program.kernel`s, of
    which equal ones are shared, on allocs, weights and received buffers. Views
    become strides and offsets. A copy is added only where strides cannot express
    a reshape, or where a kernel or a channel needs another layout.
  }];
  let options = [
    targetOption,
    Option<"optimize", "optimize", "bool", "true", "If false, use plain loops">,
  ];
}

def GenerateKernelsPass : Pass<"generate-kernels", "program::DeviceOp"> {
  let summary = "Generate the code of the kernels and of the stages' entries";
  let description = [{
    Needs planned memory and barriers. Adds to the device a module in the LLVM
    dialect that follows stagecut/abi.h, and sets the device's `scratch_bytes`.
  }];
  let options = [targetOption];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::cf::ControlFlowDialect",
    "mlir::LLVM::LLVMDialect", "mlir::math::MathDialect", "mlir::scf::SCFDialect",
    "mlir::ub::UBDialect", "mlir::vector::VectorDialect",
  ];
}
