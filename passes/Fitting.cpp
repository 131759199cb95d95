#include "passes/Fitting.h"

#include "dialects/graph/Placement.h"
#include "passes/link/Manifest.h"
#include "passes/shard/Diagnostics.h"
#include "runtime/format/Footprint.h"

namespace stagecut {
namespace {

using shard::Shortfall;

/// Each halves the range, which leaves 0.03% of it.
constexpr int trials = 12;

void findNeediestCall(program::DeviceOp device, Shortfall &fullest) {
  device.walk([&](program::CallOp call) {
    int64_t bytes = 0;
    for (Value buffer : call.getOperands()) {
      if (auto alloc = buffer.getDefiningOp<program::AllocOp>())
        bytes += alloc.getBytes();
      if (auto weight = buffer.getDefiningOp<program::WeightOp>())
        bytes += weight.getBytes();
    }
    if (bytes <= fullest.opBytes)
      return;
    fullest.opBytes = bytes;
    ArrayAttr origins = call.getOriginsAttr();
    fullest.op = origins && !origins.empty()
                     ? graph::describe(cast<graph::OriginAttr>(origins[0]))
                     : "the kernel '" + call.getKernel().str() + "'";
  });
}

/// The device that is furthest over its memory, or nearest to it.
Shortfall findFullest(ModuleOp lowered, const Limits &memory) {
  format::Plan plan = format::countThreads(
      describeProgram(program::getFunction(lowered)).plan());
  Shortfall fullest{.limit = INT64_MAX};
  for (const auto &device : plan.devices()) {
    Shortfall own{.device = device.index(),
                  .needed = device.peak_bytes(),
                  .weights = device.weight_bytes(),
                  .limit = memory[memory.size() == 1 ? 0 : device.index()],
                  .areAlike = llvm::all_equal(memory),
                  .op = "no op"};
    if (own.excess() > fullest.excess())
      fullest = own;
  }
  findNeediestCall(
      *std::next(lowered.getOps<program::DeviceOp>().begin(), fullest.device),
      fullest);
  return fullest;
}

} // namespace

FailureOr<Limits>
fitMemory(ModuleOp module, const Limits &memory,
          function_ref<LogicalResult(ModuleOp, const Limits &)> lower) {
  // Limits keep the differences between the devices. The trials then stay the
  // same when each size is raised alike, so that the error's advice holds.
  int64_t least = *llvm::min_element(memory);
  auto limitsFrom = [&](int64_t smallest) {
    return llvm::map_to_vector(
        memory, [&](int64_t bytes) { return bytes - least + smallest; });
  };
  auto attempt = [&](const Limits &limits) -> std::optional<Shortfall> {
    ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
    OwningOpRef<ModuleOp> copy = module.clone();
    if (failed(lower(*copy, limits)))
      return std::nullopt;
    return findFullest(*copy, memory);
  };

  // What fails without a limit is for the real run to report.
  Limits none(memory.size(), 0);
  std::optional<Shortfall> best = attempt(none);
  if (!best || best->excess() <= 0)
    return none;

  std::optional<Limits> fitting;
  int64_t low = 0;
  int64_t high = 2 * best->needed;
  for (int trial = 0; trial < trials; ++trial) {
    int64_t middle = (low + high + 1) / 2;
    std::optional<Shortfall> fullest = attempt(limitsFrom(middle));
    (fullest && fullest->excess() > 0 ? high : low) = middle;
    if (fullest && fullest->excess() <= 0)
      fitting = limitsFrom(middle);
    else if (fullest && fullest->excess() < best->excess())
      best = fullest;
  }
  if (fitting)
    return *fitting;
  return shard::reportShortfall(module.getLoc(), *best);
}

} // namespace stagecut
