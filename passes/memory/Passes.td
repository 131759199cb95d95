include "mlir/Pass/PassBase.td"

def PlanMemoryPass : Pass<"plan-memory", "program::DeviceOp"> {
  let summary = "Give every buffer its place in the workspace or the weight file";
  let description = [{
    Needs stages of kernel calls. Buffers whose lives do not overlap share bytes
    of the workspace, and weights with the same recipe are stored once. Weights
    lie in the order of their first use.
  }];
}

def InsertBarriersPass : Pass<"insert-barriers", "program::DeviceOp"> {
  let summary = "Make the threads meet wherever a call depends on an earlier one";
  let description = [{
    Needs planned memory, since reusing bytes is a dependence too. Calls that are
    independent, or that all run on thread 0, get no barrier between them.
  }];
}
