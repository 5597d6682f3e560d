// Special functions, complex numbers, and the gradient ops of functions.

#include <cmath>
#include <complex>
#include <numbers>

#include "tests/ops/elementwise_models.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/elementwise_grad.h"
#include "unified_api/ops/smooth_activation.h"
#include "unified_api/ops/special_math.h"

namespace unified::elementwise_models {
namespace {

using Complex = std::complex<double>;
using std::numbers::egamma;
using std::numbers::ln2;
using std::numbers::pi;

OP_CASE(SpecialMath, MatchesTheCLibrary) {
  CheckReal(Expm1, [](double x) { return std::expm1(x); }, -2);
  CheckReal(Log1p, [](double x) { return std::log1p(x); }, -0.75);
  CheckReal(Tan, [](double x) { return std::tan(x); });
  CheckReal(Asin, [](double x) { return std::asin(x); }, -1, 0.125);
  CheckReal(Acos, [](double x) { return std::acos(x); }, -1, 0.125);
  CheckReal(Atan, [](double x) { return std::atan(x); }, -2);
  CheckReal(Sinh, [](double x) { return std::sinh(x); }, -2);
  CheckReal(Cosh, [](double x) { return std::cosh(x); }, -2);
  CheckReal(Asinh, [](double x) { return std::asinh(x); }, -2);
  CheckReal(Acosh, [](double x) { return std::acosh(x); });
  CheckReal(Atanh, [](double x) { return std::atanh(x); }, -1, 0.125);
  CheckReal(Erfc, [](double x) { return std::erfc(x); }, -2);
  CheckReal(Lgamma, [](double x) { return std::lgamma(x); }, -2);
  Given({Counting({0, 2}, kFloat)}, Model(Expm1))
      .Gives(Counting({0, 2}, kFloat));
  Given({Constant(1)}, Model(Tan)).Fails({"Tan", "int32"});
}

OP_CASE(SpecialMath, ServesComplexNumbers) {
  const auto check = [](UnaryBuilder builder, Complex x, Complex expected) {
    for (const DType dtype : {kComplex64, kComplex128}) {
      Given({Constant(x, dtype)}, Model(builder))
          .Within(1e-6)
          .Gives(expected, dtype);
    }
  };
  const Complex z(0.25, -0.375);
  const Complex tiny(1e-20, -2e-20);
  for (const Complex x : {z, 4.0 * z}) {
    check(Expm1, x, std::exp(x) - 1.0);
    check(Log1p, x, std::log(x + 1.0));
  }
  check(Expm1, tiny, tiny);
  check(Log1p, tiny, tiny);
  check(Tan, z, std::sin(z) / std::cos(z));
  check(Sinh, z, (std::exp(z) - std::exp(-z)) / 2.0);
  check(Cosh, z, (std::exp(z) + std::exp(-z)) / 2.0);
  check(Asin, std::sin(z), z);
  check(Acos, std::cos(z), z);
  check(Atan, std::tan(z), z);
  check(Asinh, std::sinh(z), z);
  check(Acosh, std::cosh(z), z);
  check(Atanh, std::tanh(z), z);
}

OP_CASE(Erfinv, InvertsErf) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    Given({Constant({0.0, 0.5, -0.5, 1.0, -1.0, 1.5, kNan}, dtype)},
          Model(Erfinv))
        .Within(tolerance)
        .Gives({0.0, 0.4769362762044699, -0.4769362762044699, kInf, -kInf, kNan,
                kNan},
               dtype);
  }
  Given({Constant({std::erf(1e-200), std::erf(1e-7), std::erf(0.3),
                   std::erf(1.0), 1 - 0x1p-53},
                  kDouble)},
        Model(Erfinv))
      .Within(1e-15)
      .Gives({1e-200, 1e-7, 0.3, 1.0, 5.8635847487551676}, kDouble);
}

OP_CASE(Digamma, HasItsKnownValuesAndPoles) {
  const double at_half = -egamma - 2 * ln2;
  double at_twenty = -egamma;
  for (int k = 1; k < 20; ++k) at_twenty += 1.0 / k;
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    Given({Constant({1.0, 0.5, -0.5, -0.75, 20.0, kInf}, dtype)},
          Model(Digamma))
        .Within(tolerance, 2e-15)
        .Gives({-egamma, at_half, at_half + 2, at_half - ln2 - pi / 2 + 4.0 / 3,
                at_twenty, kInf},
               dtype);
    Given({Constant({0.0, -3.0, -kInf, kNan}, dtype)}, Model(Digamma))
        .Gives({kNan, kNan, kNan, kNan}, dtype);
  }
}

OP_CASE(Atan2, FindsTheQuadrant) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    Given({Constant({{1}, {-1}}, dtype), Constant({1, 0, -1}, dtype)},
          Model(Atan2))
        .Within(tolerance)
        .Gives({{pi / 4, pi / 2, 3 * pi / 4}, {-pi / 4, -pi / 2, -3 * pi / 4}},
               dtype);
  }
}

OP_CASE(Complex, JoinsAndSplitsParts) {
  for (const auto& [whole, part] :
       {std::pair{kComplex64, kFloat}, {kComplex128, kDouble}}) {
    const Tensor z = Constant({Complex(3, 4), Complex(-3, 4)}, whole);
    Given({Constant({3, -3}, part), Constant(4, part)}, Model(MakeComplex))
        .Gives(z);
    Given({z}, Model(Real)).Gives({3, -3}, part);
    Given({z}, Model(Imag)).Gives({4, 4}, part);
    Given({z}, Model(ComplexAbs)).Gives({5, 5}, part);
    Given({z}, Model(Angle))
        .Within(1e-6)
        .Gives({std::acos(0.6), std::acos(-0.6)}, part);
    Given({z}, Model(Conj)).Gives({Complex(3, -4), Complex(-3, -4)}, whole);
  }
  Given({Constant(Complex(3e30, 4e30), kComplex64)}, Model(ComplexAbs))
      .Within(1e-6)
      .Gives(5e30);
}

OP_CASE(Complex, RefusesPartsOfAnotherPrecision) {
  const Tensor x = Constant(1, kDouble);
  Given({x, x}, Model("Complex"))
      .Fails({"Tout must be complex128", "complex64"});
  Given({Constant(1, kComplex128)}, Model("Real"))
      .Fails({"Real", "Tout must be"});
  Given({x}, Model(Real)).Fails({"Real"});
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

OP_CASE(SmoothActivations, FollowTheirDefinitions) {
  CheckReal(Elu, [](double x) { return x < 0 ? std::exp(x) - 1 : x; }, -2);
  CheckReal(
      Selu,
      [](double x) {
        return 1.0507009873554805 *
               (x < 0 ? 1.6732632423543772 * (std::exp(x) - 1) : x);
      },
      -2);
  CheckReal(Softplus, [](double x) { return -std::log(Logistic(-x)); }, -2);
  CheckReal(Softsign, [](double x) { return x / (1 + std::abs(x)); }, -2);
  Given({Constant({-kInf, -50.0, 1000.0, kInf, kNan})}, Model(Softplus))
      .Within(1e-6)
      .Gives({0.0, std::exp(-50), 1000.0, kInf, kNan});
}

OP_CASE(ActivationGradients, ScaleByTheSlope) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    const std::vector inputs = {Constant({4, 4, 4, 4}, dtype),
                                Constant({-0.5, 0.0, 1.0, 6.0}, dtype)};
    Given(inputs, Model(ReluGrad)).Gives({0, 0, 4, 4}, dtype);
    Given(inputs, Model(Relu6Grad)).Gives({0, 0, 4, 0}, dtype);
    Given(inputs, [](const Tensor& dy, const Tensor& x) {
      return LeakyReluGrad(dy, x, 0.25F);
    }).Gives({1, 1, 4, 4}, dtype);
    Given(inputs, Model(EluGrad)).Gives({2, 4, 4, 4}, dtype);
    constexpr double kScaled = 4 * 1.0507009873554805;
    Given(inputs, Model(SeluGrad))
        .Within(tolerance)
        .Gives({kScaled * 1.6732632423543772 - 2, kScaled, kScaled, kScaled},
               dtype);
    Given(inputs, Model(SoftplusGrad))
        .Within(tolerance)
        .Gives({4 * Logistic(-0.5), 2.0, 4 * Logistic(1), 4 * Logistic(6)},
               dtype);
    Given(inputs, Model(SoftsignGrad))
        .Within(tolerance)
        .Gives({16.0 / 9, 4.0, 1.0, 4.0 / 49}, dtype);
  }
  Given({Constant({5, 5}, kUInt8), Constant({0, 2}, kUInt8)}, Model(ReluGrad))
      .Gives({0, 5}, kUInt8);
  Given({Constant(kNan), Constant(-1.0)}, Model(ReluGrad)).Gives(kNan);
  Given({Counting({2}), Counting({3})}, Model(ReluGrad))
      .Fails({"ReluGrad", "[2]", "[3]"});
}

OP_CASE(FunctionGradients, WorkFromTheResult) {
  for (const auto& [dtype, tolerance] : kFloatingTypes) {
    const std::vector inputs = {Constant(0.5, dtype), Constant(16, dtype)};
    Given(inputs, Model(TanhGrad)).Gives(12, dtype);
    Given(inputs, Model(SigmoidGrad)).Gives(4, dtype);
    Given(inputs, Model(SqrtGrad)).Gives(16, dtype);
    Given(inputs, Model(RsqrtGrad)).Gives(-1, dtype);
    Given(inputs, Model(ReciprocalGrad)).Gives(-4, dtype);
    Given(inputs, Model("InvGrad")).Gives(-4, dtype);
  }
  for (const BinaryBuilder builder : {SqrtGrad, RsqrtGrad, ReciprocalGrad}) {
    Given({Constant({0.0, kInf}), Constant({0.0, 0.0})}, Model(builder))
        .Gives({0.0, 0.0});
  }
  Given({Constant({1.0, 2.0}), Constant({1.0})}, Model(TanhGrad))
      .Fails({"TanhGrad", "one shape"});
}

OP_CASE(FunctionGradients, ConjugateWhereTensorFlowDoes) {
  const auto check = [](BinaryBuilder builder, Complex expected) {
    Given({Constant(Complex(1, 2)), Constant(Complex(3, 5))}, Model(builder))
        .Within(1e-6)
        .Gives(expected);
  };
  check(TanhGrad, {32, 8});
  check(SigmoidGrad, {22, 14});
  check(SqrtGrad, {-0.7, 1.1});
  check(RsqrtGrad, {21.5, 24.5});
  check(ReciprocalGrad, {-11, 27});
}

}  // namespace
}  // namespace unified::elementwise_models
