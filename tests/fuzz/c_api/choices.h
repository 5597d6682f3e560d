// What the byte of an argument stands for. Low bytes give everyday values.

#ifndef UNIFIED_API_TESTS_FUZZ_C_API_CHOICES_H_
#define UNIFIED_API_TESTS_FUZZ_C_API_CHOICES_H_

#include <cstdint>
#include <string_view>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"

namespace unified::fuzz {

// These three give null for kNull. Names 0 to 2 are also types, for functions.
const char* TypeOf(uint8_t choice);
const char* NameOf(uint8_t choice);
const char* DeviceOf(uint8_t choice);
// The inverse of TypeOf.
uint8_t ChoiceOfType(std::string_view type);

int64_t NumberOf(uint8_t choice);
// An index, or the room that a caller claims to want.
int IntOf(uint8_t choice);
// How many of `most` items to pass. It may be negative.
int CountOf(uint8_t choice, int most);
TF_DataType DTypeOf(uint8_t choice);
// The sizes last for good. The shape may be partial or invalid.
TF_Shape ShapeOf(uint8_t choice);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_C_API_CHOICES_H_
