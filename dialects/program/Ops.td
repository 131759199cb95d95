#ifndef STAGECUT_DIALECTS_PROGRAM_OPS_TD
#define STAGECUT_DIALECTS_PROGRAM_OPS_TD

include "dialects/graph/Base.td"
include "dialects/program/Enums.td"
include "mlir/IR/SymbolInterfaces.td"

def Program_Dialect : Dialect {
  let name = "program";
  let cppNamespace = "::stagecut::program";
  let summary = "Devices, their stages, and the channels between them";
  let description = [{
    A module holds one `program.function`, which declares the channels, and a
    `program.device` for each device. A stage starts out as graph ops between
    receives and sends of tensors, and ends up as kernel calls on buffers.
  }];
  let dependentDialects = ["::stagecut::graph::GraphDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Program_Buffer : TypeDef<Program_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "bytes on a device";
}

def Program_Message : AnyTypeOf<[Graph_Tensor, Program_Buffer]>;
def Program_Count : ConfinedAttr<I64Attr, [IntNonNegative]> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}

class Program_Op<string mnemonic, list<Trait> traits = []>
    : Op<Program_Dialect, mnemonic, traits>;

class Program_Container<string mnemonic, list<Trait> traits>
    : Program_Op<mnemonic, traits # [IsolatedFromAbove, NoRegionArguments,
                                     NoTerminator, SingleBlock]> {
  let regions = (region SizedRegion<1>:$region);
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

def Program_FunctionOp : Program_Container<"function", [
    HasParent<"::mlir::ModuleOp">, Symbol, SymbolTable,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "What a caller runs: channels, and requirements on their sizes";
  let description = [{
    Inputs and outputs are in the order of their channels. Every channel but an
    input has exactly one sender, and its receivers are later stages.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    /// The stages of all devices, in increasing order.
    std::vector<StageOp> getStages();
    /// The symbols that the inputs bind.
    ::llvm::SmallVector<const Atom *> getSizeSymbols();
  }];
}

def Program_ChannelOp : Program_Op<"channel", [HasParent<"FunctionOp">, Symbol]> {
  let summary = "Carries one tensor per request, in plain layout";
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<Graph_Tensor>:$type,
                       OptionalAttr<StrAttr>:$input, OptionalAttr<StrAttr>:$output);
  let assemblyFormat = [{
    $sym_name (`input` $input^)? (`output` $output^)? attr-dict `:` $type
  }];
  let hasVerifier = 1;
}

def Program_DeviceOp : Program_Container<"device", [
    HasParent<"::mlir::ModuleOp">, SymbolTable]> {
  let summary = "What becomes one executable and one weight file";
  let description = [{
    Holds stages, the kernels that they call, and in the end a module of
    generated code. Devices are numbered from 0, in order.
  }];
  let arguments = (ins Program_Count:$index,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$scratch_bytes);
  let assemblyFormat = "$index attr-dict-with-keyword $region";
}

def Program_StageOp : Program_Container<"stage", [HasParent<"DeviceOp">]> {
  let summary = "What a device runs for a request once its messages are there";
  let description = [{
    `origins` lists the source nodes that the plan credits to the stage.
  }];
  let arguments = (ins Program_Count:$number, OptionalAttr<Graph_OriginsAttr>:$origins);
  let assemblyFormat = "$number attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    /// The symbol of its entry in the executable.
    std::string getEntryName() { return "stagecut_stage" + std::to_string(getNumber()); }
    /// Whether one thread does all of its work.
    bool isSerial();
    /// The end of the last buffer in the workspace.
    int64_t getWorkspaceBytes();
  }];
}

def Program_KernelOp : Program_Op<"kernel", [
    HasParent<"DeviceOp">, IsolatedFromAbove, SingleBlock, Symbol]> {
  let summary = "A fused body, with the layouts and the algorithm to compute it";
  let description = [{
    The body is that of a `graph.fusion`. `strides` has the strides, in elements,
    of each argument and then of each result. A register tile is `tile_rows` by
    `tile_columns`. Winograd's algorithm yields `winograd` by `winograd` outputs
    at a time.

    A tiled or packed convolution reads its padding from around its input, where
    the caller has put zeros.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Program_Algorithm:$algorithm,
                       TypedArrayAttrBase<Graph_DimsAttr, "strides">:$strides,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$tile_rows,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$tile_columns,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$winograd);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name $algorithm attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Inside a stage
//===----------------------------------------------------------------------===//

class Program_StepOp<string mnemonic, list<Trait> traits = []>
    : Program_Op<mnemonic, traits # [HasParent<"StageOp">]>;

def Program_ReceiveOp : Program_StepOp<"receive"> {
  let summary = "This request's message on a channel";
  let arguments = (ins FlatSymbolRefAttr:$channel);
  let results = (outs Program_Message:$message);
  let assemblyFormat = "$channel attr-dict `:` type($message)";
}

def Program_SendOp : Program_StepOp<"send"> {
  let summary = "Makes a value this request's message on a channel";
  let description = [{
    A buffer comes from a `program.alloc`, and is sent once. It lives in the
    channel's slot rather than the workspace, so sending copies nothing.
  }];
  let arguments = (ins Program_Message:$message, FlatSymbolRefAttr:$channel);
  let assemblyFormat = "$message `to` $channel attr-dict `:` type($message)";
  let hasVerifier = 1;
}

def Program_AllocOp : Program_StepOp<"alloc"> {
  let summary = "A buffer that lives until its last use";
  let description = [{
    `at` is its place in the workspace, once memory is planned.
  }];
  let arguments = (ins Program_Count:$bytes, OptionalAttr<Program_Count>:$at);
  let results = (outs Program_Buffer:$buffer);
  let assemblyFormat = "$bytes (`at` $at^)? attr-dict";
  let extraClassDeclaration = [{
    bool isSent();
  }];
}

def Program_WeightOp : Program_StepOp<"weight"> {
  let summary = "A part of the weight file, and the recipe for its bytes";
  let description = [{
    The source is `value` or `file`. From `offset` bytes into it, `shape` and
    `strides` pick the elements, which are written in row-major order.

    With `panel`, the last axis is cut into panels of that many columns, the last
    of them filled up with zeros, and the axis of panels follows the first
    `batch_rank` axes. With `winograd`, the shape is [3, 3, inputs, outputs], and
    the first two axes are transformed for that many outputs.

    `at` is its place in the weight file, once memory is planned.
  }];
  let arguments = (ins OptionalAttr<Graph_ElementsAttr>:$value, OptionalAttr<StrAttr>:$file,
                       Program_Count:$offset, TypeAttr:$element,
                       DenseI64ArrayAttr:$shape, DenseI64ArrayAttr:$strides,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$panel,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$batch_rank,
                       DefaultValuedOptionalAttr<Program_Count, "0">:$winograd,
                       OptionalAttr<Program_Count>:$at);
  let results = (outs Program_Buffer:$buffer);
  let assemblyFormat = "$element $shape (`at` $at^)? attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// As written.
    int64_t getBytes();
  }];
}

def Program_CallOp : Program_StepOp<"call", [
    AttrSizedOperandSegments, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel on the device's team of threads";
  let description = [{
    `offsets` gives the byte at which each input, then each output, starts in its
    buffer. A `serial` call is too small to share, and runs on thread 0.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<Program_Buffer>:$inputs,
                       Variadic<Program_Buffer>:$outputs, Graph_DimsAttr:$offsets,
                       UnitAttr:$serial, F64Attr:$flops,
                       F64Attr:$seconds,
                       OptionalAttr<Graph_OriginsAttr>:$origins);
  let assemblyFormat = [{
    (`serial` $serial^)? $kernel `(` $inputs `)` `into` `(` $outputs `)`
    `offsets` $offsets attr-dict
  }];
}

def Program_BarrierOp : Program_StepOp<"barrier"> {
  let summary = "Waits until every thread has finished the calls before it";
  let assemblyFormat = "attr-dict";
}

#endif // STAGECUT_DIALECTS_PROGRAM_OPS_TD
