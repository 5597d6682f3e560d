#include "unified_api/ops/slicing.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "expr/int_vector.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

using Operands = std::vector<Operand>;

// A bit for each index that `has` the property. The op refuses an index too
// long for its masks.
int64_t Mask(absl::Span<const Index> indices,
             absl::FunctionRef<bool(const Index&)> has) {
  uint32_t mask = 0;
  uint32_t bit = 1;
  for (const Index& index : indices) {
    if (has(index)) mask |= bit;
    bit <<= 1U;
  }
  return mask;
}

}  // namespace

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
  using Kind = Index::Kind;
  Operands begins;
  Operands ends;
  Operands steps;
  for (const Index& index : indices) {
    begins.push_back(index.begin_.value_or(0));
    ends.push_back(index.end_.value_or(0));
    steps.push_back(index.step_);
  }
  const DType dtype = IntVectorType({begins, ends, steps});
  const SourceLocation location =
      indices.empty() ? x.location() : indices[0].location_;
  const auto of_kind = [&](Kind kind) {
    return Mask(indices, [&](const Index& i) { return i.kind_ == kind; });
  };
  const auto open_at = [&](std::optional<Operand> Index::* bound) {
    return of_kind(Kind::kRange) &
           Mask(indices, [&](const Index& i) { return !(i.*bound); });
  };
  return RawOp("StridedSlice")
      .At(location)
      .Input(x)
      .Input(IntVector(begins, dtype, location))
      .Input(IntVector(ends, dtype, location))
      .Input(IntVector(steps, dtype, location))
      .Attr("begin_mask", open_at(&Index::begin_))
      .Attr("end_mask", open_at(&Index::end_))
      .Attr("ellipsis_mask", of_kind(Kind::kEllipsis))
      .Attr("new_axis_mask", of_kind(Kind::kNewAxis))
      .Attr("shrink_axis_mask", of_kind(Kind::kPosition))
      .Run();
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
