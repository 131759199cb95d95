#include "passes/import/Survey.h"

#include "passes/import/Order.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace stagecut::importer {
namespace {

constexpr int64_t maxNodes = 2'000'000;
constexpr int maxNesting = 64;
constexpr size_t maxListedModules = 3;

/// What one node stands for.
struct Census {
  int64_t nodes = 1;
  std::map<std::string, int64_t> unsupported = {};
};

struct Surveyor {
  Location location;
  const Definitions &definitions;
  std::map<const onnx::FunctionProto *, Census> functions = {};

  Census count(const onnx::NodeProto &node, const Opsets &opsets, int nesting) {
    std::optional<Definition> definition = definitions.find(node, opsets);
    if (!definition)
      return {.unsupported = {{qualifiedName(node), 1}}};
    const onnx::FunctionProto *function = definition->local;
    if (!function)
      return {};
    if (auto known = functions.find(function); known != functions.end())
      return known->second;

    Census total;
    Opsets own = readOpsets(location, function->opset_import(), opsets);
    for (const onnx::NodeProto *inner :
         orderNodes(location, function->node(),
                    llvm::to_vector_of<StringRef>(function->output()))) {
      checkExpansion(location, total.nodes, nesting + 1);
      Census part = count(*inner, own, nesting + 1);
      total.nodes += part.nodes;
      for (const auto &[name, uses] : part.unsupported)
        total.unsupported[name] += uses;
    }
    return functions[function] = total;
  }
};

struct Uses {
  int64_t count = 0;
  llvm::SetVector<StringRef> modules;

  std::string str() const {
    std::string text =
        std::to_string(count) + (count == 1 ? " node" : " nodes");
    if (!modules.empty())
      text += ", in '" +
              llvm::join(modules.getArrayRef().take_front(maxListedModules),
                         "', '") +
              "'";
    if (modules.size() > maxListedModules)
      text +=
          " and " + std::to_string(modules.size() - maxListedModules) + " more";
    return text;
  }
};

} // namespace

void checkExpansion(Location location, int64_t nodes, int nesting) {
  if (nodes > maxNodes)
    refuse(location, "the model has more than " + Twine(maxNodes) +
                         " nodes, with its functions inlined");
  if (nesting > maxNesting)
    refuse(location, "functions and subgraphs nest more than " +
                         Twine(maxNesting) +
                         " deep; a function must not call itself");
}

void surveyOperators(Location location, const Definitions &definitions,
                     const Opsets &opsets,
                     ArrayRef<const onnx::NodeProto *> nodes,
                     ArrayRef<std::string> modules) {
  Surveyor surveyor{location, definitions};
  std::map<std::string, Uses> unsupported;
  int64_t total = 0;
  for (auto [node, module] : llvm::zip(nodes, modules)) {
    Census census = surveyor.count(*node, opsets, 0);
    checkExpansion(location, total += census.nodes, 0);
    for (const auto &[name, count] : census.unsupported) {
      unsupported[name].count += count;
      if (!module.empty())
        unsupported[name].modules.insert(module);
    }
  }
  if (unsupported.empty())
    return;
  std::string message = "the model uses operators that are not supported:";
  for (const auto &[name, uses] : unsupported)
    message += "\n  " + name + ": " + uses.str();
  refuse(location, message);
}

} // namespace stagecut::importer
