stagecut_library(stagecut_target Target.cpp LINK stagecut_graph)
