#include "passes/shard/Ledger.h"

namespace stagecut::shard {

/// A channel holds one message that is being read and one being written.
constexpr int64_t messagesInFlight = 2;

/// Multiples of 2^-40 add up exactly, so undoing a move restores the score.
static double onGrid(double seconds) {
  constexpr double shift = 1 << 12;
  return (seconds + shift) - shift;
}

Ledger::Ledger(const Problem &problem)
    : problem(problem), accounts(problem.devices.size()),
      deviceOf(problem.tasks.size(), none),
      messageUses(problem.messages.size()),
      replicaUses(problem.replicas.size()) {}

void Ledger::move(int task, int device) {
  if (deviceOf[task] == device)
    return;
  if (deviceOf[task] != none)
    book(task, deviceOf[task], -1);
  deviceOf[task] = device;
  if (device != none)
    book(task, device, 1);
}

/// Returns whether this was the device's first use, or its last.
bool Ledger::count(Uses &uses, int device, int sign) {
  for (std::pair<int, int> &use : llvm::reverse(uses)) {
    if (use.first != device)
      continue;
    use.second += sign;
    if (use.second != 0)
      return false;
    use = uses.back();
    uses.pop_back();
    return true;
  }
  uses.emplace_back(device, 1);
  return true;
}

void Ledger::book(int id, int device, int sign) {
  const Task &task = problem.tasks[id];
  Account &account = accounts[device];
  account.tasks += sign;
  account.computeSeconds += sign * onGrid(task.seconds);
  if (problem.devices[device].bytes != Device().bytes &&
      (account.liveBytes[task.liveBytes] += sign) == 0)
    account.liveBytes.erase(task.liveBytes);

  for (int message : task.reads)
    if (count(messageUses[message], device, sign) &&
        deviceOf[problem.messages[message].writer] != device)
      bookTransfer(message, device, sign);
  for (int message : task.writes)
    if (llvm::is_contained(llvm::make_first_range(messageUses[message]),
                           device))
      bookTransfer(message, device, -sign);

  SmallVector<int, 8> pending(task.replicas.begin(), task.replicas.end());
  while (!pending.empty()) {
    int next = pending.pop_back_val();
    if (!count(replicaUses[next], device, sign))
      continue;
    const Replica &replica = problem.replicas[next];
    account.replicaBytes += sign * replica.bytes;
    account.computeSeconds += sign * onGrid(replica.seconds);
    pending.append(replica.operands);
  }
}

void Ledger::bookTransfer(int id, int device, int sign) {
  const Message &message = problem.messages[id];
  accounts[device].transferSeconds += sign * onGrid(message.seconds);
  accounts[device].receivedBytes += sign * message.bytes;
  sentBytes += sign * message.bytes;
  channels += sign;
}

int64_t Ledger::bytes(int device) const {
  const Account &account = accounts[device];
  return account.replicaBytes + messagesInFlight * account.receivedBytes +
         (account.liveBytes.empty() ? 0 : account.liveBytes.rbegin()->first);
}

void Ledger::addTo(Score &score, int device) const {
  score.excessBytes = std::max(score.excessBytes,
                               bytes(device) - problem.devices[device].bytes);
  score.idleDevices += isIdle(device);
  score.busiestSeconds = std::max(score.busiestSeconds, seconds(device));
}

Score Ledger::score() const {
  Score score{.sentBytes = sentBytes, .channels = channels};
  for (int device = 0; device < problem.numDevices(); ++device)
    addTo(score, device);
  return score;
}

Score Ledger::score(int first, int second) const {
  Score score{.sentBytes = sentBytes, .channels = channels};
  addTo(score, first);
  addTo(score, second);
  return score;
}

} // namespace stagecut::shard
