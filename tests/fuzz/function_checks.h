// Running an imported function on drawn feeds, and comparing what it gives.

#ifndef UNIFIED_API_TESTS_FUZZ_FUNCTION_CHECKS_H_
#define UNIFIED_API_TESTS_FUZZ_FUNCTION_CHECKS_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "unified_api/eager_context.h"
#include "unified_api/function.h"
#include "unified_api/limits.h"
#include "unified_api/tensor.h"

namespace unified::fuzz {

// Low enough for any input to be quick.
const Limits& SmallLimits();

// With those limits, two CPUs and no GPU. What graphs print is dropped.
RuntimeOptions SmallRuntime(bool optimize = true);

// What an input's choices follow from.
uint64_t SeedOf(std::string_view bytes);

// False if `step` throws a refusal. One that blames the library is a finding.
// The environment variable UNIFIED_FUZZ_LOG has each outcome printed.
bool Accepts(std::string_view what, absl::FunctionRef<void()> step);

// The same seed gives the same values.
std::vector<Tensor> DrawArguments(absl::Span<const Spec> inputs, uint64_t seed);

// Nothing if it was refused.
using Results = std::optional<std::vector<Tensor>>;
Results TryCall(const Function& function, uint64_t seed);

// Whether the same state and arguments always give the same results.
bool IsRepeatable(const Function& function);

// A finding if both are there and their bits differ, but for those of NaNs.
void CheckSame(std::string_view what, const Results& a, const Results& b);

// Differentiates it eagerly, or also in a trace.
void Differentiate(const Function& function, uint64_t seed, bool traced);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_FUNCTION_CHECKS_H_
