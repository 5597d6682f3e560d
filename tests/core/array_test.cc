#include "unified_api/array.h"

#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "core/status.h"
#include "tests/support/matchers.h"
#include "unified_api/literal.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

std::string Printed(const Literal& literal, DType dtype = DType::kInvalid) {
  return Cat(*literal.ToArray(dtype));
}

TEST(Array, IsAlignedAtEverySize) {
  for (const int64_t size : {0, 1, 1000, 100'000, 5'000'000}) {
    const Array array = *Array::Allocate(kUInt8, {size});
    EXPECT_EQ(reinterpret_cast<uintptr_t>(array.data()) % Buffer::kAlignment,
              0);
  }
}

TEST(Array, RefusesWhatCannotBeStored) {
  EXPECT_FAILS(Array::Allocate(kFloat, {kAny}), kInvalidArgument, "full shape");
  EXPECT_FAILS(Array::Allocate(DType::kResource, {}), kUnimplemented,
               "resource");
  EXPECT_FAILS(Array::Allocate(kDouble, {int64_t{1} << 50}), kResourceExhausted,
               "tensor_bytes");
  EXPECT_FAILS(Array::CopyOf<float>({1, 2, 3}, {2, 2}), kInvalidArgument,
               "[2,2]", "3 elements");
}

TEST(Array, BorrowsWithoutCopyingAndReleasesOnce) {
  std::array<float, 2> memory = {1, 2};
  int releases = 0;
  const auto borrow = [&](const Shape& shape) {
    return Array::Borrow(kFloat, shape, memory.data(), sizeof memory,
                         [&] { ++releases; });
  };
  {
    const Array array = *borrow({2});
    const Array snapshot = *array.Snapshot();
    memory[0] = 5;
    EXPECT_THAT(array.values<float>(), ElementsAre(5, 2));
    EXPECT_THAT(snapshot.values<float>(), ElementsAre(1, 2));
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
  EXPECT_FAILS(borrow({3}), kInvalidArgument, "12 bytes");
  EXPECT_EQ(releases, 2);
}

TEST(Array, IsReinterpretedOnlyAtTheSameSize) {
  const Array one = *Array::CopyOf<float>({1}, {});
  EXPECT_THAT(one.Reinterpreted(kInt32, {1})->values<int32_t>(),
              ElementsAre(0x3f800000));
  EXPECT_FAILS(one.Reinterpreted(kDouble, {}), kInvalidArgument,
               "cannot be read as");
  EXPECT_FAILS(Array::Allocate(kUInt8, {sizeof(std::string)})
                   ->Reinterpreted(kString, {}),
               kInvalidArgument, "string");
}

TEST(Array, PrintsReadably) {
  EXPECT_EQ(Printed(0.1), "float32[] 0.1");
  EXPECT_EQ(Printed({0.1, 65504.0}, kHalf), "float16[2] [0.1, 65500]");
  EXPECT_EQ(Printed({{1, -20}, {300, 4}}),
            "int32[2,2]\n[[  1, -20],\n [300,   4]]");
  EXPECT_EQ(Printed({65, 66}, kInt8), "int8[2] [65, 66]");
  EXPECT_EQ(Printed({"it's", "\n"}), R"(string[2] ['it\'s', '\n'])");
  EXPECT_EQ(Printed(std::complex<float>(1, -2)), "complex64[] 1-2j");
  EXPECT_EQ(Cat(*Array::Allocate(kBool, {0, 3})), "bool[0,3] []");
  EXPECT_EQ(Cat(*Array::CopyOf<int32_t>(std::vector(1000, 7), {1000})),
            "int32[1000] [7, 7, 7, ..., 7, 7, 7]");
}

TEST(Literal, TakesTheWidestDefaultDType) {
  EXPECT_EQ(Printed({true, false}), "bool[2] [true, false]");
  EXPECT_EQ(Printed({1, int64_t{1} << 40}), "int64[2] [1, 1099511627776]");
  EXPECT_EQ(Printed({1, 2.5}), "float32[2] [1, 2.5]");
  EXPECT_EQ(Printed({{1}, {2}}), "int32[2,1]\n[[1],\n [2]]");
  EXPECT_EQ(Printed({}), "float32[0] []");
}

TEST(Literal, RefusesRaggedAndMixedLists) {
  EXPECT_FAILS(Literal({{1, 2}, {3}}).ToArray(), kInvalidArgument, "ragged",
               "1 item", "2 items");
  EXPECT_FAILS(Literal({1, {2, 3}}).ToArray(), kInvalidArgument, "ragged");
  EXPECT_FAILS(Literal({1, "a"}).ToArray(), kInvalidArgument, "number 1",
               "string");
  EXPECT_FAILS(Literal("a").ToArray(kFloat), kInvalidArgument, "'a'",
               "float32");
}

TEST(Scalar, ConvertsOnlyWithoutLoss) {
  EXPECT_OK(Scalar(2.0).ToArray(kInt8));
  EXPECT_OK(Scalar(0.1).ToArray(kBFloat16));
  EXPECT_OK(Scalar(std::numeric_limits<double>::infinity()).ToArray(kHalf));
  EXPECT_OK(Scalar(std::numeric_limits<double>::quiet_NaN()).ToArray(kFloat));
  EXPECT_OK(Scalar(std::numeric_limits<uint64_t>::max()).ToArray(kUInt64));
  const std::vector<std::pair<Scalar, DType>> lossy = {
      {0.5, kInt32},
      {256, kUInt8},
      {-1, kUInt64},
      {2, kBool},
      {16'777'217, kFloat},
      {1e39, kFloat},
      {1e-9, kHalf},
      {0x1p63, kInt64},
      {std::complex<float>(0, 1), kFloat},
      {std::numeric_limits<double>::quiet_NaN(), kInt32}};
  for (const auto& [number, dtype] : lossy) {
    EXPECT_FAILS(number.ToArray(dtype), kInvalidArgument, "without loss",
                 DTypeName(dtype));
  }
}

}  // namespace
}  // namespace unified
