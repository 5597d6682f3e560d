#include "ops/math/arithmetic_gradients.h"

#include "ops/chain_rule.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/complex_parts.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/numerics.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/rounding.h"
#include "unified_api/ops/special_math.h"

namespace unified {
namespace {

using Binary = Tensor (*)(const Operand&, const Operand&);

Tensor ConjInput(const Backward& b, int i) { return ConjIfComplex(b.input(i)); }

void QuotientGradient(Backward& b, Binary divide) {
  const Tensor y = ConjInput(b, 1);
  GiveSummed(b, 0, [&] { return divide(b.dy(), y); });
  GiveSummed(b, 1, [&] {
    const Tensor slope = divide(-ConjIfComplex(b.output()), y);
    return b.dy() * slope;
  });
}

void RemainderGradient(Backward& b, Binary divide) {
  GiveSummed(b, 0, [&] { return b.dy(); });
  GiveSummed(b, 1, [&] { return b.dy() * -divide(b.input(0), b.input(1)); });
}

void ChoiceGradient(Backward& b, const Tensor& takes_x) {
  GiveSummed(b, 0, [&] { return Select(takes_x, b.dy(), 0); });
  GiveSummed(b, 1, [&] { return Select(takes_x, 0, b.dy()); });
}

// For `op`, which is x times a function of y, but 0 where x is. As in
// TensorFlow, both gradients are 0 there.
void GuardedGradient(Backward& b, Binary op,
                     Tensor (*slope_in_y)(const Tensor& x, const Tensor& y)) {
  const Tensor x = ConjInput(b, 0);
  const Tensor y = ConjInput(b, 1);
  GiveSummed(b, 0, [&] {
    const Tensor slope = op(Select(x == 0, Constant(0, x.dtype()), 1), y);
    return b.dy() * slope;
  });
  GiveSummed(b, 1, [&] {
    const Tensor slope = slope_in_y(x, y);
    return b.dy() * slope;
  });
}

// What goes to input i of ClipByValue, for one `part` of the numbers.
Tensor ClippedShare(const Backward& b, int i, Tensor (*part)(const Operand&)) {
  const Tensor dy = part(b.dy());
  const Tensor x = part(b.input(0));
  const auto is_below = [&] { return x < part(b.input(1)); };
  const auto is_above = [&] { return x > part(b.input(2)); };
  if (i != 0) return Select(i == 1 ? is_below() : is_above(), dy, 0);
  const Tensor below = is_below();
  return Select(below | is_above(), 0, dy);
}

}  // namespace

void AddGradient(Backward& b) {
  for (const int i : {0, 1}) GiveSummed(b, i, [&] { return b.dy(); });
}

void AddNGradient(Backward& b) {
  for (int i = 0; i < b.num_inputs(); ++i) b.set(i, b.output_gradient());
}

void SubGradient(Backward& b) {
  GiveSummed(b, 0, [&] { return b.dy(); });
  b.Give(1, [&] { return -SumToInput(b, 1, b.dy()); });
}

void MulGradient(Backward& b) {
  for (const int i : {0, 1}) {
    GiveSummed(b, i, [&] { return b.dy() * ConjInput(b, 1 - i); });
  }
}

void MulNoNanGradient(Backward& b) {
  GiveSummed(b, 0, [&] { return MulNoNan(b.dy(), ConjInput(b, 1)); });
  GiveSummed(b, 1, [&] { return MulNoNan(ConjInput(b, 0), b.dy()); });
}

void DivGradient(Backward& b) { QuotientGradient(b, RealDiv); }
void DivNoNanGradient(Backward& b) { QuotientGradient(b, DivNoNan); }

void FloorModGradient(Backward& b) { RemainderGradient(b, FloorDiv); }
void TruncateModGradient(Backward& b) { RemainderGradient(b, TruncateDiv); }

void PowGradient(Backward& b) {
  const Tensor x = ConjInput(b, 0);
  GiveSummed(b, 0, [&] {
    const Tensor y = ConjInput(b, 1);
    const Tensor power = Pow(x, y - 1);
    return b.dy() * y * power;
  });
  // The exponent gets 0 where the base has no logarithm.
  GiveSummed(b, 1, [&] {
    const Tensor log = Log(Select(IsComplex(x.dtype()) ? x != 0 : x > 0, x, 1));
    return b.dy() * ConjIfComplex(b.output()) * log;
  });
}

// A tie goes to x.
void MaximumGradient(Backward& b) {
  ChoiceGradient(b, b.input(0) >= b.input(1));
}
void MinimumGradient(Backward& b) {
  ChoiceGradient(b, b.input(0) <= b.input(1));
}

void SquaredDifferenceGradient(Backward& b) {
  Tensor twice = 2 * b.dy();
  // The result is real whatever its dtype.
  if (IsComplex(b.dtype())) twice = MakeComplex(Real(twice), 0);
  const Tensor dx = twice * (b.input(0) - b.input(1));
  b.Give(0, [&] { return SumToInput(b, 0, dx); });
  b.Give(1, [&] { return -SumToInput(b, 1, dx); });
}

void XdivyGradient(Backward& b) {
  GuardedGradient(b, Xdivy, [](const Tensor& x, const Tensor& y) {
    const Tensor square = Square(y);
    return Xdivy(-x, square);
  });
}
void XlogyGradient(Backward& b) {
  GuardedGradient(b, Xlogy,
                  [](const Tensor& x, const Tensor& y) { return Xdivy(x, y); });
}
void Xlog1pyGradient(Backward& b) {
  GuardedGradient(b, Xlog1py, [](const Tensor& x, const Tensor& y) {
    return Xdivy(x, y + 1);
  });
}

void Atan2Gradient(Backward& b) {
  const Tensor& y = b.input(0);
  const Tensor& x = b.input(1);
  const Tensor y_squared = Square(y);
  const Tensor scale = b.dy() / (y_squared + Square(x));
  GiveSummed(b, 0, [&] { return x * scale; });
  GiveSummed(b, 1, [&] { return -y * scale; });
}

// An element that lies on a bound keeps its gradient.
void ClipGradient(Backward& b) {
  const auto share = [&](int i) {
    if (!IsComplex(b.dtype())) {
      return ClippedShare(b, i, [](const Operand& x) { return x.ToTensor(); });
    }
    const Tensor real = ClippedShare(b, i, Real);
    return MakeComplex(real, ClippedShare(b, i, Imag));
  };
  b.Give(0, [&] { return share(0); });
  for (const int i : {1, 2}) GiveSummed(b, i, [&] { return share(i); });
}

}  // namespace unified
