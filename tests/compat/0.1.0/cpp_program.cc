// Uses the C++ API as a program written for this release does.

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "expect.h"
#include "unified_api/casting.h"
#include "unified_api/dlpack.h"

namespace {

using namespace unified;  // NOLINT(google-build-using-namespace)

Tensor Cube(const Tensor& x) { return x * x * x; }

UNIFIED_TRACEABLE("cube", Cube, {{kFloat, {kAny}, "x"}});

void UseTensors() {
  const Tensor a = Constant({{1.0, 2.0}, {3.0, 4.0}});
  Expect(a.dtype() == kFloat && a.shape() == Shape({2, 2}));
  Expect(a.at<float>({1, 0}) == 3 && a.values<float>()[3] == 4);
  Expect(Constant(7).item<int32_t>() == 7);
  ExpectValues(a * 2 + FromSpan(std::vector<float>{10, 20}), {12, 24, 16, 28});
  ExpectValues(-a / 2 - 1, {-1.5, -2, -2.5, -3});
  ExpectValues(LogicalAnd(a > 1, a <= 3), {0, 1, 1, 0});
  ExpectValues(a[{kAll, 0}], {1, 3});
  ExpectValues(a[Slice(1, 2)], {3, 4});
  ExpectValues(Sum(a, {1}, {.keep_dims = true}), {3, 7});
  ExpectValues(MatMul(a, a, {.transpose_b = true}), {5, 11, 11, 25});
  ExpectValues(Reshape(a, {Dim(a, 0) * 2}), {1, 2, 3, 4});
  ExpectValues(Softmax(Zeros({2})), {0.5, 0.5});
  ExpectValues(RawOp("LeakyRelu").Input(-a[0]).Attr("alpha", 0.5).Run(),
               {-0.5, -1});
  ExpectValues(StringLength(RegexReplace(Constant("a-b-c"), "-", "")), {3});
  Expect(absl::IsInvalidArgument(
      Try([&] { return MatMul(a, Ones({3, 3})); }).status()));
  const Array shared = OrThrow(FromDLPack(OrThrow(ToDLPack(a.array()))));
  Expect(SameBits(shared, a.array()));
}

void UseTracing() {
  using Named = std::map<std::string, Tensor>;
  const Spec number{kFloat, {}};
  const auto body = [](const Tensor& x, const Named& w) {
    const NameScope scope("affine");
    return Named{{"y", x * w.at("scale")}};
  };
  const Function scaled =
      Trace("scaled", body,
            std::tuple(number, std::map<std::string, Spec>{{"scale", number}}));
  const Named weights = {{"scale", Constant(3.0)}};
  ExpectValues(scaled(Constant(2.0), weights).As<Named>().at("y"), {6});

  const Function cube =
      Trace("cube", Cube, {{kFloat, {kAny}, "x"}}, {.output_names = {"y"}});
  const Function copy = Function::FromGraphDef(cube.ToGraphDef());
  ExpectValues(copy({{"x", Constant({2.0, 3.0})}})["y"], {8, 27});
}

void UseControlFlow() {
  const auto [count, squares] =
      While([](const Tensor& n, const TensorList&) { return n < 4; },
            [](const Tensor& n, const TensorList& list) {
              return std::pair(n + 1, list.Push(n * n));
            },
            std::pair(Constant(0), TensorList::Empty(kInt32, {})));
  ExpectValues(count, {4});
  ExpectValues(squares.Stack(), {0, 1, 4, 9});
  const auto add = [](const Tensor& sum, const Tensor& x) {
    return std::pair(sum + x, sum);
  };
  const auto [total, before] = Scan(add, Constant(0), Constant({1, 2, 3}));
  ExpectValues(total, {6});
  ExpectValues(before, {0, 1, 3});
  ExpectValues(Switch(
                   Constant(1), [] { return Constant(10); },
                   [] { return Constant(20); }),
               {20});
}

void UseGradients(const Runtime& runtime) {
  ExpectValues(Grad(Grad(Cube))(Constant(5.0)), {30});
  const auto doubled = [](const Tensor& x) {
    return CustomGradient(x, x + 0, [](const Tensor& dy) { return dy * 2; });
  };
  ExpectValues(Grad(doubled)(Constant(1.0)), {2});
  const Tensor point = Constant({1.0, 2.0});
  ExpectValues(Jacobian(Cube, point), {3, 0, 0, 12});
  ExpectValues(Jvp(Cube, point, Ones({2})).second, {3, 12});
  ExpectValues(Vjp(Cube, point).second(point), {3, 24});
  ExpectValues(OrThrow(RunInAllModes(Cube, {point}))[0], {1, 8});
  OrThrow(CheckGradients(Cube, {Constant({-1.0, 2.0}, kDouble)}));

  const Variable w("w", Constant({1.0, -1.0}));
  const auto loss = [&] { return Sum(Square(w)); };
  const auto [value, gradients] = ValueAndGrad(loss, {w});
  for (const auto& [variable, gradient] : gradients) variable -= 0.1 * gradient;
  ExpectValues(value, {2});
  Sgd({w}, {.rate = 0.25}).Minimize(loss);
  ExpectValues(w, {0.4, -0.4});

  const Tensor x = Constant(3.0);
  TapeContext tape(runtime.context());
  OrThrow(tape.Watch(x.handle()));
  const Tensor y = [&] {
    const ContextScope scope(tape);
    return Cube(x);
  }();
  ExpectValues(OrThrow(tape.Gradients({y.handle()}, {x.handle()}))[0], {27});
}

void UseState() {
  const Generator dice(7);
  const Tensor saved = dice.state();
  const Tensor first = dice.UniformInt({8}, 1, 7);
  dice.state().Assign(saved);
  Expect(SameBits(first.array(), dice.UniformInt({8}, 1, 7).array()));

  const LookupTable table = LookupTable::Mutable("table", kInt32, kFloat);
  table.Insert(Constant({4}), Constant({0.5}));
  ExpectValues(table.Find(Constant({4, 5}), -1), {0.5, -1});
}

void UseCustomOp() {
  RegisterOp({
      .name = "Times",
      .attrs = {"by: float = 2"},
      .inputs = {"x: float"},
      .outputs = {"y: float"},
      .shapes = [](ShapeCall& call) { call.set_output(0, call.input(0)); },
      .kernel =
          [](KernelCall& call) {
            const float by = call.attr<float>("by");
            std::ranges::transform(call.values<float>(0),
                                   call.Allocate<float>(0).begin(),
                                   [by](float x) { return x * by; });
          },
      .gradient =
          [](GradientCall& call) {
            call.set_dx(0, call.dy(0) * call.attr<float>("by"));
          },
  });
  const auto triple = [](const Tensor& x) {
    return RawOp("Times").Input(x).Attr("by", 3.0).Run();
  };
  ExpectValues(triple(Constant({1.0, 2.0})), {3, 6});
  ExpectValues(Grad(triple)(Constant(1.0)), {3});
}

void UseLowerLevel() {
  const auto trace = OrThrow(CreateTracingContext("negate"));
  const AbstractContext& context = *trace;
  Expect(isa<TracingContext>(context));
  const std::unique_ptr<AbstractOperation> op = trace->CreateOperation();
  OrThrow(op->Reset("Neg"));
  OrThrow(op->AddInput(OrThrow(trace->AddParameter({kFloat, {kAny}, "x"}))));
  const Handle negated = OrThrow(op->Execute()).front();
  const Function negate(OrThrow(trace->Finalize({{negated}})));
  const Handle x =
      MakeRef<EagerTensor>(OrThrow(Array::CopyOf<float>({-1, 2}, {2})));
  ExpectValues(negate(Tensor(x)), {1, -2});
}

void UseDevices(const Runtime& runtime) {
  const ParallelDevice parallel(runtime.context(), {"CPU:0", "CPU:1"});
  const Tensor x = parallel.Pack({Constant({1.0, 2.0}), Constant({3.0, 4.0})});
  ExpectValues(parallel.Unpack(AllReduce(x, parallel.replicas()))[1], {4, 6});
  const DeviceScope scope("CPU:1");
  Expect(Ones({2}).handle()->device_name().ends_with("CPU:1"));
}

constexpr std::string_view kBoxes =
    "/job:localhost/replica:0/task:0/device:BOX:0";

// A new pure virtual function in either base would break these two.
class Box final : public CustomDeviceTensor {
 public:
  explicit Box(Handle value) : value_(std::move(value)) {}

  DType dtype() const override { return value_->dtype(); }
  const Shape& shape() const override { return value_->shape(); }
  std::string_view device_name() const override { return kBoxes; }
  absl::Span<const Handle> components() const override { return {&value_, 1}; }

 private:
  Handle value_;
};

class BoxDevice final : public CustomDevice {
 public:
  absl::StatusOr<Handle> CopyToDevice(const Handle& tensor) override {
    return MakeRef<Box>(tensor);
  }
  absl::StatusOr<Handle> CopyFromDevice(const Handle& tensor,
                                        std::string_view /*device*/) override {
    return dynamic_cast<const Box&>(*tensor).components()[0];
  }
  absl::StatusOr<HandleList> Execute(
      const AbstractOperation& operation) override {
    return absl::UnimplementedError(std::string(operation.type()));
  }
};

void UseCustomDevice(const Runtime& runtime) {
  OrThrow(runtime.context().RegisterCustomDevice(
      kBoxes, std::make_shared<BoxDevice>()));
  const Tensor boxed(Handle(MakeRef<Box>(Constant(2.0).handle())));
  Expect(absl::IsUnimplemented(Try([&] { return -boxed; }).status()));
}

void UseControl() {
  const Function cube = Trace("cube", Cube, {{kFloat, {}}});
  const Tensor x = Constant(2.0);
  AsyncExecutor executor;
  OrThrow(executor.Submit([&] { ExpectValues(cube(x), {8}); }));
  OrThrow(executor.Wait());

  const Function endless =
      Trace("endless",
            [](const Tensor& start) {
              return While([](const Tensor& n) { return n != 0; },
                           [](const Tensor& n) { return -n; }, start);
            },
            {{kFloat, {}}});
  Cancellation stop;
  stop.Cancel();
  const CancellationScope scope(stop);
  Expect(absl::IsCancelled(Try([&] { endless(x); })));
}

void UseMonitoring() {
  monitoring::Metric<monitoring::Counter> requests("requests_total",
                                                   "Requests.", {"route"});
  requests.at({"predict"}).Add();
  Expect(monitoring::ToPrometheusText().find(
             "requests_total{route=\"predict\"} 1") != std::string::npos);
}

}  // namespace

int main() {
  const Runtime runtime({.threads = 2, .cpu_devices = 2});
  UseTensors();
  UseTracing();
  UseControlFlow();
  UseGradients(runtime);
  UseState();
  UseCustomOp();
  UseLowerLevel();
  UseDevices(runtime);
  UseCustomDevice(runtime);
  UseControl();
  UseMonitoring();
}
