stagecut_passes(stagecut_split Split NodeInputs.cpp SplitStages.cpp LINK stagecut_program)
