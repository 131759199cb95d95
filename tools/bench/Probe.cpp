// Measures the two limits that bound a model's speed, on every core that the
// process may use: float32 multiply-adds, and reads from memory. Prints JSON.

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

namespace {

// The accumulators cover the latency of every FMA unit, and fit in registers.
#if defined(__AVX512F__)
constexpr const char *vectorName = "AVX-512";
constexpr int lanes = 16, accumulators = 24;
#elif defined(__aarch64__)
constexpr const char *vectorName = "NEON";
constexpr int lanes = 4, accumulators = 24;
#else
constexpr const char *vectorName = "AVX2";
constexpr int lanes = 8, accumulators = 12;
#endif

using Vector = float __attribute__((ext_vector_type(lanes)));

constexpr long fmaSteps = 20'000'000;
/// Far more than any cache holds.
constexpr size_t readBytes = size_t{1} << 30;
constexpr int repeats = 7;

/// Keeps the optimiser from knowing the operands or dropping the results.
thread_local volatile float opaque = 0.5F;

[[clang::min_vector_width(lanes * 32)]] void multiplyAdd() {
  Vector a = opaque, b = opaque, sums[accumulators];
  for (Vector &sum : sums)
    sum = opaque;
  for (long step = 0; step < fmaSteps; ++step)
#pragma unroll
    for (Vector &sum : sums)
      sum = __builtin_elementwise_fma(sum, a, b);
  for (Vector sum : sums)
    for (int lane = 0; lane < lanes; ++lane)
      opaque = sum[lane];
}

/// Reads several streams at once, since one does not fill a core's queue of
/// outstanding misses.
[[clang::min_vector_width(lanes * 32)]] void readAll(const Vector *data,
                                                     size_t count) {
  constexpr size_t streams = 4;
  Vector sums[streams] = {};
  size_t length = count / streams;
  for (size_t i = 0; i < length; ++i)
#pragma unroll
    for (size_t stream = 0; stream < streams; ++stream)
      sums[stream] += data[stream * length + i];
  for (Vector sum : sums)
    for (int lane = 0; lane < lanes; ++lane)
      opaque = sum[lane];
}

/// The shortest time that `work(thread)` took on all the cores together.
template <typename Work>
double bestSeconds(const std::vector<int> &cores, Work work) {
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::time_point> marks;
  marks.reserve(repeats + 1);
  std::barrier barrier(std::ssize(cores),
                       [&]() noexcept { marks.push_back(Clock::now()); });
  {
    std::vector<std::jthread> threads;
    for (size_t thread = 0; thread < cores.size(); ++thread)
      threads.emplace_back([&, thread] {
        cpu_set_t mask;
        CPU_ZERO(&mask);
        CPU_SET(cores[thread], &mask);
        sched_setaffinity(0, sizeof mask, &mask);
        barrier.arrive_and_wait();
        for (int repeat = 0; repeat < repeats; ++repeat) {
          work(thread);
          barrier.arrive_and_wait();
        }
      });
  }
  Clock::duration best = Clock::duration::max();
  for (size_t i = 1; i < marks.size(); ++i)
    best = std::min(best, marks[i] - marks[i - 1]);
  return std::chrono::duration<double>(best).count();
}

} // namespace

int main() {
  cpu_set_t mask;
  void *memory = mmap(nullptr, readBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || sched_getaffinity(0, sizeof mask, &mask) != 0) {
    std::perror("stagecut-probe");
    return 1;
  }
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &mask))
      cores.push_back(core);

  double flops = 2.0 * lanes * accumulators * fmaSteps * cores.size() /
                 bestSeconds(cores, [](size_t) { multiplyAdd(); });

  // Untouched pages would all be the one page of zeros, which stays in cache.
  madvise(memory, readBytes, MADV_HUGEPAGE);
  std::memset(memory, 0x3f, readBytes);
  size_t share = readBytes / sizeof(Vector) / cores.size();
  double bytes =
      readBytes / bestSeconds(cores, [&](size_t thread) {
        readAll(static_cast<Vector *>(memory) + thread * share, share);
      });

  std::printf("{\"vectors\": \"%s\", \"flops_per_second\": %g, "
              "\"bytes_per_second\": %g}\n",
              vectorName, flops, bytes);
}
