#include "tools/stagecut/Progress.h"

#include "tools/stagecut/Text.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

using namespace std::chrono_literals;

namespace stagecut::cli {

constexpr std::string_view eraseLine = "\r\033[K";

Progress::Progress(std::string task) : task(std::move(task)) {
  const char *terminal = std::getenv("TERM");
  if (!isatty(STDERR_FILENO) ||
      (terminal && std::string_view(terminal) == "dumb"))
    return;
  draw();
  clock = std::thread([this] {
    std::unique_lock lock(mutex);
    while (!ended.wait_for(lock, 1s, [&] { return isOver; }))
      draw();
  });
}

Progress::~Progress() {
  if (!clock.joinable())
    return;
  {
    std::scoped_lock lock(mutex);
    isOver = true;
  }
  ended.notify_one();
  clock.join();
  std::cerr << eraseLine;
}

void Progress::setStep(const char *name) {
  std::scoped_lock lock(mutex);
  step = concat(": ", name);
  if (clock.joinable())
    draw();
}

void Progress::draw() const {
  std::string line = concat(
      task, step, " (", (std::chrono::steady_clock::now() - start) / 1s, " s)");
  // A line that wraps could not be erased.
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line = line.substr(0, size.ws_col - 1);
  std::cerr << concat(eraseLine, line);
}

} // namespace stagecut::cli
