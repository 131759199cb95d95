stagecut_passes(stagecut_fold Fold Evaluate.cpp FoldConstants.cpp
  LINK stagecut_link stagecut_lowering)
