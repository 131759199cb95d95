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
    Option<"memory", "memory", "int64_t", "0", "Bytes of each device; 0 for no limit">,
    Option<"target", "target", "std::string", "\"host\"", "Processor to estimate times for">,
  ];
}
