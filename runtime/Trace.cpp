// When each stage and step ran, as sums and as a timeline.

#include "runtime/Trace.h"

#include "runtime/Failure.h"

#include <nlohmann/json.hpp>

namespace stagecut::runtime {

static constexpr size_t maxEvents = 1'000'000;

static bool contains(std::string_view outer, std::string_view inner) {
  return outer.empty() || inner == outer ||
         (inner.starts_with(outer) && inner[outer.size()] == '.');
}

/// Nodes with no module are left out, or one would hide all the others'.
static std::string commonModule(const format::Step &step,
                                const format::Plan &plan) {
  std::optional<std::string_view> common;
  for (int node : step.nodes()) {
    std::string_view path = plan.nodes(node).module();
    if (path.empty())
      continue;
    common = common.value_or(path);
    while (!contains(*common, path)) {
      size_t dot = common->rfind('.');
      common = common->substr(0, dot == std::string_view::npos ? 0 : dot);
    }
  }
  return std::string(common.value_or(""));
}

Trace::Trace(std::shared_ptr<const format::Manifest> source)
    : manifest(std::move(source)) {
  for (int i = 0; i < manifest->functions_size(); ++i) {
    firstStage.push_back(stageTimings.size());
    for (const format::Stage &stage : manifest->functions(i).stages())
      addStage(i, stage);
  }
  events.reserve(maxEvents);
  origin = Clock::now();
}

void Trace::addStage(size_t function, const format::Stage &stage) {
  const format::Plan &plan =
      manifest->functions(static_cast<int>(function)).plan();
  StagecutTiming whole = {function, stage.stage(), stage.index(), "", "", 0, 0,
                          0};
  firstStep.push_back(stepTimings.size());
  for (const format::Step &step : stage.steps()) {
    StagecutTiming &part = stepTimings.emplace_back(whole);
    part.kernel = step.kernel().c_str();
    part.module = modules.emplace_back(commonModule(step, plan)).c_str();
    part.flops = step.flops();
    whole.flops += step.flops();
  }
  stageTimings.push_back(whole);
}

void Trace::add(StagecutTiming &timing, Piece piece, Clock::time_point begin,
                Clock::time_point end) {
  timing.runs += piece.number == 0;
  timing.seconds += std::chrono::duration<double>(end - begin).count();
  if (events.size() < maxEvents)
    events.push_back({&timing, piece, begin, end});
}

void Trace::record(size_t function, size_t position, Piece piece,
                   Clock::time_point begin, Clock::time_point end,
                   std::span<const Clock::time_point> stepEnds) {
  // The stage began during an earlier trace.
  if (begin < origin)
    return;
  size_t stage = firstStage[function] + position;
  add(stageTimings[stage], piece, begin, end);
  for (size_t i = 0; i < stepEnds.size(); ++i) {
    // The step did not run.
    if (stepEnds[i] < begin)
      continue;
    add(stepTimings[firstStep[stage] + i], piece, begin, stepEnds[i]);
    begin = stepEnds[i];
  }
}

static std::string nameOf(const StagecutTiming &timing) {
  if (!*timing.kernel)
    return concat("stage ", timing.stage);
  if (!*timing.module)
    return timing.kernel;
  return concat(timing.module, ": ", timing.kernel);
}

/// Writes one event at a time: a tree of them all would take gigabytes.
std::string Trace::render() const {
  using Json = nlohmann::json;
  std::string result = "{\"traceEvents\": [";
  const char *separator = "\n";
  auto append = [&](const Json &event) {
    result += std::exchange(separator, ",\n");
    result += event.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  auto microseconds = [](Clock::duration time) {
    return std::chrono::duration<double, std::micro>(time).count();
  };

  // Thread 0 is the idle task to trace viewers, so tracks start at 1.
  for (int device = 0; device < manifest->devices_size(); ++device)
    append({{"ph", "M"},
            {"name", "thread_name"},
            {"pid", 1},
            {"tid", device + 1},
            {"args", {{"name", concat("device ", device)}}}});
  for (const Event &event : events) {
    const StagecutTiming &timing = *event.timing;
    Json arguments = {{"request", event.piece.request},
                      {"stage", timing.stage}};
    if (manifest->functions(static_cast<int>(timing.function))
            .microbatch()
            .rows() != 0)
      arguments["microbatch"] = event.piece.number;
    if (*timing.kernel) {
      arguments["kernel"] = timing.kernel;
      arguments["module"] = timing.module;
    }
    append({{"ph", "X"},
            {"name", nameOf(timing)},
            {"cat", *timing.kernel ? "step" : "stage"},
            {"pid", 1},
            {"tid", timing.device + 1},
            {"ts", microseconds(event.begin - origin)},
            {"dur", microseconds(event.end - event.begin)},
            {"args", arguments}});
  }
  result += "\n]}\n";
  return result;
}

const std::string &Trace::json() const {
  std::call_once(rendered, [&] { text = render(); });
  return text;
}

} // namespace stagecut::runtime
