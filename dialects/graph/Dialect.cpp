#include "dialects/graph/Dialect.h"

#include "dialects/graph/Ops.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace stagecut;
using namespace stagecut::graph;

/// `[1, "seq{1..512}"]`
static ParseResult parseShape(AsmParser &parser, Shape &shape) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        SMLoc location = parser.getCurrentLocation();
        std::string text;
        if (parser.parseOptionalString(&text)) {
          int64_t size = 0;
          if (parser.parseInteger(size))
            return failure();
          shape.push_back(size);
          return success();
        }
        llvm::Expected<Dim> dim = Dim::parse(text);
        if (!dim)
          return parser.emitError(location, "invalid size: ")
                 << llvm::toString(dim.takeError());
        shape.push_back(*dim);
        return success();
      });
}

static void printShape(AsmPrinter &printer, ArrayRef<Dim> shape) {
  printer << '[';
  llvm::interleaveComma(shape, printer, [&](const Dim &dim) {
    if (dim.isConstant())
      printer << dim.getConstantTerm();
    else
      printer.printString(dim.str(/*withBounds=*/true));
  });
  printer << ']';
}

#include "dialects/graph/Dialect.cpp.inc"
#include "dialects/graph/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/graph/Types.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/graph/Attributes.cpp.inc"

void GraphDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/graph/Types.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/graph/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/graph/Ops.cpp.inc"
      >();
}

namespace stagecut::graph {

static bool isSupportedElement(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer)
    return type.isF32() || type.isF64();
  return type.isSignlessInteger(1) ||
         (!integer.isSigned() &&
          llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth()));
}

LogicalResult TensorType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 // NOLINTNEXTLINE(*-value-param): generated.
                                 Shape shape, Type elementType) {
  if (!isSupportedElement(elementType))
    return emitError() << "unsupported element type " << elementType;
  if (std::ssize(shape) > maxRank)
    return emitError() << "rank " << shape.size() << " is over the limit of "
                       << maxRank;
  Dim elements = 1;
  for (const Dim &dim : shape) {
    if (dim.upperBound() < 0)
      return emitError() << "negative size in shape " << stagecut::str(shape);
    // Strides multiply the other sizes even where one of them is zero.
    elements = elements * std::max<int64_t>(dim.upperBound(), 1);
  }
  if (elements.upperBound() > maxElements)
    return emitError() << "shape " << stagecut::str(shape)
                       << " is over the limit of 2^40 elements";
  return success();
}

int64_t TensorType::getMaxBytes() const {
  int64_t bytes = byteWidth(getElementType());
  for (const Dim &dim : getShape())
    bytes *= dim.upperBound();
  return bytes;
}

bool TensorType::isStatic() const {
  return llvm::all_of(getShape(), std::mem_fn(&Dim::isConstant));
}

std::string TensorType::str() const {
  std::string text;
  llvm::raw_string_ostream(text)
      << getElementType() << stagecut::str(getShape());
  return text;
}

LogicalResult
PlacementAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                      int64_t index, int64_t stage) {
  if (std::min(index, stage) < -1 || std::max(index, stage) > INT32_MAX)
    return emitError() << "an index or a stage is -1, for unassigned, or "
                          "between 0 and 2^31 - 1";
  return success();
}

// Both fields are always printed, so that people can edit them in place.
void PlacementAttr::print(AsmPrinter &printer) const {
  printer << "<index = " << getIndex() << ", stage = " << getStage() << '>';
}

Attribute PlacementAttr::parse(AsmParser &parser, Type) {
  int64_t index = -1;
  int64_t stage = -1;
  SMLoc location = parser.getCurrentLocation();
  auto parseField = [&]() -> ParseResult {
    bool isIndex = succeeded(parser.parseOptionalKeyword("index"));
    return failure((!isIndex && parser.parseKeyword("stage", " or 'index'")) ||
                   parser.parseEqual() ||
                   parser.parseInteger(isIndex ? index : stage));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseField))
    return {};
  return parser.getChecked<PlacementAttr>(location, parser.getContext(), index,
                                          stage);
}

} // namespace stagecut::graph
