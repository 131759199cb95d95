// Operators that rearrange, repeat, join or pad whole tensors.

#include "passes/import/operators/Operators.h"

namespace stagecut::importer {
namespace {

Value reshape(Node &n) {
  ArrayRef<Dim> from = shapeOf(n.input());
  Shape to = n.knownSizes(1);
  if (std::ssize(to) > TensorType::maxRank)
    n.fail("rank " + Twine(to.size()) + " is over the limit of " +
           Twine(TensorType::maxRank));
  bool zeroCopies = !n.integer("allowzero");
  Dim *inferred = nullptr;
  for (auto [axis, size] : llvm::enumerate(to)) {
    if (size == -1 && !inferred) {
      inferred = &size;
      size = 1;
    } else if (axis < from.size() &&
               (size == from[axis] || (size == 0 && zeroCopies))) {
      size = from[axis];
    } else {
      n.requireAtMost(zeroCopies, size,
                      "size " + Twine(axis) + " of the new shape must not be " +
                          (zeroCopies ? "0 or negative" : "negative"));
    }
  }
  if (inferred) {
    if (product(to) == 0)
      n.fail("cannot infer a size beside one that is 0");
    *inferred = floorDiv(product(from), product(to));
  }
  return n.reshape(n.input(), to);
}

Value flatten(Node &n) {
  ArrayRef<Dim> shape = shapeOf(n.input());
  int64_t axis =
      n.integer("axis") == std::ssize(shape) ? std::ssize(shape) : n.axis();
  return n.reshape(n.input(), {product(shape.take_front(axis)),
                               product(shape.drop_front(axis))});
}

Value squeeze(Node &n) {
  ArrayRef<Dim> shape = shapeOf(n.input());
  Integers axes = n.axes("axes", 1, rankOf(n.input()));
  if (axes.empty())
    for (auto [axis, size] : llvm::enumerate(shape)) {
      if (size == 1)
        axes.push_back(axis);
      else if (!size.isConstant() && size.lowerBound() <= 1)
        n.requireAtMost(2, size, "a Squeeze without axes must keep its rank");
    }
  return n.squeeze(n.input(), axes);
}

Value unsqueeze(Node &n) {
  Shape shape(shapeOf(n.input()));
  size_t added = std::min<size_t>(n.sizes("axes", 1).size(), 64);
  Integers axes = n.axes("axes", 1, shape.size() + added);
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return n.reshape(n.input(), shape);
}

Value transpose(Node &n) {
  int64_t rank = rankOf(n.input());
  if (n.has("perm"))
    return n.transpose(n.input(), n.axes("perm", 0, rank));
  return n.transpose(n.input(),
                     llvm::to_vector(llvm::reverse(axesBetween(0, rank))));
}

Value expand(Node &n) {
  Shape given = n.knownShape(1);
  Shape shape = n.commonShape(shapeOf(n.input()), given);
  for (auto [size, wanted] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(given)))
    if (wanted != 1)
      n.requireEqual(size, wanted, "the input must broadcast to the new shape");
  return n.broadcast(n.input(), shape);
}

Value tile(Node &n) {
  Value x = n.input();
  Shape repeats = n.knownShape(1);
  if (std::ssize(repeats) != rankOf(x))
    n.fail("needs a number of repeats for each axis of " + typeOf(x).str());
  for (auto [axis, count] : llvm::enumerate(repeats))
    x = n.repeat(x, axis, count, /*eachElement=*/false);
  return x;
}

Value pad(Node &n) {
  Value x = n.input();
  Integers axes = n.axes("axes", 3, rankOf(x));
  if (axes.empty())
    axes = axesBetween(0, rankOf(x));
  Shape pads = n.sizes("pads", 1);
  if (pads.size() != 2 * axes.size())
    n.fail("needs " + Twine(2 * axes.size()) + " pads, but has " +
           Twine(pads.size()));
  Shape low(rankOf(x), 0);
  Shape high = low;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    low[axis] = pads[i];
    high[axis] = pads[i + axes.size()];
  }
  Value value = n.optionalInput(2) ? n.reshape(n.input(2), {})
                                   : n.scalarLike(x, n.real("value"));
  StringRef mode = n.choice("mode", {"constant", "reflect", "edge", "wrap"});
  return n.pad(x, value, *graph::symbolizePadMode(mode), low, high);
}

/// Of DepthToSpace and SpaceToDepth.
int64_t blockSize(Node &n) {
  if (rankOf(n.input()) != 4 || n.integer("blocksize") < 1)
    n.fail("needs an input of rank 4 and a positive block size");
  return n.integer("blocksize");
}

Value depthToSpace(Node &n) {
  Dim block = blockSize(n);
  ArrayRef<Dim> s = shapeOf(n.input());
  Dim depth = floorDiv(s[1], block * block);
  Value x = n.conform(n.input(), {s[0], depth * block * block, s[2], s[3]},
                      "the channels must fill whole blocks");
  if (n.has("mode") && n.choice("mode", {"DCR", "CRD"}) == "CRD")
    x = n.transpose(n.reshape(x, {s[0], depth, block, block, s[2], s[3]}),
                    {0, 1, 4, 2, 5, 3});
  else
    x = n.transpose(n.reshape(x, {s[0], block, block, depth, s[2], s[3]}),
                    {0, 3, 4, 1, 5, 2});
  return n.reshape(x, {s[0], depth, s[2] * block, s[3] * block});
}

Value spaceToDepth(Node &n) {
  Dim block = blockSize(n);
  ArrayRef<Dim> s = shapeOf(n.input());
  Dim rows = floorDiv(s[2], block);
  Dim columns = floorDiv(s[3], block);
  Value x = n.conform(n.input(), {s[0], s[1], rows * block, columns * block},
                      "the height and width must be whole blocks");
  x = n.transpose(n.reshape(x, {s[0], s[1], rows, block, columns, block}),
                  {0, 3, 5, 1, 2, 4});
  return n.reshape(x, {s[0], s[1] * block * block, rows, columns});
}

} // namespace

Operators shapeOperators() {
  return {
      {"Concat", [](Node &n) { return n.concat(n.inputs(), n.axis()); }},
      {"DepthToSpace", depthToSpace},
      {"Expand", expand},
      {"Flatten", flatten},
      {"Pad", pad},
      {"Reshape", reshape},
      {"SpaceToDepth", spaceToDepth},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

} // namespace stagecut::importer
