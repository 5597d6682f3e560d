#include "ops/layout/margins.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/status.h"
#include "ops/size_arithmetic.h"

namespace unified {

absl::StatusOr<int64_t> Margin::Around(int64_t size) const {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t both, AddSizes(before, after));
  return AddSizes(size, both);
}

absl::StatusOr<int64_t> Margin::Within(int64_t size) const {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t both, AddSizes(before, after));
  if (size == kAny || both == kAny) return kAny;
  if (both > size) {
    return InvalidArgument("cannot take ", before, " and ", after,
                           " from an axis of size ", size);
  }
  return size - both;
}

absl::StatusOr<std::vector<Margin>> ReadMargins(const ShapeContext& c,
                                                int input, int count,
                                                std::string_view name) {
  const Shape wanted = {count, 2};
  if (!c.shape(input).IsCompatibleWith(wanted)) {
    return InvalidArgument(name, " must have shape ", wanted,
                           ", but has shape ", c.shape(input));
  }
  std::vector<Margin> margins(count, {kAny, kAny});
  const PartialInts amounts = c.partial_ints(input).value_or(PartialInts());
  for (size_t i = 0; i < amounts.size(); ++i) {
    const std::optional<int64_t>& amount = amounts[i];
    if (amount && *amount < 0) {
      return InvalidArgument(name, " has the negative amount ", *amount);
    }
    (i % 2 == 0 ? margins[i / 2].before : margins[i / 2].after) =
        amount.value_or(kAny);
  }
  return margins;
}

std::vector<Margin> MarginsOf(const Lowering& c, int input) {
  const Dims amounts = c.ints(input);
  std::vector<Margin> margins;
  for (size_t i = 0; i < amounts.size(); i += 2) {
    margins.push_back({amounts[i], amounts[i + 1]});
  }
  return margins;
}

View Padded(ProgramBuilder& builder, const View& x,
            absl::Span<const Margin> margins, const View& value,
            int first_axis) {
  Dims dims = x.dims;
  int axis = first_axis;
  for (const auto& [before, after] : margins) dims[axis++] += before + after;
  if (dims == x.dims) return x;

  // Each axis's margins are cut from what the axes before it have left, so that
  // no element is written twice.
  View padded = builder.Allocate(x.dtype, std::move(dims));
  View rest = padded;
  axis = first_axis;
  for (const auto& [before, after] : margins) {
    const int64_t size = x.dims[axis];
    for (const View& margin : {SliceAxis(rest, axis, 0, before),
                               SliceAxis(rest, axis, before + size, after)}) {
      builder.CopyInto(Broadcast(value, margin.dims), margin);
    }
    rest = SliceAxis(rest, axis++, before, size);
  }
  builder.CopyInto(x, rest);
  return padded;
}

View Cropped(View x, absl::Span<const Margin> margins, int first_axis) {
  int axis = first_axis;
  for (const auto& [before, after] : margins) {
    x = SliceAxis(x, axis, before, x.dims[axis] - before - after);
    ++axis;
  }
  return x;
}

}  // namespace unified
