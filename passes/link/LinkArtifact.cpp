#include "mlir/IR/Threading.h"
#include "passes/link/Executable.h"
#include "passes/link/Manifest.h"
#include "passes/link/Passes.h"
#include "passes/link/WeightFile.h"
#include "runtime/format/Artifact.h"
#include "stagecut/abi.h"

namespace stagecut {
#define GEN_PASS_DEF_LINKARTIFACTPASS
#include "passes/link/Passes.h.inc"

namespace {

/// MLIR is built without exceptions, so none may pass through it.
LogicalResult reportingErrors(Location location,
                              function_ref<LogicalResult()> work) {
  try {
    return work();
  } catch (const std::exception &error) {
    return emitError(location) << error.what();
  }
}

LogicalResult addExecutable(program::DeviceOp device, const Target &target,
                            const format::ArtifactWriter &artifact,
                            format::Device &entry) {
  auto modules = device.getOps<ModuleOp>();
  if (!llvm::hasSingleElement(modules))
    return device.emitOpError("has no code; run --generate-kernels first");
  std::filesystem::path path = artifact.pathOf(
      format::executableName(static_cast<int>(device.getIndex())));
  if (failed(writeExecutable(*modules.begin(), target, path)))
    return failure();
  *entry.mutable_executable() = format::describeFile(path);
  return success();
}

LogicalResult addWeights(program::DeviceOp device,
                         const format::ArtifactWriter &artifact,
                         format::Device &entry) {
  format::FileWriter file(artifact.pathOf(
      format::weightsName(static_cast<int>(device.getIndex()))));
  if (failed(writeWeights(device, file)))
    return failure();
  *entry.mutable_weights() = file.finish();
  return success();
}

LogicalResult writeArtifact(ModuleOp module, const Target &target,
                            const std::string &folder) {
  program::FunctionOp function = program::getFunction(module);
  if (!function)
    return failure();
  format::ArtifactWriter artifact(folder);
  format::Manifest manifest;
  manifest.set_abi_version(STAGECUT_ABI_VERSION);
  manifest.set_compiler_version(STAGECUT_VERSION);
  manifest.mutable_target()->set_name(target.name.str());
  manifest.mutable_target()->set_architecture(target.architecture.str());
  for (StringRef feature : target.features)
    manifest.mutable_target()->add_features(feature.str());
  *manifest.add_functions() = describeProgram(function);

  // Each file is a job of its own, which sets its own field of the manifest.
  SmallVector<std::function<LogicalResult()>> jobs;
  for (auto device : module.getOps<program::DeviceOp>()) {
    format::Device *entry = manifest.add_devices();
    entry->set_scratch_bytes(device.getScratchBytes());
    for (auto stage : device.getOps<program::StageOp>())
      entry->set_workspace_bytes(
          std::max(entry->workspace_bytes(), stage.getWorkspaceBytes()));
    jobs.push_back([&, device, entry] {
      return addExecutable(device, target, artifact, *entry);
    });
    jobs.push_back(
        [&, device, entry] { return addWeights(device, artifact, *entry); });
  }
  if (failed(failableParallelForEach(module.getContext(), jobs, [&](auto &job) {
        return reportingErrors(module.getLoc(), job);
      })))
    return failure();
  artifact.commit(manifest);
  return success();
}

struct LinkArtifactPass : impl::LinkArtifactPassBase<LinkArtifactPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> processor = Target::lookUp(target, module.getLoc());
    if (failed(processor) || failed(reportingErrors(module.getLoc(), [&] {
          return writeArtifact(module, *processor, output);
        })))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace stagecut
