// `stagecut inspect`. Models and artifacts give the same JSON, which the tables
// are made from.

#include "tools/stagecut/Commands.h"
#include "tools/stagecut/Executable.h"
#include "tools/stagecut/Modules.h"
#include "tools/stagecut/Text.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <iostream>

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

void printPorts(const char *heading, const Json &ports) {
  if (ports.empty())
    return;
  Table table({heading, "Type", "Shape"});
  for (const Json &port : ports) {
    std::vector<std::string> sizes;
    for (const Json &size : port.at("shape"))
      sizes.push_back(text(size));
    table.addRow({text(port.at("name")), text(port.at("type")),
                  "[" + join(sizes) + "]"});
  }
  table.print();
  std::cout << '\n';
}

void printSymbols(const Json &symbols) {
  if (symbols.empty())
    return;
  Table table({"Dimension", "Range"});
  for (const Json &symbol : symbols)
    table.addRow({text(symbol.at("name")),
                  concat(symbol.at("min"), "..", symbol.at("max"))});
  table.print();
  std::cout << '\n';
}

/// The stage, then the device index.
using Placement = std::pair<int, int>;

Placement placementOf(const Json &item) {
  return {item.at("stage").get<int>(), item.at("index").get<int>()};
}

std::string formatField(int value) { return value < 0 ? "-" : concat(value); }

/// A row for each stage or, before stages exist, for each annotation.
void printStages(const Json &stages, const Json &nodes) {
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

  std::vector<std::string> headings = {">Stage", ">Device", ">Nodes"};
  if (!stages.empty())
    headings.insert(headings.end(),
                    {">Arithmetic", ">Weights", ">Peak memory", ">Predicted"});
  headings.emplace_back("Modules");
  Table table(headings);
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
        cells.push_back(formatQuantity(row.stage->at(key), unit));
    cells.resize(headings.size());
    cells.back() = *summary++;
    table.addRow(cells);
  }
  table.print();
  if (stages.empty())
    std::cout
        << "\nThe compiler chooses where '-' stands. Add --devices to see "
           "its choice.\n";
}

} // namespace

void InspectCommand::execute() const {
  std::string source = readPlan(path, options);
  if (json) {
    std::cout << source << '\n';
    return;
  }
  Json plan = Json::parse(source);
  printPorts("Input", plan["inputs"]);
  printPorts("Output", plan["outputs"]);
  printSymbols(plan["symbols"]);
  printStages(plan["stages"], plan["nodes"]);
}

} // namespace stagecut::cli
