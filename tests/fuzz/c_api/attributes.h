// Attributes, for each of the three families of setters.

#ifndef UNIFIED_API_TESTS_FUZZ_C_API_ATTRIBUTES_H_
#define UNIFIED_API_TESTS_FUZZ_C_API_ATTRIBUTES_H_

#include <cstdint>
#include <vector>

#include "tests/fuzz/c_api/world.h"

namespace unified::fuzz {

struct Attribute {
  enum Kind : uint8_t {
    kString,
    kInt,
    kFloat,
    kBool,
    kType,
    kShape,
    kTensor,
    kFunction,
    kStrings,
    kInts,
    kFloats,
    kBools,
    kTypes,
    kShapes,
    kTensors,
    kFunctions,
    kMessage,
    kOther,
    kNumKinds,
  };

  const char* name;
  Kind kind;
  // A list has its length in the low two bits, and its first item in the rest.
  uint8_t value;
};

// Mostly one that the op `type` has, of the right kind.
Attribute PickAttribute(const char* type, uint8_t which, uint8_t value);

// What it takes to use an op.
struct Recipe {
  // For each input, the length of its list or else -1.
  std::vector<int> inputs;
  // Those without a default that do not follow from the inputs.
  std::vector<Attribute> attributes;
};

// Each list, and a function's call, gets `length` inputs. Each attribute gets
// `value`, except that each function is the next one.
Recipe RecipeOf(const char* type, int length, uint8_t value);

void SetAttribute(World& w, TF_AbstractOp* op, const Attribute& attribute);
void SetAttribute(World& w, TFE_Op* op, const Attribute& attribute);
void SetAttribute(World& w, TF_OperationDescription* op,
                  const Attribute& attribute);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_C_API_ATTRIBUTES_H_
