set(kernels
  Arithmetic.cpp Attention.cpp Elementary.cpp Emitter.cpp GenerateKernels.cpp Index.cpp Kernel.cpp
  Maps.cpp Movement.cpp Nest.cpp Packing.cpp Pointer.cpp Reductions.cpp Rows.cpp Tile.cpp
  TiledContraction.cpp Windows.cpp WinogradConv.cpp)
list(TRANSFORM kernels PREPEND kernels/)

stagecut_passes(stagecut_cpu Cpu
  Calls.cpp Contraction.cpp Cost.cpp LowerToCalls.cpp Method.cpp ResultOrder.cpp View.cpp
  Winograd.cpp ${kernels}
  LINK stagecut_format stagecut_program stagecut_target MLIRArithToLLVM MLIRControlFlowToLLVM
       MLIRMathToLLVM MLIRSCFToControlFlow MLIRVectorToLLVM)
