// Seeded choices that are the same with every standard library.

#ifndef STAGECUT_TEST_DIALECTS_RANDOM_H
#define STAGECUT_TEST_DIALECTS_RANDOM_H

#include <random>

namespace stagecut {

class Random {
public:
  explicit Random(int seed) : engine(seed) {}

  /// Both ends included.
  int between(int first, int last) {
    return first + static_cast<int>(engine() % (last - first + 1));
  }
  bool percent(int chance) { return between(1, 100) <= chance; }

private:
  std::mt19937 engine;
};

} // namespace stagecut

#endif // STAGECUT_TEST_DIALECTS_RANDOM_H
