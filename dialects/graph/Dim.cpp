// Arithmetic on sizes, and the reductions that keep them canonical.

#include "dialects/graph/Dim.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <numeric>

namespace stagecut {
namespace {

using Interval = std::pair<int64_t, int64_t>;
using AtomRef = std::shared_ptr<const Atom>;

int64_t saturate(__int128 value) {
  return static_cast<int64_t>(
      std::clamp<__int128>(value, INT64_MIN, INT64_MAX));
}
int64_t add(int64_t lhs, int64_t rhs) { return saturate(__int128{lhs} + rhs); }
int64_t multiply(int64_t lhs, int64_t rhs) {
  return saturate(__int128{lhs} * rhs);
}
int64_t divide(int64_t lhs, int64_t rhs) {
  if (rhs == 0 || rhs == -1)
    return multiply(lhs, rhs);
  return llvm::divideFloorSigned(lhs, rhs);
}

/// The range of a function that is monotonic in each argument.
Interval overCorners(Interval a, Interval b, int64_t (*f)(int64_t, int64_t)) {
  return std::minmax({f(a.first, b.first), f(a.first, b.second),
                      f(a.second, b.first), f(a.second, b.second)});
}

bool atomLess(const AtomRef &lhs, const AtomRef &rhs) {
  return lhs->key < rhs->key;
}

/// Graded lexicographic order, which multiplication preserves.
bool termBefore(const Dim::Term &lhs, const Dim::Term &rhs) {
  if (lhs.factors.size() != rhs.factors.size())
    return lhs.factors.size() > rhs.factors.size();
  return std::ranges::lexicographical_compare(lhs.factors, rhs.factors,
                                              atomLess);
}

bool sameFactors(const Dim::Term &lhs, const Dim::Term &rhs) {
  return std::ranges::equal(lhs.factors, rhs.factors,
                            [](const AtomRef &a, const AtomRef &b) {
                              return a == b || a->key == b->key;
                            });
}

/// Every term, the constant last as a term without factors.
std::vector<Dim::Term> allTerms(const Dim &dim) {
  std::vector<Dim::Term> terms = dim.getTerms();
  if (dim.getConstantTerm() != 0)
    terms.push_back({dim.getConstantTerm(), {}});
  return terms;
}

} // namespace

Dim::Dim(int64_t constant, std::vector<Term> unsorted) : constant(constant) {
  std::ranges::sort(unsorted, termBefore);
  std::vector<Term> merged;
  for (Term &term : unsorted) {
    if (term.factors.empty())
      this->constant = add(this->constant, term.coefficient);
    else if (!merged.empty() && sameFactors(merged.back(), term))
      merged.back().coefficient =
          add(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term &term) { return !term.coefficient; });
  if (!merged.empty())
    terms = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Dim::Dim(Atom atom) : constant(atom.lowerBound) {
  if (atom.lowerBound == atom.upperBound)
    return;
  atom.key = atom.str(/*withBounds=*/true);
  *this = Dim(0, {{1, {std::make_shared<const Atom>(std::move(atom))}}});
}

Dim Dim::symbol(StringRef name, int64_t min, int64_t max) {
  return Dim(Atom{Atom::Kind::Symbol, name.str(), 0, 0, min, max});
}

const Atom *Dim::getAtom() const {
  if (constant != 0 || getTerms().size() != 1)
    return nullptr;
  const Term &term = terms->front();
  return term.coefficient == 1 && term.factors.size() == 1
             ? term.factors.front().get()
             : nullptr;
}

Interval Dim::bounds() const {
  Interval sum{constant, constant};
  for (const Term &term : getTerms()) {
    Interval range{term.coefficient, term.coefficient};
    for (const AtomRef &atom : term.factors)
      range =
          overCorners(range, {atom->lowerBound, atom->upperBound}, multiply);
    sum = {add(sum.first, range.first), add(sum.second, range.second)};
  }
  return sum;
}

void Dim::forEachSymbol(function_ref<void(const Atom &)> visit) const {
  for (const Term &term : getTerms())
    for (const AtomRef &atom : term.factors) {
      if (atom->kind == Atom::Kind::Symbol)
        visit(*atom);
      atom->lhs.forEachSymbol(visit);
      atom->rhs.forEachSymbol(visit);
    }
}

int64_t Dim::atMaxima() const {
  auto maximum = [](const Atom &symbol) { return Dim(symbol.upperBound); };
  return evaluate(DimAlgebra{maximum}).constant;
}

Dim operator+(const Dim &lhs, const Dim &rhs) {
  int64_t constant = add(lhs.constant, rhs.constant);
  if (lhs.isConstant() && rhs.isConstant())
    return constant;
  std::vector<Dim::Term> terms = lhs.getTerms();
  llvm::append_range(terms, rhs.getTerms());
  return {constant, std::move(terms)};
}

Dim operator*(const Dim &lhs, const Dim &rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return multiply(lhs.constant, rhs.constant);
  std::vector<Dim::Term> terms;
  for (const Dim::Term &a : allTerms(lhs))
    for (const Dim::Term &b : allTerms(rhs)) {
      terms.push_back({multiply(a.coefficient, b.coefficient), {}});
      std::ranges::merge(a.factors, b.factors,
                         std::back_inserter(terms.back().factors), atomLess);
    }
  return {0, std::move(terms)};
}

bool operator==(const Dim &lhs, const Dim &rhs) {
  return lhs.constant == rhs.constant &&
         (lhs.terms == rhs.terms ||
          std::ranges::equal(lhs.getTerms(), rhs.getTerms(),
                             [](const Dim::Term &a, const Dim::Term &b) {
                               return a.coefficient == b.coefficient &&
                                      sameFactors(a, b);
                             }));
}

llvm::hash_code hash_value(const Dim &dim) {
  llvm::hash_code hash = llvm::hash_value(dim.constant);
  for (const Dim::Term &term : dim.getTerms())
    for (const AtomRef &atom : term.factors)
      hash = llvm::hash_combine(hash, term.coefficient, atom->key);
  return hash;
}

std::optional<Dim> divideExactly(const Dim &lhs, const Dim &rhs) {
  if (rhs == 0)
    return std::nullopt;
  Dim::Term divisor = allTerms(rhs).front();
  Dim quotient = 0;
  for (Dim rest = lhs; rest != 0;) {
    Dim::Term leading = allTerms(rest).front();
    Dim::Term step{divide(leading.coefficient, divisor.coefficient), {}};
    if (__int128{step.coefficient} * divisor.coefficient !=
            leading.coefficient ||
        leading.coefficient == INT64_MIN ||
        !std::ranges::includes(leading.factors, divisor.factors, atomLess))
      return std::nullopt;
    std::ranges::set_difference(leading.factors, divisor.factors,
                                std::back_inserter(step.factors), atomLess);
    Dim part(0, {step});
    quotient = quotient + part;
    rest = rest - part * rhs;
  }
  return quotient;
}

Dim Dim::divideByConstant(const Dim &lhs, int64_t divisor) {
  // lhs = divisor * whole + rest, and only the rest needs an atom.
  std::vector<Term> wholeTerms;
  std::vector<Term> restTerms;
  int64_t common = divisor;
  for (const Term &term : lhs.getTerms()) {
    if (term.coefficient % divisor == 0) {
      wholeTerms.push_back({term.coefficient / divisor, term.factors});
    } else {
      restTerms.push_back(term);
      common = std::gcd(common, term.coefficient % divisor);
    }
  }
  Dim whole(divide(lhs.constant, divisor), std::move(wholeTerms));
  for (Term &term : restTerms)
    term.coefficient /= common;
  int64_t offset = llvm::mod(lhs.constant, divisor) / common;
  Dim variable(0, std::move(restTerms));
  divisor /= common;

  const Atom *inner = variable.getAtom();
  if (inner && inner->kind == Atom::Kind::FloorDiv && inner->rhs.isConstant())
    return whole +
           floorDiv(inner->lhs + inner->rhs * offset, inner->rhs * divisor);
  Dim rest = variable + offset;
  auto [low, high] = overCorners(rest.bounds(), {divisor, divisor}, divide);
  return whole + Dim(Atom{Atom::Kind::FloorDiv, "", rest, divisor, low, high});
}

Dim floorDiv(const Dim &lhs, const Dim &rhs) {
  if (rhs == 0 || (lhs.isConstant() && rhs.isConstant()))
    return divide(lhs.constant, rhs.constant);
  if (rhs.isConstant())
    return rhs.constant > 0 ? Dim::divideByConstant(lhs, rhs.constant)
                            : floorDiv(lhs * -1, rhs * -1);
  if (std::optional<Dim> exact = divideExactly(lhs, rhs))
    return *exact;
  Interval range = lhs.bounds();
  if (rhs.lowerBound() > 0) {
    range = overCorners(range, rhs.bounds(), divide);
  } else {
    // A divisor of 1 or -1 gives the largest magnitude.
    int64_t most = std::max(multiply(range.first, -1), range.second);
    range = {range.first >= 0 && rhs.lowerBound() == 0 ? 0 : -most, most};
  }
  return Dim(
      Atom{Atom::Kind::FloorDiv, "", lhs, rhs, range.first, range.second});
}

Dim Dim::extremum(bool isMin, Dim lhs, Dim rhs) {
  if (provablyAtMost(lhs, rhs))
    return isMin ? lhs : rhs;
  if (provablyAtMost(rhs, lhs))
    return isMin ? rhs : lhs;
  Atom::Kind kind = isMin ? Atom::Kind::Min : Atom::Kind::Max;
  auto absorbs = [&](const Dim &outer, const Dim &other) {
    const Atom *atom = outer.getAtom();
    return atom && atom->kind == kind &&
           (atom->lhs == other || atom->rhs == other);
  };
  if (absorbs(lhs, rhs))
    return lhs;
  if (absorbs(rhs, lhs))
    return rhs;
  if (lhs.str(true) < rhs.str(true))
    std::swap(lhs, rhs);
  auto pick = [&](int64_t a, int64_t b) {
    return isMin ? std::min(a, b) : std::max(a, b);
  };
  return Dim(Atom{kind, "", lhs, rhs, pick(lhs.lowerBound(), rhs.lowerBound()),
                  pick(lhs.upperBound(), rhs.upperBound())});
}

Dim min(const Dim &lhs, const Dim &rhs) {
  return Dim::extremum(true, lhs, rhs);
}
Dim max(const Dim &lhs, const Dim &rhs) {
  return Dim::extremum(false, lhs, rhs);
}

Dim product(ArrayRef<Dim> dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies());
}

Dim DimAlgebra::apply(Atom::Kind kind, const Dim &lhs, const Dim &rhs) {
  if (kind == Atom::Kind::FloorDiv)
    return floorDiv(lhs, rhs);
  return kind == Atom::Kind::Min ? min(lhs, rhs) : max(lhs, rhs);
}

} // namespace stagecut
