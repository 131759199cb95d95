// How much memory a function takes once it runs.

#include "runtime/format/Footprint.h"

#include "runtime/format/Files.h"
#include "stagecut/abi.h"

#include <algorithm>
#include <map>
#include <set>
#include <thread>

namespace stagecut::format {

/// Requests and buffers beyond those being worked on. One lets a stage run a
/// request ahead of its reader, and one absorbs uneven timing.
static constexpr size_t slack = 2;

static constexpr size_t kibibyte = 1024;
/// The largest that Linux has on the processors that artifacts run on.
static constexpr size_t pageBytes = 64 * kibibyte;

size_t residentBytes(size_t bytes) {
  return alignUp(bytes, bytes >= hugePageBytes ? hugePageBytes : pageBytes);
}

size_t pipelineDepth(const Function &function) {
  std::set<int> used;
  for (const Stage &stage : function.stages())
    used.insert(stage.index());
  // Devices that hold several stages each wait on one another more often.
  return std::min<size_t>(function.stages_size(), 2 * used.size()) + slack;
}

std::vector<ChannelBuffers> planChannelBuffers(const Function &function) {
  std::vector<int> writer(function.channels_size());
  std::vector<int> lastUser(function.channels_size());
  for (int i = 0; i < function.stages_size(); ++i) {
    for (int channel : function.stages(i).writes())
      writer[channel] = lastUser[channel] = i;
    for (int channel : function.stages(i).reads())
      lastUser[channel] = i;
  }
  size_t depth = pipelineDepth(function);
  std::vector<ChannelBuffers> buffers(function.channels_size());
  for (const Stage &stage : function.stages())
    for (int channel : stage.writes())
      buffers[channel] = {
          std::min(lastUser[channel] - writer[channel] + slack, depth),
          alignUp(function.channels(channel).max_bytes(), STAGECUT_ALIGNMENT)};
  for (const Port &output : function.outputs())
    buffers[output.channel()] = {};
  return buffers;
}

size_t teamBytes(size_t scratchBytes, size_t threads) {
  // Kernels keep their tiles in scratch, so they touch little of a stack.
  constexpr size_t stackBytes = 128 * kibibyte;
  return residentBytes(scratchStride(scratchBytes) * threads) +
         stackBytes * threads;
}

Plan countThreads(Plan plan, int threads) {
  std::map<int, std::vector<Plan::Stage *>> used;
  for (Plan::Stage &stage : *plan.mutable_stages())
    if (stage.index() >= 0 && stage.index() < plan.devices_size())
      used[stage.index()].push_back(&stage);
  for (const auto &[index, stages] : used) {
    size_t share =
        alignUp(std::thread::hardware_concurrency(), used.size()) / used.size();
    Plan::Device &device = *plan.mutable_devices(index);
    auto bytes = static_cast<int64_t>(
        teamBytes(device.scratch_bytes(), std::max<size_t>(threads, share)));
    device.set_peak_bytes(device.peak_bytes() + bytes);
    for (Plan::Stage *stage : stages)
      stage->set_peak_bytes(stage->peak_bytes() + bytes);
  }
  return plan;
}

size_t codeBytes(size_t kernels, size_t calls) {
  // A kernel takes a few kibibytes. The runtime keeps a copy of it, for saving.
  return (256 + 32 * kernels + 2 * calls) * kibibyte;
}

} // namespace stagecut::format
