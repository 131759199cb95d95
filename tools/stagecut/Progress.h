// One line on standard error that says what is going on, and for how long.

#ifndef STAGECUT_TOOLS_STAGECUT_PROGRESS_H
#define STAGECUT_TOOLS_STAGECUT_PROGRESS_H

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace stagecut::cli {

/// Does nothing unless standard error is a terminal. The line is gone once this
/// is destroyed, and nothing else should be printed until then.
class Progress {
public:
  explicit Progress(std::string task);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  void setStep(const char *name);

private:
  void draw() const;

  std::string task, step;
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
  std::mutex mutex;
  std::condition_variable ended;
  bool isOver = false;
  std::thread clock;
};

/// Gives what `work` does, and shows `task` meanwhile.
template <typename Work>
auto withProgress(std::string task, Work work) {
  Progress progress(std::move(task));
  return work();
}

} // namespace stagecut::cli

#endif // STAGECUT_TOOLS_STAGECUT_PROGRESS_H
