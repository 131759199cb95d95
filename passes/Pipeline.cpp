#include "passes/Pipeline.h"

#include "dialects/graph/Function.h"
#include "mlir/Parser/Parser.h"
#include "passes/Fitting.h"
#include "passes/Timing.h"
#include "passes/fold/Passes.h"
#include "passes/import/Passes.h"
#include "passes/link/Passes.h"
#include "passes/microbatch/Passes.h"
#include "passes/microbatch/Pieces.h"
#include "passes/shard/Passes.h"
#include "passes/shard/Plan.h"
#include "passes/simplify/Passes.h"
#include "passes/verify/Expose.h"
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

/// What the options become for the build that `verify` compares with.
Options makeReference(const Options &given) {
  return {.devices = 1,
          .target = given.target,
          .optimize = false,
          .dims = given.dims,
          .pins = given.pins,
          .configuration = given.configuration,
          .reference = true,
          .expose = given.expose,
          .onStep = given.onStep};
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
                                         Options options, bool allowUnbound) {
  if (options.reference)
    options = makeReference(options);
  // A value inside the model need not have the batch as its first axis.
  if (options.expose && options.microbatch > wholeBatch)
    options.microbatch.reset();
  Compilation self;
  self.options = options;
  options.onStep(stepNames.front().data());
  if (path.ends_with_insensitive(".mlir")) {
    self.module = parseMlir(context, path);
    if (!self.module || failed(self.resume(path)))
      return failure();
  } else {
    self.module = ModuleOp::create(UnknownLoc::get(&context));
    PassManager passes(&context);
    passes.addPass(createImportOnnxPass({path.str(), options.dims, options.pins,
                                         allowUnbound, options.configuration,
                                         options.recordValues}));
    if (failed(passes.run(*self.module)))
      return failure();
  }
  self.lowering = {options.devices.value_or(self.lowering.devices),
                   options.target.value_or(self.lowering.target),
                   options.optimize.value_or(self.lowering.optimize)};
  if (self.done < Step::Split && failed(self.applyOptions()))
    return failure();
  return self;
}

LogicalResult Compilation::applyOptions() {
  auto function = cast<func::FuncOp>(module->getBody()->front());
  if (!options.profile.empty() &&
      !(profile = loadProfile(options.profile, function)))
    return failure();
  if (options.expose)
    exposeModuleResults(function, *options.expose);
  if (options.reference) {
    function.walk([](graph::PlacedOp op) { graph::setPlacement(op, {}); });
    function->removeAttr(shard::planAttr);
  }
  // Weakest first.
  PassManager passes(module->getContext());
  if (!options.plan.empty())
    passes.addNestedPass<func::FuncOp>(createApplyPlanPass({options.plan}));
  if (!options.rules.empty())
    passes.addNestedPass<func::FuncOp>(
        createApplyShardRulesPass({options.rules}));
  return passes.run(*module);
}

LogicalResult Compilation::resume(StringRef path) {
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

  struct Use {
    StringRef option;
    bool isGiven;
    /// Where it takes effect, and from where it no longer can.
    Step step, tooLate;
  };
  bool otherDevices =
      options.devices.value_or(lowering.devices) != lowering.devices;
  for (const Use &use : {
           Use{"--dim", !options.dims.empty(), Step::Import, Step::Import},
           {"--pin", !options.pins.empty(), Step::Import, Step::Import},
           {"--configuration", !options.configuration.empty(), Step::Import,
            Step::Import},
           {"verify", options.reference, Step::Simplify, Step::Fuse},
           {"finding the module that differs", options.expose.has_value(),
            Step::Simplify, Step::Shard},
           {"--microbatch", options.microbatch.has_value(), Step::Shard,
            Step::Shard},
           {"--profile", !options.profile.empty(), Step::Shard, Step::Shard},
           {"--memory", !options.memory.empty(), Step::Shard, Step::Split},
           {"--speed", !options.speed.empty(), Step::Shard, Step::Split},
           {"--shard", !options.rules.empty(), Step::Shard, Step::Split},
           {"--plan", !options.plan.empty(), Step::Shard, Step::Split},
           {"--devices", otherDevices, Step::Split, Step::Split},
       })
    if (use.isGiven && done >= use.tooLate)
      return emitError(UnknownLoc::get(op->getContext()))
             << use.option << " takes effect in the step '"
             << stepNames[llvm::to_underlying(use.step)] << "', which '" << path
             << "' is past; compile the model itself";
  return success(done >= Step::Split || graph::getModel(*module) != nullptr);
}

LogicalResult Compilation::runStep(Step step) {
  options.onStep(stepNames[llvm::to_underlying(step)].data());
  PassManager passes(module->getContext());
  OpPassManager &graph = passes.nest<func::FuncOp>();
  if (step == Step::Simplify && lowering.optimize) {
    // Folding finds constants that let more patterns match.
    graph.addPass(createSimplifyPass());
    graph.addPass(createFoldConstantsPass());
    graph.addPass(createSimplifyPass());
  }
  if (step == Step::Shard) {
    if (done < Step::Shard && failed(cutBatch()))
      return failure();
    auto addPlacement = [&](OpPassManager &to, const Limits &limits) {
      to.addPass(createAssignPlacementPass(
          {lowering.devices, limits, options.speed, lowering.target}));
    };
    auto lower = [&](ModuleOp copy, const Limits &limits) {
      PassManager trial(copy.getContext());
      addPlacement(trial.nest<func::FuncOp>(), limits);
      addLoweringPasses(trial, Step::Fuse, Step::Kernels, lowering);
      return trial.run(copy);
    };
    FailureOr<Limits> limits = options.memory.empty()
                                   ? Limits()
                                   : fitMemory(*module, options.memory, lower);
    if (failed(limits))
      return failure();
    addPlacement(graph, *limits);
  }
  addLoweringPasses(passes, step, step, lowering);
  if (failed(passes.run(*module)))
    return failure();
  if (step == Step::Calls)
    retimeCalls(*module, options.speed);
  return success();
}

LogicalResult Compilation::cutBatch() {
  PassManager passes(module->getContext());
  passes.addNestedPass<func::FuncOp>(
      createCutBatchPass({options.microbatch.value_or(automaticRows),
                          lowering.devices, lowering.target}));
  if (failed(passes.run(*module)))
    return failure();
  if (!profile)
    return success();
  // The times are of a request, and the function now computes one piece.
  auto function = cast<func::FuncOp>(module->getBody()->front());
  if (auto pieces = microbatch::Pieces::of(
          function, function.getArgumentTypes(), function.getResultTypes()))
    for (shard::Measurement &step : *profile)
      step.seconds *= static_cast<double>(pieces->piece.upperBound()) /
                      static_cast<double>(pieces->batch.upperBound());
  shard::setProfile(*module, *profile);
  return success();
}

LogicalResult Compilation::runThrough(Step last) {
  for (int number = 0; number <= llvm::to_underlying(last); ++number) {
    auto step = static_cast<Step>(number);
    // Placements may have been edited, so any graph is sharded again.
    if (done < (step == Step::Shard ? Step::Split : step) &&
        failed(runStep(step)))
      return failure();
  }

  Builder builder(module->getContext());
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
  if (failed(runThrough(Step::Kernels)))
    return failure();
  options.onStep("link");
  return passes.run(*module);
}

} // namespace stagecut
