// Checks for your own models, to be used with any test framework:
//
//   Runtime runtime;
//   absl::StatusOr<std::vector<Tensor>> results = RunInAllModes(model, {x});
//   ASSERT_TRUE(results.ok()) << results.status();
//   EXPECT_TRUE(CheckClose(results->front(), wanted).ok());
//
// Nothing here throws: what a model throws comes back as a Status.

#ifndef UNIFIED_API_TESTING_H_
#define UNIFIED_API_TESTING_H_

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/tensor.h"
#include "unified_api/trace.h"

namespace unified {

// The ways to run a model, which must all give the same bits.
enum class RunMode : uint8_t {
  kEager,
  // Traced, with the inputs' shapes known in full, by rank, or not at all.
  kStaticShapes,
  kUnknownSizes,
  kUnknownRanks,
  // Traced, with the inputs captured as constants.
  kConstantInputs,
  // Traced with static shapes, written as a GraphDef, and read back.
  kExported,
};

// Prints a phrase such as "traced with unknown sizes".
std::ostream& operator<<(std::ostream& out, RunMode mode);

// What a model must know of its inputs to be traced. One that calls `x.rank()`
// needs ranks, and one that calls `x.size(axis)` needs sizes.
enum class Needs : uint8_t { kNothing, kRanks, kSizes };

// The modes that give a model what it needs, beginning with kEager.
std::vector<RunMode> ModesFor(Needs needs);

namespace internal {
absl::StatusOr<std::vector<Tensor>> RunFlatInMode(
    RunMode mode, FlatBody model, const std::vector<Tensor>& inputs);
absl::StatusOr<std::vector<Tensor>> RunFlatInAllModes(
    FlatBody model, const std::vector<Tensor>& inputs, Needs needs);
}  // namespace internal

// Runs `model`, which is any callable that Trace takes, on eager `inputs` in
// the current Runtime. Also fails if a result contradicts the dtype or the
// shape that tracing inferred for it.
template <typename Model>
[[nodiscard]] absl::StatusOr<std::vector<Tensor>> RunInMode(
    RunMode mode, Model&& model, const std::vector<Tensor>& inputs = {}) {
  return internal::RunFlatInMode(
      mode,
      [&](const std::vector<Tensor>& arguments) {
        return internal::Invoke(model, arguments);
      },
      inputs);
}

// Runs `model` in each of `ModesFor(needs)`, and returns the results if they
// are identical in all. Otherwise the message names the mode, and gives its
// error or the output and the first element that differ from the eager ones.
// Each mode starts from the same values of the variables that the model uses,
// its random generator included, and must leave the same values in them.
template <typename Model>
[[nodiscard]] absl::StatusOr<std::vector<Tensor>> RunInAllModes(
    Model&& model, const std::vector<Tensor>& inputs = {},
    Needs needs = Needs::kNothing) {
  return internal::RunFlatInAllModes(
      [&](const std::vector<Tensor>& arguments) {
        return internal::Invoke(model, arguments);
      },
      inputs, needs);
}

// OK if two eager tensors have the same dtype, shape and bits, except that any
// NaN equals any NaN. Otherwise FailedPrecondition, with the first difference.
[[nodiscard]] absl::Status CheckIdentical(const Tensor& actual,
                                          const Tensor& expected);

// Allows |actual - expected| <= absolute + relative * |expected|.
struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-8;
};

// Like CheckIdentical, but finite floating-point and complex numbers need only
// be close.
[[nodiscard]] absl::Status CheckClose(const Tensor& actual,
                                      const Tensor& expected,
                                      Tolerance tolerance = {});

}  // namespace unified

#endif  // UNIFIED_API_TESTING_H_
