stagecut_library(stagecut_verify Expose.cpp LINK stagecut_graph)
