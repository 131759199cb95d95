stagecut_library(stagecut_lowering Lowering.cpp
  LINK stagecut_cpu stagecut_fuse stagecut_memory stagecut_split)
