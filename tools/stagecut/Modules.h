// Says in few words which of a model's modules each group of nodes holds.

#ifndef STAGECUT_TOOLS_STAGECUT_MODULES_H
#define STAGECUT_TOOLS_STAGECUT_MODULES_H

#include <string>
#include <vector>

namespace stagecut::cli {

/// Takes each group's module paths, one per node. Gives for each group the
/// outermost modules that it alone holds, with numbered neighbours joined as in
/// a shard rule: "embeddings, encoder.layer.{0..2}".
std::vector<std::string>
summarizeModules(const std::vector<std::vector<std::string>> &groups);

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_MODULES_H
