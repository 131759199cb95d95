// The threads that run a CPU device's entries together.

#ifndef STAGECUT_RUNTIME_CPU_TEAM_H
#define STAGECUT_RUNTIME_CPU_TEAM_H

#include "runtime/cpu/Seating.h"
#include "runtime/cpu/Signal.h"
#include "stagecut/abi.h"

#include <memory>
#include <thread>
#include <vector>

namespace stagecut::runtime::cpu {

/// Owns the workers, which are threads 1 and up. Thread 0 is whoever calls
/// `run`, one at a time.
class Team {
public:
  /// `index` is the team's place in `seating`.
  Team(std::shared_ptr<Seating> seating, int index);
  ~Team() { stop(); }

  int size() const { return seating->threads(); }

  /// Returns once every thread has returned from `entry`.
  void run(StagecutEntry entry, const StagecutCall &call);
  void barrier(int64_t thread);

  void confineCallingThread() const { seating->confineToShare(index); }

private:
  void work(int thread);
  void stop();

  Signal started;
  Barrier meeting;

  std::shared_ptr<Seating> seating;
  int index;
  Patience atBarrier, betweenRuns;
  /// Null tells the workers to exit.
  StagecutEntry entry = nullptr;
  const StagecutCall *call = nullptr;
  std::vector<std::thread> workers;
};

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_TEAM_H
