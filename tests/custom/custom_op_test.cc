#include "unified_api/custom_op.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "core/op_record.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::ElementsAre;

void SameShape(ShapeCall& c) { c.set_output(0, c.input(0)); }
void PassInput(KernelCall& c) { c.set_output(0, c.input(0)); }

// Registers an op from one float tensor to another, and gives its builder.
auto Unary(CustomOp op) {
  op.inputs = {"x: float"};
  op.outputs = {"y: float"};
  RegisterOp(op);
  return
      [name = op.name](const Tensor& x) { return RawOp(name).Input(x).Run(); };
}

// x to the power n, whose gradient uses the op itself.
Tensor Power(const Tensor& x, int64_t n) {
  [[maybe_unused]] static const bool kRegistered = [] {
    RegisterOp({
        .name = "IntPower",
        .attrs = {"n: int >= 0 = 2"},
        .inputs = {"x: float"},
        .outputs = {"y: float"},
        .shapes = SameShape,
        .kernel =
            [](KernelCall& c) {
              const absl::Span<float> y = c.Allocate<float>(0);
              std::ranges::fill(y, 1);
              for (int64_t k = 0; k < c.attr<int64_t>("n"); ++k) {
                for (size_t i = 0; i < y.size(); ++i)
                  y[i] *= c.values<float>(0)[i];
              }
            },
        .gradient =
            [](GradientCall& c) {
              const auto power = c.attr<int64_t>("n");
              if (power == 0) return;
              c.set_dx(0, c.dy(0) * power * Power(c.input(0), power - 1));
            },
    });
    return true;
  }();
  return RawOp("IntPower").Input(x).Attr("n", n).Run();
}

Tensor Cube(const Tensor& x) { return Power(x, 3); }

class CustomOps : public testing::Test {
 protected:
  Runtime runtime;
  const Tensor x = Constant({1.0, -2.0, 3.0});
  const Spec any_vector{kFloat, {kAny}, "x"};
};

TEST_F(CustomOps, RunInEveryMode) {
  const auto model = [](const Tensor& v) { return Cube(v + 1) - 1; };
  EXPECT_IDENTICAL(OrThrow(RunInAllModes(model, {x}))[0],
                   Constant({7.0, -2.0, 63.0}));
  EXPECT_THROWS(Power(x, -1), kInvalidArgument, "'n'", "at least 0");
}

TEST_F(CustomOps, HaveDerivativesOfAnyOrder) {
  const auto derivatives = [](const Tensor& v) {
    return std::vector<Tensor>{Grad(Cube)(v), Grad(Grad(Cube))(v),
                               Grad(Grad(Grad(Cube)))(v)};
  };
  const std::vector<Tensor> found = OrThrow(RunInAllModes(derivatives, {x}));
  EXPECT_IDENTICAL(found[0], Constant({3.0, 12.0, 27.0}));
  EXPECT_IDENTICAL(found[1], Constant({6.0, -12.0, 18.0}));
  EXPECT_IDENTICAL(found[2], Constant({6.0, 6.0, 6.0}));
}

TEST_F(CustomOps, RunOnTheHostBetweenAGpusKernels) {
  const auto model = [](const Tensor& v) { return Cube(v + 1) + 1; };
  const Tensor wanted = model(x);
  const Runtime gpu({.device = "GPU:0", .gpu = "opencl:cpu"});
  const Function traced = Trace("model", model, {any_vector});
  const Tensor result = traced(x);
  const DeviceStats stats = OrThrow(gpu.context().StatsOf("GPU:0"));
  EXPECT_EQ(stats.launches, 2);
  EXPECT_EQ(stats.downloads, 1);
  EXPECT_IDENTICAL(result, wanted);
  EXPECT_IDENTICAL(model(x), wanted);
}

TEST_F(CustomOps, GoThroughASavedModel) {
  const Scratch scratch;
  Save(scratch.Path("m"), {{"cube", Trace("cube", Cube, {any_vector})}});
  EXPECT_IDENTICAL(Load(scratch.Path("m")).signature("cube")({{"x", x}}),
                   Cube(x));
}

TEST_F(CustomOps, TakeListsAndSizeTheirOwnOutputs) {
  RegisterOp({
      .name = "Positives",
      .attrs = {"N: int", "labels: list(string) = ['a, b', \"c\\n\"]"},
      .inputs = {"parts: N * float"},
      .outputs = {"kept: float", "labels_out: string"},
      .shapes = [](ShapeCall& c) { c.set_output(0, {kAny}); },
      .kernel =
          [](KernelCall& c) {
            std::vector<float> kept;
            for (int i = 0; i < c.num_inputs(); ++i) {
              for (const float value : c.values<float>(i)) {
                if (value > 0) kept.push_back(value);
              }
            }
            c.set_output(0, FromSpan(kept).array());
            std::ranges::copy(c.attr<std::vector<std::string>>("labels"),
                              c.Allocate<std::string>(1, Shape{2}).begin());
          },
  });
  const auto model = [](const Tensor& v) {
    const Outputs both = RawOp("Positives").InputList({v, -v}).RunAll();
    return std::pair(both[0] * 2, both[1]);
  };
  const std::vector<Tensor> results = OrThrow(RunInAllModes(model, {x}));
  EXPECT_IDENTICAL(results[0], Constant({2.0, 6.0, 4.0}));
  EXPECT_THAT(results[1].values<std::string>(), ElementsAre("a, b", "c\n"));
}

TEST_F(CustomOps, AnUnusedOutputHasAGradientOfZeros) {
  RegisterOp({.name = "Swap",
              .inputs = {"a: float", "b: float"},
              .outputs = {"c: float", "d: float"},
              .kernel =
                  [](KernelCall& c) {
                    for (int i : {0, 1}) c.set_output(i, c.input(1 - i));
                  },
              .gradient =
                  [](GradientCall& c) {
                    EXPECT_FALSE(c.wants(1));
                    c.set_dx(0, c.dy(1) + Sum(c.dy(0) * c.output(0)));
                  }});
  const auto gradient = [](const Tensor& v) -> Tensor {
    return Grad([](const Tensor& a) {
      return RawOp("Swap").Inputs(a, 5).RunAll()[1] * 2;
    })(v);
  };
  EXPECT_IDENTICAL(OrThrow(RunInAllModes(gradient, {x}))[0],
                   Constant({2.0, 2.0, 2.0}));
}

TEST_F(CustomOps, TheShapeRuleServesTracesAndRuns) {
  const auto rows = Unary(
      {.name = "Rows",
       .shapes = [](ShapeCall& c) { c.set_output(0, c.Expect(0, {kAny, 3})); },
       .kernel = PassInput});
  const Function traced = Trace("f", rows, {{kFloat, Shape::Unknown()}});
  EXPECT_EQ(traced.outputs()[0].shape, Shape({kAny, 3}));
  constexpr const char* kRule = "input 0 must have the shape [?,3], not [";
  EXPECT_THROWS(rows(x), kInvalidArgument, "Rows", kRule);
  EXPECT_THROWS(traced(x), kInvalidArgument, "Rows", kRule);
  EXPECT_THROWS(Trace("g", rows, {any_vector}), kInvalidArgument, kRule);
}

TEST_F(CustomOps, EachNodeKeepsItsKernelWhileTheRuntimeLives) {
  const auto alive = std::make_shared<int>();
  const auto count = Unary(
      {.name = "Tick",
       .is_stateful = true,
       .make_kernel = [weak = std::weak_ptr(alive)](const OpCall&) {
         return [held = weak.lock(), ticks = 0.0F](KernelCall& c) mutable {
           c.Allocate<float>(0, Shape{})[0] = ++ticks;
         };
       }});
  const Function twice =
      Trace("twice", [&](const Tensor& v) { return count(v) * 10 + count(v); },
            {any_vector});
  {
    const Runtime inner({.cpu_devices = 2});
    EXPECT_IDENTICAL(twice(x), Constant(11.0));
    // Another shape needs another plan, but no other kernel.
    EXPECT_IDENTICAL(twice(Zeros({5})), Constant(22.0));
    EXPECT_IDENTICAL(count(x), Constant(1.0));
    EXPECT_IDENTICAL(count(x), Constant(2.0));
    const DeviceScope other("CPU:1");
    EXPECT_IDENTICAL(twice(x), Constant(11.0));
    EXPECT_EQ(alive.use_count(), 1 + 5);
  }
  EXPECT_EQ(alive.use_count(), 1);
  EXPECT_IDENTICAL(twice(x), Constant(11.0));
}

TEST_F(CustomOps, OnlySoManyStatelessKernelsAreKept) {
  const auto alive = std::make_shared<int>();
  Unary({.name = "Tagged",
         .attrs = {"tag: int"},
         .make_kernel = [weak = std::weak_ptr(alive)](const OpCall&) {
           return [held = weak.lock()](KernelCall& c) { PassInput(c); };
         }});
  for (int i = 0; i < 200; ++i) RawOp("Tagged").Input(x).Attr("tag", i).Run();
  EXPECT_EQ(alive.use_count(), 1 + 64);
}

TEST_F(CustomOps, AFaultyKernelIsAnError) {
  using enum absl::StatusCode;
  const struct {
    CustomOp::Kernel kernel;
    absl::StatusCode code;
    const char* text;
  } cases[] = {
      {nullptr, kNotFound, "registered without a kernel"},
      {[](KernelCall&) {}, kInternal, "did not give output 0"},
      {[](KernelCall&) { throw std::runtime_error("oh"); }, kUnknown, "oh"},
      {[](KernelCall&) { throw 1; }, kUnknown, "not a std::exception"},
      {[](KernelCall&) { throw Error(absl::AbortedError("no")); }, kAborted,
       "no"},
      {[](KernelCall& c) { c.Allocate<double>(0); }, kInvalidArgument,
       "the dtype float64, but its signature says float32"},
      {[](KernelCall& c) { c.Allocate<float>(0, Shape{2}); }, kInvalidArgument,
       "the shape [2], but its shape rule says [3]"},
      {[](KernelCall& c) { c.Allocate<float>(0, Shape{kAny}); },
       kInvalidArgument, "a full shape"},
      {[](KernelCall& c) { c.set_output(0, Array()); }, kInvalidArgument,
       "dtype"},
      {[](KernelCall& c) { c.Allocate<float>(1); }, kOutOfRange, "1 output"},
      {[](KernelCall& c) { c.input(-1); }, kOutOfRange, "index -1"},
      {[](KernelCall& c) { c.values<int>(0); }, kInvalidArgument,
       "reads input 0 as int32"},
      {[](KernelCall& c) { c.attr<bool>("a"); }, kNotFound, "no attribute 'a'"},
      {[](KernelCall& c) { c.attr<bool>("n"); }, kInvalidArgument,
       "of kind int, not bool"},
  };
  for (int i = 0; const auto& [kernel, code, text] : cases) {
    const std::string name = "Faulty" + std::to_string(i++);
    const auto op = Unary({.name = name,
                           .attrs = {"n: int = 1"},
                           .shapes = SameShape,
                           .kernel = kernel});
    const Function traced = Trace("f", op, {any_vector});
    EXPECT_TRUE(FailsWith(Try([&] { op(x); }), code, {name, text}));
    EXPECT_TRUE(FailsWith(Try([&] { traced(x); }), code, {name, text}));
  }
}

TEST_F(CustomOps, FaultyRulesAreErrors) {
  EXPECT_THROWS(Unary({.name = "Negative",
                       .shapes = [](ShapeCall& c) { c.set_output(0, {-5}); },
                       .kernel = PassInput})(x),
                kInvalidArgument, "Negative", "-5");
  EXPECT_THROWS(Unary({.name = "Beyond",
                       .shapes = [](ShapeCall& c) { c.set_output(1, {}); }})(x),
                kOutOfRange, "Beyond", "1 output");
  EXPECT_THROWS(
      Unary({.name = "Unmade",
             .make_kernel = [](const OpCall&) { return nullptr; }})(x),
      kInternal, "gave no kernel");
  EXPECT_THROWS(Grad(Unary({.name = "Flat", .kernel = PassInput}))(x),
                kNotFound, "Flat", "has no gradient");
  const auto summed = Unary(
      {.name = "Summed", .kernel = PassInput, .gradient = [](GradientCall& c) {
         c.set_dx(0, Sum(c.dy(0)));
       }});
  EXPECT_THROWS(Grad(summed)(x), kInvalidArgument, "gradient of Summed",
                "is float32[], but that input is float32[3]");
}

TEST(CustomSignatures, TakeTensorFlowsNotation) {
  RegisterOp(
      {.name = "Notation",
       .attrs = {"N:int>=2=3", "T : list ( { realnumbertype , string } )",
                 "U: numbertype = DT_HALF", "mode: {'a=b', \"c}\"} = 'c}'",
                 "s: shape = { dim { size: 2 } dim { size: -1 } }",
                 "t: tensor = { dtype: DT_INT32 int_val: 7 }",
                 "types: list(type) >= 0 = [DT_BOOL, DT_INT8]",
                 "sizes: list(int) = []"},
       .inputs = {"a:N*U", "\tb : T", "v: resource"}});
  const OpSignature& signature =
      OpRegistry::Global().Find("Notation")->signature;
  const auto attr = [&](const char* name) { return *signature.FindAttr(name); };
  EXPECT_EQ(attr("N").minimum, 2);
  EXPECT_EQ(attr("N").default_value, AttrValue(3));
  EXPECT_EQ(attr("T").minimum, 1);
  EXPECT_EQ(attr("T").allowed_types.size(), 13);
  EXPECT_EQ(attr("U").default_value, AttrValue(kHalf));
  EXPECT_THAT(attr("mode").allowed_strings, ElementsAre("a=b", "c}"));
  EXPECT_EQ(attr("mode").default_value, AttrValue("c}"));
  EXPECT_EQ(attr("s").default_value, AttrValue(Shape{2, kAny}));
  EXPECT_EQ(attr("t").default_value, AttrValue(Constant(7).array()));
  EXPECT_EQ(attr("types").default_value, AttrValue(std::vector{kBool, kInt8}));
  EXPECT_EQ(attr("sizes").default_value->list_size(), 0);
  EXPECT_EQ(signature.inputs[0].number_attr, "N");
  EXPECT_EQ(signature.inputs[1].type_list_attr, "T");
  EXPECT_TRUE(signature.is_stateful);
}

TEST(CustomSignatures, BadOnesAreRefused) {
  for (const char* attr : {"",
                           "a",
                           ": int",
                           "1a: int",
                           "float: int",
                           "a: int32",
                           "a: i nt",
                           "a: {}",
                           "a: {'x', int32}",
                           "a: {'x'",
                           "a: }'x'{",
                           "a: list(list(int))",
                           "a: int >= x",
                           "a: float >= 1",
                           "a: list(int) >= -1",
                           "a: int =",
                           "a: int = 1.5",
                           "a: string = 'x",
                           "a: int >= 2 = 1",
                           "a: int = 1 f: 2",
                           "a: {float} = DT_INT32",
                           "a: shape = [-7]"}) {
    EXPECT_THROWS(RegisterOp({.name = "Bad", .attrs = {attr}}),
                  kInvalidArgument, "cannot register the op 'Bad'", "attribute")
        << attr;
  }
  for (const char* arg : {"", "x", "x: T", "X: float", "x: N * float"}) {
    EXPECT_THROWS(RegisterOp({.name = "Bad", .outputs = {arg}}),
                  kInvalidArgument, "argument")
        << arg;
  }
  for (const char* name : {"", "lower", "Two words"}) {
    EXPECT_THROWS(RegisterOp({.name = name}), kInvalidArgument, "name must");
  }
  EXPECT_THROWS(RegisterOp({.name = "Bad", .inputs = {"x: Ref(float)"}}),
                kUnimplemented, "reference");
  EXPECT_THROWS(
      RegisterOp({.name = "Bad", .attrs = {"x: int"}, .inputs = {"x: float"}}),
      kInvalidArgument, "'x' twice");
  EXPECT_THROWS(RegisterOp({.name = "MatMul"}), kAlreadyExists, "'MatMul'");
  RegisterOp({.name = "Bad"});
  EXPECT_THROWS(RegisterOp({.name = "Bad"}), kAlreadyExists, "'Bad'");
}

TEST_F(CustomOps, AGraphMustBeLoadedAfterItsOps) {
  constexpr const char* kGraph = R"(
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "Late" input: "x" })";
  const Function early = Function::FromGraphDef(kGraph);
  EXPECT_THROWS(early(x), kNotFound, "no op or function named 'Late'");
  Unary({.name = "Late", .kernel = PassInput});
  EXPECT_THROWS(early(x), kNotFound, "'Late' was registered after this graph");
  EXPECT_IDENTICAL(Function::FromGraphDef(kGraph)(x), x);
}

TEST_F(CustomOps, ThreadsRegisterWhileOthersRunAndList) {
  const OpRegistry& ops = OpRegistry::Global();
  const absl::Span<const OpRecord* const> before = ops.records();
  const std::vector copy(before.begin(), before.end());
  constexpr int kOps = 100;
  std::atomic<int> registered = 0;
  const auto work = [&] {
    const ContextScope scope(runtime.context());
    for (int i = 0; i < kOps; ++i) {
      const std::string name = "Raced" + std::to_string(i);
      registered +=
          Try([&] { Unary({.name = name, .kernel = PassInput}); }).ok();
      EXPECT_IDENTICAL(RawOp(name).Input(x).Run(), x);
      EXPECT_EQ(std::ranges::count(ops.records(), ops.Find(name)), 1);
    }
  };
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(registered, kOps);
  EXPECT_TRUE(std::ranges::equal(before, copy));
  EXPECT_EQ(ops.records().size(), copy.size() + kOps);
  EXPECT_TRUE(std::ranges::is_sorted(ops.records(), {}, &OpRecord::name));
}

}  // namespace
}  // namespace unified
