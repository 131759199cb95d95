#include "passes/import/Dimensions.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

namespace stagecut::importer {
namespace {

/// Wide enough for the windows of a convolutional network, and within the
/// position table of most transformers.
constexpr StringLiteral defaultRange = "1..512";

std::string toIdentifier(StringRef text) {
  std::string name;
  for (char c : text)
    if (llvm::isAlnum(c) || c == '_' || !name.ends_with('_'))
      name += llvm::isAlnum(c) ? c : '_';
  return llvm::isDigit(name.front()) ? "_" + name : name;
}

std::string quoteForShell(StringRef word) {
  if (llvm::all_of(word, [](char c) {
        return llvm::isAlnum(c) || StringRef("_.:=/").contains(c);
      }))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

} // namespace

Dimensions::Dimensions(Location location,
                       ArrayRef<const onnx::ValueInfoProto *> declared)
    : location(location) {
  // Names that are identifiers already keep their spelling.
  for (const onnx::ValueInfoProto *info : declared)
    for (const auto &dim : info->type().tensor_type().shape().dim())
      if (const std::string &name = dim.dim_param();
          !name.empty() && toIdentifier(name) == name && !byName.contains(name))
        create(name);
  llvm::StringSet<> plainNames(llvm::from_range, byName.keys());
  auto anySymbol = [&](StringRef name) -> std::optional<Dim> {
    if (!plainNames.contains(name))
      return std::nullopt;
    return Dim::symbol(name, 1, 2);
  };

  for (const onnx::ValueInfoProto *info : declared) {
    const onnx::TypeProto::Tensor &type = info->type().tensor_type();
    Input &input = inputs.emplace_back(Input{info->name(), type.has_shape()});
    for (const auto &dim : type.shape().dim()) {
      const std::string &name = dim.dim_param();
      Axis axis;
      if (dim.has_dim_value() && dim.dim_value() >= 0) {
        axis.size = dim.dim_value();
      } else if (name.empty() || name == "?" || name == "-1") {
        axis.dimension = createFor(input, input.axes.size());
      } else if (Dimension *known = byName.lookup(name)) {
        axis.dimension = known;
      } else {
        axis.dimension = create(name);
        if (llvm::expectedToOptional(Dim::parse(name, anySymbol))) {
          axis.dimension->isDerived = true;
          axis.dimension->binding = name;
        }
      }
      input.axes.push_back(axis);
    }
  }
}

Dimensions::Dimension *Dimensions::create(const std::string &name) {
  std::string identifier = toIdentifier(name);
  while (byName.contains(identifier))
    identifier += "_" + std::to_string(dimensions.size());
  Dimension *dimension = &dimensions.emplace_back(Dimension{name, identifier});
  byName.try_emplace(name, dimension);
  return byName[identifier] = dimension;
}

Dimensions::Dimension *Dimensions::createFor(const Input &input, size_t axis) {
  return create((input.name + ":" + Twine(axis)).str());
}

/// By its whole name, or by a prefix that only one name has.
Dimensions::Dimension *Dimensions::find(StringRef name) const {
  if (Dimension *exact = byName.lookup(name))
    return exact;
  Dimension *found = nullptr;
  for (const Dimension &dimension : dimensions)
    if (!dimension.isDerived && dimension.name.starts_with(name) &&
        std::exchange(found, byName.lookup(dimension.identifier)))
      return nullptr;
  return found;
}

std::string Dimensions::listNames() const {
  return "the model's free dimensions are: " +
         quoteAll(llvm::map_to_vector(dimensions, [](const Dimension &each) {
           return StringRef(each.name);
         }));
}

/// False if `name` is not INPUT:AXIS.
bool Dimensions::bindAxis(StringRef name, StringRef binding) {
  auto [inputName, number] = name.rsplit(':');
  auto input = std::ranges::find(inputs, inputName, &Input::name);
  size_t index = 0;
  if (input == inputs.end() || number.getAsInteger(10, index))
    return false;
  while (!input->hasShape && index < TensorType::maxRank &&
         input->axes.size() <= index)
    input->axes.push_back({0, createFor(*input, input->axes.size())});
  if (index >= input->axes.size())
    refuse(location, "--dim " + name + ": input '" + inputName + "' has rank " +
                         Twine(input->axes.size()));

  Axis &axis = input->axes[index];
  if (!axis.dimension) {
    if (binding != std::to_string(axis.size))
      refuse(location, "--dim " + name + ": the model fixes this axis at " +
                           Twine(axis.size) + "; export it as a dynamic axis");
    return true;
  }
  if (!axis.dimension->binding.empty() && axis.dimension->name != name &&
      axis.dimension->binding != binding)
    axis.dimension = createFor(*input, index);
  axis.dimension->binding = binding;
  return true;
}

void Dimensions::bind(ArrayRef<std::string> options) {
  // Names go first, since an axis parts from its name only if that is bound.
  SmallVector<std::pair<StringRef, StringRef>> others;
  for (StringRef option : options) {
    StringRef name = option.rsplit('=').first.trim();
    StringRef binding = option.rsplit('=').second.trim();
    if (name.empty() || binding.empty())
      refuse(location, "--dim " + option +
                           ": write NAME=SIZE, NAME=LOW..HIGH or "
                           "NAME=EXPRESSION");
    if (Dimension *dimension =
            name.contains(':') ? byName.lookup(name) : find(name))
      dimension->binding = binding;
    else
      others.emplace_back(name, binding);
  }
  for (auto [name, binding] : others)
    if (!bindAxis(name, binding))
      refuse(location, "--dim " + name +
                           " does not name one dimension or an INPUT:AXIS; " +
                           listNames());
}

void Dimensions::suggest(size_t index, ArrayRef<Dim> shape) {
  Input &input = inputs[index];
  if (!input.hasShape && input.axes.empty()) {
    input.hasShape = true;
    for (const Dim &size : shape)
      input.axes.push_back({size.getConstantTerm()});
  }
  if (input.axes.size() == shape.size())
    for (auto [axis, size] : llvm::zip(input.axes, shape))
      if (axis.dimension && axis.dimension->binding.empty())
        axis.dimension->binding = size.str();
}

void Dimensions::checkBound(bool allowUnbound) {
  for (const Input &input : inputs)
    if (!input.hasShape && input.axes.empty())
      refuse(location, "the model gives input '" + input.name +
                           "' no shape; give each of its axes, as in --dim " +
                           quoteForShell(input.name.str() + ":0=SIZE"));
  std::string options;
  for (Dimension &dimension : dimensions)
    if (dimension.binding.empty()) {
      dimension.binding = defaultRange;
      unbound.push_back(dimension.identifier);
      options += "\n  --dim " + quoteForShell(dimension.name + "=SIZE");
    }
  if (!options.empty() && !allowUnbound)
    refuse(location, "the model's inputs have unbound dimensions; give each a "
                     "size, or a range such as " +
                         defaultRange + ":" + options);
}

Dim Dimensions::resolve(Dimension &dimension) {
  if (dimension.value)
    return *dimension.value;
  std::string option = "--dim " + dimension.name + "=" + dimension.binding;
  if (std::exchange(dimension.isResolving, true))
    refuse(location, option + " is defined in terms of itself");

  auto [first, last] = StringRef(dimension.binding).split("..");
  int64_t low = 0;
  int64_t high = 0;
  if (!first.trim().getAsInteger(10, low) &&
      !last.trim().getAsInteger(10, high)) {
    if (low < 0 || low > high)
      refuse(location, option + ": the range is empty or negative");
    dimension.value = Dim::symbol(dimension.identifier, low, high);
    return *dimension.value;
  }
  llvm::Expected<Dim> parsed =
      Dim::parse(dimension.binding, [&](StringRef name) -> std::optional<Dim> {
        if (Dimension *other = find(name))
          return resolve(*other);
        refuse(location, option + ": '" + name +
                             "' does not name one dimension; " + listNames());
      });
  if (!parsed)
    refuse(location, option + ": " + toString(parsed.takeError()));
  if (parsed->upperBound() < 0)
    refuse(location, option + ": a size cannot be negative");
  dimension.value = *parsed;
  return *parsed;
}

std::vector<Shape> Dimensions::resolve(bool allowUnbound) {
  checkBound(allowUnbound);
  std::vector<Shape> shapes;
  for (const Input &input : inputs)
    shapes.push_back(llvm::map_to_vector<4>(input.axes, [&](const Axis &axis) {
      return axis.dimension ? resolve(*axis.dimension) : axis.size;
    }));
  return shapes;
}

void Dimensions::checkExportedRanges(StringRef constraints) const {
  // "{s77: VR[0, 4], s17: VR[3, int_oo]}"
  llvm::Regex entry(R"([{,] ?(s[0-9]+): VR\[([0-9]+), ([^]]+)])");
  SmallVector<SmallVector<StringRef>> ranges;
  for (SmallVector<StringRef> parts; entry.match(constraints, &parts);) {
    constraints = constraints.drop_front(parts[0].end() - constraints.begin());
    ranges.push_back(parts);
  }
  // The exporter renames symbols in the shapes but not here. Both follow the
  // order of the inputs, so they pair up if there are equally many.
  llvm::SetVector<const Dimension *> inOrder;
  for (const Input &input : inputs)
    for (const Axis &axis : input.axes)
      if (axis.dimension && !axis.dimension->isDerived)
        inOrder.insert(axis.dimension);

  for (auto [index, range] : llvm::enumerate(ranges)) {
    const Dimension *dimension = byName.lookup(range[1]);
    if (!dimension && ranges.size() == inOrder.size())
      dimension = inOrder[index];
    if (!dimension || !dimension->value)
      continue;
    int64_t low = 0;
    int64_t high = INT64_MAX;
    llvm::to_integer(range[2], low);
    llvm::to_integer(range[3], high);
    // A least size of 2 says only that tracing did not look at 0 and 1.
    if ((low > 2 && dimension->value->lowerBound() < low) ||
        dimension->value->upperBound() > high)
      refuse(location,
             "--dim " + dimension->name + "=" + dimension->binding +
                 ": PyTorch exported the model only for sizes from " +
                 range[2] +
                 (high == INT64_MAX ? " on" : " to " + range[3].str()) +
                 "; stay within those, or export it again");
  }
}

void checkSymbolsAreBound(Location location, ArrayRef<Shape> shapes,
                          ValueRange arguments) {
  llvm::StringMap<StringRef> bound;
  for (Value argument : arguments)
    for (const Dim &size : shapeOf(argument))
      if (const Atom *atom = size.getAtom();
          atom && atom->kind == Atom::Kind::Symbol)
        bound[atom->name] = atom->key;
  for (const Shape &shape : shapes)
    for (const Dim &size : shape)
      size.forEachSymbol([&](const Atom &symbol) {
        if (!bound.contains(symbol.name))
          refuse(location, "no input has an axis that is '" + symbol.name +
                               "' alone, so a request cannot tell its value; "
                               "give it one size with --dim");
        if (bound[symbol.name] != symbol.key)
          refuse(location, "'" + symbol.name + "' is given two ranges");
      });
}

} // namespace stagecut::importer
