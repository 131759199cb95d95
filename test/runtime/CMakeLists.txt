find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

# Two builds of one device, to tell old code from new.
foreach(version 1 2)
  add_library(stagecut_fake_device${version} MODULE FakeDevice.c)
  target_compile_definitions(stagecut_fake_device${version}
    PRIVATE VERSION=${version})
  target_include_directories(stagecut_fake_device${version}
    PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
  set_target_properties(stagecut_fake_device${version} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_executable(stagecut-runtime-tests
  CoresTest.cpp
  Fixture.cpp
  FormatTest.cpp
  LoadTest.cpp
  MicrobatchTest.cpp
  SchedulerTest.cpp
  SignatureTest.cpp
  TeamTest.cpp
  TraceTest.cpp)
target_compile_definitions(stagecut-runtime-tests PRIVATE
  FAKE_DEVICE_1="$<TARGET_FILE:stagecut_fake_device1>"
  FAKE_DEVICE_2="$<TARGET_FILE:stagecut_fake_device2>")
target_precompile_headers(stagecut-runtime-tests PRIVATE Fixture.h)
target_link_libraries(stagecut-runtime-tests PRIVATE
  stagecut_runtime stagecut_runtime_core
  GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
add_dependencies(stagecut-runtime-tests
  stagecut_fake_device1 stagecut_fake_device2)
# Matchers take long to optimise, and gain nothing from it.
target_compile_options(stagecut-runtime-tests PRIVATE -O0)
