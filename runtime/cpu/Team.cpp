// The threads that run a CPU device's entries together.

#include "runtime/cpu/Team.h"

#include "runtime/Failure.h"

using namespace std::chrono_literals;

namespace stagecut::runtime::cpu {

Team::Team(std::shared_ptr<Seating> shared, int index)
    : meeting(shared->threads()), seating(std::move(shared)), index(index) {
  if (!seating->isOversubscribed()) {
    // Uneven shares of a kernel differ by up to a few hundred microseconds. A
    // longer wait suggests that the other thread has lost its core.
    atBarrier = {400us, 2ms};
    // Long enough for a caller in Python to come back. Yielding early makes
    // way for other executables and libraries, which may be next instead.
    betweenRuns = {10us, 1ms};
  }
  try {
    for (int thread = 1; thread < size(); ++thread) {
      pthread_t worker =
          workers.emplace_back(&Team::work, this, thread).native_handle();
      pthread_setname_np(worker, "stagecut-worker");
      seating->seatWorker(index, thread, worker);
    }
  } catch (const std::exception &error) {
    stop();
    throw Failure(STAGECUT_SYSTEM_ERROR, "cannot start ", size(),
                  " threads for a device: ", error.what());
  }
}

void Team::stop() {
  entry = nullptr;
  started.advance();
  for (std::thread &worker : workers)
    worker.join();
}

void Team::work(int thread) {
  // There is no reason yet to expect a request soon.
  started.waitPast(0, {});
  for (uint32_t runs = 1; entry; ++runs) {
    entry(call, thread);
    meeting.arrive();
    started.waitPast(runs, betweenRuns);
  }
}

void Team::run(StagecutEntry nextEntry, const StagecutCall &nextCall) {
  seating->setRunning(index, true);
  seating->makeRoom(index);
  entry = nextEntry;
  call = &nextCall;
  started.advance();
  nextEntry(&nextCall, 0);
  meeting.arriveAndWait(atBarrier);
  seating->setRunning(index, false);
}

void Team::barrier(int64_t thread) {
  // The kernel may have moved thread 0 since the last barrier.
  if (thread == 0)
    seating->makeRoom(index);
  meeting.arriveAndWait(atBarrier);
}

} // namespace stagecut::runtime::cpu
