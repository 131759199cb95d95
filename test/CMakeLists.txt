add_subdirectory(runtime)
if(STAGECUT_COMPILER)
  add_subdirectory(lit)
endif()
