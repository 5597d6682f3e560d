#include "unified_api/ops/slicing.h"

#include <optional>
#include <utility>

#include "expr/encoded_index.h"
#include "unified_api/ops/cast.h"
#include "unified_api/raw_op.h"

namespace unified {

Index::Index(Tensor position, SourceLocation location)
    : kind_(Kind::kPosition),
      begin_(std::move(position)),
      location_(location) {}

Index::Index(Mark mark, SourceLocation location)
    : kind_(Kind::kRange), location_(location) {
  if (mark == kNewAxis) kind_ = Kind::kNewAxis;
  if (mark == kEllipsis) kind_ = Kind::kEllipsis;
}

Index Slice(std::optional<Operand> begin, std::optional<Operand> end,
            Operand step, SourceLocation location) {
  Index index(kAll, location);
  index.begin_ = std::move(begin);
  index.end_ = std::move(end);
  index.step_ = std::move(step);
  return index;
}

Tensor StridedSlice(const Operand& x, absl::Span<const Index> indices) {
  const internal::EncodedIndex index(indices, x.location());
  return index.AddTo(RawOp("StridedSlice").At(index.location()).Input(x)).Run();
}

Tensor UpdateSlice(const Operand& x, absl::Span<const Index> indices,
                   const Operand& value) {
  const internal::EncodedIndex index(indices, x.location());
  RawOp op("TensorStridedSliceUpdate");
  op.At(index.location()).Input(x);
  return index.AddTo(op).Input(value, x.dtype()).Run();
}

Tensor StridedSliceGrad(const Ints& shape, absl::Span<const Index> indices,
                        const Operand& dy) {
  const internal::EncodedIndex index(indices, dy.location());
  // The sizes and the index share a dtype, so both are int64 if one is.
  Tensor sizes = shape.ToTensor();
  if (index.dtype() == kInt64 && sizes.dtype() == kInt32) {
    sizes = Cast(sizes, kInt64);
  }
  RawOp op("StridedSliceGrad");
  op.At(index.location()).Input(sizes);
  return index.AddTo(op, /*widen=*/sizes.dtype() == kInt64).Input(dy).Run();
}

Tensor SliceBlock(const Operand& x, const Ints& begin, const Ints& size) {
  return RawOp("Slice").Input(x).IntsInput(begin).IntsInput(size).Run();
}

Tensor Tensor::operator[](const Index& index) const {
  return StridedSlice(*this, absl::MakeConstSpan(&index, 1));
}

Tensor Tensor::operator[](std::initializer_list<Index> indices) const {
  return StridedSlice(*this, indices);
}

}  // namespace unified
