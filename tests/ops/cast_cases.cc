#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops.h"

namespace unified {
namespace {

auto CastTo(DType dtype) {
  return [dtype](const Tensor& x) { return Cast(x, dtype); };
}

OP_CASE(Cast, ConvertsBetweenAllNumbers) {
  static constexpr auto kNumbers = {
      kInt8,   kInt16, kInt32,    kInt64, kUInt8,  kUInt16,    kUInt32,
      kUInt64, kHalf,  kBFloat16, kFloat, kDouble, kComplex64, kComplex128};
  for (const DType from : kNumbers) {
    std::vector<Tensor> expected = {Constant({false, true, true})};
    for (const DType to : kNumbers)
      expected.push_back(Constant({0, 1, 100}, to));
    Given({Constant({0, 1, 100}, from)}, [&](const Tensor& x) {
      std::vector<Tensor> results = {Cast(x, kBool)};
      for (const DType to : kNumbers) results.push_back(Cast(x, to));
      return results;
    }).GivesAll(expected);
    Given({Constant({true, false})}, CastTo(from)).Gives({1, 0}, from);
  }
}

OP_CASE(Cast, LosesWhatDoesNotFit) {
  Given({Constant({2.75, -2.75, 1e10})}, CastTo(kInt32))
      .Gives({2, -2, std::numeric_limits<int32_t>::max()});
  Given({Constant({300, -1})}, CastTo(kUInt8)).Gives({44, 255}, kUInt8);
  Given({Constant({2049, 2051})}, CastTo(kHalf)).Gives({2048, 2052}, kHalf);
  Given({Constant(std::complex(1.5, 2.0))}, CastTo(kDouble))
      .Gives(1.5, kDouble);
}

OP_CASE(Cast, KeepsTheDigitsOfANumber) {
  Given({}, [] { return Cast(0.1, kDouble); }).Gives(0.1, kDouble);
}

OP_CASE(Cast, TruncatesIfAsked) {
  const auto check = [](const Tensor& x, const Literal& expected, DType dtype) {
    Given({x}, [&](const Tensor& t) {
      return RawOp("Cast")
          .Input(t)
          .Attr("DstT", dtype)
          .Attr("Truncate", true)
          .Run();
    }).Gives(expected, dtype);
  };
  constexpr double kAlmostTwo = 2 - 0x1p-40;
  constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
  check(Constant({1.9999, -1.9999, kNaN}), {2 - 0x1p-7, 0x1p-7 - 2, kNaN},
        kBFloat16);
  check(Constant(1.9999), 2 - 0x1p-10, kHalf);
  check(Constant(kAlmostTwo, kDouble), 2 - 0x1p-23, kFloat);
  check(Constant(std::complex(1.0, kAlmostTwo), kComplex128),
        std::complex(1.0, 2 - 0x1p-23), kComplex64);
  check(Constant(kAlmostTwo, kDouble), 2, kBFloat16);
  check(Constant(0.1F), 0.1F, kDouble);
}

OP_CASE(Cast, LeavesStringsAlone) {
  Given({Constant("7")}, CastTo(kString)).Gives("7");
  Given({Constant("7")}, CastTo(kInt32))
      .Fails({"string", "int32"}, absl::StatusCode::kUnimplemented);
}

OP_CASE(Bitcast, KeepsTheBytes) {
  const auto to = [](DType dtype) {
    return [dtype](const Tensor& x) { return Bitcast(x, dtype); };
  };
  Given({Constant({1.0, -2.0})}, to(kUInt32))
      .Gives({0x3F800000, 0xC0000000}, kUInt32);
  Given({Constant(0x3C00, kUInt16)}, to(kHalf)).Gives(1, kHalf);
  Given({Constant({0x04030201})}, to(kUInt8)).Gives({{1, 2, 3, 4}}, kUInt8);
  Given({Constant({{1.0, 2.0}})}, to(kComplex64))
      .Gives({std::complex(1.0, 2.0)});
  Given({Counting({0, 4}, kInt8)}, to(kInt32)).Gives(Counting({0}));
  Given({Counting({3}, kInt8)}, to(kInt32)).Fails({"Bitcast", "size 4", "[3]"});
  Given({Constant(1)}, to(kInt64)).Fails({"Bitcast", "size 2"});
}

}  // namespace
}  // namespace unified
