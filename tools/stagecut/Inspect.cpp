// `stagecut inspect`. Models and artifacts give the same JSON, which the tables
// are made from.

#include "tools/stagecut/Commands.h"
#include "tools/stagecut/Executable.h"
#include "tools/stagecut/File.h"
#include "tools/stagecut/Modules.h"
#include "tools/stagecut/Page.h"
#include "tools/stagecut/Text.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <iostream>
#include <map>

using Json = nlohmann::json;

namespace stagecut::cli {
namespace {

std::string readPlan(const std::string &path, const CompilerOptions &options) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored) && !path.ends_with(".cut"))
    return inspectModel(path, options);
  if (!options.empty())
    fail("--", options.front().first, " applies to a model, but '", path,
         "' is already compiled");
  char *json = nullptr;
  check(stagecutReadPlan(path.c_str(), &json));
  return std::unique_ptr<char, void (*)(void *)>(json, std::free).get();
}

std::string text(const Json &value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string quantity(const Json &item, const char *key, const char *unit) {
  return formatQuantity(item.at(key), unit);
}

Listing listPorts(const char *heading, const Json &ports) {
  Listing listing{concat(heading, "s"), {heading, "Type", "Shape"}};
  for (const Json &port : ports) {
    std::vector<std::string> sizes;
    for (const Json &size : port.at("shape"))
      sizes.push_back(text(size));
    listing.rows.push_back({text(port.at("name")), text(port.at("type")),
                            "[" + join(sizes) + "]"});
  }
  return listing;
}

Listing listSymbols(const Json &symbols) {
  Listing listing{"Dimensions", {"Dimension", "Range"}};
  for (const Json &symbol : symbols)
    listing.rows.push_back(
        {text(symbol.at("name")),
         symbol.at("min").is_null()
             ? "unbound"
             : concat(symbol.at("min"), "..", symbol.at("max"))});
  return listing;
}

/// The stage, then the device index.
using Placement = std::pair<int, int>;

Placement placementOf(const Json &item) {
  return {item.at("stage").get<int>(), item.at("index").get<int>()};
}

std::string formatField(int value) { return value < 0 ? "-" : concat(value); }

/// A row for each stage or, before stages exist, for each annotation.
Listing listStages(const Json &stages, const Json &nodes) {
  struct Row {
    const Json *stage = nullptr;
    std::vector<std::string> modules;
  };
  std::map<Placement, Row> rows;
  for (const Json &stage : stages)
    rows[placementOf(stage)].stage = &stage;
  for (const Json &node : nodes)
    rows[placementOf(node)].modules.push_back(text(node.at("module")));
  std::vector<std::vector<std::string>> groups;
  for (const auto &[placement, row] : rows)
    groups.push_back(row.modules);
  std::vector<std::string> summaries = summarizeModules(groups);

  Listing listing{"Stages", {">Stage", ">Device", ">Nodes"}};
  std::vector<std::string> &headings = listing.headings;
  if (!stages.empty())
    headings.insert(headings.end(),
                    {">Arithmetic", ">Weights", ">Peak memory", ">Predicted"});
  headings.emplace_back("Modules");
  auto summary = summaries.begin();
  for (const auto &[placement, row] : rows) {
    std::vector<std::string> cells = {formatField(placement.first),
                                      formatField(placement.second),
                                      concat(row.modules.size())};
    if (row.stage)
      for (auto [key, unit] : {std::pair("flops", "FLOP"),
                               {"weight_bytes", "B"},
                               {"peak_bytes", "B"},
                               {"predicted_seconds", "s"}})
        cells.push_back(quantity(*row.stage, key, unit));
    cells.resize(headings.size());
    cells.back() = *summary++;
    listing.rows.push_back(cells);
  }
  return listing;
}

Listing listTransfers(const Json &transfers) {
  struct Total {
    int64_t tensors = 0;
    double bytes = 0;
  };
  std::map<std::pair<int, int>, Total> totals;
  for (const Json &transfer : transfers) {
    Total &total = totals[{transfer.at("from_stage"), transfer.at("to_stage")}];
    ++total.tensors;
    total.bytes += transfer.at("bytes").get<double>();
  }
  Listing listing{"Transfers",
                  {">From stage", ">To stage", ">Tensors", ">Transfer"}};
  for (const auto &[ends, total] : totals)
    listing.rows.push_back({concat(ends.first), concat(ends.second),
                            concat(total.tensors),
                            formatQuantity(total.bytes, "B")});
  return listing;
}

double secondsOf(const Json &item) { return item.at("predicted_seconds"); }

/// `devices` must not be empty.
const Json &findBusiest(const Json &devices) {
  return *std::max_element(
      devices.begin(), devices.end(),
      [](const Json &a, const Json &b) { return secondsOf(a) < secondsOf(b); });
}

Listing listDevices(const Json &devices) {
  Listing listing{
      "Devices",
      {">Device", ">Weights", ">Peak memory", ">Predicted", ">Busy"}};
  // One device's figures are those of its stages.
  if (devices.size() < 2)
    return listing;
  double longest = secondsOf(findBusiest(devices));
  for (const Json &device : devices)
    listing.rows.push_back(
        {text(device.at("index")), quantity(device, "weight_bytes", "B"),
         quantity(device, "peak_bytes", "B"),
         formatQuantity(secondsOf(device), "s"),
         formatPercent(longest > 0 ? secondsOf(device) / longest : 0)});
  return listing;
}

std::string describeMicrobatch(const Json &microbatch) {
  if (!microbatch.at("rows").is_null())
    return concat("size ", microbatch.at("rows"), ", in up to ",
                  microbatch.at("pieces"), " pieces");
  std::string reason = text(microbatch.at("reason"));
  return reason.empty() ? "none" : "none (" + reason + ")";
}

std::vector<Fact> gatherFacts(const Json &plan) {
  if (plan.at("stages").empty())
    return {{"Unassigned", "the compiler chooses where '-' stands; add "
                           "--devices to see its choice"}};
  std::vector<Fact> facts;
  if (const Json &devices = plan.at("devices"); !devices.empty()) {
    const Json &busiest = findBusiest(devices);
    facts.emplace_back("Busiest device",
                       concat(formatQuantity(secondsOf(busiest), "s"),
                              " per request, on device ", busiest.at("index")));
    if (double bound = plan.at("lower_bound_seconds"); bound > 0)
      facts.emplace_back(
          "Lower bound",
          concat(formatQuantity(bound, "s"), "; this split takes ",
                 formatFixed(secondsOf(busiest) / bound, 2), " times that"));
  }
  facts.emplace_back("Microbatch", describeMicrobatch(plan.at("microbatch")));
  return facts;
}

Summary summarize(const Json &plan) {
  Summary summary{
      {listPorts("Input", plan.at("inputs")),
       listPorts("Output", plan.at("outputs")), listSymbols(plan.at("symbols")),
       listStages(plan.at("stages"), plan.at("nodes")),
       listTransfers(plan.at("transfers")), listDevices(plan.at("devices"))},
      gatherFacts(plan)};
  std::erase_if(summary.listings,
                [](const Listing &listing) { return listing.rows.empty(); });
  return summary;
}

void print(const Summary &summary) {
  for (const Listing &listing : summary.listings) {
    Table table(listing.headings);
    for (const auto &row : listing.rows)
      table.addRow(row);
    table.print();
    std::cout << '\n';
  }
  for (const auto &[name, value] : summary.facts)
    std::cout << name << ": " << printable(value) << '\n';
}

} // namespace

void InspectCommand::execute() const {
  std::error_code ignored;
  if (std::filesystem::equivalent(path, html, ignored))
    fail("--html would overwrite '", path, "'; name another file");
  std::string source = readPlan(path, options);
  Json plan = Json::parse(source);
  Summary summary = summarize(plan);
  if (!html.empty()) {
    // An artifact's path may end in a slash, and then has no file name.
    std::filesystem::path name(path.substr(0, path.find_last_not_of('/') + 1));
    writeFile(html, {makePage(name.filename(), summary, plan)});
  }
  if (json)
    std::cout << source << '\n';
  else
    print(summary);
}

} // namespace stagecut::cli
