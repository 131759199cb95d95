// Once each stage number has a device, it is best to run every task as early
// as it can. So the search is only over sequences of devices. Finding the
// shortest is the shortest common supersequence problem, which is NP-hard: the
// first attempt serves the most urgent device each time, and further attempts
// backtrack over its choices until they run out or a budget does.

#include "passes/shard/Stages.h"

#include <map>

namespace stagecut::shard {
namespace {

constexpr int64_t lastNumber = INT32_MAX;
constexpr int64_t noDeadline = INT64_MAX;
/// Tasks visited over all attempts, beyond a few that are always allowed.
constexpr int64_t searchBudget = 1 << 20;
constexpr int64_t minAttempts = 8;

/// The nearest pinned stages around a task, itself included.
struct Window {
  /// The task with the highest stage upstream, and the lowest downstream.
  int earlier = none, later = none;
  /// The most changes of device on a path from here, and the next device on it.
  int changes = 0;
  int64_t nextDevice = none;
};

struct NumberedStage {
  /// A task that also gives its device.
  int owner = none;
  int tasks = 0;
};

struct Pins {
  const Problem &problem;
  std::vector<Window> windows;
  std::map<int64_t, NumberedStage> numbered = {};

  const graph::Placement &operator[](int task) const {
    return problem.tasks[task].pin;
  }
  int64_t deadline(int task) const {
    int later = windows[task].later;
    return later == none ? noDeadline : (*this)[later].stage;
  }

  std::optional<Conflict> lookUpstream();
  void lookDownstream();
};

std::optional<Conflict> Pins::lookUpstream() {
  const Pins &pins = *this;
  for (int task = 0; task < problem.numTasks(); ++task) {
    int &earlier = windows[task].earlier;
    problem.forEachProducer(task, [&](int producer) {
      int other = windows[producer].earlier;
      if (other != none &&
          (earlier == none || pins[other].stage > pins[earlier].stage))
        earlier = other;
    });
    auto [index, stage] = pins[task];
    if (stage == none)
      continue;
    if (earlier != none && pins[earlier].stage > stage)
      return Conflict{Conflict::Kind::Backward, task, earlier};
    earlier = task;
    NumberedStage &entry = numbered[stage];
    ++entry.tasks;
    if (index == none)
      continue;
    if (entry.owner != none && pins[entry.owner].index != index)
      return Conflict{Conflict::Kind::SharedStage, task, entry.owner};
    entry.owner = task;
  }
  return std::nullopt;
}

void Pins::lookDownstream() {
  for (int task = problem.numTasks() - 1; task >= 0; --task) {
    Window &window = windows[task];
    auto [index, stage] = (*this)[task];
    window.nextDevice = index;
    problem.forEachConsumer(task, [&](int consumer) {
      const Window &next = windows[consumer];
      if (deadline(consumer) < deadline(task))
        window.later = next.later;
      if (next.nextDevice == none)
        return;
      int changes = next.changes + (index != none && index != next.nextDevice);
      if (index == none &&
          (window.nextDevice == none || changes > window.changes))
        window.nextDevice = next.nextDevice;
      window.changes = std::max(window.changes, changes);
    });
    if (stage != none)
      window.later = task;
  }
}

struct Choice {
  size_t taken, options;
};

/// Runs the tasks stage by stage. Follows `choices`, and past their end takes
/// the first option and records it.
class Attempt {
public:
  Attempt(const Pins &pins, std::vector<Choice> &choices)
      : pins(pins), choices(choices), waitingFor(pins.problem.tasks.size()) {
    staging.stageOf.resize(waitingFor.size());
  }

  std::optional<Conflict> run();

  Staging staging;
  /// Stages whose device was open and had to be fixed. Each takes a choice away
  /// from the balancing, which is worse than one more stage.
  size_t claims = 0;

private:
  struct Queue {
    SmallVector<int> tasks;
    int mostUrgent = none;
  };

  auto urgency(int task) const {
    return std::tuple(pins.deadline(task), -pins.windows[task].changes,
                      pins[task].index);
  }
  void release(int task);
  void drain();
  void serve(int device);
  int chooseDevice(bool mayDecline, bool prefersToDecline);
  Conflict blame() const;

  const Pins &pins;
  std::vector<Choice> &choices;
  size_t depth = 0;
  std::vector<size_t> waitingFor;
  /// Tasks whose producers have run, by what else they wait for.
  SmallVector<int> runnable;
  std::map<int, Queue> byDevice;
  std::map<int64_t, SmallVector<int>> byNumber;
  Stage current;
  int numberedTasksLeft = 0;
};

void Attempt::release(int task) {
  auto [index, stage] = pins[task];
  if (stage != none) {
    (stage == current.number ? runnable : byNumber[stage]).push_back(task);
  } else if (index == none || index == current.device) {
    runnable.push_back(task);
  } else {
    Queue &queue = byDevice[static_cast<int>(index)];
    queue.tasks.push_back(task);
    if (queue.mostUrgent == none || urgency(task) < urgency(queue.mostUrgent))
      queue.mostUrgent = task;
  }
}

void Attempt::drain() {
  while (!runnable.empty()) {
    int task = runnable.pop_back_val();
    staging.stageOf[task] = static_cast<int>(staging.stages.size());
    numberedTasksLeft -= pins[task].stage != none;
    pins.problem.forEachConsumer(task, [&](int consumer) {
      if (--waitingFor[consumer] == 0)
        release(consumer);
    });
  }
}

void Attempt::serve(int device) {
  current.device = device;
  if (auto queue = byDevice.extract(device))
    runnable.append(queue.mapped().tasks);
  drain();
}

/// One of the devices that have a task waiting, or `none`.
int Attempt::chooseDevice(bool mayDecline, bool prefersToDecline) {
  if (depth == choices.size())
    choices.push_back({0, byDevice.size() + mayDecline});
  size_t taken = choices[depth++].taken;
  if (prefersToDecline ? taken-- == 0 : taken == byDevice.size())
    return none;
  SmallVector<int> heads;
  for (const auto &[device, queue] : byDevice)
    heads.push_back(queue.mostUrgent);
  std::nth_element(heads.begin(), heads.begin() + taken, heads.end(),
                   [&](int a, int b) { return urgency(a) < urgency(b); });
  return static_cast<int>(pins[heads[taken]].index);
}

/// With no backward edge, only a task that waits for its device can be late.
Conflict Attempt::blame() const {
  int task = byDevice.begin()->second.mostUrgent;
  for (const auto &[device, queue] : byDevice)
    if (urgency(queue.mostUrgent) < urgency(task))
      task = queue.mostUrgent;
  const Window &window = pins.windows[task];
  return {Conflict::Kind::NoRoom, task, window.earlier, window.later};
}

std::optional<Conflict> Attempt::run() {
  for (int task = 0; task < pins.problem.numTasks(); ++task) {
    waitingFor[task] = pins.problem.tasks[task].reads.size();
    if (waitingFor[task] == 0)
      release(task);
  }
  drain();

  int64_t number = 0;
  for (auto next = pins.numbered.begin();; ++next) {
    bool isLast = next == pins.numbered.end();
    int64_t end = isLast ? lastNumber + 1 : next->first;
    for (; number < end && !byDevice.empty(); ++number) {
      int device = chooseDevice(!isLast, /*prefersToDecline=*/false);
      if (device == none)
        break;
      current = {};
      serve(device);
      staging.stages.push_back(current);
    }
    if (isLast)
      return byDevice.empty() ? std::nullopt : std::optional(blame());

    auto [owner, tasks] = next->second;
    current = {none, end};
    numberedTasksLeft = tasks;
    runnable = std::move(byNumber[end]);
    serve(owner == none ? none : static_cast<int>(pins[owner].index));
    if (owner == none && !byDevice.empty()) {
      bool canWait = pins.deadline(blame().task) == noDeadline;
      serve(chooseDevice(/*mayDecline=*/true, canWait));
      claims += current.device != none;
    }
    if (numberedTasksLeft != 0)
      return blame();
    staging.stages.push_back(current);
    number = end + 1;
  }
}

} // namespace

std::variant<Staging, Conflict> findStages(const Problem &problem) {
  Pins pins{problem, std::vector<Window>(problem.tasks.size())};
  if (std::optional<Conflict> conflict = pins.lookUpstream())
    return *conflict;
  pins.lookDownstream();

  std::variant<Staging, Conflict> best;
  size_t bestCost = SIZE_MAX;
  std::vector<Choice> choices;
  int64_t attempts = minAttempts + searchBudget / (problem.numTasks() + 16);
  for (int64_t i = 0; i < attempts && (i == 0 || !choices.empty()); ++i) {
    Attempt attempt(pins, choices);
    std::optional<Conflict> conflict = attempt.run();
    size_t cost = attempt.staging.stages.size() + 2 * attempt.claims;
    if (conflict && i == 0)
      best = *conflict;
    if (!conflict && cost < bestCost) {
      best = std::move(attempt.staging);
      bestCost = cost;
    }
    while (!choices.empty() && ++choices.back().taken == choices.back().options)
      choices.pop_back();
  }
  return best;
}

} // namespace stagecut::shard
