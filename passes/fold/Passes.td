include "mlir/Pass/PassBase.td"

def FoldConstantsPass : Pass<"fold-constants", "mlir::func::FuncOp"> {
  let summary = "Compute now what depends on neither inputs nor their sizes";
  let description = [{
    All such ops are compiled for the host as one function and run, so they give
    what they would at run time. Views of stored tensors are left to the weights'
    recipes. Ops past the limits stay, and are computed for each request.
  }];
  let options = [
    Option<"maxTensorBytes", "max-tensor-bytes", "int64_t", "64 << 20",
           "The largest tensor to compute">,
    Option<"maxTotalBytes", "max-total-bytes", "int64_t", "512 << 20",
           "The most bytes to compute in all">,
  ];
}
