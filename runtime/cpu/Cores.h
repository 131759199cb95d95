// Dividing the process's cores among the CPU devices.
//
// Each device gets a *share*: a run of neighbouring cores, so that it stays on
// one NUMA node where the counts allow. A share is dealt out into one *seat*
// for each thread of the team. Every core is in some seat, so with fewer
// threads than cores a seat has several, and the kernel has room to keep other
// executables and processes apart.

#ifndef STAGECUT_RUNTIME_CPU_CORES_H
#define STAGECUT_RUNTIME_CPU_CORES_H

#include <optional>
#include <vector>

namespace stagecut::runtime::cpu {

/// Hardware threads, as the operating system numbers them.
using CpuList = std::vector<int>;

struct Machine {
  /// The usable hardware threads of each core. Neighbours share the most.
  std::vector<CpuList> cores;
  /// In cores.
  std::optional<double> quota;
};

/// What the calling thread's affinity mask and the process's cgroup allow.
Machine inspectMachine();

struct Layout {
  /// In each team.
  int threads = 1;
  /// By team, then by thread. Empty when there are more threads than can run
  /// at once, in which case none is bound and none spins.
  std::vector<std::vector<CpuList>> seats;
};

/// Zero `threads` gives each team an equal number of whole cores.
Layout divideCores(const Machine &machine, int teams, int threads);

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_CORES_H
