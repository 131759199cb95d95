// Matrix products.

#include "passes/import/operators/Operators.h"

#include "llvm/ADT/StringExtras.h"

namespace stagecut::importer {
namespace {

Value matmul(Node &n) {
  Value lhs = n.inputOfRank(0, 1);
  Value rhs = n.inputOfRank(1, 1);
  // A vector is a row on the left and a column on the right.
  bool isRow = rankOf(lhs) == 1;
  bool isColumn = rankOf(rhs) == 1;
  Value result =
      n.matmul(isRow ? n.reshape(lhs, {1, shapeOf(lhs)[0]}) : lhs,
               isColumn ? n.reshape(rhs, {shapeOf(rhs)[0], 1}) : rhs);
  Integers added;
  if (isRow)
    added.push_back(rankOf(result) - 2);
  if (isColumn)
    added.push_back(rankOf(result) - 1);
  return n.squeeze(result, added);
}

Value gemm(Node &n) {
  auto matrix = [&](size_t index, StringRef transposed) {
    if (rankOf(n.input(index)) != 2)
      n.fail("needs matrices, but is given " + typeOf(n.input(index)).str());
    return n.moveAxis(n.input(index), 0, n.integer(transposed) ? 1 : 0);
  };
  auto scale = [&](Value x, StringRef factor) {
    return n.real(factor) == 1 ? x : n.mul(x, n.scalarLike(x, n.real(factor)));
  };
  Value result =
      scale(n.matmul(matrix(0, "transA"), matrix(1, "transB")), "alpha");
  if (!n.optionalInput(2) || n.real("beta") == 0)
    return result;
  return n.add(result, n.broadcast(scale(n.input(2), "beta"), shapeOf(result)));
}

/// A tensor with a label for each axis. The axes of an ellipsis are labelled
/// with control characters, counting down to the last.
struct Labelled {
  Value value;
  std::string labels;

  bool has(char label) const { return StringRef(labels).contains(label); }
  const Dim &size(char label) const {
    return shapeOf(value)[labels.find(label)];
  }
};

class Einsum {
public:
  explicit Einsum(Node &n) : n(n) {}

  Value build() {
    parse();
    Labelled result = operands.front();
    for (size_t i = 1; i < operands.size(); ++i) {
      std::string later = output;
      for (const Labelled &operand : llvm::drop_begin(operands, i + 1))
        later += operand.labels;
      result = contract(result, operands[i], later);
    }
    return arrange(sumOthers(result, output), output);
  }

private:
  [[noreturn]] void reject() {
    n.fail("the equation '" + n.text("equation") + "' does not fit the inputs");
  }

  std::string expand(StringRef term, int64_t ellipsisRank) {
    auto [before, after] = term.split("...");
    if (!llvm::all_of(before.str() + after.str(), llvm::isAlpha))
      reject();
    std::string labels = before.str();
    for (; term.contains("...") && ellipsisRank > 0; --ellipsisRank)
      labels += static_cast<char>(ellipsisRank);
    return labels + after.str();
  }

  void parse() {
    std::string equation = n.text("equation").str();
    std::erase(equation, ' ');
    auto [left, right] = StringRef(equation).split("->");
    SmallVector<StringRef> terms(llvm::split(left, ','));
    if (left.empty() || left.ends_with(","))
      terms.resize(left.count(',') + 1);
    if (terms.size() != n.inputs().size())
      reject();
    int64_t ellipsisRank = 0;
    std::string all;
    for (auto [term, input] : llvm::zip(terms, n.inputs())) {
      int64_t unnamed = rankOf(input) - llvm::count_if(term, llvm::isAlpha);
      std::string labels = expand(term, unnamed);
      if (std::ssize(labels) != rankOf(input))
        reject();
      ellipsisRank = std::max(ellipsisRank, unnamed);
      all += labels;
      operands.push_back(takeDiagonals({input, labels}));
    }

    bool isImplicit = left.size() == equation.size();
    output = expand(isImplicit ? "..." : right, ellipsisRank);
    for (char label = 'A'; isImplicit && label <= 'z'; ++label)
      if (llvm::count(all, label) == 1)
        output += label;
    for (char label : output)
      if (llvm::count(output, label) != 1 || !llvm::is_contained(all, label))
        reject();
  }

  Value arrange(const Labelled &x, StringRef labels) {
    return n.transpose(x.value, llvm::map_to_vector(labels, [&](char label) {
                         return static_cast<int64_t>(x.labels.find(label));
                       }));
  }

  /// Leaves each label once.
  Labelled takeDiagonals(Labelled x) {
    for (size_t axis = 0; axis < x.labels.size();) {
      size_t twin = x.labels.find(x.labels[axis], axis + 1);
      if (twin == std::string::npos) {
        ++axis;
        continue;
      }
      const Dim &size = shapeOf(x.value)[axis];
      n.requireEqual(size, shapeOf(x.value)[twin],
                     "axes with one label must have one size");
      Value index = n.iota(size);
      x.value =
          n.gather(n.moveAxis(x.value, twin, axis + 1), {index, index}, axis);
      x.labels.erase(twin, 1);
    }
    return x;
  }

  Labelled sumOthers(const Labelled &x, StringRef kept) {
    Integers axes;
    std::string labels;
    for (auto [axis, label] : llvm::enumerate(x.labels)) {
      if (kept.contains(label))
        labels += label;
      else
        axes.push_back(axis);
    }
    return {n.squeeze(n.reduce(Reduction::Sum, x.value, axes), axes), labels};
  }

  /// Multiplies two operands, and sums over the labels not needed `later`.
  Labelled contract(Labelled lhs, Labelled rhs, const std::string &later) {
    lhs = sumOthers(lhs, later + rhs.labels);
    rhs = sumOthers(rhs, later + lhs.labels);
    std::string batch, rows, inner, columns;
    DenseMap<char, Dim> sizes;
    for (char label : lhs.labels) {
      sizes[label] = lhs.size(label);
      if (!rhs.has(label))
        rows += label;
      else
        (llvm::is_contained(later, label) ? batch : inner) += label;
    }
    for (char label : rhs.labels) {
      if (!lhs.has(label))
        columns += label;
      sizes[label] =
          n.commonShape(sizes.lookup_or(label, 1), rhs.size(label)).front();
    }

    auto shapeFor = [&](StringRef labels) {
      return llvm::map_to_vector<4>(labels, [&](char c) { return sizes[c]; });
    };
    auto asMatrices = [&](const Labelled &x, const std::string &first,
                          const std::string &second) {
      std::string labels = batch + first + second;
      Shape shape = shapeFor(batch);
      shape.append({product(shapeFor(first)), product(shapeFor(second))});
      return n.reshape(n.broadcast(arrange(x, labels), shapeFor(labels)),
                       shape);
    };
    std::string labels = batch + rows + columns;
    Value result =
        n.matmul(asMatrices(lhs, rows, inner), asMatrices(rhs, inner, columns));
    return {n.reshape(result, shapeFor(labels)), labels};
  }

  Node &n;
  SmallVector<Labelled> operands;
  std::string output;
};

} // namespace

Operators productOperators() {
  return {
      {"Einsum", [](Node &n) { return Einsum(n).build(); }},
      {"Gemm", gemm},
      {"MatMul", matmul},
  };
}

} // namespace stagecut::importer
