#include "passes/fold/Evaluate.h"

#include "passes/link/Passes.h"
#include "passes/lowering/Lowering.h"
#include "runtime/format/Artifact.h"
#include "stagecut/abi.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace stagecut {
namespace {

using Results = std::vector<std::vector<char>>;

std::unique_ptr<llvm::WritableMemoryBuffer> allocate(size_t bytes) {
  return llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes, "", llvm::Align(STAGECUT_ALIGNMENT));
}

/// The artifact has one stage, which only writes, and a team of one runs it.
Results run(const std::filesystem::path &folder) {
  format::Manifest manifest = format::readManifest(folder);
  const format::Device &device = manifest.devices(0);
  const format::Function &function = manifest.functions(0);
  const format::Stage &stage = function.stages(0);

  std::string error;
  auto library = llvm::sys::DynamicLibrary::getLibrary(
      (folder / device.executable().name()).c_str(), &error);
  if (!library.isValid())
    throw format::Error(error);
  llvm::scope_exit unload(
      [&] { llvm::sys::DynamicLibrary::closeLibrary(library); });
  auto weights = llvm::MemoryBuffer::getFile(
      (folder / device.weights().name()).string(), /*IsText=*/false,
      /*RequiresNullTerminator=*/false, /*IsVolatile=*/false,
      llvm::Align(STAGECUT_ALIGNMENT));
  if (!weights)
    throw format::Error(weights.getError().message());

  Results results(stage.writes_size());
  std::vector<void *> slots;
  for (auto [bytes, channel] : llvm::zip(results, stage.writes())) {
    bytes.resize(function.channels(channel).max_bytes());
    slots.push_back(bytes.data());
  }
  auto workspace = allocate(device.workspace_bytes());
  auto scratch = allocate(device.scratch_bytes());
  bool hasFailed = false;
  StagecutHost host{
      .version = STAGECUT_ABI_VERSION,
      .barrier = [](const StagecutCall *, int64_t) {},
      .fail = [](const StagecutCall *call, int64_t,
                 int64_t) { *static_cast<bool *>(call->context) = true; }};
  StagecutCall call{.host = &host,
                    .context = &hasFailed,
                    .weights = (*weights)->getBufferStart(),
                    .workspace = workspace->getBufferStart(),
                    .scratch = scratch->getBufferStart(),
                    .slots = slots.data(),
                    .threads = 1};
  reinterpret_cast<StagecutEntry>(
      library.getAddressOfSymbol(stage.entry().c_str()))(&call, 0);
  return hasFailed ? Results() : std::move(results);
}

} // namespace

FailureOr<Results> evaluate(ModuleOp module) {
  SmallString<128> temporary;
  if (std::error_code error =
          llvm::sys::fs::createUniqueDirectory("stagecut", temporary))
    return emitError(module.getLoc())
           << "cannot create a temporary folder: " << error.message();
  llvm::scope_exit cleanUp(
      [&] { (void)llvm::sys::fs::remove_directories(temporary); });
  std::string folder = (temporary + "/constants.cut").str();

  PassManager passes(module.getContext());
  addLoweringPasses(passes, Step::Fuse, Step::Kernels, {});
  passes.addPass(createLinkArtifactPass({.output = folder}));
  if (failed(passes.run(module)))
    return failure();
  try {
    return run(folder);
  } catch (const std::exception &error) {
    return emitError(module.getLoc())
           << "cannot compute the model's constants: " << error.what();
  }
}

} // namespace stagecut
