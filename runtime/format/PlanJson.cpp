// The plan as users see it, in `stagecut inspect --json` and `exe.plan`.

#include "runtime/format/PlanJson.h"

#include "runtime/format/ElementType.h"
#include "runtime/format/Expression.h"
#include "runtime/format/Footprint.h"

#include <nlohmann/json.hpp>

using Json = nlohmann::ordered_json;

namespace stagecut::format {

static Json describe(const Port &port, const Function &function) {
  const Channel &channel = function.channels(port.channel());
  Json shape = Json::array();
  for (const Expression &size : channel.shape()) {
    if (std::optional<int64_t> constant = asConstant(size))
      shape.push_back(*constant);
    else
      shape.push_back(size.text());
  }
  return {{"name", port.name()},
          {"type", elementInfo(channel.type()).name},
          {"shape", shape}};
}

static Json describe(const Symbol &symbol, const Function &) {
  return {
      {"name", symbol.name()}, {"min", symbol.min()}, {"max", symbol.max()}};
}

static Json describe(const Plan::Stage &stage, const Function &) {
  return {{"stage", stage.stage()},
          {"index", stage.index()},
          {"flops", stage.flops()},
          {"weight_bytes", stage.weight_bytes()},
          {"peak_bytes", stage.peak_bytes()},
          {"predicted_seconds", stage.predicted_seconds()}};
}

static Json describe(const Plan::Node &node, const Function &) {
  return {{"name", node.name()},     {"op", node.op()},
          {"module", node.module()}, {"index", node.index()},
          {"stage", node.stage()},   {"inputs", node.inputs()}};
}

static Json describe(const Plan::Device &device, const Function &) {
  return {{"index", device.index()},
          {"weight_bytes", device.weight_bytes()},
          {"peak_bytes", device.peak_bytes()},
          {"predicted_seconds", device.predicted_seconds()}};
}

static Json describe(const Plan::Transfer &transfer, const Function &) {
  return {{"from_stage", transfer.from_stage()},
          {"to_stage", transfer.to_stage()},
          {"bytes", transfer.bytes()}};
}

static Json describeMicrobatch(const Function &function) {
  const Microbatch &microbatch = function.microbatch();
  if (microbatch.rows() == 0)
    return {{"rows", nullptr}, {"pieces", 1}, {"reason", microbatch.reason()}};
  int64_t batch = rangeOf(microbatch.batch(), function).max;
  return {{"rows", microbatch.rows()},
          {"pieces", countPieces(microbatch, batch)},
          {"reason", nullptr}};
}

std::string toJson(const Function &function, int threads) {
  auto list = [&](const auto &items) {
    Json array = Json::array();
    for (const auto &item : items)
      array.push_back(describe(item, function));
    return array;
  };
  Plan figures = countThreads(function.plan(), threads);
  Json plan;
  plan["inputs"] = list(function.inputs());
  plan["outputs"] = list(function.outputs());
  plan["symbols"] = list(function.symbols());
  plan["microbatch"] = describeMicrobatch(function);
  plan["lower_bound_seconds"] = function.plan().lower_bound_seconds();
  plan["devices"] = list(figures.devices());
  plan["stages"] = list(figures.stages());
  plan["transfers"] = list(function.plan().transfers());
  plan["nodes"] = list(function.plan().nodes());
  return plan.dump(2, ' ', false, Json::error_handler_t::replace);
}

} // namespace stagecut::format
