include "mlir/Pass/PassBase.td"

def ImportOnnxPass : Pass<"import-onnx", "mlir::ModuleOp"> {
  let summary = "Read an ONNX model into an empty module";
  let description = [{
    Leaves `func.func @main` of graph ops, each with the node that it comes from
    and that node's placement. Shape arithmetic is evaluated, and large tensors
    stay in their files.
  }];
  let options = [
    Option<"file", "file", "std::string", "", "The model, binary or as text">,
    ListOption<"dims", "dim", "std::string",
               "NAME or INPUT:AXIS, `=`, and a size, a range or an expression">,
    ListOption<"pins", "pin", "std::string", "INPUT=VALUE makes an input constant">,
    Option<"allowUnbound", "allow-unbound", "bool", "false",
           "Give a default range to each dimension that has none">,
    Option<"configuration", "configuration", "std::string", "",
           "The device configuration whose pipeline stages count, or `none`">,
    Option<"recordValues", "record-values", "bool", "false",
           "Say in `graph.node_values` which value of the file each node defines">,
  ];
  let dependentDialects = ["::stagecut::graph::GraphDialect",
                           "::mlir::func::FuncDialect"];
}
