include "mlir/Pass/PassBase.td"

def CutBatchPass : Pass<"cut-batch", "mlir::func::FuncOp"> {
  let summary = "Make the function compute one piece of its batch";
  let description = [{
    Needs graph ops that are not fused. Where it proves that each row of every
    output depends only on the same row of the inputs, it gives every op the
    sizes of one piece, and leaves `graph.microbatch` on the function for the
    runtime to cut requests by. Otherwise it leaves the ops as they are and the
    reason in `graph.uncut`, or fails if a size was asked for.
  }];
  let options = [
    Option<"rows", "rows", "int64_t", "-1",
           "The rows in a piece; 0 not to cut, -1 to choose by cost">,
    Option<"devices", "devices", "int64_t", "1", "The number of devices">,
    Option<"target", "target", "std::string", "\"host\"", "The processor">,
  ];
}
