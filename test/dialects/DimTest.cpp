// Size expressions against plain integer arithmetic.

#include "dialects/graph/Dim.h"
#include "test/dialects/Random.h"

#include <bitset>
#include <gtest/gtest.h>

namespace stagecut {
namespace {

/// Every value of a{1..4}, b{0..4} and c{2..7}.
constexpr int points = 4 * 5 * 6;

int64_t symbolAt(StringRef name, int point) {
  if (name == "a")
    return 1 + point % 4;
  return name == "b" ? point / 4 % 5 : 2 + point / 20;
}

struct Integers {
  int point;

  int64_t symbol(const Atom &atom) const { return symbolAt(atom.name, point); }
  static int64_t constant(int64_t value) { return value; }
  static int64_t add(int64_t a, int64_t b) { return a + b; }
  static int64_t multiply(int64_t a, int64_t b) { return a * b; }
  static int64_t apply(Atom::Kind kind, int64_t a, int64_t b) {
    if (kind == Atom::Kind::FloorDiv)
      return b == 0 ? 0 : llvm::divideFloorSigned(a, b);
    return kind == Atom::Kind::Min ? std::min(a, b) : std::max(a, b);
  }
};

/// An expression, and its values as computed without Dim.
struct Sample {
  Dim dim;
  std::array<int64_t, points> values = {};
  /// Where it divides by zero, and so has no particular value.
  std::bitset<points> undefined = {};
};

Sample randomLeaf(Random &random) {
  static const Dim symbols[] = {Dim::symbol("a", 1, 4), Dim::symbol("b", 0, 4),
                                Dim::symbol("c", 2, 7)};
  Sample leaf{random.percent(60) ? symbols[random.between(0, 2)]
                                 : Dim(random.between(-3, 8))};
  for (int point = 0; point < points; ++point)
    leaf.values[point] = leaf.dim.isConstant()
                             ? leaf.dim.getConstantTerm()
                             : symbolAt(leaf.dim.getAtom()->name, point);
  return leaf;
}

Sample randomSample(Random &random, int depth) {
  if (depth == 0 || random.percent(15))
    return randomLeaf(random);
  Sample result = randomSample(random, depth - 1);
  Sample other = randomSample(random, random.between(0, depth - 1));
  result.undefined |= other.undefined;
  auto combine = [&](auto onDims, auto onIntegers) {
    result.dim = onDims(result.dim, other.dim);
    for (auto [value, operand] : llvm::zip(result.values, other.values))
      value = onIntegers(value, operand);
    return result;
  };
  int choice = random.between(0, 6);
  if (choice == 0)
    return combine(std::plus(), std::plus());
  if (choice == 1)
    return combine(std::minus(), std::minus());
  if (choice == 2)
    return combine(std::multiplies(), std::multiplies());
  Atom::Kind kind = choice == 3   ? Atom::Kind::Min
                    : choice == 4 ? Atom::Kind::Max
                                  : Atom::Kind::FloorDiv;
  for (int point = 0; point < points; ++point)
    if (kind == Atom::Kind::FloorDiv && other.values[point] == 0)
      result.undefined.set(point);
  return combine(std::bind_front(DimAlgebra::apply, kind),
                 std::bind_front(Integers::apply, kind));
}

constexpr int seeds = 5000;

TEST(Dim, AgreesWithIntegersWithinItsBounds) {
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    auto [dim, values, undefined] = randomSample(random, 4);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + dim.str());
    for (int point = 0; point < points; ++point) {
      int64_t value = dim.evaluate(Integers{point});
      ASSERT_TRUE(value == values[point] || undefined[point]) << point;
      ASSERT_LE(dim.lowerBound(), value);
      ASSERT_GE(dim.upperBound(), value);
    }
    ASSERT_EQ(dim.atMaxima(), dim.evaluate(Integers{points - 1}));
  }
}

TEST(Dim, TextRoundTrips) {
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    Dim dim = randomSample(random, 4).dim;
    std::string text = dim.str(/*withBounds=*/true);
    std::optional<Dim> parsed = llvm::expectedToOptional(Dim::parse(text));
    ASSERT_TRUE(parsed) << text;
    ASSERT_EQ(parsed->str(/*withBounds=*/true), text);
    ASSERT_TRUE(*parsed == dim && hash_value(*parsed) == hash_value(dim));
  }
}

TEST(Dim, ProvesOnlyWhatIsTrue) {
  int proofs = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    Sample a = randomSample(random, 2), b = randomSample(random, 2);
    SCOPED_TRACE(a.dim.str() + " and " + b.dim.str());
    if ((a.undefined | b.undefined).any())
      continue;
    if (provablyAtMost(a.dim, b.dim)) {
      ASSERT_TRUE(llvm::equal(a.values, b.values, std::less_equal()));
      ++proofs;
    }
    if (provablyDifferent(a.dim, b.dim))
      ASSERT_TRUE(llvm::equal(a.values, b.values, std::not_equal_to()));
    if (b.dim != 0)
      ASSERT_TRUE(divideExactly(a.dim * b.dim, b.dim) == a.dim);
  }
  EXPECT_GT(proofs, seeds / 10);
}

TEST(Dim, ReducesWhatShapesNeed) {
  Dim batch = Dim::symbol("batch", 1, 8), seq = Dim::symbol("seq", 1, 512);
  EXPECT_EQ(floorDiv(batch * seq * 768, batch * seq).str(), "768");
  EXPECT_EQ(min(seq, 512).str(), "seq");
  EXPECT_EQ(floorDiv(floorDiv(seq, 2), 2).str(), "seq//4");
  EXPECT_EQ((Dim(INT64_MAX) + 1).getConstantTerm(), INT64_MAX);
}

} // namespace
} // namespace stagecut
