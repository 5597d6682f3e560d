#include "exec/passes/place_steps.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/object.h"

namespace unified {
namespace {

bool IsLikeAShape(DType dtype, int64_t num_elements) {
  constexpr int64_t kMostElements = 16;
  return num_elements <= kMostElements &&
         (dtype == kBool || (IsInteger(dtype) && ElementSize(dtype) >= 4));
}

}  // namespace

void PlaceSteps(Program& program, const Device& device) {
  // For each storage that a step has written, whether the host did.
  std::vector<std::optional<bool>> on_host(program.storages.size());
  const auto is_small_input = [&](const View& view) {
    return IsLikeAShape(view.dtype, view.num_elements()) &&
           on_host[view.storage].value_or(IsLikeAShape(
               view.dtype, program.storages[view.storage].num_elements));
  };
  const auto is_small_output = [&](const View& view) {
    return IsLikeAShape(view.dtype,
                        program.storages[view.storage].num_elements);
  };
  for (Step& step : program.steps) {
    if (std::holds_alternative<HostPrimitive>(step.primitive)) {
      step.on_host = true;
    } else {
      // The copies that fill one storage all go where the first one did.
      step.on_host = on_host[step.outputs[0].storage].value_or(
          !device.Supports(step) ||
          (std::ranges::all_of(step.inputs, is_small_input) &&
           std::ranges::all_of(step.outputs, is_small_output)));
    }
    for (const View& output : step.outputs) {
      on_host[output.storage] = step.on_host;
    }
  }
}

bool IsPlainData(DType dtype) {
  return dtype != kString && !IsObjectType(dtype);
}

bool StaysOnHost(const Array& array) {
  return !IsPlainData(array.dtype()) ||
         IsLikeAShape(array.dtype(), array.num_elements());
}

}  // namespace unified
