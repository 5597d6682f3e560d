// Ops that look inside numbers: at the parts of complex ones, and for NaN and
// infinity.

#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/chain_rule.h"
#include "ops/elementwise.h"
#include "ops/formula.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/operators.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// For ops that turn parts into complex numbers or the reverse, as `op` does.
ShapeRule PartsShape(MapOp op) {
  return [op](ShapeContext& c) {
    const DType fitting = MapResultType(op, c.attr<DType>("T"));
    if (c.output(0).dtype != fitting) {
      return InvalidArgument("Tout must be ", fitting, " for ",
                             c.attr<DType>("T"), ", but is ",
                             c.output(0).dtype);
    }
    return BroadcastShape(c);
  };
}

Formula Angle(const Formula& z) {
  return z.Map(MapOp::kImag).Map(MapOp::kAtan2, z.Map(MapOp::kReal));
}

void ComplexGradient(Backward& b) {
  GiveSummed(b, 0, [&] { return Real(b.dy()); });
  GiveSummed(b, 1, [&] { return Imag(b.dy()); });
}

// It is 0 at the origin.
void ComplexAbsGradient(Backward& b) {
  const Tensor scaled = MakeComplex(b.dy(), 0) * b.input(0);
  b.set(0, DivNoNan(scaled, MakeComplex(b.output(), 0)));
}

void AddComplexOps(OpRegistry& ops) {
  constexpr std::string_view kComplex = "T: {complex} = complex64";
  ops.Add("Complex", "Makes complex numbers of their parts.")
      .Attrs({"T: {float, double} = float", "Tout: {complex} = complex64"})
      .Inputs({"real: T", "imag: T"})
      .Outputs({"out: Tout"})
      .Shapes(PartsShape(MapOp::kComplex))
      .Lower(LowerToMap(MapOp::kComplex))
      .Gradient({"shapes"}, ComplexGradient);
  ops.Add("Conj", "The complex conjugate.")
      .Attrs({kComplex})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(UnchangedShape)
      .Lower(LowerToMap(MapOp::kConj))
      .Gradient({}, [](Backward& b) { b.set(0, Conj(b.dy())); });

  const auto part = [&](std::string_view name, std::string_view summary,
                        LoweringRule lowering,
                        std::string_view input = "input: T",
                        std::string_view output = "output: Tout") {
    return ops.Add(name, summary)
        .Attrs({kComplex, "Tout: {float, double} = float"})
        .Inputs({input})
        .Outputs({output})
        .Shapes(PartsShape(MapOp::kReal))
        .Lower(std::move(lowering));
  };
  part("Real", "The real part.", LowerToMap(MapOp::kReal))
      .Gradient({}, [](Backward& b) { b.set(0, MakeComplex(b.dy(), 0)); });
  part("Imag", "The imaginary part.", LowerToMap(MapOp::kImag))
      .Gradient({}, [](Backward& b) { b.set(0, MakeComplex(0, b.dy())); });
  part("Angle", "The argument of a complex number, from -pi to pi.",
       LowerToFormula(Angle))
      .Gradient({"input"}, AtInput([](const Tensor& dy, const Tensor& z) {
                  return MakeComplex(0, dy) / z;
                }));
  part("ComplexAbs", "The magnitude of a complex number.",
       LowerToMap(MapOp::kComplexAbs), "x: T", "y: Tout")
      .Gradient({"x", "y"}, ComplexAbsGradient);
}

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Formula IsInf(const Formula& x) {
  return x.Map(MapOp::kAbs).Map(MapOp::kEqual, kInfinity);
}
Formula IsFinite(const Formula& x) { return x.Map(MapOp::kAbs) < kInfinity; }

// Which values a tensor holds that are not finite.
struct Faults {
  bool negative_infinity = false;
  bool positive_infinity = false;
  bool nan = false;
};

Faults FindFaults(const Array& array) {
  Faults faults;
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (IsFloating(kDTypeOf<T>)) {
      using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
      for (const T element : array.values<T>()) {
        const auto x = static_cast<Wide>(element);
        if (std::isfinite(x)) continue;
        faults.nan |= std::isnan(x);
        faults.negative_infinity |= x < 0;
        faults.positive_infinity |= x > 0;
      }
    }
  });
  return faults;
}

// Programs match on the message, so it has TensorFlow's form.
HostKernel CheckNumericsKernel(bool tells_signs) {
  return [tells_signs](KernelContext& c) {
    const Faults faults = FindFaults(c.input(0));
    std::vector<std::string_view> found;
    if (tells_signs) {
      if (faults.negative_infinity) found.emplace_back("-Inf");
      if (faults.positive_infinity) found.emplace_back("+Inf");
    } else if (faults.negative_infinity || faults.positive_infinity) {
      found.emplace_back("Inf");
    }
    if (faults.nan) found.emplace_back("NaN");
    if (!found.empty()) {
      return InvalidArgument(c.attr<std::string>("message"), " : Tensor had ",
                             Join(found, " and "), " values");
    }
    c.set_output(0, c.input(0));
    return absl::OkStatus();
  };
}

// The op checks the gradient too.
GradientRule CheckGradientWith(std::string_view op) {
  return [op](Backward& b) {
    const std::string message =
        "Not a number (NaN) or infinity (Inf) values detected in gradient. " +
        b.attr<std::string>("message");
    b.set(0, RawOp(op).Input(b.dy()).Attr("message", message).Run());
  };
}

const OpFamily kNumberOps([](OpRegistry& ops) {
  AddComplexOps(ops);

  const auto predicate = [&](std::string_view name, std::string_view summary,
                             LoweringRule lowering) {
    ops.Add(name, summary)
        .Attrs({"T: {floating}"})
        .Inputs({"x: T"})
        .Outputs({"y: bool"})
        .Shapes(UnchangedShape)
        .Lower(std::move(lowering));
  };
  predicate("IsNan", "Whether x is NaN.", LowerToMap(MapOp::kIsNan));
  predicate("IsInf", "Whether x is an infinity.", LowerToFormula(IsInf));
  predicate("IsFinite", "Whether x is neither NaN nor an infinity.",
            LowerToFormula(IsFinite));

  const auto check = [&](std::string_view name, std::string_view summary,
                         bool tells_signs) {
    ops.Add(name, summary)
        .Attrs({"T: {floating}", "message: string"})
        .Inputs({"tensor: T"})
        .Outputs({"output: T"})
        .Stateful()
        .Shapes(UnchangedShape)
        .Kernel(CheckNumericsKernel(tells_signs))
        .Gradient({}, CheckGradientWith(name));
  };
  check("CheckNumerics", "Its input, which must be finite.",
        /*tells_signs=*/false);
  check("CheckNumericsV2", "CheckNumerics, naming the signs of infinities.",
        /*tells_signs=*/true);
});

}  // namespace
}  // namespace unified
