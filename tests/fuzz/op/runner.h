// Running a script in every way, and holding the results against each other.

#ifndef UNIFIED_API_TESTS_FUZZ_OP_RUNNER_H_
#define UNIFIED_API_TESTS_FUZZ_OP_RUNNER_H_

#include "absl/status/status.h"
#include "tests/fuzz/op/script.h"
#include "unified_api/limits.h"

namespace unified::fuzz {

// Small, so that inputs are quick.
const Limits& FuzzingLimits();

// Runs it once: eagerly, or traced if it has ops that only a graph can hold.
absl::Status TryScript(const Script& script);

// Runs it eagerly, traced and through its gradient, and reports what breaks a
// promise as a finding. Returns whether all its calls ran in some way.
bool CheckScript(const Script& script);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_OP_RUNNER_H_
