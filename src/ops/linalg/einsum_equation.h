// The equations of Einsum, such as "...ij,jk->...ik", and the shapes they give.

#ifndef UNIFIED_API_SRC_OPS_LINALG_EINSUM_EQUATION_H_
#define UNIFIED_API_SRC_OPS_LINALG_EINSUM_EQUATION_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/shape.h"

namespace unified {

// What an equation says about the axes of one tensor.
struct Subscripts {
  // A number for each axis of a tensor of a `rank` that fits. A label gets its
  // character's code; the axes under "..." count down to -1, so that those of
  // two tensors pair up as in broadcasting.
  std::vector<int> AxisIds(int rank) const;

  // One character for each named axis.
  std::string labels;
  // How many labels come before "...", if there is one.
  std::optional<int> ellipsis;
};

struct EinsumEquation {
  // Checks all that does not depend on the inputs.
  static absl::StatusOr<EinsumEquation> Parse(std::string_view text);

  // Checks the inputs' partial shapes, and gives the result's.
  absl::StatusOr<Shape> ResultShape(absl::Span<const Shape> shapes) const;

  // One or two.
  std::vector<Subscripts> inputs;
  Subscripts output;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_LINALG_EINSUM_EQUATION_H_
