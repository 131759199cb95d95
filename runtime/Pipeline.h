// The flow of requests through one function's stages. There are no threads or
// locks here: the scheduler's mutex guards all of it.
//
// A request is one *piece*, or several if its batch is cut. Each stage takes
// pieces in the order of their arrival. It is *ready* once its producers have
// finished its next piece, and each channel that it writes has a free buffer.
// Only older pieces can hold those buffers, and data flows only forwards, so
// the oldest piece can always move on and nothing deadlocks.

#ifndef STAGECUT_RUNTIME_PIPELINE_H
#define STAGECUT_RUNTIME_PIPELINE_H

#include "runtime/Device.h"
#include "runtime/Mapping.h"
#include "runtime/Signature.h"

#include <condition_variable>
#include <deque>
#include <memory>
#include <span>
#include <vector>

namespace stagecut::runtime {

class Pipeline;
struct Request;

struct Stage {
  const format::Stage *spec = nullptr;
  Pipeline *pipeline = nullptr;
  /// Its position in the function's `stages`.
  size_t position = 0;
  std::unique_ptr<StageCode> code;

  std::vector<Stage *> producers;
  std::vector<Stage *> consumers;
  /// The channels it reads or writes whose buffers are not the caller's.
  std::vector<int> buffered;

  /// The request that it is running or will run next, if there is one.
  Request *next = nullptr;
  /// Which piece of `next` that is.
  int64_t piece = 0;
  /// Pieces, of all requests.
  uint64_t finished = 0;
  /// Set from when it is reported ready until it finishes.
  bool scheduled = false;
  /// The running piece's buffers and sizes.
  std::vector<void *> slots;
  std::vector<int64_t> symbols;
};

struct Request {
  Pipeline *pipeline = nullptr;
  Request *following = nullptr;
  std::vector<int64_t> symbols;
  /// Its rows, if the function has microbatches.
  int64_t batch = 0;
  int64_t pieces = 1;

  struct Buffer {
    char *data = nullptr;
    /// From one piece's part to the next one's.
    int64_t stride = 0;
  };
  /// The caller's, by channel.
  std::vector<Buffer> buffers;
  size_t stagesLeft = 0;

  // The rest is the scheduler's.

  /// Its age among the requests of all functions.
  uint64_t ticket = 0;
  int stagesRunning = 0;
  const Stage *failedStage = nullptr;
  Fault fault = {};
  bool abandoned = false;
  /// Its handle is gone, so the last of its stages recycles it.
  bool orphaned = false;
  std::condition_variable changed;
};

class Pipeline {
public:
  /// `devices` is by index. `index` is the function's place in the manifest.
  Pipeline(const format::Function &function, size_t index,
           std::span<const std::unique_ptr<Device>> devices);
  Pipeline(const Pipeline &) = delete;
  Pipeline &operator=(const Pipeline &) = delete;

  size_t index() const { return functionIndex; }
  /// How many requests in flight keep every device busy.
  size_t depth() const { return usefulDepth; }

  // `admit` and `finish` append the stages that they make ready to `ready`.

  Request &admit(const Binding &binding,
                 std::span<const StagecutOutput> outputs,
                 std::vector<Stage *> &ready);
  /// Takes buffers for a ready stage's next piece, and fills its slots.
  void start(Stage &stage);
  void finish(Stage &stage, std::vector<Stage *> &ready);
  /// Keeps a request that has left every stage, for `admit` to use again.
  void recycle(Request &request);

private:
  struct Channel {
    Stage *writer = nullptr;
    /// The writer and the readers, in order.
    std::vector<Stage *> users;
    Mapping memory;
    /// A stack, so that requests made one at a time touch only one buffer.
    std::vector<void *> free;
    /// A ring of the buffers in use. Empty if they are the caller's.
    std::vector<void *> held;

    /// For the piece that `stage` is at.
    void *&bufferOf(const Stage &stage) {
      return held[stage.finished % held.size()];
    }
  };

  void connect(Stage &stage);
  void reserveBuffers();
  void addSpareRequest();
  void cut(Request &request) const;
  void fillSymbols(Stage &stage) const;
  void consider(Stage &stage, std::vector<Stage *> &ready);

  const format::Function &function;
  size_t functionIndex;
  size_t usefulDepth;
  std::vector<Stage> stages;
  std::vector<Channel> channels;

  std::deque<Request> requests;
  /// Linked through `following`.
  Request *spare = nullptr;
  Request *newest = nullptr;
};

} // namespace stagecut::runtime

#endif // STAGECUT_RUNTIME_PIPELINE_H
