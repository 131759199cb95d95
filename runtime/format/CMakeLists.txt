find_package(nlohmann_json REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

add_library(stagecut_format STATIC
  Artifact.cpp
  ElementType.cpp
  Expression.cpp
  Files.cpp
  Footprint.cpp
  PlanJson.cpp
  Validate.cpp
  manifest.proto)
protobuf_generate(TARGET stagecut_format)
target_include_directories(stagecut_format PUBLIC ../include)
target_link_libraries(stagecut_format
  PUBLIC protobuf::libprotobuf
  PRIVATE nlohmann_json::nlohmann_json ${XXHASH_LIBRARY})
