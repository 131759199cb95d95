#ifndef STAGECUT_DIALECTS_GRAPH_OPS_TD
#define STAGECUT_DIALECTS_GRAPH_OPS_TD

include "dialects/graph/Base.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic, traits>;

defvar placementArguments = (ins OptionalAttr<Graph_PlacementAttr>:$placement,
                                 OptionalAttr<Graph_OriginsAttr>:$origins);

// An op with one result, whose type `inferType` gives.
class Graph_TensorOp<string mnemonic, dag ownArguments, string format = "operands">
    : Graph_Op<mnemonic, [Pure, Graph_PlacedOpInterface]> {
  let arguments = !con(ownArguments, placementArguments);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = format # " attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Checks the operands and attributes. What they leave open is taken from
    /// the present result type. Reports an error and returns null on failure.
    TensorType inferType();
  }];
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyResultType(*this, inferType());
    }
  }];
}

//===----------------------------------------------------------------------===//
// Values that every device can have for itself
//===----------------------------------------------------------------------===//

class Graph_SourceOp<string mnemonic> : Graph_Op<mnemonic, [Pure]> {
  let results = (outs Graph_Tensor:$result);
  let hasVerifier = 1;
}

def Graph_ConstantOp : Graph_SourceOp<"constant"> {
  let summary = "A tensor that is small enough to keep in the IR";
  let description = [{
    The attribute has the result's shape, or is a scalar that fills any shape.
  }];
  let arguments = (ins Graph_ElementsAttr:$value);
  let assemblyFormat = "$value attr-dict `->` qualified(type($result))";
}

def Graph_WeightOp : Graph_SourceOp<"weight"> {
  let summary = "A named tensor whose bytes stay in a file";
  let description = [{
    The elements lie at `offset` in `file`: row-major, little-endian and not
    necessarily aligned.
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$file, I64Attr:$offset);
  let assemblyFormat =
      "$name `from` $file `at` $offset attr-dict `:` qualified(type($result))";
}

def Graph_SizesOp : Graph_SourceOp<"sizes"> {
  let summary = "Size expressions as the elements of an i64 tensor";
  let arguments = (ins Graph_DimsAttr:$values);
  let assemblyFormat = "$values attr-dict `:` qualified(type($result))";
}

def Graph_IotaOp : Graph_SourceOp<"iota"> {
  let summary = "The i64 vector 0, 1, 2, ...";
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Graph_RequireOp : Graph_Op<"require"> {
  let summary = "A fact about sizes that is checked for each request";
  let description = [{
    The two `sides` are equal or, with `at_most`, the first does not exceed the
    second. Every op of the function may rely on it.
  }];
  let arguments = (ins Graph_DimsAttr:$sides, UnitAttr:$at_most, StrAttr:$reason);
  let assemblyFormat = "(`at_most` $at_most^)? $sides $reason attr-dict";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Views: the same elements, indexed another way
//===----------------------------------------------------------------------===//

let hasFolder = 1 in {

def Graph_ReshapeOp : Graph_TensorOp<"reshape", (ins Graph_Tensor:$input)> {
  let summary = "The elements in the same row-major order, in the result's shape";
  let description = [{
    Element counts that are not provably equal need a `graph.require`.
  }];
}

def Graph_TransposeOp : Graph_TensorOp<"transpose",
    (ins Graph_Tensor:$input, DenseI64ArrayAttr:$permutation),
    "$input $permutation"> {
  let summary = "Axis `i` of the result is axis `permutation[i]` of the input";
}

def Graph_BroadcastOp : Graph_TensorOp<"broadcast", (ins Graph_Tensor:$input)> {
  let summary = "Repeats along axes of size 1 and new leading axes, as NumPy does";
}

def Graph_SliceOp : Graph_TensorOp<"slice",
    (ins Graph_Tensor:$input, Graph_DimsAttr:$starts, DenseI64ArrayAttr:$steps),
    "$input `from` $starts `by` $steps"> {
  let summary = "Element `i` of each axis is `start + i * step` of the input's";
  let description = [{
    The result type gives the sizes. Steps may be negative. Nothing is clamped.
  }];
}

} // let hasFolder

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

def Graph_ConcatOp : Graph_TensorOp<"concat",
    (ins Variadic<Graph_Tensor>:$inputs, I64Attr:$axis), "$inputs `axis` $axis"> {
  let summary = "Joins tensors along an axis";
}

def Graph_PadOp : Graph_TensorOp<"pad",
    (ins Graph_Tensor:$input, Graph_Tensor:$value, Graph_PadMode:$mode,
         Graph_DimsAttr:$low, Graph_DimsAttr:$high),
    "$mode $input `,` $value `low` $low `high` $high"> {
  let summary = "Extends each axis at both ends";
  let description = [{
    Amounts are not negative. `value` is a scalar, read in constant mode only.
    The other modes need an element to copy on each padded axis.
  }];
}

def Graph_GatherOp : Graph_TensorOp<"gather",
    (ins Graph_Tensor:$input, Variadic<Graph_Tensor>:$indices, I64Attr:$axis),
    "$input `[` $indices `]` `axis` $axis"> {
  let summary = "Indexes consecutive axes with tensors";
  let description = [{
    The `n` index tensors have one shape, which replaces the axes from `axis` to
    `axis + n - 1`. A negative index counts from the end. An index out of range
    fails the request.
  }];
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

def Graph_MapOp : Graph_TensorOp<"map",
    (ins Variadic<Graph_Tensor>:$inputs, Graph_ScalarFunction:$function),
    "$function $inputs"> {
  let summary = "Applies a function to the elements of tensors of one shape";
  let description = [{
    Operands have one element type, but for the bool condition of `select`.
    `round` rounds ties to even. `min` and `max` propagate NaN. `div` on integers
    truncates, `rem` takes the dividend's sign, and both give 0 for a divisor of
    0. `not`, `and`, `or` and `xor` work bit by bit, and a shift past the width
    gives 0. `cast` converts to the result's element type: to bool by comparing
    with zero, and from float to integer by truncating, saturating at the ends.
    `pow` takes floats or integers; the other elementary functions take floats.
  }];
}

def Graph_ReduceOp : Graph_TensorOp<"reduce",
    (ins Graph_Tensor:$input, Graph_Reduction:$kind, DenseI64ArrayAttr:$axes),
    "$kind $input $axes"> {
  let summary = "Combines the elements along some axes, leaving them with size 1";
}

def Graph_CumsumOp : Graph_TensorOp<"cumsum", (ins Graph_Tensor:$input)> {
  let summary = "Inclusive running sums along the last axis";
}

def Graph_SoftmaxOp : Graph_TensorOp<"softmax", (ins Graph_Tensor:$input)> {
  let summary = "Softmax along the last axis";
}

def Graph_NormalizeOp : Graph_TensorOp<"normalize",
    (ins Graph_Tensor:$input, F64Attr:$epsilon, UnitAttr:$center),
    "(`center` $center^)? $input `epsilon` $epsilon"> {
  let summary = "x / sqrt(mean(x * x) + epsilon) along the last axis";
  let description = [{
    With `center`, the mean is subtracted from x first. Scale and bias are
    separate `graph.map` ops.
  }];
}

def Graph_MatmulOp : Graph_TensorOp<"matmul",
    (ins Graph_Tensor:$lhs, Graph_Tensor:$rhs)> {
  let summary = "[..., M, K] times [..., K, N]";
  let description = [{
    The leading axes are the same on both sides, or the right side has none.
  }];
}

def Graph_AttentionOp : Graph_TensorOp<"attention",
    (ins Graph_Tensor:$query, Graph_Tensor:$key, Graph_Tensor:$value,
         Optional<Graph_Tensor>:$mask, F64Attr:$scale, UnitAttr:$zero_nan)> {
  let summary = "softmax(scale * query * key + mask) * value";
  let description = [{
    The shapes are [..., Q, D] for the query, [..., D, K] for the key,
    [..., K, E] for the value and [..., Q, K] for the mask. With `zero_nan`, a row
    whose softmax is NaN, as a fully masked one is, has weights of zero.
  }];
}

defvar windowArguments = (ins DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                              Graph_DimsAttr:$low, Graph_DimsAttr:$high);

def Graph_ConvOp : Graph_TensorOp<"conv",
    !con((ins Graph_Tensor:$input, Graph_Tensor:$filter, I64Attr:$groups),
         windowArguments)> {
  let summary = "Convolves [N, C, ...] with a filter [O, C / groups, ...]";
  let description = [{
    `low` and `high` pad each spatial axis with zeros. The filter's shape is
    static. A bias is a separate `graph.map`.
  }];
}

def Graph_PoolOp : Graph_TensorOp<"pool",
    !con((ins Graph_Tensor:$input, Graph_Reduction:$kind, DenseI64ArrayAttr:$window),
         windowArguments), "$kind $input $window"> {
  let summary = "Reduces each window of [N, C, ...]";
  let description = [{
    Positions in the `low` and `high` padding are skipped.
  }];
}

//===----------------------------------------------------------------------===//
// Fusion
//===----------------------------------------------------------------------===//

def Graph_FusionOp : Graph_Op<"fusion",
    [Pure, IsolatedFromAbove, SingleBlock, Graph_PlacedOpInterface]> {
  let summary = "Ops that become one kernel";
  let description = [{
    The body holds at most one anchor, which is any op but a map, a view or a
    constant. The anchor reads only arguments of its own. Everything else is
    a splat constant or a map of the results' shape.
  }];
  let arguments = !con((ins Variadic<Graph_Tensor>:$inputs), placementArguments);
  let results = (outs Variadic<Graph_Tensor>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "`(` $inputs `)` attr-dict `:` functional-type(operands, results) $region";
  let hasRegionVerifier = 1;
}

def Graph_YieldOp : Graph_Op<"yield", [Pure, Terminator]> {
  let summary = "The results of a fused body";
  let arguments = (ins Variadic<Graph_Tensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // STAGECUT_DIALECTS_GRAPH_OPS_TD
