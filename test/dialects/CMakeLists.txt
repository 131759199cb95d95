find_package(GTest REQUIRED)

add_executable(stagecut-dialect-tests CutTest.cpp DimTest.cpp PlacementTest.cpp)
target_link_libraries(stagecut-dialect-tests PRIVATE stagecut_shard GTest::gtest_main)
target_precompile_headers(stagecut-dialect-tests REUSE_FROM stagecut_precompiled)
# The precompiled header holds only for code that is built the same way.
set_target_properties(stagecut-dialect-tests PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(stagecut-dialect-tests PRIVATE -fPIC)
