include "mlir/Pass/PassBase.td"

def FusePass : Pass<"fuse", "mlir::func::FuncOp"> {
  let summary = "Gather the ops that share a kernel into `graph.fusion` ops";
  let description = [{
    Leaves only fusions, views, stored tensors and requirements. A map joins the
    op that produces its operand if their placements are equal.
  }];
  let options = [
    Option<"merge", "merge", "bool", "true", "If false, each op is fused alone">,
  ];
}
