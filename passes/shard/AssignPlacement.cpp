// Ops become tasks (Tasks.h), the pins become stages (Stages.h), and the rest
// is chosen by a search (Partition.h).

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/import/Records.h"
#include "passes/shard/Diagnostics.h"
#include "passes/shard/Nodes.h"
#include "passes/shard/Partition.h"
#include "passes/shard/Passes.h"
#include "passes/shard/Plan.h"
#include "passes/shard/Rules.h"

namespace stagecut {
#define GEN_PASS_DEF_ASSIGNPLACEMENTPASS
#include "passes/shard/Passes.h.inc"

namespace {

using namespace shard;

constexpr int64_t maxDevices = 1024;
constexpr double minSpeed = 1e-3, maxSpeed = 1e6;

/// Divides each group among the stages of its ops. `staging` has a task for
/// each op of each group, in order.
std::vector<FusionGroup> splitByStage(ArrayRef<FusionGroup> groups,
                                      const Staging &staging) {
  std::vector<FusionGroup> parts;
  auto stage = staging.stageOf.begin();
  for (const FusionGroup &group : groups) {
    std::map<int, FusionGroup> byStage;
    for (Operation *op : group)
      byStage[*stage++].push_back(op);
    llvm::append_range(parts, llvm::make_second_range(byStage));
  }
  return parts;
}

/// Makes tasks of whole fusion groups, and finds stages for their pins. Groups
/// are divided only where the pins cannot hold otherwise, or take more stages.
FailureOr<Staging>
findStagedTasks(std::vector<FusionGroup> groups, TaskGraph &tasks,
                function_ref<TaskGraph(std::vector<FusionGroup>)> build) {
  tasks = build(std::move(groups));
  std::variant<Staging, Conflict> ofGroups = findStages(tasks.problem);
  auto *whole = std::get_if<Staging>(&ofGroups);
  if (whole && llvm::all_of(whole->stages, [](const Stage &stage) {
        return stage.number != none;
      }))
    return std::move(*whole);

  std::vector<FusionGroup> alone;
  for (const FusionGroup &group : tasks.ops)
    for (Operation *op : group)
      alone.push_back({op});
  TaskGraph ops = build(std::move(alone));
  std::variant<Staging, Conflict> found = findStages(ops.problem);
  auto *divided = std::get_if<Staging>(&found);
  if (whole && (!divided || whole->stages.size() <= divided->stages.size()))
    return std::move(*whole);
  if (!divided) {
    reportConflict(ops, std::get<Conflict>(found));
    return failure();
  }

  DenseMap<Operation *, int> stageOf;
  for (auto [group, stage] : llvm::zip(ops.ops, divided->stageOf))
    stageOf[group.front()] = stage;
  tasks = build(splitByStage(tasks.ops, *divided));
  Staging staging{divided->stages, {}};
  for (const FusionGroup &group : tasks.ops)
    staging.stageOf.push_back(stageOf.at(group.front()));
  return staging;
}

struct AssignPlacementPass
    : impl::AssignPlacementPassBase<AssignPlacementPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!getOperation().isExternal() && failed(assign()))
      signalPassFailure();
  }

  FailureOr<std::vector<Device>> describeDevices() {
    Location location = getOperation().getLoc();
    if (devices < 1 || devices > maxDevices)
      return emitError(location)
             << "the number of devices is from 1 to " << maxDevices << ", not "
             << devices.getValue();
    for (auto [name, count] :
         {std::pair("--memory", memory.size()), {"--speed", speed.size()}})
      if (count > 1 && std::cmp_not_equal(count, devices.getValue()))
        return emitError(location)
               << name << " lists " << count << " devices, but --devices is "
               << devices.getValue() << "; give one value, or one for each";
    std::vector<Device> machine(devices);
    for (auto [i, device] : llvm::enumerate(machine)) {
      int64_t bytes = memory.empty() ? 0 : memory[i % memory.size()];
      if (bytes < 0)
        return emitError(location) << "the memory of a device is a number of "
                                      "bytes, or 0 for no limit, not "
                                   << bytes;
      if (bytes != 0)
        device.bytes = bytes;
      if (!speed.empty())
        device.speed = speed[i % speed.size()];
      if (!(device.speed >= minSpeed && device.speed <= maxSpeed))
        return emitError(location)
               << "the speed of a device is from 0.001 to 1000000, not "
               << llvm::formatv("{0}", device.speed).str();
    }
    return machine;
  }

  LogicalResult assign() {
    func::FuncOp function = getOperation();
    FailureOr<std::vector<Device>> machine = describeDevices();
    FailureOr<Target> processor = Target::lookUp(target, function.getLoc());
    if (failed(machine) || failed(processor))
      return failure();

    applyPlanToViews(function);
    Block &body = function.front();
    DenseSet<Operation *> placeable = graph::findPlaceableOps(body);
    function.walk([&](graph::PlacedOp op) {
      if (!placeable.contains(op))
        graph::setPlacement(op, {});
    });
    for (Operation &op : body) {
      if (!isa_and_present<graph::GraphDialect>(op.getDialect()) &&
          !isa<func::ReturnOp>(op))
        return op.emitOpError("cannot be placed: it is not a graph op");
      if (failed(checkIndex(&op, devices)))
        return failure();
    }

    Times times = estimateTimes(body, *processor);
    TaskGraph tasks;
    FailureOr<Staging> staging =
        findStagedTasks(findTaskGroups(body, placeable), tasks,
                        [&](std::vector<FusionGroup> groups) {
                          return buildTasks(body, placeable, std::move(groups),
                                            times, *machine);
                        });
    if (failed(staging))
      return failure();
    std::vector<graph::Placement> placements =
        partition(tasks.problem, *staging);
    if (failed(checkMemory(tasks, placements)))
      return failure();
    warnOfIdleDevices(function.getLoc(), tasks.problem, placements);

    for (auto [group, placement] : llvm::zip(tasks.ops, placements))
      for (Operation *op : group)
        graph::setPlacement(op, placement);
    placeViews(body, placeable);
    keepNodesAtHome(body);
    for (StringRef name : {rulesAttr, planAttr, planFileAttr, erasedNodesAttr})
      function->removeAttr(name);
    function->setAttr(lowerBoundAttr, Builder(function).getF64FloatAttr(
                                          lowerBoundSeconds(tasks.problem)));
    return success();
  }
};

} // namespace
} // namespace stagecut
