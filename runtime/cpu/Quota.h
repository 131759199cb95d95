// The limit that a container puts on this process's CPU time.

#ifndef STAGECUT_RUNTIME_CPU_QUOTA_H
#define STAGECUT_RUNTIME_CPU_QUOTA_H

#include <filesystem>
#include <optional>

namespace stagecut::runtime::cpu {

/// The tightest quota of the process's cgroup and its ancestors, in cores.
/// `root` is the folder that holds `proc` and `sys`.
std::optional<double> readCpuQuota(const std::filesystem::path &root = "/");

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_QUOTA_H
