#include "expr/encoded_index.h"

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "expr/int_vector.h"
#include "unified_api/ops/cast.h"

namespace unified::internal {
namespace {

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

EncodedIndex::EncodedIndex(absl::Span<const Index> indices,
                           SourceLocation fallback)
    : indices_(indices),
      location_(indices.empty() ? fallback : indices[0].location_) {
  for (const Index& index : indices) {
    begins_.push_back(index.begin_.value_or(0));
    ends_.push_back(index.end_.value_or(0));
    steps_.push_back(index.step_);
  }
  dtype_ = IntVectorType({begins_, ends_, steps_});
}

RawOp& EncodedIndex::AddTo(RawOp& op, bool widen) const {
  using Kind = Index::Kind;
  for (const auto* items : {&begins_, &ends_, &steps_}) {
    const Tensor vector = IntVector(*items, dtype_, location_);
    op.Input(widen && dtype_ == kInt32 ? Cast(vector, kInt64) : vector);
  }
  const auto of_kind = [&](Kind kind) {
    return Mask(indices_, [&](const Index& i) { return i.kind_ == kind; });
  };
  const auto open_at = [&](std::optional<Operand> Index::* bound) {
    return of_kind(Kind::kRange) &
           Mask(indices_, [&](const Index& i) { return !(i.*bound); });
  };
  return op.Attr("begin_mask", open_at(&Index::begin_))
      .Attr("end_mask", open_at(&Index::end_))
      .Attr("ellipsis_mask", of_kind(Kind::kEllipsis))
      .Attr("new_axis_mask", of_kind(Kind::kNewAxis))
      .Attr("shrink_axis_mask", of_kind(Kind::kPosition));
}

}  // namespace unified::internal
