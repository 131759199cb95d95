// The time and memory of each device, kept up to date as tasks move. Every
// part of the search judges a cut through this one cost model.

#ifndef STAGECUT_PASSES_SHARD_LEDGER_H
#define STAGECUT_PASSES_SHARD_LEDGER_H

#include "passes/shard/Problem.h"

#include <map>

namespace stagecut::shard {

/// What is wrong with a cut, gravest first.
struct Score {
  int64_t excessBytes = 0;
  int idleDevices = 0;
  double busiestSeconds = 0;
  int64_t sentBytes = 0;
  int64_t channels = 0;

  /// Times up to `goodEnough` only break ties.
  bool beats(const Score &other, double goodEnough = 0) const {
    auto rank = [&](const Score &s) {
      return std::tuple(s.excessBytes, s.idleDevices,
                        std::max(s.busiestSeconds, goodEnough), s.sentBytes,
                        s.channels, s.busiestSeconds);
    };
    return rank(*this) < rank(other);
  }
};

class Ledger {
public:
  /// Starts with no task on any device.
  explicit Ledger(const Problem &problem);

  /// `none` takes the task off its device. Readers pay for a message whose
  /// writer is nowhere as if it were on another device.
  void move(int task, int device);

  /// Without transfers, so that it only grows as tasks are added.
  double computeSeconds(int device) const {
    return accounts[device].computeSeconds / problem.devices[device].speed;
  }
  double seconds(int device) const {
    return computeSeconds(device) + accounts[device].transferSeconds;
  }
  int64_t replicaBytes(int device) const {
    return accounts[device].replicaBytes;
  }
  /// Activations are counted only where the device has a limit.
  int64_t bytes(int device) const;
  bool isIdle(int device) const { return accounts[device].tasks == 0; }

  Score score() const;
  /// Moving a task changes the accounts of only two devices, so this is enough
  /// to compare cuts that differ by moves between them.
  Score score(int first, int second) const;

private:
  struct Account {
    int tasks = 0;
    double computeSeconds = 0, transferSeconds = 0;
    int64_t replicaBytes = 0, receivedBytes = 0;
    /// How many tasks have each `liveBytes`.
    std::map<int64_t, int> liveBytes;
  };
  /// The devices that use something, and how many times.
  using Uses = SmallVector<std::pair<int, int>, 2>;

  static bool count(Uses &uses, int device, int sign);
  void book(int task, int device, int sign);
  void bookTransfer(int message, int device, int sign);
  void addTo(Score &score, int device) const;

  const Problem &problem;
  std::vector<Account> accounts;
  std::vector<int> deviceOf;
  std::vector<Uses> messageUses, replicaUses;
  int64_t sentBytes = 0, channels = 0;
};

} // namespace stagecut::shard

#endif // STAGECUT_PASSES_SHARD_LEDGER_H
