// The graph dialect's types, attributes and op interface.

#ifndef STAGECUT_DIALECTS_GRAPH_BASE_TD
#define STAGECUT_DIALECTS_GRAPH_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Graph_Dialect : Dialect {
  let name = "graph";
  let cppNamespace = "::stagecut::graph";
  let summary = "Tensor ops, each with a placement";
  let description = [{
    A model is a `func.func` of these ops, whose arguments and results each
    carry a `graph.name`. Nothing broadcasts or converts implicitly, and tensors
    have no layout.
  }];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

// Owned rather than copied into the context, since a Dim has a destructor.
def Graph_ShapeParameter : AttrOrTypeParameter<"::stagecut::Shape", "sizes"> {
  let cppAccessorType = "::llvm::ArrayRef<::stagecut::Dim>";
}

def Graph_Tensor : TypeDef<Graph_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "tensor whose sizes are expressions";
  let description = [{
    `!graph.tensor<f32[1, "seq{1..512}", 384]>`. Elements are `i1` (bool), `i8`
    to `i64` (signed), `ui8` to `ui64`, `f32` or `f64`.
  }];
  let parameters = (ins Graph_ShapeParameter:$shape, "::mlir::Type":$elementType);
  let builders = [TypeBuilderWithInferredContext<
      (ins "::llvm::ArrayRef<Dim>":$shape, "::mlir::Type":$elementType),
      [{ return $_get(elementType.getContext(), Shape(shape), elementType); }]>];
  let assemblyFormat = "`<` $elementType `` custom<Shape>($shape) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t maxRank = 16;
    static constexpr int64_t maxElements = int64_t{1} << 40;

    int64_t getRank() const { return static_cast<int64_t>(getShape().size()); }
    const Dim &getDim(int64_t axis) const { return getShape()[axis]; }
    Dim getNumElements() const { return product(getShape()); }
    /// With every symbol at its bound.
    int64_t getMaxBytes() const;
    bool isStatic() const;
    /// "f32[1, seq, 384]", for messages.
    std::string str() const;
  }];
}

class Graph_Attr<string name, string attrMnemonic>
    : AttrDef<Graph_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Graph_DimsAttr : Graph_Attr<"Dims", "dims"> {
  let summary = "list of size expressions";
  let parameters = (ins Graph_ShapeParameter:$value);
  let builders = [AttrBuilder<(ins "::llvm::ArrayRef<Dim>":$value),
                              [{ return $_get($_ctxt, Shape(value)); }]>];
  let assemblyFormat = "`<` custom<Shape>($value) `>`";
  let returnType = "::llvm::ArrayRef<::stagecut::Dim>";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall =
      "::stagecut::graph::DimsAttr::get($_builder.getContext(), $0)";
}

def Graph_PlacementAttr : Graph_Attr<"Placement", "placement"> {
  let summary = "device index and pipeline stage; -1 means unassigned";
  let parameters = (ins DefaultValuedParameter<"int64_t", "-1">:$index,
                        DefaultValuedParameter<"int64_t", "-1">:$stage);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Graph_OriginAttr : Graph_Attr<"Origin", "origin"> {
  let summary = "node of the source model: its name, operator and module path";
  let parameters = (ins "::mlir::StringAttr":$node, "::mlir::StringAttr":$op,
                        "::mlir::StringAttr":$module);
  let assemblyFormat = "`<` $node `,` $op `,` $module `>`";
}

def Graph_ElementsAttr : ElementsAttrBase<
    CPred<"::llvm::isa<::mlir::DenseIntOrFPElementsAttr>($_self)">, "dense elements"> {
  let storageType = "::mlir::DenseElementsAttr";
  let returnType = "::mlir::DenseElementsAttr";
  let convertFromStorage = "$_self";
}

def Graph_OriginsAttr
    : TypedArrayAttrBase<Graph_OriginAttr, "list of source nodes">;

class Graph_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
                                          I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::stagecut::graph";
}

def Graph_ScalarFunction : Graph_Enum<"Scalar", "function of elements", [
  ["Neg", "neg"], ["Abs", "abs"], ["Not", "not"], ["Cast", "cast"],
  ["Floor", "floor"], ["Ceil", "ceil"], ["Round", "round"], ["Sqrt", "sqrt"],
  ["Exp", "exp"], ["Expm1", "expm1"], ["Log", "log"], ["Log1p", "log1p"],
  ["Erf", "erf"], ["Sin", "sin"], ["Cos", "cos"], ["Tan", "tan"],
  ["Asin", "asin"], ["Acos", "acos"], ["Atan", "atan"],
  ["Sinh", "sinh"], ["Cosh", "cosh"], ["Tanh", "tanh"],
  ["Asinh", "asinh"], ["Acosh", "acosh"], ["Atanh", "atanh"],
  ["Add", "add"], ["Sub", "sub"], ["Mul", "mul"], ["Div", "div"],
  ["Rem", "rem"], ["Pow", "pow"], ["Min", "min"], ["Max", "max"],
  ["And", "and"], ["Or", "or"], ["Xor", "xor"], ["Shl", "shl"], ["Shr", "shr"],
  ["Eq", "eq"], ["Ne", "ne"], ["Lt", "lt"], ["Le", "le"],
  ["Select", "select"]]>;

def Graph_Reduction : Graph_Enum<"Reduction", "way to combine elements", [
  ["Sum", "sum"], ["Product", "product"], ["Min", "min"], ["Max", "max"]]>;

def Graph_PadMode : Graph_Enum<"PadMode", "source of padding", [
  ["Constant", "constant"], ["Reflect", "reflect"], ["Edge", "edge"],
  ["Wrap", "wrap"]]>;

def Graph_PlacedOpInterface : OpInterface<"PlacedOp"> {
  let cppNamespace = "::stagecut::graph";
  let description = [{
    An op that can carry a placement, and the source nodes that it stands for.
    See Placement.h for the convenient forms.
  }];
  let methods = [
    InterfaceMethod<"", "::stagecut::graph::PlacementAttr", "getPlacementAttr">,
    InterfaceMethod<"", "void", "setPlacementAttr",
                    (ins "::stagecut::graph::PlacementAttr":$placement)>,
    InterfaceMethod<"", "::mlir::ArrayAttr", "getOriginsAttr">,
    InterfaceMethod<"", "void", "setOriginsAttr", (ins "::mlir::ArrayAttr":$origins)>,
  ];
}

#endif // STAGECUT_DIALECTS_GRAPH_BASE_TD
