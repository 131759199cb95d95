#include "passes/shard/Nodes.h"
#include "passes/shard/Passes.h"
#include "passes/shard/Rules.h"

namespace stagecut {
#define GEN_PASS_DEF_APPLYSHARDRULESPASS
#include "passes/shard/Passes.h.inc"

namespace {

using shard::Rule;

/// Each source node, with the last rule that covers it or -1.
using Winners = llvm::MapVector<graph::OriginAttr, int>;

void reportUnmatched(Location location, const Rule &rule,
                     const Winners &nodes) {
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

  InFlightDiagnostic error = emitError(location)
                             << "--shard '" << rule.text
                             << "' matches no module or node";
  error.attachNote() << shard::describeNearest(rule.example(),
                                               names.getArrayRef());
  error.attachNote() << "a pattern matches a path from its root";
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
    for (graph::OriginAttr origin : shard::findNodes(function))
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
