// What each fuzzer defines, and what it is given.

#ifndef UNIFIED_API_TESTS_FUZZ_FUZZER_H_
#define UNIFIED_API_TESTS_FUZZ_FUZZER_H_

#include <string>
#include <string_view>
#include <vector>

namespace unified::fuzz {

// Valid inputs to start from. If the environment variable UNIFIED_FUZZ_SEEDS
// names a folder, they are written into it before fuzzing starts.
std::vector<std::string> Seeds();

// Feeds one input to the library. It may be refused, but must do no harm.
void RunInput(std::string_view bytes);

// A folder of this process's own, which is also its working directory.
const std::string& ScratchFolder();

// Reports a broken property as a finding.
[[noreturn]] void Fail(std::string_view what);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_FUZZER_H_
