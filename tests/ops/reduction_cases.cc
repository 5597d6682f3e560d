#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/reduction.h"

namespace unified {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::initializer_list<DType> kRealTypes = {
    kInt8,   kInt16,  kInt32, kInt64,    kUInt8, kUInt16,
    kUInt32, kUInt64, kHalf,  kBFloat16, kFloat, kDouble};

Tensor Table(DType dtype) { return Constant({{1, 8, 3}, {5, 2, 5}}, dtype); }

// A model that applies `reduce` along each axis of a matrix.
auto AlongEachAxis(Tensor (*reduce)(const Operand&, const Axes&,
                                    ReduceOptions)) {
  return [reduce](const Tensor& x) {
    return std::vector<Tensor>{reduce(x, 0, {}), reduce(x, -1, {})};
  };
}

OP_CASE(Sum, TakesEveryNumericType) {
  std::vector<DType> dtypes = kRealTypes;
  dtypes.insert(dtypes.end(), {kComplex64, kComplex128});
  for (const DType dtype : dtypes) {
    Given({Table(dtype)}, AlongEachAxis(Sum))
        .GivesAll({Constant({6, 10, 8}, dtype), Constant({12, 12}, dtype)});
    Given({Table(dtype)}, AlongEachAxis(Prod))
        .GivesAll({Constant({5, 16, 15}, dtype), Constant({24, 50}, dtype)});
    Given({Table(dtype)}, AlongEachAxis(Mean))
        .GivesAll({Constant({3, 5, 4}, dtype), Constant({4, 4}, dtype)});
  }
}

OP_CASE(Sum, ReducesAnySetOfAxes) {
  const Tensor x = Counting({2, 3, 2});
  Given({x}, [](const Tensor& x) { return Sum(x); }).Gives(66);
  Given({x}, [](const Tensor& x) { return Sum(x, {}); }).Gives(x);
  Given({x}, [](const Tensor& x) {
    return Sum(x, {1});
  }).Gives({{6, 9}, {24, 27}});
  Given({x}, [](const Tensor& x) {
    return Sum(x, {-1, 0});
  }).Gives({14, 22, 30});
  Given({x}, [](const Tensor& x) {
    return Sum(x, {1, 2}, {.keep_dims = true});
  }).Gives({{{15}}, {{51}}});
  Given({Constant(5)}, [](const Tensor& x) { return Sum(x); }).Gives(5);
}

OP_CASE(Sum, TakesAxesAtRunTime) {
  const auto sum = [](const Tensor& x, const Tensor& axes) {
    return Sum(x, axes);
  };
  Given({Table(kInt32), Constant(1)}, sum).Gives({12, 12});
  Given({Table(kInt32), Constant({0}, kInt64)}, sum).Gives({6, 10, 8});
  Given({Table(kInt32), Constant({{0, 1}})}, sum).Gives(24);
}

OP_CASE(Sum, RoundsShortFloatsOnce) {
  for (const DType dtype : {kHalf, kBFloat16}) {
    // Added one by one in 16 bits, these would stall at 2048 or 256.
    Given({Tabulate({4096}, dtype, [](int64_t) { return 1; })},
          [](const Tensor& x) { return Sum(x); })
        .Gives(4096, dtype);
  }
  Given({Constant({60000, 60000}, kHalf)}, [](const Tensor& x) {
    return Mean(x);
  }).Gives(60000, kHalf);
}

OP_CASE(Sum, OfNothingIsTheIdentity) {
  const Tensor none = Counting({0, 2}, kFloat);
  const Tensor no_rows = Counting({0}, kFloat);
  const auto twice = [](double value) {
    return Constant({value, value}, kFloat);
  };
  Given({none}, AlongEachAxis(Sum)).GivesAll({twice(0), no_rows});
  Given({none}, AlongEachAxis(Prod)).GivesAll({twice(1), no_rows});
  Given({none}, AlongEachAxis(Max)).GivesAll({twice(-kInfinity), no_rows});
  Given({none}, AlongEachAxis(Min)).GivesAll({twice(kInfinity), no_rows});
  Given({none}, AlongEachAxis(Mean)).GivesAll({twice(kNan), no_rows});
  for (const DType dtype : {kInt32, kComplex64}) {
    Given({Counting({0}, dtype)}, [](const Tensor& x) {
      return Mean(x);
    }).Gives(0, dtype);
  }
}

OP_CASE(Sum, RefusesBadAxesAndTypes) {
  const Tensor x = Table(kFloat);
  Given({x}, [](const Tensor& x) {
    return Sum(x, 2);
  }).Fails({"Sum", "axis 2"});
  Given({x}, [](const Tensor& x) {
    return Mean(x, -3);
  }).Fails({"Mean", "axis -3"});
  Given({x}, [](const Tensor& x) {
    return Prod(x, {0, -2});
  }).Fails({"Prod", "axis 0 is listed more than once"});
  Given({x}, [](const Tensor& x) {
    return Min(x, INT64_MIN);
  }).Fails({"Min", "axis"});
  Given({Constant(1)}, [](const Tensor& x) {
    return Sum(x, 0);
  }).Fails({"axis 0"});
  Given({Constant({true})}, [](const Tensor& x) {
    return Sum(x);
  }).Fails({"bool"});
  Given({Table(kComplex64)}, [](const Tensor& x) {
    return Max(x);
  }).Fails({"complex64"});
  Given({x}, [](const Tensor& x) { return All(x); }).Fails({"All", "float32"});
}

OP_CASE(Mean, OfIntegersNeitherWrapsNorRoundsDown) {
  const auto mean = [](const Tensor& x) { return Mean(x); };
  Given({Constant({100, 100, 101}, kInt8)}, mean).Gives(100, kInt8);
  Given({Tabulate({300}, kUInt8, [](int64_t) { return 200; })}, mean)
      .Gives(200, kUInt8);
  Given({Constant({INT32_MAX, INT32_MAX})}, mean).Gives(INT32_MAX);
  Given({Constant({UINT64_MAX, 0}, kUInt64)}, mean).Gives(INT64_MAX, kUInt64);
  Given({Constant({-7, 0})}, mean).Gives(-3);
}

OP_CASE(Prod, MultipliesComplexNumbers) {
  using Complex = std::complex<float>;
  Given({Constant({Complex(1, 2), Complex(3, -1)})}, [](const Tensor& x) {
    return Prod(x);
  }).Gives(Complex(5, 5));
}

OP_CASE(Max, TakesEveryRealType) {
  for (const DType dtype : kRealTypes) {
    Given({Table(dtype)}, AlongEachAxis(Max))
        .GivesAll({Constant({5, 8, 5}, dtype), Constant({8, 5}, dtype)});
    Given({Table(dtype)}, AlongEachAxis(Min))
        .GivesAll({Constant({1, 2, 3}, dtype), Constant({1, 2}, dtype)});
  }
}

OP_CASE(Max, PassesNanOn) {
  const Tensor x = Constant({{1.0, kNan}, {-2.0, 3.0}});
  Given({x}, AlongEachAxis(Max))
      .GivesAll({Constant({1.0, kNan}), Constant({kNan, 3.0})});
  Given({x}, [](const Tensor& x) { return Min(x); }).Gives(kNan);
}

OP_CASE(All, AndAnyFoldTruthValues) {
  const Tensor x = Constant({{true, false}, {true, false}, {true, true}});
  Given({x}, AlongEachAxis(All))
      .GivesAll({Constant({true, false}), Constant({false, false, true})});
  Given({Constant({{false, true}, {false, false}})}, AlongEachAxis(Any))
      .GivesAll({Constant({false, true}), Constant({true, false})});
  Given({Counting({0}, kBool)}, [](const Tensor& x) {
    return All(x);
  }).Gives(true);
  Given({Counting({0}, kBool)}, [](const Tensor& x) {
    return Any(x);
  }).Gives(false);
}

OP_CASE(ArgMax, FindsTheFirstExtreme) {
  const auto search = [](const Tensor& x) {
    return std::vector<Tensor>{ArgMax(x, -1), ArgMin(x, 0, kInt32), ArgMax(x),
                               ArgMin(x)};
  };
  for (const DType dtype : kRealTypes) {
    Given({Table(dtype)}, search)
        .GivesAll({Constant({1, 0}, kInt64), Constant({0, 1, 0}),
                   Constant(1, kInt64), Constant(0, kInt64)});
  }
  Given({Constant({false, true, true})}, [](const Tensor& x) {
    return ArgMax(x);
  }).Gives(1, kInt64);
}

OP_CASE(ArgMax, PassesOverNan) {
  const Tensor x = Constant({{kNan, 1.0, 3.0}, {kNan, kNan, kNan}});
  Given({x}, [](const Tensor& x) {
    return ArgMax(x, 1);
  }).Gives({2, 0}, kInt64);
  Given({x}, [](const Tensor& x) {
    return ArgMin(x, 1);
  }).Gives({1, 0}, kInt64);
}

OP_CASE(ArgMax, TakesTheAxisAtRunTime) {
  const auto search = [](const Tensor& x, const Tensor& axis) {
    return ArgMax(x, axis, kUInt16);
  };
  for (const DType dtype : {kInt16, kInt32, kInt64}) {
    Given({Table(kFloat), Constant(-2, dtype)}, search)
        .Gives({1, 0, 1}, kUInt16);
  }
  Given({Counting({2, 1}), Constant(1)}, search).Gives({0, 0}, kUInt16);
  Given({Counting({0, 3}), Constant(1)}, search).Gives(Counting({0}, kUInt16));
}

OP_CASE(ArgMax, RefusesWhatHasNoAnswer) {
  const auto search = [](const Tensor& x, const Tensor& axis) {
    return ArgMin(x, axis);
  };
  Given({Counting({3, 0}), Constant(1)}, search)
      .Fails({"ArgMin", "axis 1 of shape [3,0] is empty"});
  Given({Constant(1), Constant(0)}, search).Fails({"a scalar has no axis"});
  Given({Counting({3}), Constant(1)}, search).Fails({"axis 1"});
  Given({Counting({3}), Constant({0})}, search).Fails({"the axis", "scalar"});
  Given({Counting({3})}, [](const Tensor& x) {
    return ArgMax(x, 0, kFloat);
  }).Fails({"output_type", "float32"});
}

}  // namespace
}  // namespace unified
