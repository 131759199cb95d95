#include "passes/shard/Diagnostics.h"

#include "passes/shard/Ledger.h"
#include "passes/shard/Plan.h"
#include "passes/shard/Rules.h"
#include "llvm/Support/FormatVariadic.h"

namespace stagecut::shard {
namespace {

using llvm::formatv;

/// "'/fc/Gemm' in module 'fc' (device 1, stage 0)".
std::string describePinned(Operation *op) {
  auto [index, stage] = graph::getPlacement(op);
  SmallVector<std::string> fields;
  if (index != none)
    fields.push_back(formatv("device {0}", index));
  if (stage != none)
    fields.push_back(formatv("stage {0}", stage));
  return graph::describe(op) + " (" + llvm::join(fields, ", ") + ")";
}

std::string describeBytes(int64_t bytes) {
  std::string text = formatv("{0} bytes", bytes);
  for (auto [shift, unit] : {std::pair(30, "GiB"), {20, "MiB"}, {10, "KiB"}})
    if (bytes >> shift != 0)
      return formatv("{0} ({1:F1} {2})", text,
                     std::ldexp(static_cast<double>(bytes), -shift), unit);
  return text;
}

enum class Field : uint8_t { Index, Stage };

/// Says where a field of the pin of `op` comes from, and how to leave it open.
void noteSource(InFlightDiagnostic &error, Operation *op, Field field) {
  auto [index, stage] = graph::getPlacement(op);
  bool isStage = field == Field::Stage;
  Diagnostic &note = error.attachNote(op->getLoc());
  note << (isStage ? "stage " : "device ") << (isStage ? stage : index)
       << " comes from ";
  if (std::optional<Rule> rule = findRuleBehind(op)) {
    note << "--shard '" << rule->text << "'; use '" << rule->pattern << "="
         << (isStage ? index : none);
    if (!isStage && stage != none)
      note << ":" << stage;
    note << "'";
  } else {
    auto file = op->getParentOp()->getAttrOfType<StringAttr>(planFileAttr);
    if (graph::OriginAttr node = findEntryBehind(op); node && file)
      note << "the entry for '" << node.getNode().getValue()
           << "' in the plan file '" << file.getValue() << "'";
    else
      note << "the annotation of " << graph::describe(op);
    note << "; set its " << (isStage ? "stage" : "index") << " to -1";
  }
  note << " to let the compiler choose";
}

void reportSharedStage(Operation *op, Operation *other) {
  InFlightDiagnostic error = emitError(op->getLoc());
  error << describePinned(op) << " and " << describePinned(other)
        << " put one stage on two devices";
  error.attachNote() << "a stage lives on one device; give each device stage "
                        "numbers of its own";
  noteSource(error, op, Field::Stage);
  noteSource(error, other, Field::Stage);
}

void reportBackward(Operation *op, Operation *producer) {
  InFlightDiagnostic error = emitError(op->getLoc());
  error << describePinned(op)
        << (llvm::is_contained(producer->getUsers(), op) ? " reads"
                                                         : " depends on")
        << " the result of " << describePinned(producer);
  error.attachNote() << "data flows only to the same or a later stage";
  noteSource(error, op, Field::Stage);
  noteSource(error, producer, Field::Stage);
}

void reportNoRoom(Operation *op, Operation *earlier, Operation *later) {
  InFlightDiagnostic error = emitError(op->getLoc());
  error << "no stage number is free for " << describePinned(op)
        << ", which has to run";
  if (earlier)
    error << " after " << describePinned(earlier) << (later ? " and" : "");
  if (later)
    error << " before " << describePinned(later);
  error.attachNote() << "each change of device takes a new stage; stage "
                        "numbers may have gaps, so "
                     << (later ? "raise the later ones" : "lower them")
                     << " to make room";
  for (Operation *bound : {earlier, later})
    if (bound)
      noteSource(error, bound, Field::Stage);
  noteSource(error, op, Field::Index);
}

/// Each task's need with no other on its device, and no messages.
std::pair<int, int64_t> findNeediestTask(const Problem &problem,
                                         ArrayRef<graph::Placement> placements,
                                         int device) {
  std::pair<int, int64_t> neediest{none, -1};
  Ledger ledger(problem);
  for (int task = 0; task < problem.numTasks(); ++task) {
    if (placements[task].index != device)
      continue;
    ledger.move(task, device);
    int64_t bytes = ledger.replicaBytes(device) + problem.tasks[task].liveBytes;
    if (bytes > neediest.second)
      neediest = {task, bytes};
    ledger.move(task, none);
  }
  return neediest;
}

} // namespace

LogicalResult checkIndex(Operation *op, int64_t devices) {
  int64_t index = graph::getPlacement(op).index;
  if (index < devices)
    return success();
  InFlightDiagnostic error = emitError(op->getLoc());
  error << describePinned(op) << " is out of range: there "
        << (devices == 1 ? "is 1 device"
                         : formatv("are {0} devices", devices).str());
  error.attachNote() << "devices count from 0; use a lower index, or --devices "
                     << index + 1;
  noteSource(error, op, Field::Index);
  return error;
}

void reportConflict(const TaskGraph &tasks, const Conflict &conflict) {
  auto opOf = [&](int task) {
    return task == none ? nullptr : tasks.ops[task].front();
  };
  Operation *op = opOf(conflict.task), *earlier = opOf(conflict.earlier);
  switch (conflict.kind) {
  case Conflict::Kind::SharedStage:
    return reportSharedStage(op, earlier);
  case Conflict::Kind::Backward:
    return reportBackward(op, earlier);
  case Conflict::Kind::NoRoom:
    return reportNoRoom(op, earlier, opOf(conflict.later));
  }
}

InFlightDiagnostic reportShortfall(Location location,
                                   const Shortfall &shortfall) {
  const auto &[device, needed, weights, limit, areAlike, op, opBytes] =
      shortfall;
  InFlightDiagnostic error = emitError(location);
  error << "the model does not fit: device " << device << " needs "
        << describeBytes(needed) << " and has " << describeBytes(limit) << "; "
        << op << " alone needs " << describeBytes(opBytes);
  error.attachNote() << "in the best cut found, the device holds "
                     << describeBytes(weights) << " of weights and "
                     << describeBytes(needed - weights)
                     << " of activations and workspace";
  error.attachNote() << (areAlike ? "raise --memory to "
                                  : "raise each size of --memory by ")
                     << (areAlike ? needed : needed - limit)
                     << (areAlike && opBytes > limit
                             ? ", or lower the bounds of --dim; more devices "
                               "cannot help, as an op is never split"
                             : ", add devices, or lower the bounds of --dim");
  return error;
}

LogicalResult checkMemory(const TaskGraph &tasks,
                          ArrayRef<graph::Placement> placements) {
  const Problem &problem = tasks.problem;
  Ledger ledger(problem);
  for (int task = 0; task < problem.numTasks(); ++task)
    ledger.move(task, static_cast<int>(placements[task].index));
  auto excess = [&](int device) {
    return ledger.bytes(device) - problem.devices[device].bytes;
  };
  int device = 0;
  for (int other = 1; other < problem.numDevices(); ++other)
    if (excess(other) > excess(device))
      device = other;
  if (excess(device) <= 0)
    return success();

  int64_t limit = problem.devices[device].bytes;
  auto [task, taskBytes] = findNeediestTask(problem, placements, device);
  Operation *op = tasks.ops[task].front();
  bool areAlike = llvm::all_of(problem.devices, [&](const Device &other) {
    return other.bytes == limit;
  });
  InFlightDiagnostic error = reportShortfall(
      op->getLoc(), {device, ledger.bytes(device), ledger.replicaBytes(device),
                     limit, areAlike, graph::describe(op), taskBytes});
  if (taskBytes <= limit && problem.tasks[task].pin.index != none)
    noteSource(error, op, Field::Index);
  return error;
}

void warnOfIdleDevices(Location location, const Problem &problem,
                       ArrayRef<graph::Placement> placements) {
  constexpr size_t shown = 8;
  std::vector<bool> isUsed(problem.devices.size());
  // A model that computes nothing still has its outputs served by device 0.
  isUsed[0] = placements.empty();
  for (const graph::Placement &placement : placements)
    isUsed[placement.index] = true;
  SmallVector<std::string> idle;
  for (int device = 0; device < problem.numDevices(); ++device)
    if (!isUsed[device])
      idle.push_back(std::to_string(device));
  if (idle.empty())
    return;
  InFlightDiagnostic warning = emitWarning(location);
  warning << (idle.size() == 1 ? "device " : "devices ")
          << llvm::join(ArrayRef(idle).take_front(shown), ", ");
  if (idle.size() > shown)
    warning << " and " << idle.size() - shown << " more";
  warning << (idle.size() == 1 ? " has" : " have") << " nothing to do: ";
  if (llvm::any_of(problem.tasks, std::mem_fn(&Task::isPinned)))
    warning << "the given placements leave no work or no stage number";
  else
    warning << "the model has " << problem.numTasks()
            << (problem.numTasks() == 1 ? " kernel" : " kernels")
            << " to share out";
}

} // namespace stagecut::shard
