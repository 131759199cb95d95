#include "passes/import/Configuration.h"

#include "dialects/graph/Placement.h"

namespace stagecut::importer {

Configuration::Configuration(Location location, const onnx::ModelProto &model,
                             StringRef wanted) {
  for (const onnx::DeviceConfigurationProto &each : model.configuration())
    declared.push_back(each.name());
  StringRef name = wanted;
  if (wanted.empty())
    name = declared.size() == 1 ? declared.front() : StringRef(ownName);
  if (const auto *found = llvm::find(declared, name); found != declared.end())
    chosen = *found;
  else if (wanted.empty() && !declared.empty())
    refuse(location, "the model has several device configurations: " +
                         quoteAll(declared) +
                         "; pick one with --configuration NAME, or ignore "
                         "them with --configuration none");
  else if (!wanted.empty() && wanted != "none")
    refuse(location, "--configuration " + wanted +
                         " names none of the model's device configurations, "
                         "which are: " +
                         quoteAll(declared));
  isIgnored = wanted == "none" && !chosen;
}

std::optional<int64_t> Configuration::readStage(Location location,
                                                const onnx::NodeProto &node) {
  std::optional<int64_t> stage;
  if (isIgnored)
    return stage;
  for (const auto &entry : node.device_configurations()) {
    if (!llvm::is_contained(declared, entry.configuration_id()))
      refuse(location, "refers to the device configuration '" +
                           entry.configuration_id() +
                           "', which the model does not declare; ignore it "
                           "with --configuration none");
    if (chosen != entry.configuration_id())
      continue;
    if (entry.sharding_spec_size() > 0 && !std::exchange(hasWarned, true))
      emitWarning(location)
          << "the sharding specs of the configuration '" << *chosen
          << "', here for '" << entry.sharding_spec(0).tensor_name()
          << "', are not followed: an op runs whole on one device, and only "
             "pipeline_stage is read";
    if (!entry.has_pipeline_stage())
      continue;
    if (entry.pipeline_stage() < graph::Placement::unassigned)
      refuse(location, "its pipeline_stage is " +
                           Twine(entry.pipeline_stage()) +
                           ", but must be -1 or more");
    if (stage.value_or(entry.pipeline_stage()) != entry.pipeline_stage())
      refuse(location,
             "has two pipeline stages in the configuration '" + *chosen + "'");
    stage = entry.pipeline_stage();
  }
  return stage;
}

} // namespace stagecut::importer
