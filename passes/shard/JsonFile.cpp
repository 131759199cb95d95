#include "passes/shard/JsonFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

namespace stagecut::shard {

constexpr int maxNesting = 64;
constexpr size_t maxBytes = size_t{1} << 30;

/// The parser recurses without a limit.
static bool nestsTooDeeply(StringRef text) {
  int64_t depth = 0;
  for (size_t i = 0; i < text.size() && depth <= maxNesting; ++i) {
    if (text[i] == '"')
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\';
    else
      depth += (text[i] == '[' || text[i] == '{') -
               (text[i] == ']' || text[i] == '}');
  }
  return depth > maxNesting;
}

FailureOr<llvm::json::Value> readJson(Location location, StringRef path,
                                      StringRef subject) {
  auto reject = [&] { return emitError(location) << subject << " "; };
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return reject() << "cannot be read: " << file.getError().message();
  StringRef text = (*file)->getBuffer();
  if (text.size() > maxBytes)
    return reject() << "is larger than the limit of 1 GiB";
  std::string converted;
  if (ArrayRef bytes(text.data(), text.size());
      llvm::hasUTF16ByteOrderMark(bytes)) {
    if (!llvm::convertUTF16ToUTF8String(bytes, converted))
      return reject() << "is not valid UTF-16; save it as UTF-8";
    text = converted;
  }
  text.consume_front("\xEF\xBB\xBF");
  if (text.trim().empty())
    return reject() << "is empty";
  if (text.contains('\0') || !llvm::json::isUTF8(text))
    return reject() << "is not text in UTF-8; save it as that";
  if (nestsTooDeeply(text))
    return reject() << "nests more than " << maxNesting << " deep";
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(text);
  if (!value)
    return reject() << "is not valid JSON, at [line:column]: "
                    << llvm::toString(value.takeError());
  return std::move(*value);
}

} // namespace stagecut::shard
