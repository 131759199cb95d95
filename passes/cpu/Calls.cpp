#include "passes/cpu/Calls.h"

#include "dialects/graph/Placement.h"
#include "mlir/IR/IRMapping.h"
#include "passes/cpu/Cost.h"

namespace stagecut::cpu {
namespace {

/// Below this, a barrier and the traffic between cores cost more than sharing
/// the work saves.
constexpr double serialSeconds = 3e-6;

/// Equal for bodies that compute the same, since types and attributes are
/// unique in their context.
std::vector<uintptr_t> fingerprint(Block &body) {
  std::vector<uintptr_t> words;
  DenseMap<Value, size_t> numbers;
  auto add = [&](auto handle) {
    words.push_back(reinterpret_cast<uintptr_t>(handle.getAsOpaquePointer()));
  };
  auto define = [&](Value value) {
    numbers.try_emplace(value, numbers.size());
    add(value.getType());
  };
  llvm::for_each(body.getArguments(), define);
  for (Operation &op : body) {
    add(op.getName());
    add(op.getAttrDictionary());
    for (Value operand : op.getOperands())
      words.push_back(numbers[operand]);
    llvm::for_each(op.getResults(), define);
  }
  return words;
}

StringRef getBaseName(Block &body, const Method &method) {
  if (method.winograd != 0)
    return "winograd";
  if (Operation *anchor = graph::getAnchor(body))
    return anchor->getName().stripDialect();
  return body.getOps<graph::MapOp>().empty() ? "copy" : "map";
}

} // namespace

program::KernelOp CallBuilder::getKernel(Location location, Block &body,
                                         const Method &method,
                                         ArrayAttr strides) {
  std::vector<uintptr_t> key = fingerprint(body);
  llvm::append_values(key,
                      reinterpret_cast<uintptr_t>(strides.getAsOpaquePointer()),
                      llvm::to_underlying(method.algorithm), method.tileRows,
                      method.tileColumns, method.winograd);
  auto [entry, isNew] = kernels.try_emplace(std::move(key));
  if (isNew) {
    OpBuilder builder(*device.getOps<program::StageOp>().begin());
    std::string name =
        (getBaseName(body, method) + "_" + Twine(kernels.size() - 1)).str();
    entry->second = program::KernelOp::create(
        builder, location, name, method.algorithm, strides, method.tileRows,
        method.tileColumns, method.winograd);
    IRMapping mapping;
    body.getParent()->cloneInto(&entry->second.getRegion(), mapping);
  }
  return entry->second;
}

std::vector<View> CallBuilder::call(OpBuilder &builder, Operation *cause,
                                    Block &body, const Method &method,
                                    ArrayRef<View> inputs,
                                    ArrayRef<int64_t> order) {
  Location location = cause->getLoc();
  std::vector<View> outputs;
  double bytes = 0;
  for (Value result : body.getTerminator()->getOperands()) {
    graph::TensorType type = graph::typeOf(result);
    bytes += static_cast<double>(type.getMaxBytes());
    outputs.push_back(
        {graph::Layout::dense(type.getShape(), order), type.getElementType(),
         program::AllocOp::create(builder, location,
                                  builder.getType<program::BufferType>(),
                                  type.getMaxBytes(), nullptr)});
  }

  SmallVector<Value> buffers;
  SmallVector<Attribute> strides;
  Shape offsets;
  for (const View &view : llvm::concat<const View>(inputs, outputs)) {
    buffers.push_back(view.buffer);
    strides.push_back(
        graph::DimsAttr::get(builder.getContext(), view.layout.strides));
    offsets.push_back(view.layout.offset * graph::byteWidth(view.element));
  }
  program::KernelOp kernel =
      getKernel(location, body, method, builder.getArrayAttr(strides));

  Cost cost = estimateCost(kernel, target);
  cost.seconds =
      std::max(cost.seconds, 2 * bytes / nominal::cacheBytesPerCycle /
                                 nominal::cyclesPerSecond);
  program::CallOp::create(builder, location, kernel.getSymName(),
                          ArrayRef(buffers).take_front(inputs.size()),
                          ArrayRef(buffers).drop_front(inputs.size()), offsets,
                          /*serial=*/cost.seconds < serialSeconds,
                          APFloat(cost.flops), APFloat(cost.seconds),
                          graph::Heritage::of(cause).origins);
  return outputs;
}

} // namespace stagecut::cpu
