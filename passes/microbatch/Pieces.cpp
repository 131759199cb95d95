#include "passes/microbatch/Pieces.h"

namespace stagecut::microbatch {

static std::optional<Dim> parseRows(StringAttr text) {
  if (!text)
    return std::nullopt;
  std::optional<Dim> rows = llvm::expectedToOptional(Dim::parse(text));
  if (!rows || rows->upperBound() < 1)
    return std::nullopt;
  const Atom *atom = rows->getAtom();
  bool isSymbol = atom && atom->kind == Atom::Kind::Symbol;
  return isSymbol || rows->isConstant() ? rows : std::nullopt;
}

std::optional<Pieces> Pieces::of(Operation *function, TypeRange inputs,
                                 TypeRange outputs) {
  auto fields = function->getAttrOfType<DictionaryAttr>(piecesAttr);
  if (!fields)
    return std::nullopt;
  std::optional<Dim> batch = parseRows(fields.getAs<StringAttr>("batch"));
  std::optional<Dim> piece = parseRows(fields.getAs<StringAttr>("piece"));
  auto cut = fields.getAs<DenseBoolArrayAttr>("inputs");
  if (!batch || !piece || !cut || cut.asArrayRef().size() != inputs.size())
    return std::nullopt;
  if (piece->isConstant() && !divideExactly(*batch, *piece))
    return std::nullopt;

  auto hasRows = [&](Type type) {
    ArrayRef<Dim> shape = cast<graph::TensorType>(type).getShape();
    return !shape.empty() && divideExactly(shape.front(), *piece);
  };
  for (auto [type, isCut] : llvm::zip(inputs, cut.asArrayRef()))
    if (isCut && !hasRows(type))
      return std::nullopt;
  if (!llvm::all_of(outputs, hasRows))
    return std::nullopt;
  return Pieces{*batch, *piece, SmallVector<bool>(cut.asArrayRef())};
}

void Pieces::giveTo(Operation *function) const {
  mlir::Builder builder(function);
  function->setAttr(
      piecesAttr,
      builder.getDictionaryAttr(
          {{"batch", builder.getStringAttr(batch.str(/*withBounds=*/true))},
           {"piece", builder.getStringAttr(piece.str(/*withBounds=*/true))},
           {"inputs", builder.getDenseBoolArrayAttr(inputs)}}));
}

graph::TensorType Pieces::widen(graph::TensorType share) const {
  Shape shape(share.getShape());
  shape.front() = divideExactly(shape.front(), piece).value_or(0) * batch;
  return graph::TensorType::get(shape, share.getElementType());
}

} // namespace stagecut::microbatch
