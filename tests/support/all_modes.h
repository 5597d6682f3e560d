// Expectations on a model in every RunMode.

#ifndef UNIFIED_API_TESTS_SUPPORT_ALL_MODES_H_
#define UNIFIED_API_TESTS_SUPPORT_ALL_MODES_H_

#include <cstddef>
#include <vector>

#include "tests/support/matchers.h"
#include "unified_api/testing.h"

namespace unified {

// EXPECT_TRUE(Are(RunInAllModes(model, inputs), {first, second}));
inline ::testing::AssertionResult Are(
    const absl::StatusOr<std::vector<Tensor>>& results,
    const std::vector<Tensor>& expected) {
  if (!results.ok()) return ::testing::AssertionFailure() << results.status();
  if (results->size() != expected.size()) {
    return ::testing::AssertionFailure() << results->size() << " results";
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const absl::Status status = CheckIdentical((*results)[i], expected[i]);
    if (!status.ok()) {
      return ::testing::AssertionFailure() << "result " << i << ": " << status;
    }
  }
  return ::testing::AssertionSuccess();
}

// Whether `model` fails as FailsWith asks in every mode.
template <typename Model>
::testing::AssertionResult AlwaysFails(
    const Model& model, const std::vector<Tensor>& inputs,
    std::initializer_list<std::string_view> parts,
    absl::StatusCode code = absl::StatusCode::kInvalidArgument) {
  for (const RunMode mode : ModesFor(Needs::kNothing)) {
    ::testing::AssertionResult result =
        FailsWith(RunInMode(mode, model, inputs).status(), code, parts);
    if (!result) return result << " when " << mode;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SUPPORT_ALL_MODES_H_
