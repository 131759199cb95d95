#include "passes/cpu/kernels/Nest.h"

namespace stagecut::cpu {

void Nest::emit(Kernel &kernel,
                function_ref<Value(ArrayRef<Index>, Lanes)> produce) const {
  Emitter &e = kernel.e;
  graph::Layout part = kernel.result();
  if (partAxis != Lanes::noAxis)
    part.shape[partAxis] = partSize;
  if (product(part.shape) == 0)
    return;

  int64_t inner = kernel.result().innerAxis();
  Dim length = inner == Lanes::noAxis ? 1 : part.shape[inner];
  graph::AxisOrder outer = kernel.result().order();
  llvm::erase(outer, inner);
  Shape items = part.select(outer).shape;
  bool isCut = length.upperBound() > grain;
  items.push_back(isCut ? ceilDiv(length, grain) : 1);

  SmallVector<Span> spans = e.spans(e.size(length), width);
  e.share(e.size(product(items)), [&](Index item, Index) {
    Indices digits = e.split(item, items);
    Indices indices(part.rank());
    for (auto [axis, index] : llvm::zip(outer, digits))
      indices[axis] = index;
    auto body = [&](Index index, int64_t lanes) {
      Indices at = indices;
      if (inner != Lanes::noAxis)
        at[inner] = index;
      if (partAxis != Lanes::noAxis)
        at[partAxis] = at[partAxis] + e.size(partBegin);
      kernel.finish(positionOf(at), {inner, lanes},
                    produce(at, {inner, lanes}));
    };
    Index begin = digits.back() * grain;
    for (const Span &span : spans)
      e.loop(isCut ? max(span.begin, begin) : span.begin,
             isCut ? min(span.end, begin + grain) : span.end, span.width,
             [&](Index index) { body(index, span.width); });
  });
}

} // namespace stagecut::cpu
