stagecut_passes(stagecut_memory Memory InsertBarriers.cpp PlanMemory.cpp
  LINK stagecut_format stagecut_program)
