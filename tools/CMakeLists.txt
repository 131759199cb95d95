add_subdirectory(stagecut-opt)
add_subdirectory(stagecut)
add_subdirectory(bench)
