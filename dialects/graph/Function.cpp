#include "dialects/graph/Function.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

namespace stagecut::graph {

static LogicalResult verifySymbols(func::FuncOp function) {
  llvm::StringSet<> bound;
  for (const Atom *symbol : findBoundSymbols(function.getArgumentTypes()))
    bound.insert(symbol->key);
  const Atom *unbound = nullptr;
  auto check = [&](ArrayRef<Dim> dims) {
    for (const Dim &dim : dims)
      dim.forEachSymbol([&](const Atom &symbol) {
        if (!bound.contains(symbol.key))
          unbound = &symbol;
      });
  };
  AttrTypeWalker walker;
  walker.addWalk([&](TensorType type) { check(type.getShape()); });
  walker.addWalk([&](DimsAttr dims) { check(dims.getValue()); });
  WalkResult result =
      function.walk([&](Operation *op) {
        walker.walk(op->getAttrDictionary());
        for (Type type : op->getResultTypes())
          walker.walk(type);
        if (!unbound)
          return WalkResult::advance();
        return WalkResult(
            op->emitOpError()
            << "uses " << unbound->key
            << ", which with these bounds is not an axis of an input");
      });
  return failure(result.wasInterrupted());
}

func::FuncOp getModel(ModuleOp module) {
  auto function = llvm::hasSingleElement(*module.getBody())
                      ? dyn_cast<func::FuncOp>(module.getBody()->front())
                      : nullptr;
  if (!function || !function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>)) {
    emitError(module.getLoc(),
              "expected one function, of one block, on graph tensors");
    return {};
  }
  for (Operation &op : function.front())
    if (!isa_and_present<GraphDialect>(op.getDialect()) &&
        !isa<func::ReturnOp>(op)) {
      op.emitOpError("is not a graph op");
      return {};
    }
  return succeeded(verifySymbols(function)) ? function : nullptr;
}

static StringAttr nameOr(StringAttr name, MLIRContext *context,
                         const Twine &fallback) {
  return name ? name : StringAttr::get(context, fallback);
}

StringAttr getInputName(func::FuncOp function, size_t number) {
  return nameOr(function.getArgAttrOfType<StringAttr>(number, portNameAttr),
                function.getContext(), "input" + Twine(number));
}

StringAttr getOutputName(func::FuncOp function, size_t number) {
  return nameOr(function.getResultAttrOfType<StringAttr>(number, portNameAttr),
                function.getContext(), "output" + Twine(number));
}

SmallVector<const Atom *> findBoundSymbols(TypeRange inputs) {
  llvm::MapVector<StringRef, const Atom *> symbols;
  for (Type input : inputs)
    for (const Dim &dim : cast<TensorType>(input).getShape())
      if (const Atom *atom = dim.getAtom();
          atom && atom->kind == Atom::Kind::Symbol)
        symbols.try_emplace(atom->name, atom);
  return llvm::to_vector(llvm::make_second_range(symbols));
}

} // namespace stagecut::graph
