include "mlir/Pass/PassBase.td"

def LinkArtifactPass : Pass<"link-artifact", "mlir::ModuleOp"> {
  let summary = "Write the executables, the weight files and the manifest";
  let description = [{
    Needs generated kernels on every device, and leaves the IR as it is. The
    folder appears whole or not at all.
  }];
  let options = [
    Option<"output", "output", "std::string", "", "The artifact's folder">,
    Option<"target", "target", "std::string", [{"host"}], "The processor">,
  ];
}
