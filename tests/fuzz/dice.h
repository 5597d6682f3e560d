// Quick random choices that follow from a seed, for mutators and drawn feeds.

#ifndef UNIFIED_API_TESTS_FUZZ_DICE_H_
#define UNIFIED_API_TESTS_FUZZ_DICE_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace unified::fuzz {

class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  uint64_t Bits() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  // `bound` must be positive.
  int Below(int64_t bound) { return static_cast<int>(Bits() % bound); }
  bool OneIn(int count) { return Below(count) == 0; }

  // There must be at least one item.
  template <typename Items>
  auto& Among(Items& items) {
    return items[Below(std::ssize(items))];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> items) {
    return items.begin()[Below(std::ssize(items))];
  }

  // A number at which sizes, indexes and counts tend to break.
  int64_t EdgeNumber() {
    if (!OneIn(3)) return Below(9) - 2;
    const auto power = static_cast<int64_t>(
        (uint64_t{1} << OneOf({4, 5, 6, 7, 8, 16, 20, 31, 32, 57, 62, 63})) -
        Below(2));
    return OneIn(4) ? ~power : power;
  }

 private:
  uint64_t state_;
};

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_DICE_H_
