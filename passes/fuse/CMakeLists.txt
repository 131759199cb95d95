stagecut_passes(stagecut_fuse Fuse Fuse.cpp Groups.cpp LINK stagecut_graph)
