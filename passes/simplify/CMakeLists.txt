stagecut_passes(stagecut_simplify Simplify
  Algebra.cpp Attention.cpp Match.cpp Norms.cpp Sharing.cpp Simplify.cpp SinkViews.cpp
  LINK stagecut_graph)
