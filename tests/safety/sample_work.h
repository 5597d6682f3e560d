// Work in which the host's floating-point mode or locale could show.

#ifndef UNIFIED_API_TESTS_SAFETY_SAMPLE_WORK_H_
#define UNIFIED_API_TESTS_SAFETY_SAMPLE_WORK_H_

#include <string>
#include <vector>

namespace unified {

// Computes, differentiates, prints, parses, saves and loads in a new runtime,
// and gives all results as text or bytes. Its own code does no arithmetic.
std::vector<std::string> ResultsOfSampleWork();

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SAFETY_SAMPLE_WORK_H_
