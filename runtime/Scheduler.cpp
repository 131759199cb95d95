// Decides which thread runs each ready stage, and when.

#include "runtime/Scheduler.h"

#include "runtime/Failure.h"

#include <algorithm>
#include <tuple>

#include <pthread.h>

namespace stagecut::runtime {

Scheduler::Scheduler(const format::Manifest &manifest,
                     std::span<const std::unique_ptr<Device>> devices)
    : lanes(devices.size()) {
  // With room for the worst case, nothing allocates while stages move.
  std::vector<size_t> stageCounts(lanes.size());
  size_t total = 0;
  for (const format::Function &function : manifest.functions())
    for (const format::Stage &stage : function.stages()) {
      lanes[stage.index()].stepEnds.reserve(stage.steps_size());
      ++stageCounts[stage.index()];
      ++total;
    }
  newlyReady.reserve(total);
  changedLanes.reserve(lanes.size());

  try {
    for (size_t i = 0; i < lanes.size(); ++i) {
      Device *device = devices[i].get();
      if (!device)
        continue;
      lanes[i].ready.reserve(stageCounts[i]);
      lanes[i].thread = std::thread([this, device, i] {
        device->adoptThread();
        serve(lanes[i]);
      });
      pthread_setname_np(lanes[i].thread.native_handle(), "stagecut-device");
    }
  } catch (...) {
    stop();
    throw;
  }
}

void Scheduler::stop() {
  {
    Lock lock(mutex);
    stopping = true;
  }
  for (Lane &lane : lanes)
    lane.wakeup.notify_one();
  for (Lane &lane : lanes)
    if (lane.thread.joinable())
      lane.thread.join();
}

static bool runsAfter(const Stage *lhs, const Stage *rhs) {
  return std::tuple(lhs->next->ticket, lhs->piece, lhs->position) >
         std::tuple(rhs->next->ticket, rhs->piece, rhs->position);
}

void Scheduler::noteChange(Lane &lane) {
  if (!lane.listed && lane.canStart()) {
    lane.listed = true;
    changedLanes.push_back(&lane);
  }
}

void Scheduler::queueReadyStages() {
  for (Stage *stage : newlyReady) {
    Lane &lane = lanes[stage->spec->index()];
    lane.ready.push_back(stage);
    std::push_heap(lane.ready.begin(), lane.ready.end(), runsAfter);
    noteChange(lane);
  }
  newlyReady.clear();
}

/// Finds a thread for each lane that can start. Returns the lane, if any, that
/// the caller attending to `attended` should take itself.
Scheduler::Lane *Scheduler::dispatch(const Request *attended) {
  Lane *taken = nullptr;
  size_t kept = 0;
  for (Lane *lane : changedLanes) {
    if (lane->canStart()) {
      const Stage &stage = *lane->ready.front();
      if (stage.next == attended && !taken) {
        taken = lane;
      } else if (stage.next == attended && stage.spec->serial()) {
        // Too small to be worth a wake-up: the caller comes back for it.
        changedLanes[kept++] = lane;
        continue;
      } else {
        lane->wakeup.notify_one();
      }
    }
    lane->listed = false;
  }
  changedLanes.resize(kept);
  return taken;
}

void Scheduler::runStage(Lane &lane, Stage &stage, Lock &lock) {
  Request &request = *stage.next;
  bool tracing = trace != nullptr;
  lane.busy = true;
  ++request.stagesRunning;
  lock.unlock();

  lane.stepEnds.assign(tracing ? stage.spec->steps_size() : 0, {});
  Clock::time_point begin = Clock::now();
  std::optional<Fault> fault = stage.code->run(
      {stage.slots.data(), stage.symbols.data(), lane.stepEnds});
  Clock::time_point end = Clock::now();

  lock.lock();
  lane.busy = false;
  --request.stagesRunning;
  lane.busyTicks.fetch_add((end - begin).count(), std::memory_order_relaxed);
  if (fault && !request.failedStage) {
    request.failedStage = &stage;
    request.fault = *fault;
  }
  if (tracing && trace)
    trace->record(stage.pipeline->index(), stage.position,
                  {request.ticket, stage.piece}, begin, end, lane.stepEnds);
}

/// Failed and abandoned requests still pass through every stage, without
/// running it, so that each stage sees every request in order.
void Scheduler::execute(Lane &lane, Lock &lock) {
  std::pop_heap(lane.ready.begin(), lane.ready.end(), runsAfter);
  Stage &stage = *lane.ready.back();
  lane.ready.pop_back();
  Request &request = *stage.next;

  stage.pipeline->start(stage);
  if (!request.failedStage && !request.abandoned)
    runStage(lane, stage, lock);
  stage.pipeline->finish(stage, newlyReady);
  queueReadyStages();
  noteChange(lane);

  if (request.stagesLeft == 0 && request.orphaned)
    request.pipeline->recycle(request);
  else if (request.stagesLeft == 0 || request.abandoned)
    request.changed.notify_one();
}

void Scheduler::serve(Lane &lane) {
  Lock lock(mutex);
  while (true) {
    lane.wakeup.wait(lock, [&] { return stopping || lane.canStart(); });
    if (stopping)
      return;
    execute(lane, lock);
    dispatch();
  }
}

Request &Scheduler::admit(Pipeline &pipeline, const Binding &binding,
                          std::span<const StagecutOutput> outputs) {
  Request &request = pipeline.admit(binding, outputs, newlyReady);
  request.ticket = tickets++;
  request.failedStage = nullptr;
  request.abandoned = request.orphaned = false;
  queueReadyStages();
  return request;
}

/// Releases a finished request, and throws if it failed.
void Scheduler::collect(Request &request) {
  request.pipeline->recycle(request);
  if (!request.failedStage)
    return;
  const format::Stage &stage = *request.failedStage->spec;
  auto [site, value] = request.fault;
  throw Failure(STAGECUT_REQUEST_FAILED,
                site >= 0 && site < stage.failures_size()
                    ? stage.failures(static_cast<int>(site))
                    : concat("stage ", stage.stage(), " failed"),
                ": ", value);
}

void Scheduler::run(Pipeline &pipeline, const Binding &binding,
                    std::span<const StagecutOutput> outputs) {
  Lock lock(mutex);
  Request &request = admit(pipeline, binding, outputs);
  // Pieces keep every device busy, and its own thread is on the right cores.
  const Request *attended = request.pieces == 1 ? &request : nullptr;
  while (Lane *lane = dispatch(attended))
    execute(*lane, lock);
  request.changed.wait(lock, [&] { return request.stagesLeft == 0; });
  collect(request);
}

Request &Scheduler::submit(Pipeline &pipeline, const Binding &binding,
                           std::span<const StagecutOutput> outputs) {
  Lock lock(mutex);
  Request &request = admit(pipeline, binding, outputs);
  dispatch();
  return request;
}

bool Scheduler::wait(Request &request, std::optional<Clock::duration> timeout) {
  Lock lock(mutex);
  auto isDone = [&] { return request.stagesLeft == 0; };
  if (!timeout)
    request.changed.wait(lock, isDone);
  else if (!request.changed.wait_for(lock, *timeout, isDone))
    return false;
  collect(request);
  return true;
}

void Scheduler::abandon(Request &request) {
  Lock lock(mutex);
  request.abandoned = true;
  request.changed.wait(lock, [&] { return request.stagesRunning == 0; });
  if (request.stagesLeft == 0)
    request.pipeline->recycle(request);
  else
    request.orphaned = true;
}

void Scheduler::startTrace(std::unique_ptr<Trace> started) {
  Lock lock(mutex);
  if (trace)
    throwInvalid("a trace is already under way");
  trace = std::move(started);
}

std::unique_ptr<Trace> Scheduler::stopTrace() {
  Lock lock(mutex);
  if (!trace)
    throwInvalid("no trace is under way");
  return std::move(trace);
}

} // namespace stagecut::runtime
