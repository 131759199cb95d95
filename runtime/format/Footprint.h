// How much memory a function takes once it runs. The runtime reserves by these
// rules and the compiler predicts by them, so the two cannot disagree.

#ifndef STAGECUT_RUNTIME_FORMAT_FOOTPRINT_H
#define STAGECUT_RUNTIME_FORMAT_FOOTPRINT_H

#include "runtime/format/manifest.pb.h"

#include <cstddef>
#include <vector>

namespace stagecut::format {

inline size_t alignUp(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// Processors fetch cache lines in pairs.
inline constexpr size_t falseSharingBytes = 128;

/// What a mapping of `bytes` takes when all of it has been touched.
size_t residentBytes(size_t bytes);

/// How many requests in flight keep every device busy.
size_t pipelineDepth(const Function &function);

/// How many pieces a request of `batch` rows is cut into. An empty one is a
/// piece.
inline int64_t countPieces(const Microbatch &microbatch, int64_t batch) {
  return microbatch.rows() > 0 && batch > 0
             ? (batch - 1) / microbatch.rows() + 1
             : 1;
}

/// The buffers of one channel, which lie in one mapping.
struct ChannelBuffers {
  /// Zero for an input or an output, whose buffer is the caller's.
  size_t count = 0;
  size_t stride = 0;

  size_t bytes() const { return count * stride; }
};

/// By channel.
std::vector<ChannelBuffers> planChannelBuffers(const Function &function);

/// From one thread's scratch area to the next one's.
inline size_t scratchStride(size_t scratchBytes) {
  return alignUp(scratchBytes, falseSharingBytes);
}

/// The stacks and the scratch areas of a device's threads.
size_t teamBytes(size_t scratchBytes, size_t threads);

/// The plan with each device's team added to its peaks. A team has `threads`,
/// or an equal share of this machine's hardware threads if that is more.
Plan countThreads(Plan plan, int threads = 0);

/// An allowance for a device's code, and for its part of the manifest.
size_t codeBytes(size_t kernels, size_t calls);

} // namespace stagecut::format

#endif // STAGECUT_RUNTIME_FORMAT_FOOTPRINT_H
