#include "passes/import/Annotate.h"

#include "passes/import/Configuration.h"
#include "passes/import/ModelFile.h"
#include "passes/import/Modules.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace fs = std::filesystem;

namespace stagecut::importer {
namespace {

template <typename List, typename Predicate>
void eraseIf(List *list, Predicate predicate) {
  list->erase(std::remove_if(list->begin(), list->end(), predicate),
              list->end());
}

class Annotator {
public:
  Annotator(onnx::ModelProto &model, const Annotations &annotations)
      : annotations(annotations),
        hasStages(model.ir_version() >= onnx::IR_VERSION_2025_05_12) {
    visit(*model.mutable_graph(), /*inFunction=*/false);
    for (onnx::FunctionProto &function : *model.mutable_functions())
      for (onnx::NodeProto &node : *function.mutable_node())
        visit(node, /*inFunction=*/true);
    if (!hasStages)
      return;
    eraseIf(model.mutable_configuration(), [](const auto &configuration) {
      return configuration.name() == Configuration::ownName;
    });
    onnx::DeviceConfigurationProto *configuration = model.add_configuration();
    configuration->set_name(Configuration::ownName.str());
    configuration->set_num_devices(static_cast<int32_t>(annotations.devices));
  }

  /// The external data, relative to the model's folder.
  llvm::StringSet<> dataFiles;

private:
  void visit(const onnx::TensorProto &tensor) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL)
      if (auto path = findMetadata(tensor.external_data(), "location"))
        dataFiles.insert(*path);
  }

  /// Protobuf has refused a model that nests deeply.
  void visit(onnx::GraphProto &graph, bool inFunction) {
    for (const onnx::TensorProto &tensor : graph.initializer())
      visit(tensor);
    for (onnx::NodeProto &node : *graph.mutable_node())
      visit(node, inFunction);
  }

  void visit(onnx::NodeProto &node, bool inFunction) {
    for (onnx::AttributeProto &attribute : *node.mutable_attribute()) {
      visit(attribute.t());
      if (attribute.has_g())
        visit(*attribute.mutable_g(), inFunction);
    }
    if (inFunction && annotations.keepFunctions)
      return;
    eraseIf(node.mutable_metadata_props(), [](const auto &entry) {
      return entry.key() == indexKey || entry.key() == stageKey;
    });
    eraseIf(node.mutable_device_configurations(), [](const auto &entry) {
      return entry.configuration_id() == Configuration::ownName;
    });
    if (!inFunction)
      mark(node, annotations.nodes.lookup(firstOutput(node)));
  }

  void mark(onnx::NodeProto &node, graph::Placement placement) const {
    if (placement == graph::Placement{})
      return;
    for (auto [key, value] :
         {std::pair(indexKey, placement.index), {stageKey, placement.stage}}) {
      onnx::StringStringEntryProto *entry = node.add_metadata_props();
      entry->set_key(key.str());
      entry->set_value(std::to_string(value));
    }
    if (!hasStages || placement.stage == graph::Placement::unassigned)
      return;
    auto *entry = node.add_device_configurations();
    entry->set_configuration_id(Configuration::ownName.str());
    entry->set_pipeline_stage(static_cast<int32_t>(placement.stage));
  }

  const Annotations &annotations;
  bool hasStages;
};

void checkDestination(Location location, StringRef model, StringRef output,
                      const llvm::StringSet<> &dataFiles) {
  if (isText(output))
    refuse(location,
           "'" + output + "' would hold a binary model; end its name in .onnx");
  if (llvm::sys::fs::equivalent(model, output))
    refuse(location,
           "'" + output + "' is the model itself; write to another file");
  fs::path from = fs::absolute(model.str()).parent_path();
  fs::path to = fs::absolute(output.str()).parent_path();
  for (StringRef file : dataFiles.keys()) {
    std::string data = from / file.str();
    if (llvm::sys::fs::equivalent(data, output))
      refuse(location,
             "'" + output +
                 "' holds the model's weights; write to another file");
    // ONNX allows no path that leaves the model's folder.
    if (!llvm::sys::fs::equivalent(from.string(), to.string()))
      refuse(location, "the model keeps its weights in '" + file +
                           "', which '" + output +
                           "' could not refer to from another folder; write "
                           "it beside the model, and move both together");
  }
}

/// Lets Protobuf write without first making a copy of the whole model.
struct Sink : google::protobuf::io::CopyingOutputStream {
  explicit Sink(llvm::raw_ostream &stream) : stream(stream) {}
  bool Write(const void *data, int size) override {
    stream.write(static_cast<const char *>(data), size);
    return true;
  }
  llvm::raw_ostream &stream;
};

llvm::Error writeAtomically(const onnx::ModelProto &model, StringRef output) {
  auto file = llvm::sys::fs::TempFile::create(output + ".%%%%%%");
  if (!file)
    return file.takeError();
  llvm::raw_fd_ostream stream(file->FD, /*shouldClose=*/false);
  Sink sink(stream);
  google::protobuf::io::CopyingOutputStreamAdaptor adaptor(&sink);
  bool fits = model.SerializeToZeroCopyStream(&adaptor) && adaptor.Flush();
  stream.flush();
  std::error_code error =
      fits ? stream.error() : std::make_error_code(std::errc::file_too_large);
  stream.clear_error();
  if (error)
    return llvm::joinErrors(llvm::errorCodeToError(error), file->discard());
  return file->keep(output);
}

} // namespace
} // namespace stagecut::importer

mlir::LogicalResult stagecut::writeAnnotated(MLIRContext *context,
                                             StringRef model, StringRef output,
                                             const Annotations &annotations) {
  using namespace importer;
  Location location = UnknownLoc::get(context);
  auto reject = [&](const Twine &reason) -> LogicalResult {
    return emitError(location) << "cannot write '" << output << "': " << reason;
  };
  if (llvm::sys::fs::exists(output) && !llvm::sys::fs::is_regular_file(output))
    return reject("it exists, and is not a regular file");
  try {
    onnx::ModelProto proto = readModel(context, model, /*withWeights=*/true);
    checkDestination(location, model, output,
                     Annotator(proto, annotations).dataFiles);
    if (llvm::Error error = writeAtomically(proto, output))
      return reject(toString(std::move(error)));
    return success();
  } catch (const Refusal &) {
    return failure();
  } catch (const std::exception &error) {
    return reject(error.what());
  }
}
