#include "unified_api/dtype.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "gtest/gtest.h"

namespace unified {
namespace {

// Every finite value must read back, and each midpoint must go to the even
// side.
template <typename T>
void ExpectRoundsToNearestEven(uint16_t infinity) {
  for (uint16_t bits = 0; bits + 1 < infinity; ++bits) {
    const auto low = static_cast<float>(T{bits});
    const auto high = static_cast<float>(T{static_cast<uint16_t>(bits + 1)});
    const float middle = low + (high - low) / 2;
    ASSERT_EQ(T::FromFloat(low).bits, bits);
    ASSERT_EQ(T::FromFloat(-low).bits, bits | 0x8000);
    ASSERT_EQ(T::FromFloat(middle).bits, bits + bits % 2);
    ASSERT_EQ(T::FromFloat(std::nextafter(middle, low)).bits, bits);
    ASSERT_EQ(T::FromFloat(std::nextafter(middle, high)).bits, bits + 1);
  }
  EXPECT_EQ(T::FromFloat(std::numeric_limits<float>::max()).bits, infinity);
  EXPECT_TRUE(std::isinf(static_cast<float>(T{infinity})));
  const auto barely_nan = std::bit_cast<float>(uint32_t{0x7f80'0001});
  EXPECT_TRUE(std::isnan(static_cast<float>(T::FromFloat(barely_nan))));
}

TEST(Half, RoundsToNearestEven) {
  ExpectRoundsToNearestEven<Half>(0x7c00);
  EXPECT_EQ(static_cast<float>(Half{0x3c00}), 1.0F);
  EXPECT_EQ(static_cast<float>(Half{1}), 0x1p-24F);
  EXPECT_EQ(Half::FromFloat(65519.0F).bits, 0x7bff);
  EXPECT_EQ(Half::FromFloat(65520.0F).bits, 0x7c00);
}

TEST(BFloat16, RoundsToNearestEven) {
  ExpectRoundsToNearestEven<BFloat16>(0x7f80);
  EXPECT_EQ(static_cast<float>(BFloat16{0x3f80}), 1.0F);
}

TEST(DType, HasNamesAndSizes) {
  EXPECT_EQ(DTypeName(kHalf), "float16");
  EXPECT_EQ(DTypeName(static_cast<DType>(101)), "float32_ref");
  EXPECT_EQ(DTypeName(static_cast<DType>(-3)), "dtype_-3");
  EXPECT_EQ(ParseDType("double"), kDouble);
  EXPECT_EQ(ParseDType("uint16"), kUInt16);
  EXPECT_EQ(ParseDType("unknown"), std::nullopt);
  EXPECT_EQ(ElementSize(kComplex128), 16);
  EXPECT_EQ(ElementSize(DType::kVariant), 0);
}

}  // namespace
}  // namespace unified
