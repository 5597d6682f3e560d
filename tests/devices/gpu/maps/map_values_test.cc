// What each MapOp gives. Every new kernel costs PoCL a compilation, so many ops
// are fused into one, in which row i of the result is that of op i.

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "tests/devices/gpu/maps/gpu_test.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

const std::vector<DType> kFloats = {kFloat, kDouble, kHalf, kBFloat16};
const std::vector<DType> kIntegers = {kInt8,  kInt16,  kInt32,  kInt64,
                                      kUInt8, kUInt16, kUInt32, kUInt64};

struct Op {
  std::string name;
  std::function<Tensor(const Tensor&, const Tensor&)> run;
};
using Ops = std::vector<Op>;

Ops Named(const std::vector<std::string>& unary,
          const std::vector<std::string>& binary) {
  Ops ops;
  for (const std::string& name : unary) {
    ops.push_back({name, [name](const Tensor& x, const Tensor& /*y*/) {
                     return RawOp(name).Input(x).Run();
                   }});
  }
  for (const std::string& name : binary) {
    ops.push_back({name, [name](const Tensor& x, const Tensor& y) {
                     return RawOp(name).Inputs(x, y).Run();
                   }});
  }
  return ops;
}

Ops ExactOps() {
  return Named({"Neg", "Abs", "Sign", "Square", "Invert"},
               {"AddV2", "Sub", "Mul", "Maximum", "Minimum", "Equal",
                "NotEqual", "Less", "LessEqual", "BitwiseAnd", "BitwiseOr",
                "BitwiseXor", "LeftShift", "RightShift"});
}

// The C library, which the CPU calls, lets some denormals through.
Tensor WithoutDenormals(const Tensor& x) {
  return RawOp("Mul").Inputs(x, 1).Run();
}

Ops OfNormalNumbers(Ops ops) {
  for (Op& op : ops) {
    op.run = [run = op.run](const Tensor& x, const Tensor& y) {
      return WithoutDenormals(run(WithoutDenormals(x), WithoutDenormals(y)));
    };
  }
  return ops;
}

Ops ExactFloatOps() {
  Ops ops =
      Named({"Sqrt", "Rsqrt", "Reciprocal", "Floor", "Ceil", "Round", "IsNan"},
            {"RealDiv", "FloorDiv"});
  for (Op& op : OfNormalNumbers(Named({}, {"FloorMod", "TruncateMod"}))) {
    ops.push_back(std::move(op));
  }
  for (Op& op : ExactOps()) ops.push_back(std::move(op));
  return ops;
}

Ops Functions() {
  return Named({"Exp",  "Expm1",  "Log",    "Log1p",  "Sin",     "Cos",
                "Tan",  "Asin",   "Acos",   "Atan",   "Sinh",    "Cosh",
                "Tanh", "Asinh",  "Acosh",  "Atanh",  "Sigmoid", "Erf",
                "Erfc", "Erfinv", "Lgamma", "Digamma"},
               {"Pow", "Atan2"});
}

Tensor EdgesOf(DType dtype) {
  if (dtype == kBool) return Constant({false, true, true, false, true});
  if (IsInteger(dtype)) {
    std::vector<int64_t> values = {0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 33, 64};
    for (const int bits : {7, 15, 24, 31, 63}) {
      const uint64_t power = uint64_t{1} << bits;
      for (const uint64_t value : {power - 1, power, power + 1}) {
        values.push_back(static_cast<int64_t>(value));
      }
    }
    return Cast(FromSpan(values), dtype);
  }
  using Limits = std::numeric_limits<double>;
  std::vector<double> values = {Limits::quiet_NaN()};
  for (const double value : {0.0,
                             1e-300,
                             2e-38,
                             1e-20,
                             6e-8,
                             3e-5,
                             0.1,
                             0.5,
                             0.75,
                             0.999,
                             1.0,
                             1.5,
                             2.0,
                             2.5,
                             3.0,
                             7.3,
                             20.0,
                             100.0,
                             127.5,
                             255.9,
                             65519.0,
                             65520.0,
                             0x1p31,
                             0x1p32,
                             0x1p63,
                             0x1p64,
                             3e38,
                             1e300,
                             Limits::infinity()}) {
    values.push_back(value);
    values.push_back(-value);
  }
  // A cast would flush the denormals.
  const int64_t least = 5;
  const Tensor denormals =
      Bitcast(Cast(Constant({least, least}), dtype == kDouble  ? kInt64
                                             : dtype == kFloat ? kInt32
                                                               : kInt16),
              dtype);
  const Tensor signs = RawOp("Neg").Input(denormals).Run();
  return Concat({Cast(FromSpan(values), dtype), denormals[Slice(0, 1)],
                 signs[Slice(0, 1)]});
}

// Every pair of the edges, as two vectors.
Tensors PairsOf(const Tensor& edges) {
  const int64_t n = edges.size(0);
  return {Reshape(BroadcastTo(ExpandDims(edges, 1), {n, n}), {-1}),
          Reshape(BroadcastTo(edges, {n, n}), {-1})};
}

// The bits as an int64, but the same for every NaN.
Tensor BitsOf(const Tensor& x) {
  const DType dtype = x.dtype();
  if (!IsFloating(dtype)) return Cast(x, kInt64);
  const DType bits = dtype == kDouble  ? kInt64
                     : dtype == kFloat ? kInt32
                                       : kInt16;
  return Select(NotEqual(x, x), -1, Cast(Bitcast(x, bits), kInt64));
}

class MapValuesTest : public GpuTest {
 protected:
  // Leaves out the ops that do not take the dtype.
  static Ops Valid(Ops ops, const Tensors& operands) {
    std::erase_if(ops, [&](const Op& op) {
      return !Try([&] { op.run(operands[0], operands[1]); }).ok();
    });
    EXPECT_FALSE(ops.empty());
    return ops;
  }

  // A row for each op, whose results must have one dtype.
  Tensor Fused(const Ops& ops, const Tensors& operands) {
    const int64_t rows = std::ssize(ops);
    const int64_t n = operands[0].size(0);
    const Model model = [&](const Tensors& in) {
      Tensor result;
      for (int i = 0; i < rows; ++i) {
        const Tensor value = ops[i].run(in[0], in[1]);
        result = i == 0 ? value : Select(Equal(in[2], i), value, result);
      }
      return Tensors{result};
    };
    return OnGpu(RunMode::kStaticShapes, model,
                 {BroadcastTo(operands[0], {rows, n}),
                  BroadcastTo(operands[1], {rows, n}),
                  BroadcastTo(Counting({rows, 1}), {rows, n})})[0];
  }

  void ExpectTheBitsOfTheCpu(Ops ops, DType dtype) {
    const Tensors pairs = PairsOf(EdgesOf(dtype));
    ops = Valid(std::move(ops), pairs);
    for (Op& op : ops) {
      op.run = [run = op.run](const Tensor& x, const Tensor& y) {
        return BitsOf(run(x, y));
      };
    }
    const Tensor rows = Fused(ops, pairs);
    for (int i = 0; i < std::ssize(ops); ++i) {
      EXPECT_OK(CheckIdentical(rows[i], ops[i].run(pairs[0], pairs[1])))
          << ops[i].name << " of " << dtype;
    }
  }

  void ExpectFusedAsAlone(Ops ops, DType dtype) {
    const Tensors edges = PairsOf(EdgesOf(dtype));
    const Tensors pairs = {Concat({edges[0], Noise({5000}, dtype, 1)}),
                           Concat({edges[1], Noise({5000}, dtype, 2)})};
    ops = Valid(std::move(ops), pairs);
    const Tensor rows = Fused(ops, pairs);
    for (int i = 0; i < std::ssize(ops); ++i) {
      const Model alone = [&](const Tensors& in) {
        return Tensors{ops[i].run(in[0], in[1])};
      };
      EXPECT_OK(
          CheckIdentical(rows[i], OnGpu(RunMode::kEager, alone, pairs)[0]))
          << ops[i].name << " of " << dtype;
    }
  }

  void ExpectCloseFunctions(DType dtype) {
    // PoCL's library loses digits next to the denormals, as it flushes its own.
    const Tensor all = EdgesOf(dtype);
    const Tensor size = Cast(RawOp("Abs").Input(all).Run(), kDouble);
    const double tiny = dtype == kDouble ? 1e-280 : 1e-30;
    const Tensor is_tiny = Less(size, tiny);
    const Tensors edges =
        PairsOf(Select(is_tiny, RawOp("Mul").Inputs(all, 0).Run(), all));
    const Tensors pairs = {Concat({edges[0], Noise({500}, dtype, 1)}),
                           Concat({edges[1], Noise({500}, dtype, 2)})};
    const Ops ops = Valid(Functions(), pairs);
    const Tensor rows = Fused(ops, pairs);
    const double relative = dtype == kDouble  ? 1e-14
                            : dtype == kFloat ? 2e-6
                            : dtype == kHalf  ? 0x1p-10
                                              : 0x1p-7;
    for (int i = 0; i < std::ssize(ops); ++i) {
      // These two cancel near their roots.
      const bool cancels = ops[i].name.ends_with("gamma");
      const double absolute = cancels          ? relative
                              : dtype == kHalf ? 0x1p-24
                                               : tiny;
      EXPECT_OK(CheckClose(rows[i], ops[i].run(pairs[0], pairs[1]),
                           {relative, absolute}))
          << ops[i].name << " of " << dtype;
    }
  }

  // These can fail, so they are never fused.
  void ExpectTheQuotientsOfTheCpu(DType dtype) {
    const Tensors pairs = PairsOf(EdgesOf(dtype));
    const Tensor& y = pairs[1];
    for (const Op& op : Named({}, {"TruncateDiv", "FloorDiv", "FloorMod",
                                   "TruncateMod", "Pow"})) {
      SCOPED_TRACE(op.name + " of " + DTypeName(dtype));
      const Tensor fails = op.name == "Pow" ? Less(y, 0) : Equal(y, 0);
      const Tensors operands = {pairs[0], Select(fails, 5, y)};
      if (!Try([&] { op.run(operands[0], operands[1]); }).ok()) continue;
      ExpectAsOnCpu(
          [&](const Tensors& in) { return Tensors{op.run(in[0], in[1])}; },
          operands);
    }
  }
};

Ops Casts() {
  Ops ops;
  for (const std::vector<DType>& dtypes : {kFloats, kIntegers, {kBool}}) {
    for (const DType to : dtypes) {
      ops.push_back(
          {"Cast to " + DTypeName(to),
           [to](const Tensor& x, const Tensor& /*y*/) { return Cast(x, to); }});
    }
  }
  return ops;
}

Ops WithCasts(Ops ops) {
  for (Op& op : Casts()) ops.push_back(std::move(op));
  return ops;
}

TEST_F(MapValuesTest, FloatArithmeticAndCastsGiveTheBitsOfTheCpu) {
  ExpectTheBitsOfTheCpu(WithCasts(ExactFloatOps()), kFloat);
  ExpectTheBitsOfTheCpu(WithCasts(ExactFloatOps()), kHalf);
}

TEST_F(MapValuesTest, LgammaKeepsItsDigitsNearZero) {
  const auto model = [](const Tensors& x) {
    return Tensors{RawOp("Lgamma").Input(x[0]).Run()};
  };
  const Tensors x = {Constant({1e-300, -1e-300, 1e-19}, kDouble)};
  EXPECT_OK(
      CheckClose(OnGpu(RunMode::kEager, model, x)[0], model(x)[0], {1e-14, 0}));
}

TEST_F(MapValuesTest, IntegersWrapAndShiftAsOnTheCpu) {
  for (const DType dtype : {kInt8, kUInt64}) {
    ExpectTheBitsOfTheCpu(WithCasts(ExactOps()), dtype);
  }
}

TEST_F(MapValuesTest, Bools) {
  ExpectTheBitsOfTheCpu(
      WithCasts(Named({"LogicalNot"},
                      {"LogicalAnd", "LogicalOr", "Equal", "NotEqual"})),
      kBool);
}

TEST_F(MapValuesTest, EverySixteenBitFloatConvertsAsOnTheCpu) {
  const Tensor bits = Cast(Counting({1 << 16}), kUInt16);
  ExpectAsOnCpu(
      [](const Tensors& in) {
        const Tensor half = Bitcast(in[0], kHalf);
        const Tensor brain = Bitcast(in[0], kBFloat16);
        const Tensor product =
            RawOp("Mul").Inputs(Cast(half, kFloat), 1.5).Run();
        return Tensors{product, Cast(product, kHalf), Cast(product, kBFloat16),
                       Cast(brain, kHalf)};
      },
      {bits});
}

TEST_F(MapValuesTest, FunctionsAreCloseToThoseOfTheCpu) {
  ExpectCloseFunctions(kFloat);
}

// A compiler might share the work of these two, or vectorise them.
TEST_F(MapValuesTest, FusedFunctionsKeepTheirBits) {
  ExpectFusedAsAlone(Named({"Sin", "Cos"}, {}), kFloat);
}

TEST_F(MapValuesTest, IntegerQuotientsAndPowers) {
  ExpectTheQuotientsOfTheCpu(kInt32);
}

TEST_F(MapValuesTest, SmallFailuresHaveTheMessagesOfTheCpu) {
  const Tensor x = Counting({100});
  const Tensor negative = RawOp("Neg").Input(x).Run();
  const DeviceScope gpu("GPU:0");
  EXPECT_THROWS(RawOp("FloorDiv").Inputs(x, x).Run(), kInvalidArgument,
                "FloorDiv", "integer division by zero");
  EXPECT_THROWS(RawOp("Pow").Inputs(x, negative).Run(), kInvalidArgument, "Pow",
                "an integer cannot be raised to a negative power");
  EXPECT_EQ(Launches(), 2);
  EXPECT_EQ(RawOp("FloorDiv").Inputs(x, 7).Run().at<int32_t>({99}), 14);
}

TEST_F(MapValuesTest, DISABLED_EveryIntegerType) {
  for (const DType dtype : kIntegers) {
    ExpectTheBitsOfTheCpu(WithCasts(ExactOps()), dtype);
    ExpectTheQuotientsOfTheCpu(dtype);
  }
}

TEST_F(MapValuesTest, DISABLED_EveryFloatType) {
  for (const DType dtype : kFloats) {
    ExpectTheBitsOfTheCpu(WithCasts(ExactFloatOps()), dtype);
    ExpectCloseFunctions(dtype);
  }
}

TEST_F(MapValuesTest, DISABLED_EveryFusedFunctionKeepsItsBits) {
  ExpectFusedAsAlone(Functions(), kFloat);
  ExpectFusedAsAlone(Functions(), kDouble);
}

}  // namespace
}  // namespace unified
