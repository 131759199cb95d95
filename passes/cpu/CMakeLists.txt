stagecut_passes(stagecut_cpu Cpu
  Calls.cpp Contraction.cpp Cost.cpp LowerToCalls.cpp Method.cpp ResultOrder.cpp View.cpp
  Winograd.cpp
  kernels/Arithmetic.cpp kernels/Attention.cpp kernels/Elementary.cpp kernels/Emitter.cpp
  kernels/GenerateKernels.cpp kernels/Index.cpp kernels/Kernel.cpp kernels/Maps.cpp
  kernels/Movement.cpp kernels/Nest.cpp kernels/Packing.cpp kernels/Pointer.cpp kernels/Reductions.cpp kernels/Rows.cpp kernels/Tile.cpp
  kernels/TiledContraction.cpp kernels/WinogradConv.cpp
  LINK stagecut_format stagecut_program stagecut_target MLIRArithToLLVM MLIRControlFlowToLLVM
       MLIRMathToLLVM MLIRSCFToControlFlow MLIRVectorToLLVM)
