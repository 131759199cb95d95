#include "passes/link/Figures.h"

#include "passes/shard/Passes.h"
#include "runtime/format/Expression.h"
#include "runtime/format/Footprint.h"
#include "stagecut/abi.h"

namespace stagecut {
namespace {

/// What some stages of one device have in memory between them.
class Residents {
public:
  void add(program::StageOp op, const format::Stage &stage) {
    for (auto weight : op.getOps<program::WeightOp>())
      if (weight.getBytes() != 0)
        weights[weight.getAtAttr()] = weight.getBytes();
    for (auto call : op.getOps<program::CallOp>()) {
      kernels.insert(call.getKernelAttr());
      ++calls;
    }
    workspace = std::max(workspace, op.getWorkspaceBytes());
    reads.insert_range(stage.reads());
    writes.insert_range(stage.writes());
  }

  int64_t weightBytes() const {
    return llvm::sum_of(llvm::make_second_range(weights), int64_t{0});
  }

  /// A channel's buffers count on its writer's device. The caller's buffers of
  /// one request count on each device that uses them.
  int64_t peakBytes(const format::Function &function,
                    ArrayRef<format::ChannelBuffers> buffers) const {
    size_t bytes = weightBytes() + weights.size() * STAGECUT_ALIGNMENT +
                   format::residentBytes(workspace) +
                   format::codeBytes(kernels.size(), calls);
    for (int channel : writes)
      bytes += buffers[channel].count == 0
                   ? function.channels(channel).max_bytes()
                   : format::residentBytes(buffers[channel].bytes());
    for (int channel : reads)
      if (buffers[channel].count == 0 && !writes.contains(channel))
        bytes += function.channels(channel).max_bytes();
    return static_cast<int64_t>(bytes);
  }

private:
  /// From the place in the weight file to the size.
  DenseMap<Attribute, int64_t> weights;
  DenseSet<Attribute> kernels;
  size_t calls = 0;
  int64_t workspace = 0;
  DenseSet<int> reads, writes;
};

/// The work of the largest request, in full pieces.
double countPieces(const format::Function &function) {
  const format::Microbatch &microbatch = function.microbatch();
  if (microbatch.rows() == 0)
    return 1;
  return static_cast<double>(rangeOf(microbatch.batch(), function).max) /
         static_cast<double>(microbatch.rows());
}

void addTransfers(format::Function &function, double pieces,
                  ArrayRef<format::ChannelBuffers> buffers) {
  DenseMap<int, int> writers;
  for (const format::Stage &stage : function.stages()) {
    for (int channel : stage.reads()) {
      if (!writers.contains(channel))
        continue;
      // An output is described whole already.
      double bytes =
          static_cast<double>(function.channels(channel).max_bytes()) *
          (buffers[channel].count == 0 ? 1 : pieces);
      format::Plan::Transfer &transfer =
          *function.mutable_plan()->add_transfers();
      transfer.set_from_stage(writers[channel]);
      transfer.set_to_stage(stage.stage());
      transfer.set_bytes(std::llround(bytes));
    }
    for (int channel : stage.writes())
      writers[channel] = stage.stage();
  }
}

} // namespace

void addFigures(program::FunctionOp program, format::Function &function) {
  format::Plan &plan = *function.mutable_plan();
  for (auto device :
       program->getParentOfType<ModuleOp>().getOps<program::DeviceOp>()) {
    format::Plan::Device &figures = *plan.add_devices();
    figures.set_index(plan.devices_size() - 1);
    figures.set_scratch_bytes(device.getScratchBytes());
  }
  std::vector<format::ChannelBuffers> buffers = planChannelBuffers(function);
  std::vector<Residents> onDevice(plan.devices_size());
  double pieces = countPieces(function);
  double busiest = 0;
  for (auto [op, stage] :
       llvm::zip(program.getStages(), *function.mutable_stages())) {
    double flops = 0;
    double seconds = 0;
    for (format::Step &step : *stage.mutable_steps()) {
      step.set_flops(step.flops() * pieces);
      flops += step.flops();
    }
    for (auto call : op.getOps<program::CallOp>())
      seconds += call.getSeconds().convertToDouble() * pieces;
    Residents own;
    own.add(op, stage);
    onDevice[stage.index()].add(op, stage);

    format::Plan::Stage &figures = *plan.add_stages();
    figures.set_stage(stage.stage());
    figures.set_index(stage.index());
    figures.set_flops(static_cast<int64_t>(flops));
    figures.set_predicted_seconds(seconds);
    figures.set_weight_bytes(own.weightBytes());
    figures.set_peak_bytes(own.peakBytes(function, buffers));
    format::Plan::Device &device = *plan.mutable_devices(stage.index());
    device.set_predicted_seconds(device.predicted_seconds() + seconds);
    busiest = std::max(busiest, device.predicted_seconds());
  }
  for (auto [device, residents] :
       llvm::zip(*plan.mutable_devices(), onDevice)) {
    device.set_weight_bytes(residents.weightBytes());
    device.set_peak_bytes(residents.peakBytes(function, buffers));
  }
  addTransfers(function, pieces, buffers);
  // The bound comes from estimates for ops, and kernels can do better than
  // those.
  if (auto bound = program->getAttrOfType<FloatAttr>(lowerBoundAttr))
    plan.set_lower_bound_seconds(
        std::min(bound.getValueAsDouble() * pieces, busiest));
}

} // namespace stagecut
