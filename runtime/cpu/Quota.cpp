// The limit that a container puts on this process's CPU time. hwloc knows a
// cgroup's set of CPUs, but not this.

#include "runtime/cpu/Quota.h"

#include <fstream>
#include <string>

namespace fs = std::filesystem;

namespace stagecut::runtime::cpu {

/// No limit is spelled "max" in version 2 of cgroups, and -1 in version 1.
static std::optional<double> readGroup(const fs::path &group, bool version2) {
  double quota = 0, period = 0;
  if (version2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return quota / period;
}

std::optional<double> readCpuQuota(const fs::path &root) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string hierarchy, controllers, path;
  while (std::getline(groups, hierarchy, ':') &&
         std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    bool version2 = controllers.empty();
    if (!version2 &&
        ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    fs::path mount = root / (version2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // A container may have its own group mounted as the root, so the walk goes
    // on past folders that do not exist.
    for (fs::path group = fs::path(path).relative_path();;
         group = group.parent_path()) {
      std::optional<double> quota = readGroup(mount / group, version2);
      if (quota && (!tightest || *quota < *tightest))
        tightest = quota;
      if (group.empty())
        break;
    }
  }
  return tightest;
}

} // namespace stagecut::runtime::cpu
