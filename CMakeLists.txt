cmake_minimum_required(VERSION 3.26)
project(stagecut VERSION 0.1.0 LANGUAGES C CXX)

option(STAGECUT_COMPILER "Build the compiler and the tools, which need MLIR" ON)
option(STAGECUT_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

add_compile_options(-Wall -Wextra -Wno-unused-parameter)
# Headers are included by their path from the root. Generated ones have the
# same path under the build folder.
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

find_package(Protobuf REQUIRED)

add_subdirectory(runtime)
if(STAGECUT_COMPILER)
  include(Mlir)
  add_subdirectory(dialects)
  add_subdirectory(passes)
  add_subdirectory(tools)
  add_subdirectory(python_stubs)
endif()
if(STAGECUT_TESTS)
  add_subdirectory(test)
endif()
