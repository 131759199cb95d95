include "mlir/Pass/PassBase.td"

def ApplyShardRulesPass : Pass<"apply-shard-rules", "mlir::func::FuncOp"> {
  let summary = "Place the ops whose module or node a rule names";
  let description = [{
    The last rule that matches an origin of an op gives both fields of its
    placement. The rules are kept in the function's `graph.shard_rules`, so that
    `assign-placement` can name them in its errors.
  }];
  let options = [
    ListOption<"rules", "rule", "std::string", "PATTERN=INDEX[:STAGE]">,
  ];
}

def ApplyPlanPass : Pass<"apply-plan", "mlir::func::FuncOp"> {
  let summary = "Place the nodes that a plan file lists";
  let description = [{
    An entry gives both fields to the ops of its node that compute. The entries
    are kept in the function's `graph.plan`, so that `assign-placement` can pin
    the nodes that are only views, and name the plan in its errors.
  }];
  let options = [
    Option<"file", "file", "std::string", "", "JSON, as `stagecut inspect --json` prints">,
  ];
}

def AssignPlacementPass : Pass<"assign-placement", "mlir::func::FuncOp"> {
  let summary = "Give every op that computes a device and a pipeline stage";
  let description = [{
    Keeps the fields that are assigned, and chooses the others to minimise the
    busiest device's time. Leaves stages that never decrease along an edge, each
    on one device. Ops that read no input are left without a placement. The
    function's `graph.lower_bound_seconds` is a time on one core that the
    busiest device of no cut can beat.
  }];
  let options = [
    Option<"devices", "devices", "int64_t", "1", "Number of devices, up to 1024">,
    ListOption<"memory", "memory", "int64_t",
               "Bytes of all devices, or of each; 0 for no limit">,
    ListOption<"speed", "speed", "double", "Speed of all devices, or of each; 1 by default">,
    Option<"target", "target", "std::string", "\"host\"", "Processor to estimate times for">,
  ];
}
