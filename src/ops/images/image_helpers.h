// What the ops on [batch, height, width, channels] images and on boxes share.

#ifndef UNIFIED_API_SRC_OPS_IMAGES_IMAGE_HELPERS_H_
#define UNIFIED_API_SRC_OPS_IMAGES_IMAGE_HELPERS_H_

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "ops/int_inputs.h"

namespace unified {

inline constexpr int kHeightAxis = 1;
inline constexpr int kWidthAxis = 2;

// In these, `name` is what error messages call the input.

// The four sizes of an input, which may be kAny.
absl::StatusOr<Dims> ImageDims(const ShapeContext& c, int input,
                               std::string_view name);
// The same, for images that must have pixels to sample.
absl::StatusOr<Dims> SampledImageDims(const ShapeContext& c, int input,
                                      std::string_view name);
// The height and the width that an input holds, which may be kAny.
absl::StatusOr<Dims> ImageSizeFromInput(const ShapeContext& c, int input,
                                        std::string_view name);

// The number of rows of the input `boxes`, or kAny. Input `per_box` must be a
// vector with an element for each.
absl::StatusOr<int64_t> CountBoxes(const ShapeContext& c, int boxes,
                                   int per_box, std::string_view name);

// A constant float vector whose element i is `element(i)`.
absl::StatusOr<View> FloatTable(ProgramBuilder& builder, int64_t length,
                                absl::FunctionRef<float(int64_t)> element);

// Repeats each element along a new last axis, in memory. A map that broadcast
// it instead would work on rows of only `channels` elements.
View ForEachChannel(ProgramBuilder& builder, const View& x, int64_t channels);

// `low` where the fraction is 0, and `high` where it is 1.
View Lerp(ProgramBuilder& builder, const View& low, const View& high,
          const View& fraction);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_IMAGES_IMAGE_HELPERS_H_
