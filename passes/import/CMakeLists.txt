find_package(ONNX 1.22 REQUIRED CONFIG)

stagecut_passes(stagecut_import Import
  Annotate.cpp
  Configuration.cpp
  Definitions.cpp
  Dimensions.cpp
  Emitter.cpp
  Import.cpp
  Known.cpp
  KnownScalars.cpp
  ModelFile.cpp
  Modules.cpp
  Node.cpp
  Order.cpp
  Pins.cpp
  Scope.cpp
  Survey.cpp
  Tensors.cpp
  Wire.cpp
  operators/Activations.cpp
  operators/Constants.cpp
  operators/Control.cpp
  operators/Elementwise.cpp
  operators/Indexing.cpp
  operators/Normalization.cpp
  operators/Operators.cpp
  operators/Products.cpp
  operators/Reductions.cpp
  operators/Resize.cpp
  operators/Shapes.cpp
  operators/Windows.cpp
  LINK stagecut_graph)
target_link_libraries(stagecut_import PRIVATE ONNX::onnx ONNX::onnx_proto)
