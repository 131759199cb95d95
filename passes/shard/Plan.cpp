// Plan files: the `nodes` of what `stagecut inspect --json` prints, as pins.

#include "passes/shard/Plan.h"

#include "passes/shard/JsonFile.h"
#include "passes/shard/Nodes.h"
#include "passes/shard/Passes.h"
#include "passes/shard/Rules.h"

namespace json = llvm::json;

namespace stagecut {
#define GEN_PASS_DEF_APPLYPLANPASS
#include "passes/shard/Passes.h.inc"

namespace {

using graph::Placement;

std::optional<Placement> lookUpEntry(Operation *function,
                                     graph::OriginAttr node) {
  auto plan = function->getAttrOfType<DictionaryAttr>(shard::planAttr);
  auto entry = plan ? plan.getAs<graph::PlacementAttr>(node.getNode().strref())
                    : nullptr;
  if (!entry)
    return std::nullopt;
  return Placement{entry.getIndex(), entry.getStage()};
}

class PlanReader {
public:
  PlanReader(func::FuncOp function, StringRef path)
      : location(UnknownLoc::get(function.getContext())), path(path),
        subject(("the plan file '" + path + "'").str()),
        nodes(shard::findNodes(function)) {
    for (graph::OriginAttr node : nodes)
      names.try_emplace(shard::asInJson(node.getNode()), node.getNode());
  }

  FailureOr<DictionaryAttr> read() {
    FailureOr<json::Value> plan = shard::readJson(location, path, subject);
    if (failed(plan))
      return failure();
    const json::Object *object = plan->getAsObject();
    const json::Array *list = object ? object->getArray("nodes") : nullptr;
    if (!list)
      return reject() << "has no list 'nodes'; start from what 'stagecut "
                         "inspect --json' prints";
    for (auto [position, entry] : llvm::enumerate(*list))
      if (failed(readEntry(position, entry)))
        return failure();
    if (!unknown.empty())
      return reportUnknown();

    MLIRContext *context = location.getContext();
    NamedAttrList attributes;
    for (auto [name, placement] : entries)
      attributes.append(name, graph::PlacementAttr::get(
                                  context, placement.index, placement.stage));
    return attributes.getDictionary(context);
  }

private:
  InFlightDiagnostic reject() { return emitError(location) << subject << " "; }

  LogicalResult readField(const json::Object &entry, StringRef name,
                          StringRef key, int64_t &field) {
    const json::Value *value = entry.get(key);
    if (!value || value->getAsNull())
      return success();
    field = value->getAsInteger().value_or(INT64_MAX);
    if (field >= Placement::unassigned && field <= INT32_MAX)
      return success();
    return reject() << "gives '" << name << "' the " << key << " "
                    << llvm::formatv("{0}", *value).str()
                    << "; give a number from 0 to 2^31 - 1, or -1 to let the "
                       "compiler choose";
  }

  LogicalResult readEntry(size_t position, const json::Value &value) {
    const json::Object *entry = value.getAsObject();
    StringRef name = entry ? entry->getString("name").value_or("") : "";
    if (!entry || name.empty())
      return reject() << "has no 'name' in entry " << position + 1
                      << " of 'nodes'";
    // A misspelt key would otherwise leave its field open without a word.
    for (StringRef key : llvm::make_first_range(*entry))
      if (!llvm::is_contained(
              {"name", "op", "module", "index", "stage", "inputs"}, key))
        return reject() << "gives '" << name << "' the unknown key '" << key
                        << "'; the device is 'index', and the stage 'stage'";
    Placement placement;
    if (failed(readField(*entry, name, "index", placement.index)) ||
        failed(readField(*entry, name, "stage", placement.stage)))
      return failure();
    StringAttr node = names.lookup(name);
    if (!node) {
      unknown.push_back(name);
      return success();
    }
    Placement first = entries.try_emplace(node, placement).first->second;
    if (first == placement)
      return success();
    return reject() << "lists '" << name << "' twice, with index "
                    << first.index << ", stage " << first.stage
                    << " and with index " << placement.index << ", stage "
                    << placement.stage << "; keep one";
  }

  LogicalResult reportUnknown() {
    constexpr size_t shown = 3;
    SmallVector<StringRef> known;
    for (graph::OriginAttr node : nodes)
      known.push_back(node.getNode());
    InFlightDiagnostic error = reject();
    error << "names " << unknown.size()
          << (unknown.size() == 1 ? " node" : " nodes")
          << " that the model does not have";
    for (StringRef name : ArrayRef(unknown).take_front(shown))
      error.attachNote() << "there is no '" << name << "'; "
                         << shard::describeNearest(name, known);
    error.attachNote() << "a plan names single nodes; --shard takes modules "
                          "and patterns";
    return error;
  }

  Location location;
  StringRef path;
  std::string subject;
  llvm::SetVector<graph::OriginAttr> nodes;
  llvm::StringMap<StringAttr> names;
  llvm::MapVector<StringAttr, Placement> entries;
  SmallVector<StringRef> unknown;
};

struct ApplyPlanPass : impl::ApplyPlanPassBase<ApplyPlanPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    FailureOr<DictionaryAttr> plan = PlanReader(function, file).read();
    if (failed(plan))
      return signalPassFailure();
    function->setAttr(shard::planAttr, *plan);
    function->setAttr(shard::planFileAttr,
                      StringAttr::get(&getContext(), file));
    DenseSet<Operation *> placeable = graph::findPlaceableOps(function.front());
    for (Operation &op : function.front())
      if (placeable.contains(&op) && failed(pin(&op)))
        return signalPassFailure();
  }

  /// An op has several nodes only in MLIR that is simplified already.
  LogicalResult pin(Operation *op) {
    std::optional<Placement> merged;
    graph::OriginAttr previous;
    for (graph::OriginAttr node : graph::getOrigins(op)) {
      std::optional<Placement> entry = lookUpEntry(getOperation(), node);
      if (!entry)
        continue;
      merged = graph::isView(op)
                   ? Placement{}
                   : graph::merge(merged.value_or(Placement{}), *entry);
      if (!merged)
        return emitError(op->getLoc())
               << "the plan file '" << file << "' parts "
               << graph::describe(previous) << " from " << graph::describe(node)
               << ", but they are one op by now; compile the model itself";
      previous = node;
    }
    if (merged)
      graph::setPlacement(op, *merged);
    return success();
  }
};

} // namespace

static void pinView(graph::OriginAttr node, Operation *op) {
  if (std::optional<Placement> entry = lookUpEntry(op->getParentOp(), node);
      entry && graph::isView(op) && !shard::findRuleBehind(op))
    graph::setPlacement(op, *entry);
}

void shard::applyPlanToViews(func::FuncOp function) {
  if (function->hasAttr(planAttr))
    for (auto [node, home] : findHomes(function.front()))
      pinView(node, home);
}

void shard::showPlanOnViews(func::FuncOp function) {
  for (Operation &op : function.front())
    for (graph::OriginAttr node : graph::getOrigins(&op))
      pinView(node, &op);
}

graph::OriginAttr shard::findEntryBehind(Operation *op) {
  Placement placement = graph::getPlacement(op);
  for (graph::OriginAttr node : graph::getOrigins(op))
    if (std::optional<Placement> entry = lookUpEntry(op->getParentOp(), node);
        entry && *entry != Placement{} &&
        graph::merge(*entry, placement) == placement)
      return node;
  return {};
}

} // namespace stagecut
