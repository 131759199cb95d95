// Waiting that spins first and sleeps later.

#ifndef STAGECUT_RUNTIME_CPU_SIGNAL_H
#define STAGECUT_RUNTIME_CPU_SIGNAL_H

#include "runtime/format/Footprint.h"

#include <atomic>
#include <chrono>
#include <cstdint>

namespace stagecut::runtime::cpu {

/// How a wait goes, measured from its start. All zeros sleeps at once.
struct Patience {
  /// From here on it offers its core to any other thread that wants it.
  std::chrono::microseconds yieldAfter{0};
  std::chrono::microseconds sleepAfter{0};
};

/// A counter whose changes threads can wait for. What a thread did before
/// `advance` is visible to those that see the new value.
class alignas(format::falseSharingBytes) Signal {
public:
  uint32_t current() const { return value.load(std::memory_order_acquire); }

  /// Makes a system call only if a thread is asleep.
  void advance() {
    value.fetch_add(1);
    if (sleepers.load() != 0)
      wakeSleepers();
  }

  /// Returns once the value is no longer `seen`.
  void waitPast(uint32_t seen, Patience patience);

private:
  bool spinPast(uint32_t seen, Patience patience) const;
  void wakeSleepers();

  // Both are updated in sequentially consistent order, so either `advance`
  // sees a sleeper or the sleeper sees the new value.
  std::atomic<uint32_t> value = 0;
  std::atomic<uint32_t> sleepers = 0;
};

class Barrier {
public:
  explicit Barrier(int threads) : threads(threads) {}

  /// A thread that does not wait must learn in some other way that the round
  /// is over before it arrives again.
  void arrive() {
    if (arrived.fetch_add(1, std::memory_order_acq_rel) + 1 == threads) {
      arrived.store(0, std::memory_order_relaxed);
      rounds.advance();
    }
  }

  void arriveAndWait(Patience patience) {
    uint32_t round = rounds.current();
    arrive();
    if (rounds.current() == round)
      rounds.waitPast(round, patience);
  }

private:
  Signal rounds;
  std::atomic<int> arrived = 0;
  const int threads;
};

} // namespace stagecut::runtime::cpu

#endif // STAGECUT_RUNTIME_CPU_SIGNAL_H
