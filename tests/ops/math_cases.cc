#include <cmath>
#include <complex>

#include "tests/ops/elementwise_models.h"
#include "unified_api/ops/math.h"

namespace unified::elementwise_models {
namespace {

using Complex = std::complex<double>;

OP_CASE(Math, MatchesTheCLibrary) {
  CheckReal(Sqrt, [](double x) { return std::sqrt(x); });
  CheckReal(Rsqrt, [](double x) { return std::pow(x, -0.5); });
  CheckReal(Reciprocal, [](double x) { return 1 / x; });
  CheckReal(Exp, [](double x) { return std::exp(x); });
  CheckReal(Log, [](double x) { return std::log(x); });
  CheckReal(Sin, [](double x) { return std::sin(x); });
  CheckReal(Cos, [](double x) { return std::cos(x); });
  CheckReal(Tanh, [](double x) { return std::tanh(x); });
  CheckReal(Sigmoid, [](double x) { return (1 + std::tanh(x / 2)) / 2; });
  CheckReal(Erf, [](double x) { return std::erf(x); });
  CheckReal(Floor, [](double x) { return std::floor(x); });
}

OP_CASE(Math, ServesComplexNumbers) {
  const auto check = [](UnaryBuilder builder, Complex x, Complex expected) {
    for (const DType dtype : {kComplex64, kComplex128}) {
      Given({Constant(x, dtype)}, Model(builder))
          .Within(1e-6)
          .Gives(expected, dtype);
    }
  };
  check(Neg, {1, -2}, {-1, 2});
  check(Square, {1, 2}, {-3, 4});
  check(Sqrt, {-3, 4}, {1, 2});
  check(Rsqrt, {-3, 4}, {0.2, -0.4});
  check(Reciprocal, {1, 2}, {0.2, -0.4});
  check(Exp, {0, 1}, {std::cos(1), std::sin(1)});
  check(Log, {3, 4}, {std::log(5), std::atan2(4, 3)});
  check(Sin, {0, 1}, {0, std::sinh(1)});
  check(Cos, {0, 1}, {std::cosh(1), 0});
  check(Tanh, {0, 1}, {0, std::tan(1)});
  check(Sigmoid, {0, 1}, {0.5, std::tan(0.5) / 2});
}

OP_CASE(Math, ChangesSigns) {
  for (const DType dtype :
       {kInt8, kInt16, kInt32, kInt64, kHalf, kBFloat16, kFloat, kDouble}) {
    const Tensor x = Constant({-3, 5}, dtype);
    Given({x}, Model(Neg)).Gives({3, -5}, dtype);
    Given({x}, Model(Abs)).Gives({3, 5}, dtype);
    Given({x}, Model(Square)).Gives({9, 25}, dtype);
  }
  Given({Constant({0.0, -0.0})}, Model(Neg)).Gives({-0.0, 0.0});
  Given({Constant(-128, kInt8)}, Model(Abs)).Gives(-128, kInt8);
}

OP_CASE(Sigmoid, DoesNotOverflow) {
  for (const DType dtype : {kFloat, kDouble}) {
    Given({Constant({-kInf, -1000.0, 0.0, 1000.0}, dtype)}, Model(Sigmoid))
        .Gives({0.0, 0.0, 0.5, 1.0}, dtype);
  }
}

OP_CASE(Math, RefusesIntegersWhereResultsAreFractions) {
  Given({Constant(4)}, Model(Sqrt)).Fails({"Sqrt", "int32"});
  Given({Constant(4)}, Model(Reciprocal))
      .Fails({"Reciprocal", "int32", "cast"});
}

}  // namespace
}  // namespace unified::elementwise_models
