find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(stagecut
  Array.cpp
  Bench.cpp
  BenchInputs.cpp
  Compile.cpp
  Compiler.cpp
  Executable.cpp
  File.cpp
  Inspect.cpp
  Main.cpp
  Modules.cpp
  Npy.cpp
  Progress.cpp
  Run.cpp
  Text.cpp
  Verify.cpp)
target_link_libraries(stagecut PRIVATE
  stagecut_runtime CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
include(Page.cmake)

# The compiler is loaded on demand, not linked.
add_dependencies(stagecut stagecut_compiler)
target_include_directories(stagecut PRIVATE ${PROJECT_SOURCE_DIR}/passes/include)
set_property(SOURCE Compiler.cpp PROPERTY COMPILE_DEFINITIONS
  STAGECUT_COMPILER_LIBRARY="$<TARGET_SONAME_FILE_NAME:stagecut_compiler>")
