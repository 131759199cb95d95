include "mlir/Pass/PassBase.td"

def SimplifyPass : Pass<"simplify", "mlir::func::FuncOp"> {
  let summary = "Remove redundant ops, and recognise norms and attention";
  let description = [{
    Folds views, computes before broadcasting rather than after, shares equal
    ops, and moves reshapes and transposes out from between ops that could fuse.
    Ops whose assigned placements differ are never merged. Leaves no placement on
    an op that reads no input.
  }];
}
