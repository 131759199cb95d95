// Devices that run generated code on the host's cores: the runtime's side of
// stagecut/abi.h.

#include "runtime/cpu/CpuDevice.h"

#include "runtime/cpu/SharedObject.h"
#include "runtime/cpu/Team.h"
#include "runtime/format/Footprint.h"
#include "stagecut/abi.h"

namespace stagecut::runtime::cpu {
namespace {

class CpuStage final : public StageCode {
public:
  /// `base` holds the device's memory, and the number of threads to use.
  CpuStage(StagecutEntry entry, Team &team, const StagecutCall &base)
      : entry(entry), team(team), call(base) {
    static constexpr StagecutHost host = {STAGECUT_ABI_VERSION, barrier, fail,
                                          mark};
    call.host = &host;
    call.context = this;
  }

  std::optional<Fault> run(const StageArguments &arguments) noexcept override {
    call.slots = arguments.slots;
    call.symbols = arguments.symbols;
    call.tracing = !arguments.stepEnds.empty();
    stepEnds = arguments.stepEnds;
    failed.store(false, std::memory_order_relaxed);
    if (call.threads == 1)
      entry(&call, 0);
    else
      team.run(entry, call);
    if (failed.load(std::memory_order_relaxed))
      return fault;
    return std::nullopt;
  }

private:
  static CpuStage &of(const StagecutCall *call) {
    return *static_cast<CpuStage *>(call->context);
  }

  static void barrier(const StagecutCall *call, int64_t thread) {
    if (call->threads > 1)
      of(call).team.barrier(thread);
  }

  /// Keeps the first fault, since later ones may only follow from it.
  static void fail(const StagecutCall *call, int64_t site, int64_t value) {
    CpuStage &stage = of(call);
    if (!stage.failed.load(std::memory_order_relaxed) &&
        !stage.failed.exchange(true))
      stage.fault = {site, value};
  }

  static void mark(const StagecutCall *call, int64_t step) {
    std::span<Clock::time_point> ends = of(call).stepEnds;
    if (static_cast<size_t>(step) < ends.size())
      ends[step] = Clock::now();
  }

  StagecutEntry entry;
  Team &team;
  StagecutCall call;
  std::span<Clock::time_point> stepEnds;
  std::atomic<bool> failed = false;
  Fault fault = {};
};

class CpuDevice final : public Device {
public:
  CpuDevice(const format::Device &spec, const DeviceFiles &files,
            const std::shared_ptr<Seating> &seating, int index)
      : weights(files.weights),
        scratchStride(format::scratchStride(spec.scratch_bytes())),
        workspace(Mapping::reserve(spec.workspace_bytes(), "a workspace")),
        scratch(Mapping::reserve(scratchStride * seating->threads(),
                                 "the threads' scratch")),
        code(spec.executable().name(), files.code), team(seating, index) {
    static_assert(format::falseSharingBytes % STAGECUT_ALIGNMENT == 0);
  }

  int threads() const override { return team.size(); }

  std::unique_ptr<StageCode> prepare(const format::Stage &stage) override {
    StagecutCall call = {};
    call.weights = weights.data();
    call.workspace = workspace.data();
    call.scratch = scratch.data();
    call.scratchStride = static_cast<int64_t>(scratchStride);
    call.threads = stage.serial() ? 1 : team.size();
    return std::make_unique<CpuStage>(
        reinterpret_cast<StagecutEntry>(code.find(stage.entry())), team, call);
  }

  void adoptThread() override { team.confineCallingThread(); }

private:
  const Mapping &weights;
  size_t scratchStride;
  Mapping workspace;
  Mapping scratch;
  SharedObject code;
  Team team;
};

} // namespace

DeviceFactory::DeviceFactory(int count, int threads)
    : seating(std::make_shared<Seating>(
          divideCores(inspectMachine(), count, threads))) {}

std::unique_ptr<Device> DeviceFactory::create(const format::Device &spec,
                                              const DeviceFiles &files) {
  return std::make_unique<CpuDevice>(spec, files, seating, created++);
}

} // namespace stagecut::runtime::cpu
