// Seeds from the cases of tests/ops. Drawing alone seldom finds a call that a
// convolution or a sparse op accepts, and so would not reach their kernels.

#ifndef UNIFIED_API_TESTS_FUZZ_OP_CASE_SEEDS_H_
#define UNIFIED_API_TESTS_FUZZ_OP_CASE_SEEDS_H_

#include <string>
#include <vector>

#include "tests/fuzz/op/script.h"

namespace unified::fuzz {

// A script for each graph that ops_test has saved in `folder`, as far as a
// script can express it.
std::vector<Script> ScriptsOfCases(const std::string& folder);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_OP_CASE_SEEDS_H_
