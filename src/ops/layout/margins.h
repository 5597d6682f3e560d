// The amounts that ops add to both ends of axes, or take from them.

#ifndef UNIFIED_API_SRC_OPS_LAYOUT_MARGINS_H_
#define UNIFIED_API_SRC_OPS_LAYOUT_MARGINS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"

namespace unified {

// Either amount may be kAny in a shape rule.
struct Margin {
  // The size of an axis with this margin added, and with it taken away.
  absl::StatusOr<int64_t> Around(int64_t size) const;
  absl::StatusOr<int64_t> Within(int64_t size) const;

  int64_t before = 0;
  int64_t after = 0;
};

// The margins in an input, which must be [count, 2] and hold nothing negative.
// `name` is what error messages call it.
absl::StatusOr<std::vector<Margin>> ReadMargins(const ShapeContext& c,
                                                int input, int count,
                                                std::string_view name);
std::vector<Margin> MarginsOf(const Lowering& c, int input);

// These take the margins of the axes from `first_axis` on.

// `x` within margins that are filled with the scalar `value`.
View Padded(ProgramBuilder& builder, const View& x,
            absl::Span<const Margin> margins, const View& value,
            int first_axis = 0);
// `x` without its margins.
View Cropped(View x, absl::Span<const Margin> margins, int first_axis = 0);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_LAYOUT_MARGINS_H_
