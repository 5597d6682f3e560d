// Small programs that together use each kind of structure that a graph can
// have.

#ifndef UNIFIED_API_TESTS_FUZZ_GRAPH_SEEDS_H_
#define UNIFIED_API_TESTS_FUZZ_GRAPH_SEEDS_H_

#include <vector>

#include "tests/support/graph_lines.h"
#include "unified_api/function.h"

namespace unified::fuzz {

// Both need a Runtime.

// Fusable chains, products, calls, branches, loops, lists, variables, tables.
std::vector<Function> TracedSeeds();

// TensorFlow 1's frames, TensorArrays, stacks and reference variables.
std::vector<Lines> OldSeeds();

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_GRAPH_SEEDS_H_
