#include "passes/Timing.h"

#include "passes/link/Manifest.h"
#include "runtime/format/Artifact.h"
#include "runtime/format/PlanJson.h"

namespace stagecut {

static llvm::json::Object planOf(const format::Function &function) {
  llvm::json::Value plan =
      llvm::cantFail(llvm::json::parse(format::toJson(function)));
  return std::move(*plan.getAsObject());
}

FailureOr<std::string> describeProfile(Location location, StringRef artifact,
                                       ArrayRef<double> seconds) {
  format::Manifest manifest;
  try {
    manifest = format::readManifest(artifact.str());
  } catch (const std::exception &error) {
    return emitError(location) << error.what();
  }
  std::vector<std::pair<SmallVector<int>, double>> steps;
  for (const format::Stage &stage : manifest.functions(0).stages())
    for (const format::Step &step : stage.steps())
      steps.emplace_back(llvm::to_vector(step.nodes()), 0);
  if (steps.size() != seconds.size() ||
      !llvm::all_of(seconds, [](double x) { return x >= 0 && !std::isinf(x); }))
    return emitError(location) << "'" << artifact << "' has " << steps.size()
                               << " steps, and each needs a time";
  llvm::copy(seconds, llvm::make_second_range(steps).begin());
  return shard::writeProfile(planOf(manifest.functions(0)), steps);
}

FailureOr<shard::Profile> loadProfile(StringRef path, func::FuncOp function) {
  return shard::readProfile(path, function, planOf(describeGraph(function)));
}

void retimeCalls(ModuleOp module, ArrayRef<double> speeds) {
  std::vector<program::CallOp> calls;
  std::vector<shard::Work> all;
  module.walk([&](program::CallOp call) {
    calls.push_back(call);
    all.push_back({call.getOriginsAttr(), call.getSeconds().convertToDouble()});
  });
  shard::applyProfile(module, all);
  for (auto [call, work] : llvm::zip(calls, all)) {
    size_t device = call->getParentOfType<program::DeviceOp>().getIndex();
    call.setSeconds(APFloat(
        work.seconds / (speeds.empty() ? 1 : speeds[device % speeds.size()])));
  }
}

} // namespace stagecut
