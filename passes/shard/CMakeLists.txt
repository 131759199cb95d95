stagecut_passes(stagecut_shard Shard
  ApplyShardRules.cpp AssignPlacement.cpp Bisect.cpp Diagnostics.cpp JsonFile.cpp Ledger.cpp
  Nodes.cpp Orders.cpp Partition.cpp Plan.cpp Profile.cpp Refine.cpp Rules.cpp Slots.cpp
  Stages.cpp Tasks.cpp Views.cpp
  LINK stagecut_cpu stagecut_fuse)
