#include "passes/import/ModelFile.h"

#include "onnx/defs/parser.h"
#include "passes/import/Wire.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace stagecut::importer {
namespace {

constexpr int maxTextNesting = 200;

/// Says what a file holds if it is something often mistaken for a model.
StringRef describeImpostor(StringRef bytes) {
  if (bytes.empty())
    return "is empty";
  if (bytes.starts_with("version https://git-lfs"))
    return "is a Git LFS pointer, not the model; fetch that with 'git lfs "
           "pull'";
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x80\x02"))
    return "is a PyTorch checkpoint or another archive, not an ONNX model; "
           "export the model with torch.onnx.export";
  if (bytes.substr(8).starts_with("{") &&
      llvm::support::endian::read64le(bytes.data()) <= UINT32_MAX)
    return "is a safetensors checkpoint, which holds weights but no graph; "
           "export the model to ONNX";
  return "";
}

/// libonnx's parser recurses without a limit.
bool nestsTooDeeply(StringRef text) {
  int depth = 0;
  for (size_t i = 0; i < text.size() && depth <= maxTextNesting; ++i) {
    if (text[i] == '#')
      i = std::min(text.find('\n', i), text.size());
    else if (text[i] == '"')
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\';
    else
      depth += StringRef("({<").contains(text[i]) -
               (StringRef(")}>").contains(text[i]) && i && text[i - 1] != '=');
  }
  return depth > maxTextNesting;
}

} // namespace

bool isText(StringRef path) {
  return path.ends_with(".onnxtxt") || path.ends_with(".onnxtext");
}

onnx::ModelProto readModel(MLIRContext *context, StringRef path,
                           bool withWeights) {
  auto reject = [&](const Twine &problem) {
    refuse(UnknownLoc::get(context), "'" + path + "' " + problem);
  };
  llvm::sys::fs::file_status status;
  if (std::error_code error = llvm::sys::fs::status(path, status))
    reject("cannot be read: " + error.message());
  if (is_directory(status))
    reject("is a folder; name the .onnx file itself");
  if (!is_regular_file(status))
    reject("is not a regular file; weights are read from the model in place");
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    reject("cannot be read: " + buffer.getError().message());
  StringRef bytes = (*buffer)->getBuffer();
  if (StringRef impostor = describeImpostor(bytes); !impostor.empty())
    reject(impostor);

  onnx::ModelProto model;
  if (isText(path)) {
    if (nestsTooDeeply(bytes))
      reject("nests more than " + Twine(maxTextNesting) + " deep");
    try {
      auto parsed = onnx::OnnxParser::Parse(model, bytes.str().c_str());
      if (!parsed.IsOK())
        reject("is not valid ONNX text: " + parsed.ErrorMessage());
    } catch (const std::exception &error) {
      reject(Twine("is not valid ONNX text: ") + error.what());
    }
    if (model.opset_import().empty())
      reject("names no opset; start it with <opset_import: [\"\" : 20]>");
    return model;
  }

  std::optional<std::string> structure;
  if (!withWeights)
    structure = leaveWeightsInFile(bytes, llvm::sys::path::filename(path));
  else if (bytes.size() > INT_MAX)
    reject(
        "is larger than Protobuf's limit of 2 GB; save it with external data");
  bool parsed =
      withWeights
          ? model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
          : structure && model.ParseFromString(*structure);
  if (parsed && model.has_graph() && model.opset_import_size() > 0)
    return model;
  // Writers start a model with its first field, the IR version.
  if (bytes.starts_with("\x08"))
    reject("is truncated or damaged; download or export it again");
  reject("is not an ONNX model (ONNX text needs the extension .onnxtxt)");
  return model;
}

} // namespace stagecut::importer
