add_subdirectory(target)
add_subdirectory(fuse)
add_subdirectory(cpu)

stagecut_library(stagecut_passes Registration.cpp LINK stagecut_fuse stagecut_cpu)
