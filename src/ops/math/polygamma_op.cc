// Polygamma, which the gradients of Lgamma and Digamma come to.

#include <cmath>
#include <cstddef>
#include <limits>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "ops/chain_rule.h"
#include "ops/elementwise.h"
#include "ops/formula.h"
#include "ops/host_step.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/special_math.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

using DoubleLimits = std::numeric_limits<double>;

// The sum of (q + k)^-s over k = 0, 1, ..., for s > 1 and q > 0.
double HurwitzZeta(double s, double q) {
  // This far above s, the Euler-Maclaurin series has a double's precision.
  constexpr double kMargin = 12;
  double sum = 0;
  while (q < s + kMargin) {
    const double term = std::pow(q, -s);
    sum += term;
    if (term <= sum * DoubleLimits::epsilon() / 4) return sum;
    q += 1;
  }
  double series = 1 / (s - 1) + 0.5 / q;
  double factor = s / (q * q) / 2;
  double k = 2;
  for (const double bernoulli :
       {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730,
        7.0 / 6, -3617.0 / 510, 43867.0 / 798, -174611.0 / 330}) {
    series += bernoulli * factor;
    factor *= (s + k - 1) * (s + k) / ((k + 1) * (k + 2) * q * q);
    k += 2;
  }
  return sum + series * std::pow(q, 1 - s);
}

// NaN unless n is a whole number above 0.
double Polygamma(double n, double x) {
  if (!std::isfinite(n) || n < 1 || n != std::floor(n)) {
    return DoubleLimits::quiet_NaN();
  }
  const double s = n + 1;
  const double sign = std::fmod(n, 2) == 1 ? 1 : -1;
  const double scale = sign * std::tgamma(s);
  if (x > 0) return scale * HurwitzZeta(s, x);
  if (x == std::floor(x)) {
    return sign > 0 ? DoubleLimits::infinity() : DoubleLimits::quiet_NaN();
  }
  // The terms below 0 are the difference of two series.
  const double below = HurwitzZeta(s, std::ceil(x) - x) - HurwitzZeta(s, 1 - x);
  return scale * (HurwitzZeta(s, x - std::floor(x)) + sign * below);
}

absl::Status ComputePolygamma(const KernelContext& c, Array& result) {
  const absl::Span<const double> n = c.input(0).values<double>();
  const absl::Span<const double> x = c.input(1).values<double>();
  const absl::Span<double> y = result.mutable_values<double>();
  for (size_t i = 0; i < y.size(); ++i) y[i] = Polygamma(n[i], x[i]);
  return absl::OkStatus();
}

absl::Status LowerPolygamma(Lowering& c) {
  const Formula n(c, c.Cast(c.input(0), kDouble));
  const Formula x(c, c.Cast(c.input(1), kDouble));
  const Dims dims = c.output_dims();
  const View higher = OnHost<ComputePolygamma>(
      c, {Broadcast(n.view(), dims), Broadcast(x.view(), dims)}, kDouble, dims);
  const Formula y =
      Choose(n.Map(MapOp::kEqual, 0), x.Map(MapOp::kDigamma), {c, higher});
  return c.Return(y.Cast(c.output_dtype()).view());
}

// The order, being whole, has no gradient.
void PolygammaGradient(Backward& b) {
  GiveSummed(b, 1, [&] {
    const Tensor next_order = b.input(0) + 1;
    return b.dy() * Polygamma(next_order, b.input(1));
  });
}

const OpFamily kPolygammaOp([](OpRegistry& ops) {
  ops.Add("Polygamma", "The derivative of Digamma of the whole order a, at x.")
      .Attrs({"T: {float, double}"})
      .Inputs({"a: T", "x: T"})
      .Outputs({"z: T"})
      .Shapes(BroadcastShape)
      .Lower(LowerPolygamma)
      .Gradient({"a for x", "x for x", "shapes"}, PolygammaGradient);
});

}  // namespace
}  // namespace unified
