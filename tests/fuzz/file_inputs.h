// What the fuzzers of files of arrays share.

#ifndef UNIFIED_API_TESTS_FUZZ_FILE_INPUTS_H_
#define UNIFIED_API_TESTS_FUZZ_FILE_INPUTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/numpy.h"

namespace unified::fuzz {

// An input is pieces with a mark between them. Unlike lengths, marks stay right
// when a mutation adds or removes bytes.
using InputPieces = std::vector<std::string>;
// There is at least one.
InputPieces SplitPieces(std::string_view bytes);
std::string JoinPieces(const InputPieces& pieces);

// Removes the first byte and gives it, or 0 if there is none.
unsigned TakeByte(std::string& bytes);

// Holds this thread to small limits from now on.
void UseSmallLimits();

// A small array of each dtype, in shapes of several ranks.
NamedArrays SampleArrays();

// Whether `status` is OK. A refusal that blames the library is a finding.
bool IsAccepted(const absl::Status& status);

// A finding unless `actual` has the arrays of `expected`, in any order.
void ExpectSameArrays(const absl::StatusOr<NamedArrays>& actual,
                      NamedArrays expected, std::string_view format);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_FILE_INPUTS_H_
