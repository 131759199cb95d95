// The page is fixed text around one block of JSON, from which its scripts build
// what is seen. Names from the model enter the file only through that block.

#include "tools/stagecut/Page.h"

#include "tools/stagecut/PageSource.h"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

using Json = nlohmann::json;

namespace stagecut::cli {
namespace {

/// A stage's progress through the jobs: the requests, or their microbatches.
struct Stage {
  int device = 0;
  double seconds = 0;
  std::vector<int> readers;
  /// For each job, the transfers that it still waits for.
  std::vector<int> missing;
};

/// When each stage would run each job if all were submitted at once. As in the
/// runtime, a free device takes the oldest job that one of its stages can run.
/// Unlike there, a stage never waits for a channel to have a free buffer.
Json predictTimeline(const Json &plan) {
  int pieces = plan.at("microbatch").at("pieces");
  int count = static_cast<int>(plan.at("stages").size());
  // Enough to fill the pipeline, and few enough to read.
  int jobs = pieces > 1 ? 2 * std::min(pieces, 8) : std::clamp(count + 2, 4, 8);

  std::map<int, Stage> stages;
  for (const Json &stage : plan.at("stages"))
    stages[stage.at("stage")] = {stage.at("index"),
                                 stage.at("predicted_seconds").get<double>() /
                                     pieces,
                                 {},
                                 std::vector<int>(jobs)};
  for (const Json &transfer : plan.at("transfers")) {
    auto from = stages.find(transfer.at("from_stage"));
    auto to = stages.find(transfer.at("to_stage"));
    if (from == stages.end() || to == stages.end())
      continue;
    from->second.readers.push_back(to->first);
    for (int &missing : to->second.missing)
      ++missing;
  }

  // A job, then a stage's number.
  using Task = std::pair<int, int>;
  std::map<int, std::set<Task>> ready;
  for (const auto &[number, stage] : stages)
    for (int job = 0; job < jobs; ++job)
      if (stage.missing[job] == 0)
        ready[stage.device].emplace(job, number);

  Json timeline = Json::array();
  std::multimap<double, Task> running;
  std::set<int> busy;
  for (double now = 0;;) {
    for (auto &[device, tasks] : ready) {
      if (tasks.empty() || !busy.insert(device).second)
        continue;
      auto [job, number] = tasks.extract(tasks.begin()).value();
      double end = now + stages[number].seconds;
      running.emplace(end, Task(job, number));
      timeline.push_back({{"request", job / pieces},
                          {"piece", job % pieces},
                          {"stage", number},
                          {"index", device},
                          {"start", now},
                          {"end", end}});
    }
    if (running.empty())
      return timeline;
    now = running.begin()->first;
    do {
      auto [job, number] = running.extract(running.begin()).mapped();
      busy.erase(stages[number].device);
      for (int reader : stages[number].readers)
        if (--stages[reader].missing[job] == 0)
          ready[stages[reader].device].emplace(job, reader);
    } while (running.contains(now));
  }
}

} // namespace

std::string makePage(const std::string &title, const Summary &summary,
                     const Json &plan) {
  Json data = {{"title", title},
               {"facts", summary.facts},
               {"listings", Json::array()},
               {"timeline", predictTimeline(plan)},
               {"plan", plan}};
  for (const Listing &listing : summary.listings)
    data["listings"].push_back({{"title", listing.title},
                                {"headings", listing.headings},
                                {"rows", listing.rows}});

  std::string page = pageStart;
  // Only a '<' can end a script element, or change how its end is found.
  for (char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<')
      page += "\\u003c";
    else
      page += c;
  }
  return page + pageEnd;
}

} // namespace stagecut::cli
