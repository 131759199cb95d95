// What the search for a cut works on: numbers, with no IR in them.
//
// A task is what a cut keeps whole. A message is a value that a task sends to
// its readers on other devices. A replica is what a device keeps or computes
// for itself if one of its tasks needs it, such as a weight. A pin is a field
// of a placement that the user assigned.

#ifndef STAGECUT_PASSES_SHARD_PROBLEM_H
#define STAGECUT_PASSES_SHARD_PROBLEM_H

#include "dialects/graph/Placement.h"

#include <vector>

namespace stagecut::shard {

/// No task, device, slot or stage number.
constexpr int none = -1;

struct Task {
  /// On a device of speed 1.
  double seconds = 0;
  /// Activations and workspace that are in use while it runs.
  int64_t liveBytes = 0;
  graph::Placement pin;
  /// Messages, each listed once.
  SmallVector<int, 2> reads, writes;
  SmallVector<int, 2> replicas;

  bool isPinned() const { return pin != graph::Placement{}; }
};

struct Message {
  int writer;
  int64_t bytes;
  /// What each receiving device pays.
  double seconds;
  SmallVector<int, 2> readers = {};
};

struct Replica {
  int64_t bytes = 0;
  double seconds = 0;
  /// The earlier replicas that it is computed from.
  SmallVector<int, 2> operands = {};
};

struct Device {
  double speed = 1;
  int64_t bytes = INT64_MAX;

  bool operator==(const Device &) const = default;
};

struct Problem {
  /// Writers come before their readers.
  std::vector<Task> tasks;
  std::vector<Message> messages;
  std::vector<Replica> replicas;
  std::vector<Device> devices;

  int numTasks() const { return static_cast<int>(tasks.size()); }
  int numDevices() const { return static_cast<int>(devices.size()); }

  double totalSpeed() const {
    double speed = 0;
    for (const Device &device : devices)
      speed += device.speed;
    return speed;
  }

  int addMessage(int writer, int64_t bytes, double seconds) {
    tasks[writer].writes.push_back(static_cast<int>(messages.size()));
    messages.push_back({writer, bytes, seconds});
    return tasks[writer].writes.back();
  }

  /// Makes the last task a reader of `message`, unless it is its writer.
  void addRead(int message) {
    int task = numTasks() - 1;
    SmallVector<int, 2> &readers = messages[message].readers;
    if (messages[message].writer == task ||
        (!readers.empty() && readers.back() == task))
      return;
    readers.push_back(task);
    tasks[task].reads.push_back(message);
  }

  /// These visit a task once for each message between the two.
  template <typename Visit>
  void forEachProducer(int task, Visit visit) const {
    for (int message : tasks[task].reads)
      visit(messages[message].writer);
  }
  template <typename Visit>
  void forEachConsumer(int task, Visit visit) const {
    for (int message : tasks[task].writes)
      llvm::for_each(messages[message].readers, visit);
  }
};

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_PROBLEM_H
