// Collects the values of features from a batch of Example or SequenceExample
// messages.

#ifndef UNIFIED_API_SRC_OPS_EXAMPLES_FEATURE_READER_H_
#define UNIFIED_API_SRC_OPS_EXAMPLES_FEATURE_READER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ops/working_memory.h"
#include "unified_api/array.h"

namespace unified {

// The numbers are those of the fields. An Example has only the first.
enum class Section : uint8_t { kFeatures = 1, kFeatureLists = 2 };

// The values under one key, of float, int64 or string, as ragged rows.
class FeatureColumn {
 public:
  FeatureColumn(std::string_view key, DType dtype, Section section)
      : key_(key),
        dtype_(dtype),
        splits_(section == Section::kFeatures ? 1 : 2, Dims{0}) {}

  std::string_view key() const { return key_; }

  // Nested splits: the values of each example or, for a feature list, the steps
  // of each example and the values of each step.
  const std::vector<Dims>& splits() const { return splits_; }
  // A feature counts as missing unless it has a list, which may be empty.
  bool is_present(int64_t example) const { return is_present_[example]; }
  // All of them, as a vector.
  absl::StatusOr<Array> Values() const;

  // Appends an example's Feature or FeatureList message, or null if it has
  // none. The column refers to its strings.
  absl::Status Add(const std::string_view* message);

 private:
  // Returns whether the Feature has a list.
  absl::StatusOr<bool> AddFeature(std::string_view feature);
  bool AddList(std::string_view list);

  std::string_view key_;
  DType dtype_;
  std::vector<Dims> splits_;
  std::vector<bool> is_present_;
  // One of these is in use.
  WorkingVector<float> floats_;
  WorkingVector<int64_t> ints_;
  WorkingVector<std::string_view> strings_;
};

struct ExampleBatch {
  // A phrase such as "feature 'age' of example 3".
  std::string Describe(const FeatureColumn& column, int64_t example) const;

  absl::Span<const std::string> serialized;
  // For messages: none, or one for each.
  absl::Span<const std::string> names;
};

// Of equal keys in an example, the last counts. So messages that have been
// concatenated read as their merger.
absl::Status ReadColumns(const ExampleBatch& batch, Section section,
                         absl::Span<FeatureColumn> columns);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_EXAMPLES_FEATURE_READER_H_
