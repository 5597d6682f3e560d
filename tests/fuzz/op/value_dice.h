// Drawing values that are mostly plausible, and now and then hostile.

#ifndef UNIFIED_API_TESTS_FUZZ_OP_VALUE_DICE_H_
#define UNIFIED_API_TESTS_FUZZ_OP_VALUE_DICE_H_

#include <cstdint>
#include <iterator>
#include <random>
#include <string>

#include "unified_api/array.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

namespace unified::fuzz {

class ValueDice {
 public:
  // One value in about `calm` is hostile.
  ValueDice(uint32_t seed, int calm) : random_(seed), calm_(calm) {}

  int64_t Below(int64_t count) {
    return static_cast<int64_t>(random_() % count);
  }
  bool OneIn(int count) { return Below(count) == 0; }
  bool IsHostile() { return OneIn(calm_); }

  // `items` must not be empty.
  template <typename Range>
  auto& Among(Range& items) {
    return items[Below(std::ssize(items))];
  }

  int64_t Int();
  int64_t HostileInt();
  int64_t Size();
  // One that only an empty tensor or a view can have.
  int64_t HugeSize();
  double Real();
  std::string Text();
  DType Type();
  Dims Sizes();

  // A vector of a few elements.
  Array Elements(DType dtype);

  // These give a value near the given one, or a new one.
  int64_t Changed(int64_t value);
  std::string Changed(std::string text);
  Dims Changed(Dims dims);
  void ChangeElement(Array& elements, int64_t i);

 private:
  void DrawElement(Array& elements, int64_t i);

  std::mt19937 random_;
  int calm_;
};

// For arrays of integers. Setting keeps the low bits.
int64_t IntAt(const Array& ints, int64_t i);
void SetIntAt(Array& ints, int64_t i, int64_t value);

// An array of `dims` in which `elements` repeat. Throws if there can be none.
Array Repeated(const Array& elements, const Dims& dims);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_OP_VALUE_DICE_H_
