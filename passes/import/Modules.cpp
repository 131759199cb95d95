// The sources of a module path, best first: the dynamo exporter's metadata, the
// TorchScript exporter's node name, the name of a weight that the node reads,
// and the node's neighbours.

#include "passes/import/Modules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace stagecut::importer {
namespace {

using Path = std::optional<std::string>;

bool isNumber(StringRef text) {
  return !text.empty() && llvm::all_of(text, llvm::isDigit);
}

/// From a Python list such as ['', 'a', 'a.b', 'linear'], whose last entry
/// names the node.
Path fromNameScopes(StringRef list) {
  SmallVector<std::string> scopes;
  for (size_t i = 0; i < list.size(); ++i) {
    char quote = list[i];
    if (quote != '\'' && quote != '"')
      continue;
    scopes.emplace_back();
    for (++i; i + 1 < list.size() && list[i] != quote; ++i) {
      i += list[i] == '\\';
      scopes.back() += list[i];
    }
  }
  if (scopes.size() < 2 ||
      scopes.end()[-2] == "_empty_nn_module_stack_from_metadata_hook")
    return std::nullopt;
  return scopes.end()[-2];
}

/// "/layer1/layer1.0/conv1" is layer1.0.conv1: a numbered child repeats the
/// name of its container.
std::string fromScope(StringRef scope) {
  std::string path;
  StringRef previous;
  for (StringRef part : llvm::split(scope.drop_front(!scope.empty()), '/')) {
    auto [container, number] = part.rsplit('.');
    bool repeats = container == previous && isNumber(number.split('_').first);
    path += (path.empty() ? "" : ".") + (repeats ? number : part).str();
    previous = part;
  }
  return path;
}

/// "fc.weight" belongs to fc. Made-up names such as "input.1" say nothing.
Path fromWeightName(StringRef name) {
  auto [module, parameter] = name.rsplit('.');
  if (parameter.empty() || isNumber(parameter) || name.contains('/') ||
      name.contains(':'))
    return std::nullopt;
  return module.str();
}

std::vector<Path> findRecordedPaths(ArrayRef<const onnx::NodeProto *> nodes,
                                    ArrayRef<StringRef> weightNames) {
  std::vector<Path> paths;
  llvm::StringSet<> called;
  DenseSet<StringRef> weightOwners;
  for (StringRef name : weightNames)
    weightOwners.insert(name.rsplit('.').first);
  for (const onnx::NodeProto *node : nodes) {
    StringRef name = node->name();
    if (auto scopes = findMetadata(node->metadata_props(),
                                   "pkg.torch.onnx.name_scopes")) {
      paths.push_back(fromNameScopes(*scopes));
    } else if (name.starts_with("/")) {
      std::string path = fromScope(name.rsplit('/').first);
      // The second call of `fc` is named fc_1, and so is a module `fc_1`.
      auto [first, call] = StringRef(path).rsplit('_');
      if (isNumber(call) && called.contains(first) &&
          !weightOwners.contains(path))
        path.resize(first.size());
      called.insert(path);
      paths.emplace_back(path);
    } else {
      paths.emplace_back();
    }
  }
  return paths;
}

void inferFromWeights(ArrayRef<const onnx::NodeProto *> nodes,
                      ArrayRef<StringRef> weightNames,
                      std::vector<Path> &paths) {
  DenseMap<StringRef, Path> owners;
  for (StringRef name : weightNames)
    owners[name] = fromWeightName(name);
  for (auto [node, path] : llvm::zip(nodes, paths)) {
    for (const std::string &input : node->input())
      if (!path)
        path = owners.lookup(input);
    // A transposed or converted weight is still that module's.
    if (node->input_size() == 1 && owners.contains(node->input(0)))
      for (const std::string &output : node->output())
        owners.try_emplace(output, owners.lookup(node->input(0)));
  }
}

/// Passes paths along the edges, from producers or from consumers.
void inferFromNeighbours(ArrayRef<const onnx::NodeProto *> nodes,
                         std::vector<Path> &paths, bool forward) {
  DenseMap<StringRef, const Path *> offered;
  for (size_t step = 0; step < nodes.size(); ++step) {
    size_t i = forward ? step : nodes.size() - 1 - step;
    for (const std::string &name :
         forward ? nodes[i]->input() : nodes[i]->output())
      if (const Path *path = offered.lookup(name); path && !paths[i])
        paths[i] = *path;
    for (const std::string &name :
         forward ? nodes[i]->output() : nodes[i]->input())
      if (paths[i] && !name.empty())
        offered[name] = &paths[i];
  }
}

} // namespace

std::optional<StringRef> findMetadata(
    const google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto> &all,
    StringRef key) {
  for (const onnx::StringStringEntryProto &entry : all)
    if (entry.key() == key)
      return entry.value();
  return std::nullopt;
}

std::vector<std::string> findModules(ArrayRef<const onnx::NodeProto *> nodes,
                                     ArrayRef<StringRef> weightNames,
                                     StringRef fallback) {
  std::vector<Path> paths = findRecordedPaths(nodes, weightNames);
  inferFromWeights(nodes, weightNames, paths);
  inferFromNeighbours(nodes, paths, /*forward=*/true);
  inferFromNeighbours(nodes, paths, /*forward=*/false);
  std::vector<std::string> modules;
  for (const Path &path : paths)
    modules.push_back(path.value_or(fallback.str()));
  return modules;
}

} // namespace stagecut::importer
