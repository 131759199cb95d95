// A function for each kernel, and an entry for each stage that calls them.

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "passes/cpu/Passes.h"
#include "passes/cpu/kernels/Builders.h"
#include "stagecut/abi.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stagecut {
#define GEN_PASS_DEF_GENERATEKERNELSPASS
#include "passes/cpu/Passes.h.inc"

namespace cpu {
namespace {

/// A kernel takes the call, the thread, the number of threads and its failure
/// site, then the address of each operand.
constexpr int fixedArguments = 4;

/// LLVM's time and memory grow faster than a function's length, so an entry is
/// made of parts.
constexpr size_t callsPerPart = 32;

void emitBody(Kernel &kernel) {
  using program::Algorithm;
  Algorithm algorithm = kernel.op.getAlgorithm();
  if (product(kernel.result().shape) == 0)
    return;
  if (!kernel.anchor)
    return emitMaps(kernel);
  if (algorithm == Algorithm::Winograd)
    return emitWinogradConv(kernel);
  if (algorithm >= Algorithm::Tiled && !isa<graph::AttentionOp>(kernel.anchor))
    return emitTiledContraction(kernel);
  TypeSwitch<Operation *>(kernel.anchor)
      .Case<graph::AttentionOp, graph::ConcatOp, graph::ConvOp, graph::CumsumOp,
            graph::GatherOp, graph::IotaOp, graph::MatmulOp, graph::NormalizeOp,
            graph::PadOp, graph::PoolOp, graph::ReduceOp, graph::SizesOp,
            graph::SoftmaxOp>([&](auto op) { emit(kernel, op); })
      .DefaultUnreachable("the verifier allows no other anchor");
}

class DeviceCode {
public:
  DeviceCode(program::DeviceOp device, ArrayRef<const Atom *> symbols,
             const Target &target)
      : builder(OpBuilder::atBlockEnd(device.getBody())), symbols(symbols),
        target(target), module(ModuleOp::create(builder, device.getLoc())) {}

  /// Returns the bytes of scratch that the kernel needs.
  int64_t addKernel(program::KernelOp op) {
    SmallVector<Type> types(fixedArguments - 2, builder.getI64Type());
    types.append(op.getStrides().size(),
                 builder.getType<LLVM::LLVMPointerType>());
    LLVM::LLVMFuncOp function = addInternalFunction(op.getSymName(), types);
    // Outputs overlap nothing, and what is only read may overlap freely.
    for (unsigned i = fixedArguments; i < function.getNumArguments(); ++i)
      function.setArgAttr(i, LLVM::LLVMDialect::getNoAliasAttrName(),
                          builder.getUnitAttr());
    kernels[op.getSymName()] = function;

    Emitter e(function, target, symbols);
    e.threads = Index(e, function.getArgument(2));
    e.plain = op.getAlgorithm() == program::Algorithm::Scalar;
    Kernel kernel(e, op, function.getArguments().drop_front(fixedArguments),
                  Index(e, function.getArgument(3)));
    emitBody(kernel);
    return e.getScratchBytes();
  }

  LogicalResult addEntry(program::StageOp stage) {
    slots.clear();
    for (auto receive : stage.getOps<program::ReceiveOp>())
      slots.try_emplace(receive, slots.size());
    for (auto send : stage.getOps<program::SendOp>())
      slots.try_emplace(send.getMessage(), slots.size());

    auto calls = llvm::to_vector(stage.getOps<program::CallOp>());
    Emitter entry(addFunction(stage.getEntryName(), {}), target, {});
    for (size_t first = 0; first < calls.size(); first += callsPerPart) {
      LLVM::LLVMFuncOp part = addInternalFunction(
          stage.getEntryName() + "_" + std::to_string(first), {});
      LLVM::CallOp::create(entry, part,
                           ValueRange{entry.call, entry.thread.toValue(entry)});
      Emitter e(part, target, symbols);
      for (size_t step :
           llvm::seq(first, std::min(first + callsPerPart, calls.size())))
        if (failed(emitStep(e, calls[step], static_cast<int64_t>(step))))
          return failure();
    }
    return success();
  }

  LogicalResult lowerToLlvm() {
    MLIRContext *context = module.getContext();
    LLVMTypeConverter types(context);
    RewritePatternSet patterns(context);
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);
    LLVMConversionTarget legal(*context);
    legal.addLegalOp<ModuleOp>();
    return applyFullConversion(module, legal, std::move(patterns));
  }

private:
  LogicalResult emitStep(Emitter &e, program::CallOp call, int64_t step) {
    auto number = [&](size_t offset) {
      return Index(e, e.field(e.call, offset, e.getI64Type()));
    };
    Index threads =
        call.getSerial() ? 1 : number(offsetof(StagecutCall, threads));
    Values arguments{e.call, e.thread.toValue(e), threads.toValue(e),
                     Index(step).toValue(e)};
    for (auto [buffer, offset] :
         llvm::zip(call.getOperands(), call.getOffsets())) {
      FailureOr<Pointer> start = locate(e, buffer);
      if (failed(start))
        return failure();
      arguments.push_back((*start + e.size(offset)).address);
    }
    Index leads = equal(e.thread, 0);
    e.when(call.getSerial() ? leads : 1, [&] {
      LLVM::CallOp::create(e, kernels.lookup(call.getKernel()), arguments);
    });
    if (isa_and_present<program::BarrierOp>(call->getNextNode()))
      e.callHost(offsetof(StagecutHost, barrier), e.thread);
    e.when(number(offsetof(StagecutCall, tracing)) * leads,
           [&] { e.callHost(offsetof(StagecutHost, mark), Index(step)); });
    return success();
  }

  FailureOr<Pointer> locate(Emitter &e, Value buffer) const {
    auto bytesAt = [&](Value structure, size_t offset) {
      return Pointer{&e, e.field(structure, offset, e.getPointerType()),
                     e.getI8Type()};
    };
    if (auto slot = slots.find(buffer); slot != slots.end())
      return bytesAt(bytesAt(e.call, offsetof(StagecutCall, slots)).address,
                     slot->second * sizeof(void *));
    Operation *owner = buffer.getDefiningOp();
    auto at = owner->getAttrOfType<IntegerAttr>("at");
    if (!at)
      return owner->emitOpError("has no place; run --plan-memory first");
    return bytesAt(e.call, isa<program::WeightOp>(owner)
                               ? offsetof(StagecutCall, weights)
                               : offsetof(StagecutCall, workspace)) +
           at.getInt();
  }

  LLVM::LLVMFuncOp addInternalFunction(StringRef name,
                                       ArrayRef<Type> furtherTypes) {
    LLVM::LLVMFuncOp function = addFunction(name, furtherTypes);
    function.setLinkage(LLVM::Linkage::Internal);
    return function;
  }

  LLVM::LLVMFuncOp addFunction(StringRef name, ArrayRef<Type> furtherTypes) {
    SmallVector<Type> types{builder.getType<LLVM::LLVMPointerType>(),
                            builder.getI64Type()};
    llvm::append_range(types, furtherTypes);
    builder.setInsertionPointToEnd(module.getBody());
    return LLVM::LLVMFuncOp::create(
        builder, builder.getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(),
                                    types));
  }

  OpBuilder builder;
  ArrayRef<const Atom *> symbols;
  const Target &target;
  ModuleOp module;
  llvm::StringMap<LLVM::LLVMFuncOp> kernels;
  /// Of the stage whose entry is being added.
  DenseMap<Value, size_t> slots;
};

} // namespace
} // namespace cpu

namespace {

struct GenerateKernelsPass
    : impl::GenerateKernelsPassBase<GenerateKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    program::DeviceOp device = getOperation();
    FailureOr<Target> processor = Target::lookUp(target, device.getLoc());
    program::FunctionOp function = program::getFunction(device.getParentOp());
    if (failed(processor) || !function)
      return signalPassFailure();

    SmallVector<const Atom *> symbols = function.getSizeSymbols();
    cpu::DeviceCode code(device, symbols, *processor);
    int64_t scratchBytes = 0;
    for (auto kernel : device.getOps<program::KernelOp>()) {
      if (kernel.getTileColumns() % processor->floatLanes() != 0) {
        kernel.emitOpError("has a tile for another target");
        return signalPassFailure();
      }
      scratchBytes = std::max(scratchBytes, code.addKernel(kernel));
    }
    device.setScratchBytes(scratchBytes);
    for (auto stage : device.getOps<program::StageOp>())
      if (failed(code.addEntry(stage)))
        return signalPassFailure();
    if (failed(code.lowerToLlvm()))
      return signalPassFailure();
  }
};

} // namespace
} // namespace stagecut
