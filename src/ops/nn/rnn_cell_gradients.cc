#include "ops/nn/rnn_cell_gradients.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "core/status.h"
#include "expr/backward.h"
#include "ops/related_op.h"
#include "unified_api/ops/matmul.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"

namespace unified {
namespace {

// The gradient op takes all inputs, the first `saved` outputs, and the
// gradients of the `states` among the outputs. The others are its scratch.
Outputs RunGradientOp(const Backward& b, std::string_view type, int saved,
                      std::initializer_list<int> states) {
  for (int i = 0; i < b.num_outputs(); ++i) {
    if (b.output_gradient(i).has_value() &&
        std::ranges::count(states, i) == 0) {
      OrThrow(Unimplemented("only the states have a gradient, but output ", i,
                            ", a gate, is used too"));
    }
  }
  RawOp op = RelatedOp(b, type);
  for (int i = 0; i < b.num_inputs(); ++i) op.Input(b.input(i));
  for (int i = 0; i < saved; ++i) op.Input(b.output(i));
  for (const int i : states) op.Input(b.dy(i));
  return op.RunAll();
}

// For sums = [x, h] weights + bias, where x is the first input.
void GiveToLayer(Backward& b, const Tensor& h, const Tensor& d_sums,
                 int weights, int bias) {
  b.Give(weights, [&] {
    return MatMul(Concat({b.input(0), h}, 1), d_sums, {.transpose_a = true});
  });
  b.Give(bias, [&] { return Sum(d_sums, 0); });
}

}  // namespace

void GruCellRule(Backward& b) {
  const Outputs d = RunGradientOp(b, "GRUBlockCellGrad", 3, {3});
  for (const int i : {0, 1}) b.Give(i, [&] { return d[i]; });
  GiveToLayer(b, b.input(1), d[3], 2, 4);
  GiveToLayer(b, b.input(1) * b.output(0), d[2], 3, 5);
}

void LstmCellRule(Backward& b) {
  const Outputs d = RunGradientOp(b, "LSTMBlockCellGrad", 6, {1, 6});
  const Tensor d_both = MatMul(d[1], b.input(3), {.transpose_b = true});
  const Tensor inputs = Dim(b.input(0), 1);
  b.Give(0, [&] { return d_both[{kAll, Slice(kOpen, inputs)}]; });
  b.Give(1, [&] { return d[0]; });
  b.Give(2, [&] { return d_both[{kAll, Slice(inputs, kOpen)}]; });
  GiveToLayer(b, b.input(2), d[1], 3, 7);
  for (const int i : {4, 5, 6}) b.Give(i, [&] { return d[i - 2]; });
}

GradientRule BlockLstmRule(std::string_view gradient_op) {
  return [gradient_op](Backward& b) {
    const Outputs d = RunGradientOp(b, gradient_op, 7, {1, 6});
    for (int i = 1; i < b.num_inputs(); ++i) {
      b.Give(i, [&] { return d[i - 1]; });
    }
  };
}

}  // namespace unified
