stagecut_passes(stagecut_link Link
  Executable.cpp Figures.cpp LinkArtifact.cpp Manifest.cpp WeightFile.cpp
  LINK stagecut_cpu stagecut_microbatch stagecut_shard stagecut_split lldELF MLIRBuiltinToLLVMIRTranslation
       MLIRLLVMToLLVMIRTranslation MLIRTargetLLVMIRExport)
set_property(SOURCE LinkArtifact.cpp PROPERTY COMPILE_DEFINITIONS
  STAGECUT_VERSION="${PROJECT_VERSION}")
