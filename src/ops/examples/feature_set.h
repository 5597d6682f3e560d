// What a parsing op wants of one section of its examples, and the outputs that
// it gives for that: all sparse indices, sparse values and sparse shapes, the
// dense values and perhaps their lengths, then the ragged values and each level
// of their splits.

#ifndef UNIFIED_API_SRC_OPS_EXAMPLES_FEATURE_SET_H_
#define UNIFIED_API_SRC_OPS_EXAMPLES_FEATURE_SET_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/shape_inference.h"
#include "ops/examples/feature_reader.h"

namespace unified {

// Refers to the op's attributes.
struct FeatureSet {
  // The attributes' names start with `prefix`, but for that of the dense types.
  static FeatureSet Of(const OpContext& c, Section section,
                       std::string_view prefix, std::string_view dense_types);

  int num_sparse() const { return static_cast<int>(sparse_types.size()); }
  int num_dense() const { return static_cast<int>(dense_types.size()); }
  int num_ragged() const { return static_cast<int>(ragged_types.size()); }
  int num_outputs() const;

  Section section;
  absl::Span<const DType> sparse_types;
  absl::Span<const DType> dense_types;
  absl::Span<const DType> ragged_types;
  absl::Span<const DType> split_types;
  // Of a feature, whose first size may be open, or of one step of a list.
  absl::Span<const Shape> dense_shapes;
  // Whether dense feature lists come with their numbers of steps.
  bool gives_lengths = false;
};

// Sets the shapes of the outputs from `first_output` on. `batch` is the shape
// of the serialized input. Dense features have defaults from `first_default`
// on.
absl::Status InferFeatures(ShapeContext& c, const FeatureSet& set,
                           const Shape& batch, int first_default,
                           int first_output);

// What is known only when the op runs.
struct FeatureRequest {
  // The sparse ones, then the dense, then the ragged.
  std::vector<std::string_view> keys = {};
  // For each dense feature. An empty one makes the feature required.
  absl::Span<const Array> defaults = {};
  // For each dense feature list.
  std::vector<bool> may_be_missing = {};
};

// The examples are the first input. If that is a scalar, the outputs have no
// axis for the batch.
absl::Status ParseFeatures(KernelContext& c, const FeatureSet& set,
                           const FeatureRequest& request,
                           absl::Span<const std::string> names,
                           int first_output);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_EXAMPLES_FEATURE_SET_H_
