// Waiting that spins first and sleeps later.

#include "runtime/cpu/Signal.h"

#include <climits>

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace stagecut::runtime::cpu {

static void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  // YIELD does nothing on most Arm cores, whereas ISB stalls briefly.
  asm volatile("isb");
#endif
}

bool Signal::spinPast(uint32_t seen, Patience patience) const {
  using Clock = std::chrono::steady_clock;
  // About a microsecond between looks at the clock.
  auto changesSoon = [&] {
    for (int i = 0; i < 48; ++i) {
      if (current() != seen)
        return true;
      relax();
    }
    return false;
  };
  if (changesSoon())
    return true;
  Clock::time_point start = Clock::now();
  while (!changesSoon()) {
    Clock::duration waited = Clock::now() - start;
    if (waited >= patience.sleepAfter)
      return false;
    if (waited >= patience.yieldAfter)
      sched_yield();
  }
  return true;
}

void Signal::waitPast(uint32_t seen, Patience patience) {
  if (patience.sleepAfter.count() != 0 && spinPast(seen, patience))
    return;
  sleepers.fetch_add(1);
  while (value.load() == seen)
    syscall(SYS_futex, &value, FUTEX_WAIT_PRIVATE, seen, nullptr, nullptr, 0);
  sleepers.fetch_sub(1);
}

void Signal::wakeSleepers() {
  syscall(SYS_futex, &value, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

} // namespace stagecut::runtime::cpu
