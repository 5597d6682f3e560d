// A plugin with one op: Lambert's W, the w for which w * exp(w) = x. Its kernel
// iterates, and its gradient is a formula in its own output.

#include <algorithm>
#include <cmath>

#include "unified_api/custom_op.h"
#include "unified_api/ops.h"

namespace {

double LambertW(double x) {
  if (x < 0) throw unified::Error(absl::OutOfRangeError("x is negative"));
  double w = std::log1p(x);
  if (w == 0 || !std::isfinite(w)) return w;
  // Newton's method on w + log(w) = log(x).
  for (int step = 0; step < 6; ++step) w *= (1 + std::log(x / w)) / (1 + w);
  return w;
}

template <typename T>
void Compute(unified::KernelCall& c) {
  std::ranges::transform(c.values<T>(0), c.Allocate<T>(0).begin(), LambertW);
}

}  // namespace

void UnifiedPluginMain() {
  using namespace unified;
  RegisterOp({
      .name = "LambertW",
      .summary = "The w for which w * exp(w) = x, for x >= 0.",
      .attrs = {"T: {float, double}"},
      .inputs = {"x: T"},
      .outputs = {"w: T"},
      .shapes = [](ShapeCall& c) { c.set_output(0, c.input(0)); },
      .kernel =
          [](KernelCall& c) {
            c.attr<DType>("T") == kFloat ? Compute<float>(c)
                                         : Compute<double>(c);
          },
      .gradient =
          [](GradientCall& c) {
            c.set_dx(0, c.dy(0) / (c.input(0) + Exp(c.output(0))));
          },
  });
}
