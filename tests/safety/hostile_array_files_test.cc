// Files of arrays that would take far more memory than their size.

#include <cstdint>
#include <string>

#include "core/status.h"
#include "formats/array_files.h"
#include "formats/checkpoint/coding.h"
#include "formats/npy.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

absl::StatusOr<NamedArrays> WithHeader(const std::string& header) {
  const std::string file = Cat(BytesOf(uint64_t{header.size()}), header, "b");
  return ParseSafetensors(ByteSource(file));
}

TEST(HostileSafetensors, WhatIsNotAnArraysFieldIsPassedOver) {
  const std::string deep = std::string(100000, '[') + std::string(100000, ']');
  const NamedArrays arrays = OrThrow(WithHeader(
      Cat(R"({"__metadata__": [{"shape": [5]}, )", deep,
          R"(], "x": {"dtype": "U8", "shape": [1], "data_offsets": [0, 1],)",
          R"( "more": {"dtype": "F32", "shape": [2]}, "deep": )", deep, "}}")));
  ASSERT_EQ(arrays.size(), 1);
  EXPECT_IDENTICAL(Tensor(arrays[0].second), Constant({98}, kUInt8));
}

TEST(HostileSafetensors, AShapeIsOnlyAListOfSizes) {
  for (const char* shape : {"1", "[[1]]", "[1, {}]", "[1.0]", "[null, 1]",
                            R"(["1"])", "[9223372036854775808]"}) {
    EXPECT_FAILS(WithHeader(Cat(R"({"x": {"dtype": "U8", "shape": )", shape,
                                R"(, "data_offsets": [0, 1]}})")),
                 kInvalidArgument, "'x'", "its shape must be a list");
  }
}

TEST(HostileNpy, StringsAreNotPaddedPastTheLimit) {
  Array strings = OrThrow(Array::Allocate(kString, {2000}));
  strings.mutable_values<std::string>()[0].assign(2000, 'x');
  const Runtime runtime({.limits = {.tensor_bytes = 1 << 20}});
  EXPECT_FAILS(SerializeNpy(strings), kResourceExhausted, "padded",
               "tensor_bytes");
}

TEST(HostileNpz, ALongNameIsNotTakenForItsStart) {
  const Scratch scratch;
  // The low byte of its length would end it after "data.pkl".
  const std::string name = "data.pkl" + std::string(252, 'x');
  ASSERT_OK(SaveNpz(scratch.Path("a.npz"), {{name, Constant(1).array()}}));
  EXPECT_EQ(OrThrow(LoadNpz(scratch.Path("a.npz"))).at(0).first, name);
}

}  // namespace
}  // namespace unified
