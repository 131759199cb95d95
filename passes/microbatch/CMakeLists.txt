stagecut_passes(stagecut_microbatch Microbatch
  CutBatch.cpp Indices.cpp Pieces.cpp Proof.cpp Rebuild.cpp Rules.cpp Stored.cpp
  LINK stagecut_cpu)
