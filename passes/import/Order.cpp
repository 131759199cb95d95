#include "passes/import/Order.h"

namespace stagecut::importer {

/// The node's inputs, and the outer values that its subgraphs capture.
static SmallVector<StringRef> namesReadBy(const onnx::NodeProto &node) {
  SmallVector<StringRef> names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    const onnx::GraphProto &graph = attribute.g();
    SmallVector<StringRef> read;
    DenseSet<StringRef> own;
    for (const auto &input : graph.input())
      own.insert(input.name());
    for (const auto &initializer : graph.initializer())
      own.insert(initializer.name());
    for (const onnx::NodeProto &inner : graph.node()) {
      own.insert(inner.output().begin(), inner.output().end());
      llvm::append_range(read, namesReadBy(inner));
    }
    for (const auto &output : graph.output())
      read.push_back(output.name());
    llvm::copy_if(read, std::back_inserter(names),
                  [&](StringRef name) { return !own.contains(name); });
  }
  return names;
}

std::vector<const onnx::NodeProto *> orderNodes(Location location,
                                                const NodeList &nodes,
                                                ArrayRef<StringRef> outputs) {
  DenseMap<StringRef, int> producers;
  for (int i = 0; i < nodes.size(); ++i)
    for (const std::string &name : nodes[i].output())
      if (!name.empty() && !producers.try_emplace(name, i).second)
        refuse(location, "the value '" + name + "' is defined twice");

  // A search in depth, on a stack of its own because chains are long.
  enum class State : uint8_t { New, Open, Done };
  std::vector<State> states(nodes.size());
  std::vector<const onnx::NodeProto *> order;
  std::vector<std::pair<int, SmallVector<StringRef>>> stack;
  auto open = [&](int node) {
    if (states[node] != State::New)
      return;
    states[node] = State::Open;
    stack.emplace_back(node, namesReadBy(nodes[node]));
  };
  auto visit = [&](int root) {
    for (open(root); !stack.empty();) {
      auto &[node, pending] = stack.back();
      if (pending.empty()) {
        states[node] = State::Done;
        order.push_back(&nodes[node]);
        stack.pop_back();
      } else if (auto producer = producers.find(pending.pop_back_val());
                 producer != producers.end()) {
        if (states[producer->second] == State::Open)
          refuse(location, "the graph has a cycle: the value '" +
                               producer->first + "' depends on itself");
        open(producer->second);
      }
    }
  };

  for (StringRef name : outputs)
    if (auto producer = producers.find(name); producer != producers.end())
      visit(producer->second);
  // That found the needed nodes. Visiting them again, from the first, keeps the
  // exporter's order, which follows the source code.
  for (State &state : states)
    state = state == State::Done ? State::New : State::Done;
  order.clear();
  for (int i = 0; i < nodes.size(); ++i)
    visit(i);
  return order;
}

} // namespace stagecut::importer
