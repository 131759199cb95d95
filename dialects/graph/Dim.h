// Sizes as expressions over named, bounded symbols.
//
//   Dim b = Dim::symbol("batch", 1, 8), s = Dim::symbol("seq", 1, 512);
//   floorDiv(b * s * 768, b * s) == 768
//   min(s, 512) == s
//   (b * s).upperBound() == 4096
//
// A Dim is a polynomial in canonical form, so `==` means "provably equal".
// Its variables, called atoms, are symbols and the floor divisions, minima and
// maxima that do not reduce. Arithmetic saturates at the limits of int64_t.

#ifndef STAGECUT_DIALECTS_GRAPH_DIM_H
#define STAGECUT_DIALECTS_GRAPH_DIM_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stagecut {

using namespace mlir;

struct Atom;

class Dim {
public:
  /// A coefficient times a sorted product of one or more atoms.
  struct Term {
    int64_t coefficient;
    std::vector<std::shared_ptr<const Atom>> factors;
  };

  Dim(int64_t constant = 0) : constant(constant) {}

  /// `name` is an identifier, in which dots are allowed. A symbol with only one
  /// possible value is that constant.
  static Dim symbol(StringRef name, int64_t min, int64_t max);

  /// Reads what `str` writes. `lookUp` supplies symbols written without bounds.
  static llvm::Expected<Dim>
  parse(StringRef text,
        function_ref<std::optional<Dim>(StringRef)> lookUp = nullptr);

  /// "2*past + seq", or with bounds "2*past{0..63} + seq{1..64}".
  std::string str(bool withBounds = false) const;

  bool isConstant() const { return !terms; }
  /// The whole value of a constant.
  int64_t getConstantTerm() const { return constant; }
  ArrayRef<Term> getTerms() const {
    return terms ? ArrayRef<Term>(*terms) : ArrayRef<Term>();
  }
  /// The atom, if this is one atom and nothing else.
  const Atom *getAtom() const;

  /// Bounds that always hold, but need not be reached.
  int64_t lowerBound() const { return bounds().first; }
  int64_t upperBound() const { return bounds().second; }

  /// Visits each occurrence of a symbol.
  void forEachSymbol(function_ref<void(const Atom &)> visit) const;

  /// Computes the expression in another arithmetic: see `DimAlgebra`.
  template <typename Algebra>
  auto evaluate(Algebra &&algebra) const -> decltype(algebra.constant(0));

  /// The value with every symbol at its maximum.
  int64_t atMaxima() const;

  friend Dim operator+(const Dim &lhs, const Dim &rhs);
  friend Dim operator*(const Dim &lhs, const Dim &rhs);
  friend Dim operator-(const Dim &lhs, const Dim &rhs) {
    return lhs + rhs * -1;
  }
  friend bool operator==(const Dim &lhs, const Dim &rhs);
  friend llvm::hash_code hash_value(const Dim &dim);

  friend Dim floorDiv(const Dim &lhs, const Dim &rhs);
  friend Dim min(const Dim &lhs, const Dim &rhs);
  friend Dim max(const Dim &lhs, const Dim &rhs);
  friend std::optional<Dim> divideExactly(const Dim &lhs, const Dim &rhs);

private:
  Dim(int64_t constant, std::vector<Term> unsorted);
  explicit Dim(Atom atom);
  std::pair<int64_t, int64_t> bounds() const;
  static Dim divideByConstant(const Dim &lhs, int64_t divisor);
  static Dim extremum(bool isMin, Dim lhs, Dim rhs);

  int64_t constant;
  /// Highest degree first. Null for a constant.
  std::shared_ptr<const std::vector<Term>> terms;
};

struct Atom {
  enum class Kind : uint8_t { Symbol, FloorDiv, Min, Max };
  Kind kind;
  std::string name;
  Dim lhs, rhs;
  int64_t lowerBound, upperBound;
  /// The text with bounds, which identifies and orders atoms.
  std::string key = {};

  std::string str(bool withBounds) const;
};

/// Rounds down. Where the divisor is zero, the value is only sure to lie within
/// the result's bounds: `n // n` is 1, and a division that remains gives 0.
Dim floorDiv(const Dim &lhs, const Dim &rhs);
/// For a positive divisor.
inline Dim ceilDiv(const Dim &lhs, const Dim &rhs) {
  return floorDiv(lhs + rhs - 1, rhs);
}
Dim min(const Dim &lhs, const Dim &rhs);
Dim max(const Dim &lhs, const Dim &rhs);
/// The polynomial that gives `lhs` when multiplied by `rhs`, if there is one.
std::optional<Dim> divideExactly(const Dim &lhs, const Dim &rhs);

inline bool provablyAtMost(const Dim &lhs, const Dim &rhs) {
  return lhs.upperBound() <= rhs.lowerBound() || (rhs - lhs).lowerBound() >= 0;
}
inline bool provablyDifferent(const Dim &lhs, const Dim &rhs) {
  return provablyAtMost(lhs + 1, rhs) || provablyAtMost(rhs + 1, lhs);
}

using Shape = SmallVector<Dim, 4>;

inline llvm::hash_code hash_value(const Shape &shape) {
  return llvm::hash_combine_range(shape);
}

Dim product(ArrayRef<Dim> dims);
/// "[1, seq, 384]".
std::string str(ArrayRef<Dim> dims);

/// What `Dim::evaluate` needs; this one rebuilds a Dim with other symbols.
struct DimAlgebra {
  function_ref<Dim(const Atom &)> symbol;

  static Dim constant(int64_t value) { return value; }
  static Dim add(const Dim &lhs, const Dim &rhs) { return lhs + rhs; }
  static Dim multiply(const Dim &lhs, const Dim &rhs) { return lhs * rhs; }
  static Dim apply(Atom::Kind kind, const Dim &lhs, const Dim &rhs);
};

template <typename Algebra>
auto Dim::evaluate(Algebra &&algebra) const -> decltype(algebra.constant(0)) {
  auto sum = algebra.constant(constant);
  for (const Term &term : getTerms()) {
    auto product = algebra.constant(term.coefficient);
    for (const auto &atom : term.factors)
      product = algebra.multiply(
          product, atom->kind == Atom::Kind::Symbol
                       ? algebra.symbol(*atom)
                       : algebra.apply(atom->kind, atom->lhs.evaluate(algebra),
                                       atom->rhs.evaluate(algebra)));
    sum = algebra.add(sum, product);
  }
  return sum;
}

} // namespace stagecut

#endif // STAGECUT_DIALECTS_GRAPH_DIM_H
