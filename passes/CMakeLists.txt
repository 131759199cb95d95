add_subdirectory(cpu)
add_subdirectory(fold)
add_subdirectory(fuse)
add_subdirectory(import)
add_subdirectory(link)
add_subdirectory(lowering)
add_subdirectory(memory)
add_subdirectory(microbatch)
add_subdirectory(shard)
add_subdirectory(simplify)
add_subdirectory(split)
add_subdirectory(target)
add_subdirectory(verify)

stagecut_library(stagecut_passes
  Annotation.cpp Fitting.cpp Options.cpp Pipeline.cpp Registration.cpp Timing.cpp
  LINK stagecut_fold stagecut_import stagecut_microbatch stagecut_shard stagecut_simplify
       stagecut_verify MLIRParser)

find_package(nlohmann_json REQUIRED)
add_library(stagecut_compiler SHARED CApi.cpp)
target_include_directories(stagecut_compiler PUBLIC include)
target_link_libraries(stagecut_compiler PRIVATE stagecut_passes nlohmann_json::nlohmann_json)
target_precompile_headers(stagecut_compiler REUSE_FROM stagecut_precompiled)
# PyTorch and JAX bring their own MLIR and libonnx into the process.
target_link_options(stagecut_compiler PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(stagecut_compiler PROPERTIES SOVERSION 0 DEFINE_SYMBOL "")
