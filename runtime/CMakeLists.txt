add_subdirectory(format)

find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)

# Everything behind the C API. The tests also link it.
add_library(stagecut_runtime_core STATIC
  DeviceFiles.cpp
  Executable.cpp
  Mapping.cpp
  Pipeline.cpp
  Scheduler.cpp
  Signature.cpp
  Trace.cpp
  cpu/Cores.cpp
  cpu/CpuDevice.cpp
  cpu/Features.cpp
  cpu/Quota.cpp
  cpu/Seating.cpp
  cpu/SharedObject.cpp
  cpu/Signal.cpp
  cpu/Team.cpp)
target_link_libraries(stagecut_runtime_core
  PUBLIC stagecut_format Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json ${HWLOC_LIBRARY} ${CMAKE_DL_LIBS})

add_library(stagecut_runtime SHARED CApi.cpp)
target_include_directories(stagecut_runtime PUBLIC include)
target_compile_definitions(stagecut_runtime
  PRIVATE STAGECUT_VERSION="${PROJECT_VERSION}")
target_link_libraries(stagecut_runtime PRIVATE stagecut_runtime_core)
# Hidden visibility alone would still export the standard library's templates.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(stagecut_runtime PRIVATE LINKER:--version-script=${exports})
set_target_properties(stagecut_runtime PROPERTIES LINK_DEPENDS ${exports})
