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
    LLVM::LLVMFuncOp function = addFunction(op.getSymName(), types);
    function.setLinkage(LLVM::Linkage::Internal);
    function.setNoInline(true);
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
    Emitter e(addFunction(stage.getEntryName(), {}), target, symbols);
    auto read = [&](size_t offset, Type type) {
      return e.field(e.call, offset, type);
    };
    auto bytesAt = [&](Value address) {
      return Pointer{&e, address, e.getI8Type()};
    };
    Type pointer = e.getPointerType();
    Pointer weights = bytesAt(read(offsetof(StagecutCall, weights), pointer));
    Pointer workspace =
        bytesAt(read(offsetof(StagecutCall, workspace), pointer));
    Index threads(e, read(offsetof(StagecutCall, threads), e.getI64Type()));
    Index tracing(e, read(offsetof(StagecutCall, tracing), e.getI64Type()));
    Index leads = equal(e.thread, 0);

    DenseMap<Value, Pointer> slots;
    Value table = read(offsetof(StagecutCall, slots), pointer);
    auto addSlot = [&](Value buffer) {
      slots.try_emplace(
          buffer,
          bytesAt(e.field(table, slots.size() * sizeof(void *), pointer)));
    };
    for (auto receive : stage.getOps<program::ReceiveOp>())
      addSlot(receive);
    for (auto send : stage.getOps<program::SendOp>())
      addSlot(send.getMessage());

    int64_t step = 0;
    for (auto call : stage.getOps<program::CallOp>()) {
      Values arguments{e.call, e.thread.toValue(e),
                       (call.getSerial() ? 1 : threads).toValue(e),
                       Index(step).toValue(e)};
      for (auto [buffer, offset] :
           llvm::zip(call.getOperands(), call.getOffsets())) {
        Pointer start = slots.lookup(buffer);
        if (!start.address) {
          Operation *owner = buffer.getDefiningOp();
          auto at = owner->getAttrOfType<IntegerAttr>("at");
          if (!at)
            return owner->emitOpError("has no place; run --plan-memory first");
          start = (isa<program::WeightOp>(owner) ? weights : workspace) +
                  at.getInt();
        }
        arguments.push_back((start + e.size(offset)).address);
      }
      e.when(call.getSerial() ? leads : 1, [&] {
        LLVM::CallOp::create(e, kernels.lookup(call.getKernel()), arguments);
      });
      if (isa_and_present<program::BarrierOp>(call->getNextNode()))
        e.callHost(offsetof(StagecutHost, barrier), e.thread);
      e.when(tracing * leads,
             [&] { e.callHost(offsetof(StagecutHost, mark), Index(step)); });
      ++step;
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
