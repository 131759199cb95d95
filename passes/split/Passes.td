include "mlir/Pass/PassBase.td"

def SplitStagesPass : Pass<"split-stages", "mlir::ModuleOp"> {
  let summary = "Move each op into its stage on its device";
  let description = [{
    Needs one function, with a complete and valid placement on every op that
    depends on an input. Leaves a `program.function` with a channel for each
    input, each output and each value that crosses stages, and a `program.device`
    for each device. Ops without a placement are repeated in each stage that
    needs them, and so are broadcasts, whose inputs are cheaper to send. The
    function keeps its attributes, and gains the edges between the plan's nodes.
  }];
  let options = [
    Option<"devices", "devices", "int64_t", "1", "The least number of devices">,
  ];
  let dependentDialects = ["program::ProgramDialect"];
}
