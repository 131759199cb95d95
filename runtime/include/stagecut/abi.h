// The one place where generated code meets the runtime.
//
// A device's shared object exports one `StagecutEntry` per function, stage and
// phase. Every thread of the device's team runs the entry with the same call,
// and they meet at barriers. An entry never waits on a channel, and need not
// end in a barrier: it is complete once every thread has returned.
//
// Stored artifacts depend on these layouts, so fields are only ever appended.
// Each is eight bytes wide, which keeps the offsets the same on every target.

#ifndef STAGECUT_ABI_H
#define STAGECUT_ABI_H

#include <stdint.h>

#define STAGECUT_ABI_VERSION 1

/// Alignment in bytes of the weights, the workspace and each thread's scratch.
/// Slots need only the alignment of their elements.
#define STAGECUT_ALIGNMENT 64

struct StagecutCall;

/// What generated code may ask of the runtime.
struct StagecutHost {
  int64_t version;
  /// Returns once all `call->threads` threads have reached it.
  void (*barrier)(const struct StagecutCall *call, int64_t thread);
  /// Fails the request with the stage's `failures[site]` and the offending
  /// value. Any thread may call it, any number of times, and then goes on to
  /// reach every barrier.
  void (*fail)(const struct StagecutCall *call, int64_t site, int64_t value);
  /// Called by thread 0 as it finishes the stage's `steps[step]`, and only
  /// while `call->tracing` is set.
  void (*mark)(const struct StagecutCall *call, int64_t step);
};

/// One run of one stage.
struct StagecutCall {
  const struct StagecutHost *host;
  /// The runtime's own data; generated code never reads it.
  void *context;
  /// The device's weight file.
  const void *weights;
  /// Shared by the team. Holds nothing from one call to the next.
  void *workspace;
  /// Thread `t` owns the bytes from `scratch + t * scratchStride`.
  void *scratch;
  int64_t scratchStride;
  /// The stage's `reads`, then its `writes`: row-major and dense at this
  /// request's sizes. A bool is one byte, and any byte but zero is true.
  void *const *slots;
  /// This request's value of each of the function's `symbols`.
  const int64_t *symbols;
  int64_t threads;
  int64_t tracing;
};

typedef void (*StagecutEntry)(const struct StagecutCall *call, int64_t thread);

#endif // STAGECUT_ABI_H
