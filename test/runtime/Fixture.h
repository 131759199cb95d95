// Builds small artifacts whose stages are lambdas, and runs them through the
// C API.

#ifndef STAGECUT_TEST_RUNTIME_FIXTURE_H
#define STAGECUT_TEST_RUNTIME_FIXTURE_H

#include "runtime/format/Artifact.h"
#include "stagecut/abi.h"
#include "stagecut/runtime.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace stagecut::test {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Values = std::vector<int64_t>;
using Body = std::function<void(const StagecutCall &call, int64_t thread)>;

/// Parses postfix text such as "$0 2 *", where `$0` is the first symbol, `/`
/// rounds down, and `min` and `max` are operators too.
format::Expression expression(const std::string &postfix);

void writeFile(const fs::path &path, std::string_view contents);
std::string readFile(const fs::path &path);

/// A stage's slot, as the int64 tensor that most tests pass around.
inline int64_t *slot(const StagecutCall &call, int index) {
  return static_cast<int64_t *>(call.slots[index]);
}

/// Sets the last slot to one more than the sum of the `reads` before it.
Body sumPlusOne(int reads = 1);

/// A count that threads can wait on. A wait that is never met fails the test.
class Counter {
public:
  void increment();
  void waitFor(int count);
  int get();

private:
  std::mutex mutex;
  std::condition_variable changed;
  int value = 0;
};

/// A request to a function from int64[n] to int64[n].
struct Call {
  explicit Call(Values input);
  Call(const Call &) = delete;

  StagecutStatus run(StagecutFunction *function);
  void submit(StagecutFunction *function);
  StagecutStatus wait() { return stagecutWait(request, 30); }

  Values x, y;
  int64_t size;
  StagecutInput input;
  StagecutOutput output;
  StagecutRequest *request = nullptr;
};

/// Starts with one function, which has the symbol n in 0..64, the input "x" on
/// channel 0 and the output "y" on channel 1, both int64[n].
class Fixture : public ::testing::Test {
protected:
  static constexpr int x = 0, y = 1;

  Fixture();
  ~Fixture() override;

  format::Function &spec() { return *manifest.mutable_functions(0); }
  int addChannel(const std::vector<std::string> &shape = {"$0"},
                 format::ElementType type = format::INT64,
                 int64_t maxBytes = 64 * 8);
  format::Stage &addStage(int device, const std::vector<int> &reads,
                          const std::vector<int> &writes,
                          Body body = sumPlusOne());
  /// Stages from x to y, one on each of `devices`. `observe` runs on thread 0
  /// before a stage adds one, and is given its number and its first element.
  void addChain(const std::vector<int> &devices,
                const std::function<void(int, int64_t)> &observe = {});
  /// Cuts x and y along n.
  void cutInto(int64_t rows);

  void write(const char *code = FAKE_DEVICE_1);
  StagecutStatus tryLoad(int threads = 1);
  /// Writes the artifact and loads it.
  void load(int threads = 1);
  void unload();
  /// The result of a request that must succeed.
  Values run(Values input);

  fs::path folder, artifact;
  format::Manifest manifest;
  /// Replaces the hook, for entries that read real weights.
  std::optional<std::string> weights;
  StagecutExecutable *executable = nullptr;
  StagecutFunction *function = nullptr;

private:
  std::vector<Body> bodies;
};

/// Matches a call that failed with `status` and a message holding `text`.
MATCHER_P2(failsWith, status, text, "") {
  *result_listener << "with the message: " << stagecutLastError();
  return arg == status &&
         std::string_view(stagecutLastError()).find(text) != std::string::npos;
}

} // namespace stagecut::test

#endif // STAGECUT_TEST_RUNTIME_FIXTURE_H
