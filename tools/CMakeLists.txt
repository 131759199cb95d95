add_subdirectory(stagecut-opt)
