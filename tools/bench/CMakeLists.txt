add_executable(stagecut-probe Probe.cpp)
target_compile_options(stagecut-probe PRIVATE -march=native)
