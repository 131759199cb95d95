// When each stage and step ran, as sums and as a timeline.

#ifndef STAGECUT_RUNTIME_TRACE_H
#define STAGECUT_RUNTIME_TRACE_H

#include "runtime/Device.h"
#include "stagecut/runtime.h"

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace stagecut::runtime {

class Trace {
public:
  struct Piece {
    uint64_t request;
    /// Within the request.
    int64_t number;
  };

  explicit Trace(std::shared_ptr<const format::Manifest> manifest);

  /// Adds one run of the stage at `position`. It does not allocate.
  void record(size_t function, size_t position, Piece piece,
              Clock::time_point begin, Clock::time_point end,
              std::span<const Clock::time_point> stepEnds);

  std::span<const StagecutTiming> stages() const { return stageTimings; }
  std::span<const StagecutTiming> steps() const { return stepTimings; }
  /// Nothing may be recorded after this.
  const std::string &json() const;

private:
  struct Event {
    const StagecutTiming *timing;
    Piece piece;
    Clock::time_point begin, end;
  };

  void addStage(size_t function, const format::Stage &stage);
  void add(StagecutTiming &timing, Piece piece, Clock::time_point begin,
           Clock::time_point end);
  std::string render() const;

  /// Holds the kernels' names.
  std::shared_ptr<const format::Manifest> manifest;
  std::deque<std::string> modules;
  std::vector<StagecutTiming> stageTimings, stepTimings;
  /// By function, into `stageTimings`.
  std::vector<size_t> firstStage;
  /// By entry of `stageTimings`, into `stepTimings`.
  std::vector<size_t> firstStep;

  Clock::time_point origin;
  std::vector<Event> events;
  mutable std::once_flag rendered;
  mutable std::string text;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_TRACE_H
