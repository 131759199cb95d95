#include "passes/shard/Profile.h"

#include "passes/shard/JsonFile.h"
#include "passes/shard/Nodes.h"

namespace json = llvm::json;

namespace stagecut::shard {
namespace {

/// A list of [origins, seconds].
constexpr StringLiteral profileAttr = "stagecut.profile";
/// The ledger adds times exactly only up to 2^12 seconds.
constexpr double maxSeconds = 3600;
/// What tells one model's profile from another's, besides the nodes.
constexpr std::array<StringLiteral, 2> portKeys{"inputs", "outputs"};

} // namespace

std::string writeProfile(const json::Object &plan,
                         ArrayRef<std::pair<SmallVector<int>, double>> steps) {
  const json::Array &nodes = *plan.getArray("nodes");
  json::Array list;
  for (const auto &[positions, seconds] : steps) {
    json::Array names;
    for (int position : positions)
      names.push_back(*nodes[position].getAsObject()->get("name"));
    list.push_back(
        json::Object{{"nodes", std::move(names)}, {"seconds", seconds}});
  }
  json::Object profile{{"steps", std::move(list)}};
  for (StringRef key : portKeys)
    profile[key] = *plan.get(key);
  return llvm::formatv("{0:2}\n", json::Value(std::move(profile)));
}

FailureOr<Profile> readProfile(StringRef path, func::FuncOp function,
                               const json::Object &plan) {
  Location location = UnknownLoc::get(function.getContext());
  std::string subject = ("the profile '" + path + "'").str();
  auto reject = [&](const Twine &problem) -> LogicalResult {
    return emitError(location)
           << subject << " " << problem
           << "; write one for this model with 'stagecut bench --profile'";
  };
  FailureOr<json::Value> file = readJson(location, path, subject);
  if (failed(file))
    return failure();
  const json::Object *object = file->getAsObject();
  const json::Array *steps = object ? object->getArray("steps") : nullptr;
  if (!steps)
    return reject("has no list 'steps'");
  for (StringRef key : portKeys)
    if (!object->get(key) || *object->get(key) != *plan.get(key))
      return reject("is of another model or other sizes: its " + key +
                    " differ");

  llvm::StringMap<graph::OriginAttr> nodes;
  for (graph::OriginAttr node : findNodes(function))
    nodes.try_emplace(asInJson(node.getNode()), node);
  Profile profile;
  DenseSet<graph::OriginAttr> measured;
  for (auto [position, value] : llvm::enumerate(*steps)) {
    std::vector<std::string> names;
    double seconds = 0;
    json::Path::Root root;
    json::ObjectMapper fields(value, root);
    if (!fields || !fields.map("nodes", names) ||
        !fields.map("seconds", seconds) || seconds < 0 || seconds > maxSeconds)
      return reject("needs a list of names 'nodes', and 'seconds' from 0 to "
                    "3600, in step " +
                    Twine(position + 1));
    Measurement &step = profile.emplace_back(Measurement{{}, seconds});
    for (const std::string &name : names) {
      if (!nodes.contains(name))
        return reject("is of another model: this one has no node '" + name +
                      "'");
      step.nodes.push_back(nodes[name]);
    }
    measured.insert_range(step.nodes);
  }
  // Simplifying removes other ops, but not the last product of a node that
  // reads an input.
  DenseSet<Operation *> placeable = graph::findPlaceableOps(function.front());
  for (Operation &op : function.front())
    if (isa<graph::MatmulOp, graph::ConvOp>(op) && placeable.contains(&op) &&
        graph::typeOf(op.getResult(0)).getMaxBytes() != 0)
      for (graph::OriginAttr node : graph::getOrigins(&op))
        if (!measured.contains(node))
          return reject("is of another model: it has no time for " +
                        graph::describe(node));
  return profile;
}

void setProfile(ModuleOp module, const Profile &profile) {
  mlir::Builder builder(module);
  SmallVector<Attribute> steps;
  for (const Measurement &step : profile)
    steps.push_back(builder.getArrayAttr(
        {builder.getArrayAttr(llvm::to_vector_of<Attribute>(step.nodes)),
         builder.getF64FloatAttr(step.seconds)}));
  module->setAttr(profileAttr, builder.getArrayAttr(steps));
}

void applyProfile(ModuleOp module, MutableArrayRef<Work> all) {
  auto steps = module ? module->getAttrOfType<ArrayAttr>(profileAttr) : nullptr;
  if (!steps)
    return;
  auto nodesOf = [](const Work &work) {
    return work.origins ? work.origins.getValue() : ArrayRef<Attribute>();
  };
  auto shareOf = [&](const Work &work) {
    return work.seconds / static_cast<double>(nodesOf(work).size());
  };
  DenseMap<Attribute, double> estimates, factors;
  for (const Work &work : all)
    for (Attribute node : nodesOf(work))
      estimates[node] += shareOf(work);

  double measured = 0, estimated = 0;
  for (Attribute entry : steps) {
    // Printed MLIR may have been edited.
    auto step = dyn_cast<ArrayAttr>(entry);
    if (!step || step.size() != 2 || !isa<ArrayAttr>(step[0]) ||
        !isa<FloatAttr>(step[1]))
      continue;
    double seconds = cast<FloatAttr>(step[1]).getValueAsDouble(), expected = 0;
    for (Attribute node : cast<ArrayAttr>(step[0]))
      expected += estimates.lookup(node);
    if (expected <= 0 || !(seconds >= 0 && seconds <= maxSeconds))
      continue;
    measured += seconds;
    for (Attribute node : cast<ArrayAttr>(step[0])) {
      estimated += factors.contains(node) ? 0 : estimates.lookup(node);
      factors[node] += seconds / expected;
    }
  }
  double overall = estimated > 0 ? measured / estimated : 1;
  for (Work &work : all) {
    double seconds = nodesOf(work).empty() ? work.seconds * overall : 0;
    for (Attribute node : nodesOf(work))
      seconds += shareOf(work) * factors.lookup_or(node, overall);
    work.seconds = seconds;
  }
}

} // namespace stagecut::shard
