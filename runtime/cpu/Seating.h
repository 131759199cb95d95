// Keeps the teams' workers on seats of their own, and out of the callers' way.
//
// Thread 0 of a team is whichever thread runs the stage, often a caller whose
// affinity is not ours to change. So each team leaves one seat vacant, and a
// worker whose seat thread 0 turns up in moves to the vacant one.

#ifndef STAGECUT_RUNTIME_CPU_SEATING_H
#define STAGECUT_RUNTIME_CPU_SEATING_H

#include "runtime/cpu/Cores.h"

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include <pthread.h>
#include <sched.h>

namespace stagecut::runtime::cpu {

/// Shared by an executable's teams. It does nothing if the layout has no seats.
class Seating {
public:
  explicit Seating(const Layout &layout);

  int threads() const { return teamSize; }
  bool isOversubscribed() const { return shares.empty(); }

  /// `thread` is from 1 up. Every worker is seated before any stage runs.
  void seatWorker(int team, int thread, pthread_t worker);
  /// Binds the calling thread to all of the team's seats.
  void confineToShare(int team) const;

  void setRunning(int team, bool running);
  /// Called by the team's thread 0. Cheap unless a worker has to move.
  void makeRoom(int team);

private:
  struct Seat {
    int team = 0;
    cpu_set_t cpus = {};
    std::atomic<bool> taken = false;
    pthread_t worker = {};
  };
  struct Share {
    size_t firstSeat = 0;
    cpu_set_t cpus = {};
    Seat *vacant = nullptr;
    std::atomic<bool> running = false;
  };

  void take(Seat &seat, pthread_t worker);

  int teamSize;
  std::deque<Seat> seats;
  std::deque<Share> shares;
  /// Null for a CPU that is not ours.
  std::vector<Seat *> seatOfCpu;
  /// Guards moves.
  std::mutex mutex;
};

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_SEATING_H
