#include "passes/Pipeline.h"

#include "dialects/graph/Function.h"
#include "mlir/Parser/Parser.h"
#include "passes/fold/Passes.h"
#include "passes/import/Passes.h"
#include "passes/link/Passes.h"
#include "passes/microbatch/Passes.h"
#include "passes/shard/Passes.h"
#include "passes/simplify/Passes.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

namespace stagecut {
namespace {

/// In the order of Step.
constexpr std::array<StringLiteral, 8> stepNames{"import", "simplify", "shard",
                                                 "fuse",   "split",    "calls",
                                                 "memory", "kernels"};

constexpr StringLiteral stepAttr = "stagecut.step";
constexpr StringLiteral devicesAttr = "stagecut.devices";
constexpr StringLiteral targetAttr = "stagecut.target";
constexpr StringLiteral optimizeAttr = "stagecut.optimize";

OwningOpRef<ModuleOp> parseMlir(MLIRContext &context, StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read '" << path << "': " << file.getError().message();
    return {};
  }
  // Some editors start a file with a byte order mark.
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  return parseSourceString<ModuleOp>(text, &context, path);
}

} // namespace

FailureOr<Step> lookUpStep(StringRef name, Location location) {
  const auto *found = llvm::find(stepNames, name);
  if (found == stepNames.end())
    return emitError(location)
           << "there is no step '" << name << "'; the steps are "
           << llvm::join(stepNames, ", ");
  return static_cast<Step>(found - stepNames.begin());
}

FailureOr<Compilation> Compilation::open(MLIRContext &context, StringRef path,
                                         const Options &options,
                                         bool allowUnbound) {
  Compilation self;
  PassManager passes(&context);
  if (path.ends_with_insensitive(".mlir")) {
    self.module = parseMlir(context, path);
    if (!self.module || failed(self.resume(path, options)))
      return failure();
  } else {
    self.module = ModuleOp::create(UnknownLoc::get(&context));
    passes.addPass(createImportOnnxPass(
        {path.str(), options.dims, options.pins, allowUnbound}));
  }
  self.lowering = {options.devices.value_or(self.lowering.devices),
                   options.target.value_or(self.lowering.target),
                   options.optimize.value_or(self.lowering.optimize)};
  self.memory = options.memory;
  self.microbatch = options.microbatch;
  if (!options.rules.empty())
    passes.addNestedPass<func::FuncOp>(
        createApplyShardRulesPass({options.rules}));
  if (failed(passes.run(*self.module)))
    return failure();
  return self;
}

LogicalResult Compilation::resume(StringRef path, const Options &options) {
  Operation *op = *module;
  if (auto name = op->getAttrOfType<StringAttr>(stepAttr)) {
    FailureOr<Step> step = lookUpStep(name, op->getLoc());
    if (failed(step))
      return failure();
    done = *step;
  }
  if (auto devices = op->getAttrOfType<IntegerAttr>(devicesAttr))
    lowering.devices = devices.getValue().getSExtValue();
  if (auto target = op->getAttrOfType<StringAttr>(targetAttr))
    lowering.target = target.str();
  if (auto optimize = op->getAttrOfType<BoolAttr>(optimizeAttr))
    lowering.optimize = optimize.getValue();

  auto tooLate = [&](StringRef option, Step step) -> LogicalResult {
    return emitError(UnknownLoc::get(op->getContext()))
           << option << " takes effect in the step '"
           << stepNames[llvm::to_underlying(step)] << "', which '" << path
           << "' is past; compile the model itself";
  };
  if (!options.dims.empty() || !options.pins.empty())
    return tooLate(options.dims.empty() ? "--pin" : "--dim", Step::Import);
  if (options.microbatch && done >= Step::Shard)
    return tooLate("--microbatch", Step::Shard);
  if (done < Step::Split)
    return success(graph::getModel(*module) != nullptr);
  if (!options.rules.empty() || options.memory != 0)
    return tooLate(options.memory != 0 ? "--memory" : "--shard", Step::Shard);
  if (options.devices.value_or(lowering.devices) != lowering.devices)
    return tooLate("--devices", Step::Split);
  return success();
}

LogicalResult Compilation::runThrough(Step last) {
  Builder builder(module->getContext());
  PassManager passes(builder.getContext());
  OpPassManager &graph = passes.nest<func::FuncOp>();
  if (done < Step::Simplify && Step::Simplify <= last && lowering.optimize) {
    // Folding finds constants that let more patterns match.
    graph.addPass(createSimplifyPass());
    graph.addPass(createFoldConstantsPass());
    graph.addPass(createSimplifyPass());
  }
  if (done < Step::Shard && Step::Shard <= last)
    graph.addPass(createCutBatchPass({microbatch.value_or(automaticRows),
                                      lowering.devices, lowering.target}));
  // Placements may have been edited, so any graph goes through this again.
  if (done < Step::Split && Step::Shard <= last)
    graph.addPass(
        createAssignPlacementPass({lowering.devices, memory, lowering.target}));
  if (done < last)
    addLoweringPasses(passes, static_cast<Step>(llvm::to_underlying(done) + 1),
                      last, lowering);
  if (failed(passes.run(*module)))
    return failure();

  done = std::max(done, last);
  Operation *op = *module;
  op->setAttr(stepAttr,
              builder.getStringAttr(stepNames[llvm::to_underlying(done)]));
  op->setAttr(devicesAttr, builder.getI64IntegerAttr(lowering.devices));
  op->setAttr(targetAttr, builder.getStringAttr(lowering.target));
  op->setAttr(optimizeAttr, builder.getBoolAttr(lowering.optimize));
  return success();
}

LogicalResult Compilation::writeArtifact(StringRef folder) {
  PassManager passes(module->getContext());
  passes.addPass(createLinkArtifactPass({folder.str(), lowering.target}));
  return success(succeeded(runThrough(Step::Kernels)) &&
                 succeeded(passes.run(*module)));
}

} // namespace stagecut
