#include "passes/shard/Tasks.h"

#include "passes/cpu/Cost.h"
#include "passes/shard/Profile.h"

namespace stagecut::shard {
namespace {

int64_t bytesOf(Value value) { return graph::typeOf(value).getMaxBytes(); }

int64_t storedBytes(Operation *op) {
  if (graph::isView(op))
    return 0;
  if (auto constant = dyn_cast<graph::ConstantOp>(op))
    return std::ssize(constant.getValue().getRawData());
  int64_t bytes = 0;
  for (Value result : op->getResults())
    bytes += bytesOf(result);
  return bytes;
}

bool isContraction(Operation *op) {
  if (auto fusion = dyn_cast<graph::FusionOp>(op))
    op = graph::getAnchor(*fusion.getBody());
  return isa_and_present<graph::MatmulOp, graph::ConvOp, graph::AttentionOp>(
      op);
}

class TaskBuilder {
public:
  TaskBuilder(Problem &problem, const Times &times)
      : problem(problem), times(times) {}

  void addReplica(Operation *op);
  void addTask(ArrayRef<Operation *> ops);
  void addLiveBytes();

private:
  /// What stands behind a value that depends on an input.
  struct Source {
    /// Each is `none` for an input and its views.
    int message = none, buffer = none;
  };
  /// The memory of a result, which its views share.
  struct Buffer {
    int64_t bytes;
    int writer, lastReader;
  };

  Source resolve(Value value);
  int addMessage(int writer, int64_t bytes) {
    return problem.addMessage(writer, bytes,
                              cpu::estimateTransferSeconds(bytes));
  }

  Problem &problem;
  const Times &times;
  DenseMap<Operation *, int> replicaOf;
  DenseMap<Value, Source> sources;
  std::vector<Buffer> buffers;
};

void TaskBuilder::addReplica(Operation *op) {
  Replica replica{storedBytes(op), times.at(op)};
  for (Value operand : op->getOperands())
    replica.operands.push_back(replicaOf.at(operand.getDefiningOp()));
  replicaOf[op] = static_cast<int>(problem.replicas.size());
  problem.replicas.push_back(std::move(replica));
}

/// Looks through the views that are not tasks. One that is smaller than what it
/// views can stay with the writer, so it is a message of its own.
TaskBuilder::Source TaskBuilder::resolve(Value value) {
  SmallVector<Value> views;
  for (; !isa<BlockArgument>(value) && !sources.contains(value);
       value = value.getDefiningOp()->getOperand(0))
    views.push_back(value);
  Source source = sources.lookup(value);
  for (Value view : llvm::reverse(views)) {
    if (source.message != none &&
        bytesOf(view) < problem.messages[source.message].bytes)
      source.message =
          addMessage(problem.messages[source.message].writer, bytesOf(view));
    sources[view] = source;
  }
  return source;
}

void TaskBuilder::addTask(ArrayRef<Operation *> ops) {
  int id = problem.numTasks();
  Task &task = problem.tasks.emplace_back();
  task.pin = graph::getPlacement(ops.front());
  for (Operation *op : ops) {
    task.seconds += times.at(op);
    Source source;
    for (Value operand : op->getOperands()) {
      if (auto it = replicaOf.find(operand.getDefiningOp());
          it != replicaOf.end()) {
        task.replicas.push_back(it->second);
        continue;
      }
      source = resolve(operand);
      if (source.message != none)
        problem.addRead(source.message);
      if (source.buffer != none)
        buffers[source.buffer].lastReader = id;
      // Workspace: a contraction may pack or pad a copy of an activation.
      if (isContraction(op))
        task.liveBytes += sentBytes(operand);
    }
    for (Value result : op->getResults()) {
      if (llvm::all_of(result.getUsers(), [&](Operation *user) {
            return llvm::is_contained(ops, user);
          })) {
        sources[result] = {};
        continue;
      }
      if (!graph::isView(op)) {
        source.buffer = static_cast<int>(buffers.size());
        buffers.push_back({bytesOf(result), id, id});
      }
      sources[result] = {addMessage(id, sentBytes(result)), source.buffer};
    }
  }
}

/// Counts all that is live in the unsplit model, which is an upper bound for
/// any stage and does not depend on the cut.
void TaskBuilder::addLiveBytes() {
  std::vector<int64_t> change(problem.tasks.size() + 1);
  for (const Buffer &buffer : buffers) {
    change[buffer.writer] += buffer.bytes;
    change[buffer.lastReader + 1] -= buffer.bytes;
  }
  int64_t live = 0;
  for (auto [task, bytes] : llvm::zip(problem.tasks, change))
    task.liveBytes += live += bytes;
}

} // namespace

int64_t sentBytes(Value value) {
  auto broadcast = value.getDefiningOp<graph::BroadcastOp>();
  return bytesOf(broadcast ? broadcast.getInput() : value);
}

std::vector<FusionGroup>
findTaskGroups(Block &body, const DenseSet<Operation *> &placeable) {
  std::vector<FusionGroup> fusable = findFusionGroups(body), groups;
  auto next = fusable.begin();
  for (Operation &op : body) {
    FusionGroup group;
    if (next != fusable.end() && next->back() == &op)
      group = std::move(*next++);
    else if (graph::isView(&op) ? graph::getPlacement(&op) != graph::Placement{}
                                : !needsKernel(&op))
      group = {&op};
    if (!group.empty() && placeable.contains(&op))
      groups.push_back(std::move(group));
  }
  return groups;
}

Times estimateTimes(Block &body, const Target &target) {
  std::vector<Work> all;
  for (Operation &op : body.without_terminator())
    all.push_back({graph::Heritage::of(&op).origins,
                   cpu::estimateCost(&op, target).seconds});
  applyProfile(body.getParentOp()->getParentOfType<ModuleOp>(), all);
  Times times(all.size());
  for (auto [op, work] : llvm::zip(body, all))
    times[&op] = work.seconds;
  return times;
}

TaskGraph buildTasks(Block &body, const DenseSet<Operation *> &placeable,
                     std::vector<FusionGroup> groups, const Times &times,
                     std::vector<Device> devices) {
  TaskGraph graph{{.devices = std::move(devices)}, std::move(groups)};
  TaskBuilder builder(graph.problem, times);
  for (Operation &op : body)
    if (op.getNumResults() != 0 && !placeable.contains(&op))
      builder.addReplica(&op);
  for (const FusionGroup &group : graph.ops)
    builder.addTask(group);
  builder.addLiveBytes();
  return graph;
}

} // namespace stagecut::shard
