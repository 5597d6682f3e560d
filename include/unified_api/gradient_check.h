// Checks gradients, such as a CustomGradient, against finite differences.
// Nothing here throws: what a model throws comes back as a Status.

#ifndef UNIFIED_API_GRADIENT_CHECK_H_
#define UNIFIED_API_GRADIENT_CHECK_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "unified_api/tensor.h"
#include "unified_api/testing.h"
#include "unified_api/trace.h"

namespace unified {

struct GradientCheckOptions {
  // 2 checks the gradients of the gradients too, and so on.
  int order = 1;
  // How far each element is moved either way, and by how much a derivative may
  // differ, relative to the larger of itself and 1. If every input and result
  // has double precision the defaults are 1e-5 and 1e-6, and otherwise both are
  // 1e-2.
  std::optional<double> step = {};
  std::optional<double> tolerance = {};
  // Of each input, about this many elements are tried, evenly spread.
  int64_t max_elements = 64;
  // If set, the gradients must also pass RunInAllModes, with these needs.
  std::optional<Needs> in_all_modes = {};
};

namespace internal {
absl::Status CheckFlatGradients(FlatBody model,
                                const std::vector<Tensor>& inputs,
                                const GradientCheckOptions& options);
}  // namespace internal

// Weights the results of `model` with fixed pseudo-random numbers, and compares
// the gradient of their sum with central differences, for each of the eager
// `inputs` that is floating-point or complex. An absent gradient counts as
// zeros. `model` is any callable that Trace takes, gives the same results each
// time, and is smooth near `inputs`. A difference is FailedPrecondition, with
// the place.
template <typename Model>
[[nodiscard]] absl::Status CheckGradients(
    Model&& model, const std::vector<Tensor>& inputs,
    const GradientCheckOptions& options = {}) {
  return internal::CheckFlatGradients(
      [&](const std::vector<Tensor>& arguments) {
        return internal::Invoke(model, arguments);
      },
      inputs, options);
}

}  // namespace unified

#endif  // UNIFIED_API_GRADIENT_CHECK_H_
