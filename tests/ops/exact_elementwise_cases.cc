// Rounding, clipping, bits, NaN and infinity, and older spellings.

#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "tests/ops/elementwise_models.h"
#include "unified_api/ops/bitwise.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/rounding.h"

namespace unified::elementwise_models {
namespace {

using Complex = std::complex<double>;

OP_CASE(Rounding, SendsHalvesToEvenAndKeepsSigns) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    const Tensor x =
        Constant({-2.5, -0.5, 0.25, 1.5, 2.5, 2.75, kInf, kNan}, dtype);
    const Tensor nearest =
        Constant({-2.0, -0.0, 0.0, 2.0, 2.0, 3.0, kInf, kNan}, dtype);
    Given({x}, Model(Round)).Gives(nearest);
    Given({x}, Model(Rint)).Gives(nearest);
    Given({x}, Model(Ceil))
        .Gives({-2.0, -0.0, 1.0, 2.0, 3.0, 3.0, kInf, kNan}, dtype);
  }
  const Tensor large = Constant({0x1p51 + 0.5, 0x1p52 + 1, -1e300}, kDouble);
  Given({large}, Model(Round)).Gives({0x1p51, 0x1p52 + 1, -1e300}, kDouble);
  Given({large}, Model(Ceil)).Gives({0x1p51 + 1, 0x1p52 + 1, -1e300}, kDouble);
  Given({Counting({3})}, Model(Round)).Gives({0, 1, 2});
  Given({Constant(Complex(1, 2))}, Model(Round)).Fails({"Round", "complex64"});
}

OP_CASE(Sign, ServesEverySignedType) {
  for (const DType dtype : {kInt8, kInt16, kInt32, kInt64, kHalf, kBFloat16,
                            kFloat, kDouble, kComplex64}) {
    Given({Constant({-7, 0, 3}, dtype)}, Model(Sign)).Gives({-1, 0, 1}, dtype);
  }
  Given({Constant({-0.0, -kInf, kNan})}, Model(Sign)).Gives({0.0, -1.0, kNan});
  Given({Constant(Complex(3, -4))}, Model(Sign))
      .Within(1e-6)
      .Gives(Complex(0.6, -0.8));
}

OP_CASE(TruncateDiv, RoundsTowardsZero) {
  for (const DType dtype :
       {kInt32, kInt64, kHalf, kBFloat16, kFloat, kDouble}) {
    const std::vector inputs = {Constant({{7}, {-7}}, dtype),
                                Constant({2, -2}, dtype)};
    Given(inputs, Model(TruncateDiv)).Gives({{3, -3}, {-3, 3}}, dtype);
    Given(inputs, Model(TruncateMod)).Gives({{1, 1}, {-1, -1}}, dtype);
    Given(inputs, Model("Mod")).Gives({{1, 1}, {-1, -1}}, dtype);
  }
  for (const BinaryBuilder builder : {TruncateDiv, TruncateMod}) {
    Given({Constant({1, 2}), Constant({1, 0})}, Model(builder))
        .Fails({"Truncate", "division by zero"});
  }
  const Tensor z = Constant(Complex(1, 2));
  Given({z, z}, Model(TruncateDiv)).Fails({"TruncateDiv", "complex64"});
}

Tensor Clip(const Tensor& x, const Tensor& low, const Tensor& high) {
  return ClipByValue(x, low, high);
}

OP_CASE(ClipByValue, TakesScalarsOrWholeTensors) {
  for (const DType dtype : {kUInt8, kInt32, kInt64, kHalf, kFloat, kDouble}) {
    const Tensor x = Constant({1, 3, 5}, dtype);
    const Tensor two = Constant(2, dtype);
    Given({x, two, Constant(4, dtype)}, &Clip).Gives({2, 3, 4}, dtype);
    Given({x, Constant({0, 4, 0}, dtype), two}, &Clip).Gives({1, 4, 2}, dtype);
  }
  Given({Constant({kNan, 1.0, 9.0}), Constant(kNan), Constant(4.0)}, &Clip)
      .Gives({kNan, 1.0, 4.0});
  Given({Constant(Complex(1, 9)), Constant(Complex(2, 1)),
         Constant(Complex(4, 3))},
        &Clip)
      .Gives(Complex(2, 3));
  Given({Counting({1, 2}), Counting({2}), Constant(4)}, &Clip)
      .Fails({"ClipByValue", "must be a scalar or"});
  Given({Counting({2}), Constant(4), Counting({1})}, &Clip)
      .Fails({"ClipByValue", "[1]"});
}

OP_CASE(Bitwise, ServesEveryInteger) {
  for (const DType dtype :
       {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64}) {
    const std::vector inputs = {Constant({12, 5}, dtype),
                                Constant({{3}, {1}}, dtype)};
    Given(inputs, Model(BitwiseAnd)).Gives({{0, 1}, {0, 1}}, dtype);
    Given(inputs, Model(BitwiseOr)).Gives({{15, 7}, {13, 5}}, dtype);
    Given(inputs, Model(BitwiseXor)).Gives({{15, 6}, {13, 4}}, dtype);
    Given(inputs, Model(LeftShift)).Gives({{96, 40}, {24, 10}}, dtype);
    Given(inputs, Model(RightShift)).Gives({{1, 0}, {6, 2}}, dtype);
  }
  Given({Constant(1.0), Constant(1.0)}, Model(BitwiseOr))
      .Fails({"BitwiseOr", "float"});
}

OP_CASE(Bitwise, ClampsDistancesAndFlipsAllBits) {
  const std::vector inputs = {Constant({-3, -3}, kInt8),
                              Constant({-1, 100}, kInt8)};
  Given(inputs, Model(LeftShift)).Gives({-3, -128}, kInt8);
  Given(inputs, Model(RightShift)).Gives({-3, -1}, kInt8);
  Given({Constant({0, -6})}, Model(Invert)).Gives({-1, 5});
  Given({Constant(5, kUInt8)}, Model(Invert)).Gives(250, kUInt8);
  Given({Constant(5, kUInt64)}, Model(Invert)).Gives(~uint64_t{5}, kUInt64);
}

OP_CASE(IsFinite, AndItsKinClassifyNumbers) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    const Tensor x = Constant({-60000.0, kNan, kInf, -kInf}, dtype);
    Given({x}, Model(IsNan)).Gives({false, true, false, false});
    Given({x}, Model(IsInf)).Gives({false, false, true, true});
    Given({x}, Model(IsFinite)).Gives({true, false, false, false});
  }
}

OP_CASE(GuardedArithmetic, GivesZeroInPlaceOfNan) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    const Tensor guard = Constant({0, 0, 0, 2}, dtype);
    const Tensor other = Constant({0.0, kInf, kNan, 4.0}, dtype);
    Given({other, guard}, Model(DivNoNan)).Gives({0, 0, 0, 2}, dtype);
    Given({other, guard}, Model(MulNoNan)).Gives({0, 0, 0, 8}, dtype);
    Given({guard, other}, Model(Xdivy)).Gives({0.0, 0.0, 0.0, 0.5}, dtype);
    Given({guard, other}, Model(Xlogy))
        .Within(tolerance)
        .Gives({0.0, 0.0, 0.0, std::log(16)}, dtype);
    Given({guard, other}, Model(Xlog1py))
        .Within(tolerance)
        .Gives({0.0, 0.0, 0.0, std::log(25)}, dtype);
  }
  Given({Constant(Complex(2, 4)), Constant({Complex(0, 0), Complex(0, 2)})},
        Model(DivNoNan))
      .Gives({Complex(0, 0), Complex(2, -1)});
}

OP_CASE(CheckNumerics, FailsEvenIfItsResultIsUnused) {
  const auto passed = [](const Tensor& x) { return CheckNumerics(x, "loss"); };
  const auto unused = [](const Tensor& x) {
    CheckNumerics(x, "loss");
    return x;
  };
  const auto with_signs = [](const Tensor& x) {
    return RawOp("CheckNumericsV2").Input(x).Attr("message", "loss").Run();
  };
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    const Tensor finite = Counting({2, 3}, dtype);
    Given({finite}, passed).Gives(finite);
    Given({finite}, with_signs).Gives(finite);
    Given({Constant({1.0, kNan}, dtype)}, unused)
        .Fails({"loss : Tensor had NaN values"});
    const Tensor both = Constant({kNan, -kInf}, dtype);
    Given({both}, passed).Fails({"had Inf and NaN values"});
    Given({both}, with_signs).Fails({"had -Inf and NaN values"});
  }
  Given({Constant(1e300, kDouble)}, passed).Gives(1e300, kDouble);
}

OP_CASE(Select, PicksElementsRowsOrEverything) {
  const Tensor t = Constant({{1, 2}, {3, 4}});
  const Tensor e = Constant({{5, 6}, {7, 8}});
  const auto select = Model("Select");
  Given({Constant(false), t, e}, select).Gives(e);
  Given({Constant({true, false}), t, e}, select).Gives({{1, 2}, {7, 8}});
  Given({Constant({{true, false}, {false, true}}), t, e}, select)
      .Gives({{1, 6}, {7, 4}});
  Given({Constant({true, false}), Constant({"a", "b"}), Constant({"c", "d"})},
        select)
      .Gives({"a", "d"});
  Given({Constant({true}), Counting({1, 0}), Counting({1, 0})}, select)
      .Gives(Counting({1, 0}));

  Given({Constant(true), t, Counting({2})}, select)
      .Fails({"Select", "one shape"});
  Given({Constant({true}), t, e}, select).Fails({"condition", "[1]"});
  Given({Constant({{true, false}}), t, e}, select).Fails({"condition"});
  Given({Constant({true}), Constant(1), Constant(2)}, select)
      .Fails({"condition"});
}

OP_CASE(OlderSpellings, MeanTheSame) {
  const Tensor x = Constant({{0.5, 4.0}});
  Given({x}, Model("Inv")).Gives({{2.0, 0.25}});
  Given({x}, Model("Snapshot")).Gives(x);
  Given({x}, Model("PreventGradient")).Gives(x);
  Given({Counting({1, 2, 2}), Constant({10, 20})}, Model("BiasAddV1"))
      .Gives({{{10, 21}, {12, 23}}});
}

}  // namespace
}  // namespace unified::elementwise_models
