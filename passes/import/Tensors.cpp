#include "passes/import/Tensors.h"

#include "onnx/onnx_pb.h"
#include "passes/import/Known.h"
#include "passes/import/Wire.h"
#include "llvm/Support/MemoryBuffer.h"

namespace fs = std::filesystem;
using onnx::TensorProto;

namespace stagecut::importer {
namespace {

/// Null for an unsupported type.
Type findElementType(MLIRContext *context, int64_t dataType) {
  mlir::Builder types(context);
  switch (dataType) {
  case TensorProto::FLOAT:
    return types.getF32Type();
  case TensorProto::DOUBLE:
    return types.getF64Type();
  case TensorProto::BOOL:
    return types.getI1Type();
  case TensorProto::INT8:
    return types.getI8Type();
  case TensorProto::INT16:
    return types.getI16Type();
  case TensorProto::INT32:
    return types.getI32Type();
  case TensorProto::INT64:
    return types.getI64Type();
  case TensorProto::UINT8:
    return types.getIntegerType(8, /*isSigned=*/false);
  case TensorProto::UINT16:
    return types.getIntegerType(16, /*isSigned=*/false);
  case TensorProto::UINT32:
    return types.getIntegerType(32, /*isSigned=*/false);
  case TensorProto::UINT64:
    return types.getIntegerType(64, /*isSigned=*/false);
  default:
    return {};
  }
}

DenseElementsAttr fromBytes(Location location, TensorType type,
                            StringRef bytes) {
  if (std::ssize(bytes) != type.getMaxBytes())
    refuse(location, "holds " + Twine(bytes.size()) + " bytes, but " +
                         type.str() + " takes " + Twine(type.getMaxBytes()));
  if (type.getElementType().isInteger(1))
    return toAttribute(Elements(bytes.begin(), bytes.end()), type);
  return DenseElementsAttr::getFromRawBuffer(toBuiltinType(type),
                                             {bytes.data(), bytes.size()});
}

DenseElementsAttr fromTypedFields(Location location, TensorType type,
                                  const TensorProto &tensor) {
  Elements elements;
  switch (tensor.data_type()) {
  case TensorProto::FLOAT:
    llvm::append_range(elements,
                       llvm::map_range(tensor.float_data(), fromReal));
    break;
  case TensorProto::DOUBLE:
    llvm::append_range(elements,
                       llvm::map_range(tensor.double_data(), fromReal));
    break;
  case TensorProto::INT64:
    llvm::append_range(elements, tensor.int64_data());
    break;
  case TensorProto::UINT32:
  case TensorProto::UINT64:
    llvm::append_range(elements, tensor.uint64_data());
    break;
  default:
    llvm::append_range(elements, tensor.int32_data());
  }
  if (type.getNumElements() != std::ssize(elements))
    refuse(location, "holds " + Twine(elements.size()) + " elements, but " +
                         type.str() + " has " + type.getNumElements().str());
  return toAttribute(elements, type);
}

bool liesUnder(const fs::path &file, const fs::path &folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

} // namespace

Type importElementType(Location location, int64_t dataType) {
  if (Type type = findElementType(location.getContext(), dataType))
    return type;
  std::string name = std::to_string(dataType);
  if (llvm::isInt<32>(dataType) && TensorProto::DataType_IsValid(dataType))
    name = StringRef(TensorProto::DataType_Name(dataType)).lower();
  refuse(location, "the element type " + name +
                       " is not supported; use float32, float64, bool or "
                       "integers of 8 to 64 bits");
}

int32_t exportElementType(Type element) {
  int32_t dataType = TensorProto::DataType_MAX;
  while (dataType && findElementType(element.getContext(), dataType) != element)
    --dataType;
  return dataType;
}

DenseElementsAttr readWeight(graph::WeightOp weight) {
  auto bytes = llvm::MemoryBuffer::getFileSlice(
      weight.getFile(), weight.getType().getMaxBytes(), weight.getOffset());
  if (!bytes)
    refuse(weight.getLoc(), "cannot read '" + weight.getFile() +
                                "': " + bytes.getError().message());
  return fromBytes(weight.getLoc(), weight.getType(), (*bytes)->getBuffer());
}

TensorReader::TensorReader(StringRef modelPath)
    : modelPath(fs::absolute(modelPath.str())) {}

const TensorReader::File &TensorReader::findFile(Location location,
                                                 StringRef relativePath) {
  if (auto found = files.find(relativePath); found != files.end())
    return found->second;
  std::string subject = "its external data '" + relativePath.str() + "' ";
  fs::path given = modelPath.parent_path() / relativePath.str();
  std::error_code error;
  fs::path real = fs::canonical(given, error);
  if (error)
    refuse(location, subject + "cannot be read: " + error.message() +
                         "; keep it beside the model");
  // In Hugging Face's cache, the model and its data are links into one folder.
  if (!liesUnder(real, fs::canonical(modelPath.parent_path())) &&
      !liesUnder(real, fs::canonical(modelPath).parent_path()))
    refuse(location,
           subject + "lies outside the model's folder; move it there");
  if (!fs::is_regular_file(real))
    refuse(location, subject + "is not a regular file");
  return files[relativePath] = {real, static_cast<int64_t>(file_size(real))};
}

Value TensorReader::readExternal(OpBuilder &builder, Location location,
                                 const TensorProto &tensor, StringRef name,
                                 TensorType type) {
  StringRef path;
  int64_t offset = 0;
  int64_t length = type.getMaxBytes();
  for (const auto &entry : tensor.external_data()) {
    if (entry.key() == "location")
      path = entry.value();
    if (entry.key() != "offset" && entry.key() != "length")
      continue;
    int64_t &field = entry.key() == "offset" ? offset : length;
    if (StringRef(entry.value()).getAsInteger(10, field) || field < 0)
      refuse(location, "its external data has the invalid " + entry.key() +
                           " '" + entry.value() + "'");
  }
  if (length != type.getMaxBytes())
    refuse(location, "holds " + Twine(length) + " bytes, but " + type.str() +
                         " takes " + Twine(type.getMaxBytes()));
  const File &file = findFile(location, path);
  if (offset > file.size - length)
    refuse(location, "its external data '" + path + "' is truncated: it has " +
                         Twine(file.size) + " bytes, but " + Twine(length) +
                         " are needed from offset " + Twine(offset));
  graph::Builder g(builder, location);
  Value weight =
      g.weight(name, file.path, offset, type.getShape(), type.getElementType());
  if (length > maxInlineBytes)
    return weight;
  return g.constant(readWeight(weight.getDefiningOp<graph::WeightOp>()));
}

Value TensorReader::read(OpBuilder &builder, const TensorProto &tensor,
                         StringRef name) {
  Location location =
      namedLocation(builder.getContext(), "tensor '" + name + "'");
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  auto type = TensorType::getChecked(
      [&] { return emitError(location); }, ArrayRef<Dim>(shape),
      importElementType(location, tensor.data_type()));
  if (!type)
    throw Refusal();
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return readExternal(builder, location, tensor, name, type);
  return graph::Builder(builder, location)
      .constant(tensor.has_raw_data()
                    ? fromBytes(location, type, tensor.raw_data())
                    : fromTypedFields(location, type, tensor));
}

} // namespace stagecut::importer
