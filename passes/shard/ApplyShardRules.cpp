#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "passes/shard/Passes.h"
#include "passes/shard/Rules.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace stagecut {
#define GEN_PASS_DEF_APPLYSHARDRULESPASS
#include "passes/shard/Passes.h.inc"

namespace {

using shard::Rule;

/// Each source node, with the last rule that covers it or -1.
using Winners = llvm::MapVector<graph::OriginAttr, int>;

/// The module paths and node names that are most like the pattern.
SmallVector<StringRef> findNearest(const Rule &rule, const Winners &nodes) {
  constexpr size_t shown = 3;
  constexpr size_t comparedBytes = 128;
  llvm::SetVector<StringRef> names;
  for (graph::OriginAttr origin : llvm::make_first_range(nodes))
    for (StringRef path = origin.getModule();
         !path.empty() && names.insert(path);)
      path = path.contains('.') ? path.rsplit('.').first : "";
  // Exporters' node names are cryptic, so they are offered only to someone who
  // seems to want one.
  if (names.empty() ||
      StringRef(rule.pattern).find_first_of("/_") != StringRef::npos)
    for (graph::OriginAttr origin : llvm::make_first_range(nodes))
      if (!origin.getNode().empty())
        names.insert(origin.getNode());

  std::string example = rule.example();
  StringRef wanted = StringRef(example).trim('.').take_back(comparedBytes);
  size_t dots = wanted.count('.');
  std::vector<std::tuple<unsigned, size_t, size_t>> ranks;
  for (auto [i, name] : llvm::enumerate(names)) {
    // Leaving out the start of the path is the most common slip, so only as
    // many parts are compared as the pattern has.
    StringRef tail = name.take_back(comparedBytes);
    for (size_t extra = tail.count('.'); extra > dots; --extra)
      tail = tail.split('.').second;
    ranks.emplace_back(tail.edit_distance_insensitive(wanted), name.size(), i);
  }
  llvm::sort(ranks);
  return llvm::map_to_vector(
      ArrayRef(ranks).take_front(shown),
      [&](const auto &rank) { return names[std::get<2>(rank)]; });
}

void reportUnmatched(Location location, const Rule &rule,
                     const Winners &nodes) {
  InFlightDiagnostic error = emitError(location)
                             << "--shard '" << rule.text
                             << "' matches no module or node";
  SmallVector<StringRef> nearest = findNearest(rule, nodes);
  if (nearest.empty())
    error.attachNote() << "the model has no named node that computes anything";
  else
    error.attachNote() << "the nearest are '" << llvm::join(nearest, "', '")
                       << "'";
  error.attachNote()
      << "a pattern matches a path from its root, and a module that computes "
         "nothing, such as a dropout, has no op to match";
}

struct ApplyShardRulesPass
    : impl::ApplyShardRulesPassBase<ApplyShardRulesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!rules.empty() && !getOperation().isExternal() && failed(apply()))
      signalPassFailure();
  }

  LogicalResult apply() {
    func::FuncOp function = getOperation();
    Winners winners;
    for (Operation &op : function.front())
      for (graph::OriginAttr origin : graph::getOrigins(&op))
        winners.insert({origin, -1});

    std::vector<Rule> applied;
    for (const std::string &text : rules) {
      llvm::Expected<Rule> rule = Rule::parse(text);
      if (!rule) {
        emitError(function.getLoc())
            << "invalid --shard '" << text
            << "': " << llvm::toString(rule.takeError());
        continue;
      }
      bool matched = false;
      for (auto &[origin, winner] : winners) {
        if (rule->covers(origin)) {
          winner = static_cast<int>(applied.size());
          matched = true;
        }
      }
      if (matched)
        applied.push_back(std::move(*rule));
      else
        reportUnmatched(function.getLoc(), *rule, winners);
    }
    if (applied.size() != rules.size())
      return failure();

    for (Operation *op : graph::findPlaceableOps(function.front())) {
      int winner = -1;
      for (graph::OriginAttr origin : graph::getOrigins(op))
        winner = std::max(winner, winners.lookup(origin));
      if (winner >= 0)
        graph::setPlacement(op, applied[winner].placement);
    }

    Builder builder(function);
    SmallVector<Attribute> texts;
    if (auto earlier = function->getAttrOfType<ArrayAttr>(shard::rulesAttr))
      llvm::append_range(texts, earlier);
    for (const Rule &rule : applied)
      texts.push_back(builder.getStringAttr(rule.text));
    function->setAttr(shard::rulesAttr, builder.getArrayAttr(texts));
    return success();
  }
};

} // namespace
} // namespace stagecut
