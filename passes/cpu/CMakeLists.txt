stagecut_library(stagecut_cpu Cost.cpp LINK stagecut_target)
