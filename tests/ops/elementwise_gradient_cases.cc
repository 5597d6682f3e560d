// The gradients of the elementwise ops.

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/activation.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/losses.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rounding.h"
#include "unified_api/ops/special_math.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

Tensor Doubles(const Literal& values) { return Constant(values, kDouble); }

// Numbers between 0.2 and 0.8, in which most functions are smooth.
Tensor Inner(const Shape& shape, DType dtype = kDouble, int seed = 0) {
  const Tensor real = 0.5 + 0.3 * Noise(shape, kDouble, seed);
  if (!IsComplex(dtype)) return Cast(real, dtype);
  return MakeComplex(real, Inner(shape, kDouble, seed + 10));
}

// The op of this name, on any number of inputs.
struct Op {
  Tensor operator()(const Tensors& inputs) const {
    RawOp op(name);
    for (const Tensor& input : inputs) op.Input(input);
    return op.Run();
  }

  const char* name;
};

// The gradients of the op's sum.
struct Slopes {
  Tensors operator()(const Tensors& inputs) const {
    const std::vector<Gradient> gradients = Grad(Op{name})(inputs);
    return {gradients.begin(), gradients.end()};
  }

  const char* name;
};

void CheckEach(std::initializer_list<const char*> names,
               const Tensors& inputs) {
  for (const char* name : names) {
    SCOPED_TRACE(name);
    Given(inputs, Op{name}).HasGradients();
  }
}

OP_CASE(Math, HasGradients) {
  for (const DType dtype : {kDouble, kComplex128}) {
    CheckEach({"Neg",   "Square", "Sqrt",    "Rsqrt",     "Exp",  "Log",
               "Expm1", "Log1p",  "Sin",     "Cos",       "Tan",  "Asin",
               "Acos",  "Atan",   "Sinh",    "Cosh",      "Tanh", "Asinh",
               "Atanh", "Inv",    "Sigmoid", "Reciprocal"},
              {Inner({2}, dtype)});
    CheckEach({"Acosh"}, {Inner({2}, dtype) + 1});
  }
  CheckEach({"Abs", "Sign", "Erf", "Erfc", "Erfinv", "Lgamma", "Digamma"},
            {Doubles({-0.4, 0.7})});
}

OP_CASE(Math, GradientOpsHaveGradients) {
  for (const DType dtype : {kDouble, kComplex128}) {
    CheckEach({"TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad",
               "ReciprocalGrad", "InvGrad"},
              {Inner({2}, dtype), Inner({2}, dtype, 1)});
  }
}

OP_CASE(Math, RoundingStopsGradients) {
  const auto f = [](const Tensor& x) {
    return x + Floor(x) + Ceil(x) + Round(x) + Rint(x) + FloorDiv(x, 2) +
           TruncateDiv(x, 2);
  };
  Given({Doubles({-2.5, 3})}, [&](const Tensor& x) -> Tensor {
    return Grad(f)(x);
  }).Gives({1, 1}, kDouble);
}

OP_CASE(Digamma, HasAGradientIn16Bits) {
  Given({Constant({1}, kHalf)}, Slopes{"Digamma"})
      .Gives({std::numbers::pi * std::numbers::pi / 6}, kHalf);
}

OP_CASE(Polygamma, MatchesClosedForms) {
  constexpr double kPi2 = std::numbers::pi * std::numbers::pi;
  constexpr double kZeta3 = 1.2020569031595942;
  Given({Doubles({0, 1, 1, 1, 2, 2, 3, 1}),
         Doubles({1, 1, 0.5, -0.5, 1, -0.5, 1, 1e20})},
        Op{"Polygamma"})
      .Within(1e-14)
      .Gives({-std::numbers::egamma, kPi2 / 6, kPi2 / 2, kPi2 / 2 + 4,
              -2 * kZeta3, 16 - 14 * kZeta3, kPi2 * kPi2 / 15, 1e-20},
             kDouble);
}

OP_CASE(Polygamma, HasPolesAndOnlyWholeOrders) {
  const float nan = std::nanf("");
  Given({Constant({{1.0}, {2.0}, {0.5}, {-1.0}}), Constant({0.0, -3.0})},
        Op{"Polygamma"})
      .Gives({{kUnbounded, kUnbounded}, {nan, nan}, {nan, nan}, {nan, nan}},
             kFloat);
  Given({Counting({0}, kFloat), Constant(1.0)}, Op{"Polygamma"})
      .Gives(Counting({0}, kFloat));
}

OP_CASE(Polygamma, HasGradients) {
  Given({Doubles({-1.4, 2.3})}, [](const Tensor& x) {
    return Op{"Polygamma"}({Doubles({{0}, {2}}), x});
  }).HasGradients();
}

OP_CASE(Arithmetic, HasGradients) {
  for (const DType dtype : {kDouble, kComplex128}) {
    CheckEach(
        {"Add", "AddV2", "Sub", "Mul", "MulNoNan", "Div", "RealDiv", "DivNoNan",
         "Pow", "SquaredDifference", "Xdivy", "Xlogy", "Xlog1py"},
        {Inner({2, 1}, dtype), Inner({2}, dtype, 1)});
  }
  CheckEach({"FloorMod", "TruncateMod", "Mod", "Maximum", "Minimum", "Atan2"},
            {Doubles({{-2.3}, {1.7}}), Doubles({0.6, -0.9})});
}

OP_CASE(Arithmetic, GradientsUndoEveryBroadcast) {
  for (const auto& [x, y] : {std::pair<Shape, Shape>{{}, {}},
                             {{2}, {2}},
                             {{}, {2, 2}},
                             {{1, 2}, {2}},
                             {{2, 1, 2}, {3, 1}},
                             {{0, 2}, {1, 2}}}) {
    CheckEach({"Sub", "Mul"}, {Inner(x), Inner(y, kDouble, 1)});
  }
}

// A sum that one mode leaves out must not regroup the terms of the next order.
OP_CASE(Arithmetic, HigherDerivativesOfSharedTermsKeepTheirBits) {
  const auto model = [](const Tensor& x, const Tensor& y) {
    const Tensor product = x * y;
    return Sin(Exp(product) * x + Cos(product) * y + product);
  };
  Given({Inner({8}), Inner({8}, kDouble, 1)}, model).HasGradients();
}

// Only some modes know that nothing is broadcast, and so leave out the sum.
OP_CASE(Arithmetic, GradientsKeepTheSignOfZero) {
  Given({Doubles({-0.0})}, [](const Tensor& x) -> Tensor {
    return Grad([&](const Tensor& w) { return w * x; })(Doubles({1}));
  }).Gives({-0.0}, kDouble);
}

OP_CASE(Arithmetic, TiesGoToTheFirstOperand) {
  const Tensors inputs = {Doubles({1, 2, 3}), Doubles(2)};
  Given(inputs, Slopes{"Maximum"}).GivesAll({Doubles({0, 1, 1}), Doubles(1)});
  Given(inputs, Slopes{"Minimum"}).GivesAll({Doubles({1, 1, 0}), Doubles(1)});
}

OP_CASE(Arithmetic, GuardedOpsHaveFiniteGradientsAtZero) {
  const Tensor zero = Doubles(0);
  for (const char* name : {"Xdivy", "Xlogy", "Xlog1py", "DivNoNan"}) {
    Given({zero, zero}, Slopes{name}).GivesAll({zero, zero});
  }
  Given({Doubles({0, -2}), Doubles(2)}, Slopes{"Pow"})
      .GivesAll({Doubles({0, -4}), zero});
}

OP_CASE(AddN, HasGradients) {
  Given({Inner({2}), Inner({2}, kDouble, 1)}, [](const Tensor& x,
                                                 const Tensor& y) {
    return AddN({x, y, x * y});
  }).HasGradients();
}

OP_CASE(ClipByValue, HasGradients) {
  const Tensor x = Doubles({-1, 0.5, 2});
  CheckEach({"ClipByValue"}, {x, Doubles(0), Doubles({1, 1, 1})});
  CheckEach({"ClipByValue"},
            {MakeComplex(x, -x), Inner({}, kComplex128) - 1,
             Inner({3}, kComplex128) +
                 Constant(std::complex(1.0, 1.0), kComplex128)});
  Given({Doubles({-1, 0, 1, 2, 3}), Doubles(0), Doubles(1)},
        Slopes{"ClipByValue"})
      .GivesAll({Doubles({0, 1, 1, 0, 0}), Doubles(1), Doubles(2)});
}

OP_CASE(Select, HasGradients) {
  const Tensor condition = Constant({true, false});
  CheckEach({"SelectV2"}, {condition, Inner({2, 1}), Inner({})});
  CheckEach({"Select"}, {condition, Inner({2, 3}), Inner({2, 3})});
  CheckEach({"Select"}, {Constant(false), Inner({2}), Inner({2})});
}

OP_CASE(ComplexParts, HaveGradients) {
  for (const auto part : {Real, Imag, Angle, ComplexAbs, Conj}) {
    Given({Inner({2}, kComplex128)}, [&](const Tensor& z) {
      return part(z);
    }).HasGradients();
  }
  Given({Inner({2, 1}), Inner({2})}, [](const Tensor& x, const Tensor& y) {
    return MakeComplex(x, y);
  }).HasGradients();
  const Tensor origin = Constant(0, kComplex64);
  Given({origin}, Slopes{"ComplexAbs"}).Gives(origin);
}

OP_CASE(Cast, HasGradients) {
  for (const auto& [from, to] : {std::pair{kDouble, kFloat},
                                 {kFloat, kDouble},
                                 {kDouble, kComplex128},
                                 {kComplex128, kDouble}}) {
    Given({Inner({2}, from)}, [dtype = to](const Tensor& x) {
      return Square(Cast(x, dtype));
    }).HasGradients();
  }
}

OP_CASE(Bitcast, HasGradientsOnlyBetweenComplexNumbersAndParts) {
  Given({Inner({3, 2})}, [](const Tensor& x) {
    return Square(Bitcast(x, kComplex128));
  }).HasGradients();
  Given({Inner({2})}, [](const Tensor& x) -> Tensor {
    return Grad([](const Tensor& y) { return Bitcast(y, kFloat); })(x);
  }).Fails({"Bitcast", "no gradient"}, absl::StatusCode::kNotFound);
}

OP_CASE(CheckNumerics, ChecksTheGradientToo) {
  for (const char* name : {"CheckNumerics", "CheckNumericsV2"}) {
    const auto root = [&](const Tensor& x) {
      return Sqrt(
          RawOp(name).Input(x).Attr("message", std::string("area")).Run());
    };
    Given({Inner({2})}, root).HasGradients();
    Given({Doubles(0)}, [&](const Tensor& x) -> Tensor {
      return Grad(root)(x);
    }).Fails({"in gradient", "area", "Inf"});
  }
}

OP_CASE(Activations, HaveGradients) {
  const Tensor x = Doubles({-1.5, 0.5, 7});
  CheckEach(
      {"Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign"},
      {x});
  CheckEach({"ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad",
             "SoftplusGrad", "SoftsignGrad"},
            {Inner({3}), x});
  Given({x}, [](const Tensor& y) { return LeakyRelu(y, -2); }).HasGradients();
}

OP_CASE(Activations, HaveTensorFlowsSlopesAtKinks) {
  const Tensor x = Doubles({0, 6});
  Given({x}, Slopes{"Relu"}).Gives({0, 1}, kDouble);
  Given({x}, Slopes{"Relu6"}).Gives({0, 0}, kDouble);
  Given({x}, Slopes{"LeakyRelu"}).Gives({0.2F, 1}, kDouble);
  Given({x}, Slopes{"Abs"}).Gives({0, 1}, kDouble);
}

OP_CASE(BiasAdd, HasGradients) {
  for (const DataFormat format : {kChannelsLast, kChannelsFirst}) {
    for (const Shape& shape : {Shape{3, 2}, {1, 2, 3, 2}, {0, 2}}) {
      Given({Inner(shape), Inner({2})}, [&](const Tensor& x, const Tensor& y) {
        return Square(BiasAdd(x, y, format));
      }).HasGradients();
      Given({Inner(shape)}, [&](const Tensor& dy) {
        return BiasAddGrad(dy, format);
      }).HasGradients();
    }
  }
  CheckEach({"BiasAddV1"}, {Inner({2, 1, 3}), Inner({3})});
}

}  // namespace
}  // namespace unified
