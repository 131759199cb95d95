// Protobuf's parser copies every byte, so this walks the wire format itself,
// along the fields that lead to tensors, and copies everything else unchanged.

#include "passes/import/Wire.h"

#include "onnx/onnx_pb.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

using llvm::StringRef;

namespace stagecut::importer {
namespace {

/// Protobuf's own limit.
constexpr int maxNesting = 100;

enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct Field {
  uint64_t tag;
  uint64_t integer;
  StringRef payload;
  StringRef whole;

  uint64_t number() const { return tag >> 3; }
};

std::optional<std::vector<Field>> splitFields(StringRef message) {
  llvm::DataExtractor data(message, /*IsLittleEndian=*/true, 0);
  llvm::DataExtractor::Cursor cursor(0);
  std::vector<Field> fields;
  bool valid = true;
  while (valid && cursor && !data.eof(cursor)) {
    uint64_t start = cursor.tell();
    Field field{.tag = data.getULEB128(cursor)};
    uint64_t type = field.tag & 7;
    if (type == Varint)
      field.integer = data.getULEB128(cursor);
    else if (type == Delimited)
      field.payload = data.getBytes(cursor, data.getULEB128(cursor));
    else if (type == Fixed64 || type == Fixed32)
      data.skip(cursor, type == Fixed64 ? 8 : 4);
    else
      valid = false;
    valid &= field.number() != 0;
    field.whole = message.slice(start, cursor.tell());
    fields.push_back(field);
  }
  if (llvm::errorToBool(cursor.takeError()) || !valid)
    return std::nullopt;
  return fields;
}

enum class Message : uint8_t {
  Model,
  Function,
  Graph,
  Node,
  Attribute,
  Tensor
};

constexpr struct {
  Message parent;
  uint64_t field;
  Message child;
} pathsToTensors[] = {
    {Message::Model, onnx::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Model, onnx::ModelProto::kFunctionsFieldNumber,
     Message::Function},
    {Message::Function, onnx::FunctionProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kInitializerFieldNumber,
     Message::Tensor},
    {Message::Node, onnx::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, onnx::AttributeProto::kTFieldNumber, Message::Tensor},
    {Message::Attribute, onnx::AttributeProto::kGFieldNumber, Message::Graph},
};

/// The one field that holds all of a tensor's elements as plain bytes, if any.
const Field *findPlainElements(const std::vector<Field> &fields) {
  using Proto = onnx::TensorProto;
  uint64_t type = Proto::UNDEFINED;
  const Field *found = nullptr;
  for (const Field &field : fields) {
    switch (field.number()) {
    case Proto::kDataTypeFieldNumber:
      type = field.integer;
      break;
    case Proto::kExternalDataFieldNumber:
      return nullptr;
    case Proto::kRawDataFieldNumber:
    case Proto::kFloatDataFieldNumber:
    case Proto::kDoubleDataFieldNumber:
      if (std::exchange(found, &field))
        return nullptr;
    }
  }
  if (!found || found->payload.size() <= maxInlineBytes ||
      (found->number() == Proto::kFloatDataFieldNumber &&
       type != Proto::FLOAT) ||
      (found->number() == Proto::kDoubleDataFieldNumber &&
       type != Proto::DOUBLE))
    return nullptr;
  return found;
}

struct Rewriter {
  StringRef file;
  StringRef fileName;

  /// Serialised messages merge when they are joined, so this can be appended.
  std::string referTo(StringRef bytes) const {
    onnx::TensorProto tensor;
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    auto add = [&](const char *key, const std::string &value) {
      onnx::StringStringEntryProto *entry = tensor.add_external_data();
      entry->set_key(key);
      entry->set_value(value);
    };
    add("location", fileName.str());
    add("offset", std::to_string(bytes.data() - file.data()));
    add("length", std::to_string(bytes.size()));
    return tensor.SerializeAsString();
  }

  std::optional<std::string> rewrite(StringRef bytes, Message kind,
                                     int nesting) const {
    if (bytes.size() <= maxInlineBytes)
      return bytes.str();
    std::optional<std::vector<Field>> fields = splitFields(bytes);
    if (!fields || nesting > maxNesting)
      return std::nullopt;
    const Field *elements =
        kind == Message::Tensor ? findPlainElements(*fields) : nullptr;

    std::string result;
    llvm::raw_string_ostream out(result);
    for (const Field &field : *fields) {
      const auto *path = llvm::find_if(pathsToTensors, [&](const auto &path) {
        return path.parent == kind &&
               field.tag == (path.field << 3 | Delimited);
      });
      if (path != std::end(pathsToTensors)) {
        std::optional<std::string> child =
            rewrite(field.payload, path->child, nesting + 1);
        if (!child)
          return std::nullopt;
        llvm::encodeULEB128(field.tag, out);
        llvm::encodeULEB128(child->size(), out);
        out << *child;
      } else if (&field != elements) {
        out << field.whole;
      }
    }
    if (elements)
      out << referTo(elements->payload);
    return result;
  }
};

} // namespace

std::optional<std::string> leaveWeightsInFile(StringRef model,
                                              StringRef fileName) {
  return Rewriter{model, fileName}.rewrite(model, Message::Model, 0);
}

} // namespace stagecut::importer
