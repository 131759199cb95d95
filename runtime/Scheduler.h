// Decides which thread runs each ready stage, and when.
//
// A device runs one stage at a time, for its oldest request first. A caller of
// `run` takes its own request's stages whenever their devices are free, so a
// lone request of one piece involves no other thread but the team's. Everything
// else runs on one sleeping thread per device. One mutex guards all the state,
// and is never held while a stage runs.

#ifndef STAGECUT_RUNTIME_SCHEDULER_H
#define STAGECUT_RUNTIME_SCHEDULER_H

#include "runtime/Device.h"
#include "runtime/Pipeline.h"
#include "runtime/Trace.h"

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace stagecut::runtime {

class Scheduler {
public:
  /// `devices` is by index, and null where a device has no stage.
  Scheduler(const format::Manifest &manifest,
            std::span<const std::unique_ptr<Device>> devices);
  /// Waits for the stages that are running, and starts no more.
  ~Scheduler() { stop(); }

  /// Throws if the request fails, as does `wait`.
  void run(Pipeline &pipeline, const Binding &binding,
           std::span<const StagecutOutput> outputs);
  Request &submit(Pipeline &pipeline, const Binding &binding,
                  std::span<const StagecutOutput> outputs);
  /// Releases the request, unless it returns false because time ran out.
  bool wait(Request &request, std::optional<Clock::duration> timeout);
  void abandon(Request &request);

  void startTrace(std::unique_ptr<Trace> started);
  std::unique_ptr<Trace> stopTrace();

  Clock::duration busyTime(size_t device) const {
    return Clock::duration(lanes[device].busyTicks.load());
  }

private:
  using Lock = std::unique_lock<std::mutex>;

  /// A device's queue.
  struct Lane {
    bool canStart() const { return !busy && !ready.empty(); }

    /// A heap, with the oldest piece's earliest stage in front.
    std::vector<Stage *> ready;
    bool busy = false;
    /// Whether it is in `changedLanes`.
    bool listed = false;
    std::vector<Clock::time_point> stepEnds;
    std::atomic<Clock::rep> busyTicks = 0;
    std::condition_variable wakeup;
    std::thread thread;
  };

  Request &admit(Pipeline &pipeline, const Binding &binding,
                 std::span<const StagecutOutput> outputs);
  void noteChange(Lane &lane);
  void queueReadyStages();
  Lane *dispatch(const Request *attended = nullptr);
  void execute(Lane &lane, Lock &lock);
  void runStage(Lane &lane, Stage &stage, Lock &lock);
  void serve(Lane &lane);
  void collect(Request &request);
  void stop();

  std::mutex mutex;
  std::vector<Lane> lanes;
  /// Where pipelines report stages, on the way to their lanes.
  std::vector<Stage *> newlyReady;
  /// Lanes that may have something to start, with no thread told of it yet.
  std::vector<Lane *> changedLanes;
  uint64_t tickets = 0;
  std::unique_ptr<Trace> trace;
  bool stopping = false;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_SCHEDULER_H
