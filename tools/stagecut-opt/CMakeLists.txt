add_executable(stagecut-opt Main.cpp)
target_link_libraries(stagecut-opt PRIVATE stagecut_passes MLIROptLib)
target_precompile_headers(stagecut-opt REUSE_FROM stagecut_precompiled)
# The precompiled header holds only for code that is built the same way.
set_target_properties(stagecut-opt PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(stagecut-opt PRIVATE -fPIC)
