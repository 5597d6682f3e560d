#include "unified_api/dlpack.h"

#include <dlpack/dlpack.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>

#include "tests/support/matchers.h"

namespace unified {
namespace {

TEST(DLPack, EveryNumericDTypeGoesOutAndBackInTheSameMemory) {
  for (const auto& [dtype, code, bits] : {std::tuple{kBool, 6, 8},
                                          {kInt8, 0, 8},
                                          {kInt16, 0, 16},
                                          {kInt32, 0, 32},
                                          {kInt64, 0, 64},
                                          {kUInt8, 1, 8},
                                          {kUInt16, 1, 16},
                                          {kUInt32, 1, 32},
                                          {kUInt64, 1, 64},
                                          {kHalf, 2, 16},
                                          {kFloat, 2, 32},
                                          {kDouble, 2, 64},
                                          {kBFloat16, 4, 16},
                                          {kComplex64, 5, 64},
                                          {kComplex128, 5, 128}}) {
    SCOPED_TRACE(dtype);
    Array array = *Array::Allocate(dtype, {2, 3});
    std::memset(array.mutable_data(), 1, array.byte_size());
    DLPackPtr exported = *ToDLPack(array);
    EXPECT_EQ(exported->dl_tensor.dtype.code, code);
    EXPECT_EQ(exported->dl_tensor.dtype.bits, bits);
    EXPECT_EQ(exported->dl_tensor.strides[0], 3);
    const Array back = *FromDLPack(std::move(exported));
    EXPECT_EQ(back.dtype(), dtype);
    EXPECT_EQ(back.shape(), array.shape());
    EXPECT_EQ(back.data(), array.data());
    EXPECT_TRUE(back.buffer()->is_borrowed());
  }
}

class DLPackImport : public testing::Test {
 protected:
  absl::Status Import() { return FromDLPack(DLPackPtr(&managed_)).status(); }

  std::array<float, 6> data_ = {};
  std::array<int64_t, 3> shape_ = {2, 1, 3};
  std::array<int64_t, 3> strides_ = {3, 99, 1};
  DLManagedTensor managed_ = {{data_.data(),
                               {kDLCPU, 0},
                               3,
                               {kDLFloat, 32, 1},
                               shape_.data(),
                               strides_.data(),
                               0}};
  DLTensor& tensor_ = managed_.dl_tensor;
};

TEST_F(DLPackImport, AnyByteButZeroIsTrue) {
  using Bytes = std::array<uint8_t, 6>;
  Bytes given = {0, 1, 2, 255, 128, 0};
  tensor_.data = given.data();
  tensor_.dtype = {6, 8, 1};
  const Array flags = *FromDLPack(DLPackPtr(&managed_));
  Bytes taken;
  std::memcpy(taken.data(), flags.data(), taken.size());
  EXPECT_EQ(taken, (Bytes{0, 1, 1, 1, 1, 0}));
  EXPECT_EQ(given[2], 2);
}

TEST_F(DLPackImport, NeedsDenseStridesWhereTheyMatter) {
  EXPECT_OK(Import());
  strides_ = {1, 1, 2};
  EXPECT_FAILS(Import(), kInvalidArgument, "strides [1,1,2]");
  shape_[1] = 0;
  tensor_.data = nullptr;
  EXPECT_OK(Import());
}

TEST_F(DLPackImport, RefusesWhatArraysCannotBe) {
  tensor_.data = nullptr;
  EXPECT_FAILS(Import(), kInvalidArgument, "24 bytes");
  shape_[0] = -1;
  EXPECT_FAILS(Import(), kInvalidArgument, "full shape");
  tensor_.shape = nullptr;
  EXPECT_FAILS(Import(), kInvalidArgument, "no valid shape");
  tensor_.dtype.lanes = 4;
  EXPECT_FAILS(Import(), kInvalidArgument, "4 lanes");
  tensor_.device.device_type = kDLCUDA;
  EXPECT_FAILS(Import(), kInvalidArgument, "host memory");
}

}  // namespace
}  // namespace unified
