// `stagecut bench`. It measures three times: one request at a time, pipelined,
// and pipelined with tracing, whose cost so stays out of the first two.

#include "tools/stagecut/BenchInputs.h"
#include "tools/stagecut/Commands.h"
#include "tools/stagecut/File.h"
#include "tools/stagecut/Progress.h"
#include "tools/stagecut/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <iostream>

namespace stagecut::cli {
namespace {

constexpr size_t minRequests = 5;

double now() {
  auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(elapsed).count();
}

/// Sorted times of requests that run one at a time.
std::vector<double> measureLatency(Request &request, double seconds) {
  std::vector<double> times;
  for (double end = now() + seconds;
       now() < end || times.size() < minRequests;) {
    double start = now();
    check(request.run());
    times.push_back(now() - start);
  }
  std::ranges::sort(times);
  return times;
}

double percentile(const std::vector<double> &sorted, double share) {
  return sorted[static_cast<size_t>(std::ceil(share * sorted.size())) - 1];
}

struct Throughput {
  double requestsPerSecond = 0;
  /// By device.
  std::vector<double> idleShares;
};

/// Measures from when the pipeline is full until before it drains.
Throughput measureThroughput(const Executable &executable, const Inputs &inputs,
                             double seconds) {
  size_t depth = stagecutPipelineDepth(executable.function()), next = 0;
  std::deque<Request> ring;
  for (size_t i = 0; i < depth; ++i)
    ring.emplace_back(executable, inputs);
  auto advance = [&] {
    Request &oldest = ring[next++ % depth];
    oldest.wait();
    oldest.submit();
  };
  while (next < 2 * depth)
    advance();

  std::vector<double> busy;
  for (size_t i = 0; i < stagecutDeviceCount(executable.get()); ++i)
    busy.push_back(stagecutDeviceBusySeconds(executable.get(), i));
  double start = now(), elapsed = 0;
  size_t count = 0;
  for (; elapsed < seconds || count < minRequests; elapsed = now() - start) {
    advance();
    ++count;
  }

  Throughput result{count / elapsed, {}};
  for (size_t i = 0; i < busy.size(); ++i) {
    double worked = stagecutDeviceBusySeconds(executable.get(), i) - busy[i];
    // A stage that began before the start counts whole.
    result.idleShares.push_back(std::max(0.0, 1 - worked / elapsed));
  }
  for (Request &request : ring)
    request.wait();
  return result;
}

void printInputs(const Executable &executable, const Inputs &inputs,
                 const Inputs &given) {
  Table table({"Input", "Type", "Shape", "Values"});
  for (const StagecutPort &port : executable.inputs())
    table.addRow({port.name, stagecutTypeName(port.type),
                  formatShape(inputs.at(port.name).shape),
                  given.contains(port.name) ? "given" : "generated"});
  table.print();
}

void printDevices(const Executable &executable, const Throughput &throughput) {
  Table table({">Device", ">Threads", ">Idle"});
  for (size_t i = 0; i < throughput.idleShares.size(); ++i)
    table.addRow({concat(i), concat(stagecutDeviceThreads(executable.get(), i)),
                  formatPercent(throughput.idleShares[i])});
  table.print();
}

/// The timings of the model's own function that ran at all.
std::vector<StagecutTiming>
timings(const StagecutTrace *trace,
        const StagecutTiming *(*get)(const StagecutTrace *, size_t *)) {
  size_t count = 0;
  const StagecutTiming *first = get(trace, &count);
  std::vector<StagecutTiming> result(first, first + count);
  std::erase_if(result, [](const StagecutTiming &timing) {
    return timing.function != 0 || timing.runs == 0;
  });
  return result;
}

/// Operation counts and predictions hold only with every symbol at its bound.
std::string formatRate(double flops, double seconds, bool atBounds) {
  return atBounds && flops > 0 ? formatFixed(flops / seconds / 1e9, 1) : "-";
}

void printStages(const Executable &executable, const StagecutTrace *trace,
                 bool atBounds) {
  const char *json = stagecutPlan(executable.function());
  if (!json)
    throw std::bad_alloc();
  std::map<int, double> predicted;
  for (auto plan = nlohmann::json::parse(json); auto &stage : plan.at("stages"))
    predicted[stage.at("stage")] = stage.at("predicted_seconds");

  Table table({">Stage", ">Device", ">Predicted", ">Measured", ">GFLOP/s"});
  for (const StagecutTiming &stage : timings(trace, stagecutTraceStages)) {
    double seconds = stage.seconds / stage.runs;
    table.addRow({concat(stage.stage), concat(stage.device),
                  atBounds ? formatQuantity(predicted[stage.stage], "s") : "-",
                  formatQuantity(seconds, "s"),
                  formatRate(stage.flops, seconds, atBounds)});
  }
  table.print();
}

void printSteps(const StagecutTrace *trace, bool atBounds) {
  // Figures are per request.
  struct Kernel {
    std::string_view name, firstModule;
    int calls = 0;
    double seconds = 0, flops = 0;
  };
  std::vector<Kernel> kernels;
  std::map<std::string_view, size_t> positions;
  double total = 0;
  for (const StagecutTiming &step : timings(trace, stagecutTraceSteps)) {
    auto [entry, isNew] = positions.emplace(step.kernel, kernels.size());
    if (isNew)
      kernels.push_back({step.kernel, step.module});
    Kernel &kernel = kernels[entry->second];
    ++kernel.calls;
    kernel.flops += step.flops;
    kernel.seconds += step.seconds / step.runs;
    total += step.seconds / step.runs;
  }
  std::ranges::sort(kernels, std::greater(), &Kernel::seconds);

  Table table({"Kernel", ">Calls", ">Each", ">Total", ">Share", ">GFLOP/s",
               "First module"});
  for (const Kernel &kernel : kernels)
    table.addRow({std::string(kernel.name), concat(kernel.calls),
                  formatQuantity(kernel.seconds / kernel.calls, "s"),
                  formatQuantity(kernel.seconds, "s"),
                  formatPercent(kernel.seconds / total),
                  formatRate(kernel.flops, kernel.seconds, atBounds),
                  std::string(kernel.firstModule)});
  table.print();
}

/// The time of each step, for one request on one core.
std::vector<double> coreSeconds(const Executable &executable,
                                const StagecutTrace *trace) {
  size_t count = 0;
  const StagecutTiming *first = stagecutTraceSteps(trace, &count);
  std::vector<double> seconds;
  for (const StagecutTiming &step : std::span(first, count))
    if (step.function == 0)
      seconds.push_back(step.seconds / std::max<int64_t>(step.runs, 1) *
                        stagecutDeviceThreads(executable.get(), step.device));
  return seconds;
}

} // namespace

void BenchCommand::execute() const {
  Executable executable(artifact, threads);
  Inputs given = executable.readInputs(inputs);
  std::vector<int64_t> symbols = chooseSymbols(executable, given, dims);
  bool atBounds = std::ranges::equal(symbols, executable.symbols(), {}, {},
                                     &StagecutSymbol::max);
  Inputs arrays = completeInputs(executable, given, symbols);

  // The first requests fault pages in and wake the processor.
  Request request(executable, arrays);
  withProgress("warming up", [&] { measureLatency(request, seconds / 10); });
  printInputs(executable, arrays, given);
  std::vector<double> times = withProgress("measuring latency, 1 of 3", [&] {
    return measureLatency(request, seconds);
  });
  std::cout << "\nLatency     p50 "
            << formatQuantity(percentile(times, 0.5), "s") << ", p99 "
            << formatQuantity(percentile(times, 0.99), "s") << " ("
            << times.size() << " requests, one at a time)" << std::endl;

  Throughput throughput = withProgress("measuring throughput, 2 of 3", [&] {
    return measureThroughput(executable, arrays, seconds);
  });
  std::cout << "Throughput  " << formatFixed(throughput.requestsPerSecond, 2)
            << " requests/s (pipelined)\n\n";
  printDevices(executable, throughput);
  std::cout << std::endl;

  check(stagecutStartTrace(executable.get()));
  withProgress("timing each kernel, 3 of 3",
               [&] { measureThroughput(executable, arrays, seconds / 2); });
  StagecutTrace *stopped = nullptr;
  check(stagecutStopTrace(executable.get(), &stopped));
  std::unique_ptr<StagecutTrace, void (*)(StagecutTrace *)> recorded(
      stopped, stagecutTraceDestroy);
  printStages(executable, recorded.get(), atBounds);
  if (steps) {
    std::cout << '\n';
    printSteps(recorded.get(), atBounds);
  }
  if (!atBounds)
    std::cout << "\nPredictions and GFLOP/s are shown only with every "
                 "dimension at its upper bound.\n";
  if (!profile.empty())
    writeFile(profile, {describeProfile(
                           artifact, coreSeconds(executable, recorded.get()))});
  if (!trace.empty()) {
    const char *json = stagecutTraceJson(recorded.get());
    if (!json)
      throw std::bad_alloc();
    writeFile(trace, {json});
  }
}

} // namespace stagecut::cli
