// Dividing the process's cores among the CPU devices.

#include "runtime/cpu/Cores.h"

#include "runtime/Failure.h"
#include "runtime/cpu/Quota.h"

#include <algorithm>
#include <climits>
#include <memory>

#include <hwloc.h>

namespace stagecut::runtime::cpu {

static hwloc_topology_t loadTopology() {
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology) != 0)
    throwSystemError("cannot read the processor's topology");
  // The cgroup's CPUs may change later, and the affinity mask reflects them.
  hwloc_topology_set_flags(topology,
                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
                               HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(topology) != 0) {
    hwloc_topology_destroy(topology);
    throwSystemError("cannot read the processor's topology");
  }
  return topology;
}

Machine inspectMachine() {
  static hwloc_topology_t topology = loadTopology();
  std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> mask(
      hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!mask || hwloc_get_cpubind(topology, mask.get(), HWLOC_CPUBIND_THREAD))
    throwSystemError("cannot read the affinity mask");

  Machine machine;
  hwloc_obj_t previousCore = nullptr;
  for (hwloc_obj_t unit = nullptr;
       (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
    if (!hwloc_bitmap_isset(mask.get(), unit->os_index))
      continue;
    hwloc_obj_t core =
        hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    if (!core || core != previousCore)
      machine.cores.emplace_back();
    machine.cores.back().push_back(static_cast<int>(unit->os_index));
    previousCore = core;
  }
  machine.quota = readCpuQuota();
  return machine;
}

static std::vector<CpuList> splitCores(const std::vector<CpuList> &cores) {
  std::vector<CpuList> units;
  for (const CpuList &core : cores)
    for (int cpu : core)
      units.push_back({cpu});
  return units;
}

Layout divideCores(const Machine &machine, int teams, int threads) {
  // Rounded down, because threads that spin past the quota get throttled.
  auto allowed = static_cast<size_t>(
      std::clamp<double>(machine.quota.value_or(INT_MAX), 1, INT_MAX));
  if (threads == 0)
    threads = std::max<int>(1, std::min(machine.cores.size(), allowed) / teams);
  Layout layout = {threads, {}};

  size_t total = static_cast<size_t>(teams) * threads;
  std::vector<CpuList> units =
      total <= machine.cores.size() ? machine.cores : splitCores(machine.cores);
  if (total > std::min(units.size(), allowed))
    return layout;

  for (size_t team = 0; team < static_cast<size_t>(teams); ++team) {
    // Dealing in turn gives every seat a core near any other seat's.
    std::vector<CpuList> &seats = layout.seats.emplace_back(threads);
    size_t first = units.size() * team / teams;
    for (size_t i = first; i < units.size() * (team + 1) / teams; ++i) {
      CpuList &seat = seats[(i - first) % threads];
      seat.insert(seat.end(), units[i].begin(), units[i].end());
    }
  }
  return layout;
}

} // namespace stagecut::runtime::cpu
