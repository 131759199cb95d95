stagecut_passes(stagecut_split Split SplitStages.cpp LINK stagecut_program)
