// Mutations that need no schema.

#ifndef UNIFIED_API_TESTS_FUZZ_WIRE_MUTATOR_H_
#define UNIFIED_API_TESTS_FUZZ_WIRE_MUTATOR_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "tests/fuzz/dice.h"

namespace unified::fuzz {

// One of libFuzzer's own mutations, which adds a few bytes at most.
void MutateBytes(std::string& bytes);

// Drops, repeats, moves or changes one field of a binary protobuf message, at
// any depth, and mends the lengths around it.
void MutateFields(std::string& message, Dice& dice);

// The end of a custom mutator: puts `bytes` in `data` and gives their size, or
// gives 0 if they do not fit.
size_t HandBack(const std::string& bytes, uint8_t* data, size_t max_size);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_WIRE_MUTATOR_H_
