// LSTM and GRU cells as single ops, and an LSTM over a whole sequence, which
// is lowered to one cell after another.

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/formula.h"
#include "ops/int_inputs.h"
#include "ops/nn/rnn_cell_gradients.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

constexpr int kPrimitivesPerStep = 30;
constexpr int64_t kMaxSteps = 1 << 16;

// The sizes that the inputs of a cell share; kAny where none tells.
struct Sizes {
  Shape PerStep(int64_t width) const {
    return steps ? Shape{*steps, batch, width} : Shape{batch, width};
  }
  Shape Weights(int64_t gates) const {
    return {inputs == kAny || cells == kAny ? kAny : inputs + cells,
            Gates(gates)};
  }
  int64_t Gates(int64_t gates) const {
    return cells == kAny ? kAny : gates * cells;
  }

  // Nothing for a single cell.
  std::optional<int64_t> steps;
  int64_t batch;
  int64_t inputs;
  int64_t cells;
};

// From the input `x` and the state after it, which is called `state`.
absl::StatusOr<Sizes> ReadSizes(const ShapeContext& c, int x, bool is_sequence,
                                std::string_view state) {
  const int axis = is_sequence ? 1 : 0;
  UNIFIED_ASSIGN_OR_RETURN(const Shape input,
                           ExpectShape(c, x, "x", Shape::OfRank(axis + 2)));
  UNIFIED_ASSIGN_OR_RETURN(const Shape cells,
                           ExpectShape(c, x + 1, state, {input[axis], kAny}));
  return Sizes{is_sequence ? std::optional(input[0]) : std::nullopt, cells[0],
               input[axis + 1], cells[1]};
}

struct Expected {
  std::string_view name;
  Shape shape;
};

// Checks the inputs from `first` on, as far as the op has them.
absl::Status ExpectAll(const ShapeContext& c, int first,
                       std::initializer_list<Expected> inputs) {
  for (const auto& [name, shape] : inputs) {
    if (first == c.num_inputs()) break;
    UNIFIED_RETURN_IF_ERROR(ExpectShape(c, first++, name, shape).status());
  }
  return absl::OkStatus();
}

absl::Status SetOutputs(ShapeContext& c, std::initializer_list<Shape> shapes) {
  int i = 0;
  for (const Shape& shape : shapes) c.set_output(i++, shape);
  return absl::OkStatus();
}

absl::Status Return(Lowering& c, absl::Span<const Formula> results) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, c.Reshape(results[i].Cast(c.output_dtype()).view(),
                              c.output_dims(i)));
  }
  return absl::OkStatus();
}

Formula Part(Lowering& c, const Formula& x, int axis, int64_t start,
             int64_t count) {
  return {c, SliceAxis(x.view(), axis, start, count)};
}

Formula Beside(Lowering& c, const Formula& left, const Formula& right) {
  return {c, c.Concat({left.view(), right.view()}, 1)};
}

Formula Times(Lowering& c, const Formula& a, const Formula& b) {
  return {c, c.Gemm(a.view(), b.view())};
}

Formula Transposed(Lowering& c, const Formula& x) {
  return {c, TransposeMatrices(x.view())};
}

Formula SumOfRows(Lowering& c, const Formula& x) {
  return {c, c.Reduce(ReduceOp::kSum, x.view(), {0})};
}

Formula Zeros(Lowering& c, const Dims& dims) {
  return {c, Broadcast(c.Number(kFloat, 0), dims)};
}

absl::Status GruShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Sizes n, ReadSizes(c, 0, false, "h_prev"));
  const Shape state = n.PerStep(n.cells);
  UNIFIED_RETURN_IF_ERROR(ExpectAll(c, 2,
                                    {{"w_ru", n.Weights(2)},
                                     {"w_c", n.Weights(1)},
                                     {"b_ru", {n.Gates(2)}},
                                     {"b_c", {n.cells}},
                                     {"r", state},
                                     {"u", state},
                                     {"c", state},
                                     {"d_h", state}}));
  if (c.num_inputs() == 6) return SetOutputs(c, {state, state, state, state});
  return SetOutputs(c,
                    {n.PerStep(n.inputs), state, state, n.PerStep(n.Gates(2))});
}

absl::Status LowerGru(Lowering& c) {
  const Formula x = FloatInput(c, 0);
  const Formula h = FloatInput(c, 1);
  const int64_t cells = h.view().dims[1];
  const Formula gates =
      (Times(c, Beside(c, x, h), FloatInput(c, 2)) + FloatInput(c, 4))
          .Map(MapOp::kSigmoid);
  const Formula reset = Part(c, gates, 1, 0, cells);
  const Formula update = Part(c, gates, 1, cells, cells);
  const Formula candidate =
      (Times(c, Beside(c, x, h * reset), FloatInput(c, 3)) + FloatInput(c, 5))
          .Map(MapOp::kTanh);
  return Return(
      c, {reset, update, candidate, (update * (h - candidate)) + candidate});
}

absl::Status LowerGruGradient(Lowering& c) {
  const Formula h = FloatInput(c, 1);
  const Formula reset = FloatInput(c, 6);
  const Formula update = FloatInput(c, 7);
  const Formula candidate = FloatInput(c, 8);
  const Formula dh = FloatInput(c, 9);
  const int64_t inputs = c.input(0).dims[1];
  const int64_t cells = h.view().dims[1];
  const Formula d_candidate = dh * (1 - update) * (1 - candidate * candidate);
  const Formula via_candidate =
      Times(c, d_candidate, Transposed(c, FloatInput(c, 3)));
  const Formula d_kept = Part(c, via_candidate, 1, inputs, cells);
  const Formula d_gates = Beside(c, d_kept * h * reset * (1 - reset),
                                 dh * (h - candidate) * update * (1 - update));
  const Formula via_gates = Times(c, d_gates, Transposed(c, FloatInput(c, 2)));
  return Return(c, {Part(c, via_gates + via_candidate, 1, 0, inputs),
                    Part(c, via_gates, 1, inputs, cells) + (d_kept * reset) +
                        (dh * update),
                    d_candidate, d_gates});
}

// What tells the LSTM ops apart.
struct CellVariant {
  bool is_sequence;
  // The blocks of the weights' columns are i, f, c, o instead of i, c, f, o.
  bool forgets_first;
};

absl::Status LstmShapes(ShapeContext& c, bool is_sequence) {
  const int x = is_sequence ? 1 : 0;
  UNIFIED_ASSIGN_OR_RETURN(const Sizes n,
                           ReadSizes(c, x, is_sequence, "cs_prev"));
  const Shape carried = {n.batch, n.cells};
  const Shape state = n.PerStep(n.cells);
  const Shape peephole = {n.cells};
  UNIFIED_RETURN_IF_ERROR(ExpectAll(c, x + 2,
                                    {{"h_prev", carried},
                                     {"w", n.Weights(4)},
                                     {"wci", peephole},
                                     {"wcf", peephole},
                                     {"wco", peephole},
                                     {"b", {n.Gates(4)}}}));
  for (int i = x + 8; i < c.num_inputs(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        ExpectShape(c, i, "a result or its gradient", state).status());
  }
  if (is_sequence) {
    UNIFIED_ASSIGN_OR_RETURN(const int64_t used,
                             SizeFromInput(c, 0, "seq_len_max"));
    const int64_t most =
        *n.steps == kAny ? kMaxSteps : std::min(*n.steps, kMaxSteps);
    if (used > most) {
      return InvalidArgument("seq_len_max must be at most ", most, ", but is ",
                             used);
    }
  }
  if (c.num_inputs() == x + 8) {
    return SetOutputs(c, {state, state, state, state, state, state, state});
  }
  if (!is_sequence) {
    return SetOutputs(
        c, {state, n.PerStep(n.Gates(4)), peephole, peephole, peephole});
  }
  return SetOutputs(c, {n.PerStep(n.inputs),
                        carried,
                        carried,
                        n.Weights(4),
                        peephole,
                        peephole,
                        peephole,
                        {n.Gates(4)}});
}

// Tensors of a whole sequence are matrices here, with the rows of one step
// after those of another. A single cell is a sequence of one step.
class Lstm {
 public:
  Lstm(Lowering& c, CellVariant variant)
      : c_(c),
        variant_(variant),
        first_(variant.is_sequence ? 1 : 0),
        batch_(c.input(first_ + kFirstState).dims[0]),
        cells_(c.input(first_ + kFirstState).dims[1]),
        inputs_(c.input(first_).dims.back()),
        all_steps_(variant.is_sequence ? c.input(first_).dims[0] : 1),
        steps_(variant.is_sequence ? c.ints(0)[0] : 1),
        has_peepholes_(c.attr<bool>("use_peephole")) {}

  absl::Status Forward() {
    UNIFIED_RETURN_IF_ERROR(CheckRoomToUnroll(steps_, kPrimitivesPerStep));
    const Formula w = Operand(kWeights);
    // One product serves all the steps.
    const Formula from_x =
        Times(c_, Used(kX), Part(c_, w, 0, 0, inputs_)) + Operand(kBias);
    const Formula w_h = Part(c_, w, 0, inputs_, cells_);
    const std::array peepholes = Peepholes();
    const float clip = c_.attr<float>("cell_clip");
    Formula state = Operand(kFirstState);
    Formula h = Operand(kFirstOutput);
    std::array<std::vector<View>, 7> results;
    for (int64_t t = 0; t < steps_; ++t) {
      const Formula sums = At(from_x, t) + Times(c_, h, w_h);
      const auto block = [&](int i) {
        return Part(c_, sums, 1, i * cells_, cells_);
      };
      const auto gate = [&](const Formula& sum, int peephole) {
        return (has_peepholes_ ? sum + (state * peepholes[peephole]) : sum)
            .Map(MapOp::kSigmoid);
      };
      const int forget_block = variant_.forgets_first ? 1 : 2;
      const Formula i = gate(block(0), 0);
      const Formula f =
          gate(block(forget_block) + c_.attr<float>("forget_bias"), 1);
      const Formula ci = block(3 - forget_block).Map(MapOp::kTanh);
      state = (i * ci) + (f * state);
      if (clip > 0) {
        state = state.Map(MapOp::kMinimum, clip).Map(MapOp::kMaximum, -clip);
      }
      const Formula o = gate(block(3), 2);
      const Formula co = state.Map(MapOp::kTanh);
      h = o * co;
      auto* next = results.begin();
      for (const Formula& y : {i, state, f, o, ci, co, h}) {
        next++->push_back(y.view());
      }
    }
    std::vector<Formula> outputs;
    for (std::vector<View>& rows : results) {
      outputs.push_back(Completed(std::move(rows), cells_));
    }
    return Return(c_, outputs);
  }

  // As TensorFlow's, it takes no account of the clipping.
  absl::Status Backward() {
    UNIFIED_RETURN_IF_ERROR(CheckRoomToUnroll(steps_, kPrimitivesPerStep));
    const Formula w = Operand(kWeights);
    const Formula w_h = Transposed(c_, Part(c_, w, 0, inputs_, cells_));
    const std::array peepholes = Peepholes();
    const Formula states = Used(kStates);
    const Formula earlier_states = Delayed(Operand(kFirstState), states);
    const std::array saved = {Used(kI), Used(kF), Used(kO), Used(kCi),
                              Used(kCo)};
    const int last = c_.num_inputs() - 1 - first_;
    const Formula d_states = Used(last - 1);
    const Formula d_outputs = Used(last);
    Formula d_state = Zeros(c_, {batch_, cells_});
    Formula d_h = d_state;
    std::vector<View> d_sums(steps_);
    for (int64_t t = steps_; t-- > 0;) {
      const auto [i, f, o, ci, co] =
          std::array{At(saved[0], t), At(saved[1], t), At(saved[2], t),
                     At(saved[3], t), At(saved[4], t)};
      d_h = d_h + At(d_outputs, t);
      const Formula d_o = o * (1 - o) * d_h * co;
      d_state = ((1 - co * co) * d_h * o) + (d_state + At(d_states, t));
      if (has_peepholes_) d_state = d_state + (d_o * peepholes[2]);
      const Formula d_i = i * (1 - i) * d_state * ci;
      const Formula d_f = f * (1 - f) * d_state * At(earlier_states, t);
      std::array blocks = {d_i.view(), ((1 - ci * ci) * d_state * i).view(),
                           d_f.view(), d_o.view()};
      if (variant_.forgets_first) std::swap(blocks[1], blocks[2]);
      d_sums[t] = c_.Concat(blocks, 1);
      d_state = d_state * f;
      if (has_peepholes_) {
        d_state = d_state + (d_i * peepholes[0]) + (d_f * peepholes[1]);
      }
      if (variant_.is_sequence) d_h = Times(c_, {c_, d_sums[t]}, w_h);
    }
    const Formula d_all = steps_ == 0 ? Zeros(c_, {0, 4 * cells_})
                                      : Formula(c_, c_.Concat(d_sums, 0));
    const auto d_peephole = [&](int block, const Formula& seen) {
      if (!has_peepholes_) return Zeros(c_, {cells_});
      return SumOfRows(c_, Part(c_, d_all, 1, block * cells_, cells_) * seen);
    };
    const Formula d_wci = d_peephole(0, earlier_states);
    const Formula d_wcf =
        d_peephole(variant_.forgets_first ? 1 : 2, earlier_states);
    const Formula d_wco = d_peephole(3, states);
    if (!variant_.is_sequence) {
      return Return(c_, {d_state, d_all, d_wci, d_wcf, d_wco});
    }
    const Formula d_x =
        Times(c_, d_all, Transposed(c_, Part(c_, w, 0, 0, inputs_)));
    const Formula seen =
        Beside(c_, Used(kX), Delayed(Operand(kFirstOutput), Used(kOutputs)));
    return Return(c_, {Completed({d_x.view()}, inputs_), d_state, d_h,
                       Times(c_, Transposed(c_, seen), d_all), d_wci, d_wcf,
                       d_wco, SumOfRows(c_, d_all)});
  }

 private:
  // The inputs after seq_len_max. Only the gradient ops have those from kI on.
  enum Position : uint8_t {
    kX,
    kFirstState,
    kFirstOutput,
    kWeights,
    kWci,
    kWcf,
    kWco,
    kBias,
    kI,
    kStates,
    kF,
    kO,
    kCi,
    kCo,
    kOutputs
  };

  Formula Operand(int position) { return FloatInput(c_, first_ + position); }
  std::array<Formula, 3> Peepholes() {
    return {Operand(kWci), Operand(kWcf), Operand(kWco)};
  }

  // The rows of the steps that are run.
  Formula Used(int position) {
    const View all = Operand(position).view();
    return Part(c_,
                {c_, c_.Reshape(all, {all_steps_ * batch_, all.dims.back()})},
                0, 0, steps_ * batch_);
  }
  Formula At(const Formula& rows, int64_t step) {
    return Part(c_, rows, 0, step * batch_, batch_);
  }
  // For each step, the rows of the one before.
  Formula Delayed(const Formula& first, const Formula& rows) {
    return Part(c_, {c_, c_.Concat({first.view(), rows.view()}, 0)}, 0, 0,
                steps_ * batch_);
  }
  // With zeros for the steps that are not run.
  Formula Completed(std::vector<View> rows, int64_t width) {
    if (steps_ < all_steps_ || rows.empty()) {
      rows.push_back(Zeros(c_, {(all_steps_ - steps_) * batch_, width}).view());
    }
    return {c_, c_.Concat(rows, 0)};
  }

  Lowering& c_;
  CellVariant variant_;
  int first_;
  int64_t batch_;
  int64_t cells_;
  int64_t inputs_;
  int64_t all_steps_;
  int64_t steps_;
  bool has_peepholes_;
};

OpBuilder WithLstmInputs(OpBuilder op, CellVariant variant) {
  op.Attrs({"T: {half, float}"});
  if (variant.is_sequence) {
    op.Inputs({"seq_len_max: int64"}).ReadsValuesOf({"seq_len_max"});
  }
  return op
      .Inputs({"x: T", "cs_prev: T", "h_prev: T", "w: T", "wci: T", "wcf: T",
               "wco: T", "b: T"})
      .Shapes([variant](ShapeContext& c) {
        return LstmShapes(c, variant.is_sequence);
      });
}

void AddLstm(OpRegistry& ops, std::string_view name, std::string_view summary,
             CellVariant variant, OpBuilder::Specs attrs,
             std::string_view gradient_name) {
  const OpBuilder::Specs gates = {"i: T", "cs: T", "f: T",
                                  "o: T", "ci: T", "co: T"};
  WithLstmInputs(
      ops.Add(name, summary).Attrs(attrs).Attrs({"use_peephole: bool = false"}),
      variant)
      .Outputs(gates)
      .Outputs({"h: T"})
      .Lower([variant](Lowering& c) { return Lstm(c, variant).Forward(); })
      .Gradient({"x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b", "i",
                 "cs", "f", "o", "ci", "co", "h"},
                variant.is_sequence ? BlockLstmRule(gradient_name)
                                    : GradientRule(LstmCellRule));
  OpBuilder gradient = WithLstmInputs(
      ops.Add(gradient_name, "The gradient of the LSTM op of the like name.")
          .Attrs({"use_peephole: bool"}),
      variant);
  gradient.Inputs(gates);
  if (variant.is_sequence) {
    gradient.Inputs({"h: T"}).Outputs(
        {"x_grad: T", "cs_prev_grad: T", "h_prev_grad: T", "w_grad: T"});
  } else {
    gradient.Outputs({"cs_prev_grad: T", "dicfo: T"});
  }
  gradient.Inputs({"cs_grad: T", "h_grad: T"})
      .Outputs({"wci_grad: T", "wcf_grad: T", "wco_grad: T"})
      .Lower([variant](Lowering& c) { return Lstm(c, variant).Backward(); });
  if (variant.is_sequence) gradient.Outputs({"b_grad: T"});
}

const OpFamily kRnnCellOps([](OpRegistry& ops) {
  const auto add_gru = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({"T: {float}"})
        .Inputs({"x: T", "h_prev: T", "w_ru: T", "w_c: T", "b_ru: T", "b_c: T"})
        .Shapes(GruShapes);
  };
  add_gru("GRUBlockCell", "One step of a GRU.")
      .Outputs({"r: T", "u: T", "c: T", "h: T"})
      .Lower(LowerGru)
      .Gradient({"x", "h_prev", "w_ru", "w_c", "b_ru", "b_c", "r", "u", "c"},
                GruCellRule);
  add_gru("GRUBlockCellGrad", "The gradient of GRUBlockCell.")
      .Inputs({"r: T", "u: T", "c: T", "d_h: T"})
      .Outputs({"d_x: T", "d_h_prev: T", "d_c_bar: T", "d_r_bar_u_bar: T"})
      .Lower(LowerGruGradient);

  const OpBuilder::Specs attrs = {"forget_bias: float = 1",
                                  "cell_clip: float = 3"};
  AddLstm(ops, "LSTMBlockCell", "One step of an LSTM.", {false, false}, attrs,
          "LSTMBlockCellGrad");
  AddLstm(ops, "BlockLSTM", "An LSTM over a sequence.", {true, false}, attrs,
          "BlockLSTMGrad");
  AddLstm(ops, "BlockLSTMV2", "BlockLSTM, with the gates in Keras's order.",
          {true, true}, {"cell_clip: float = 0"}, "BlockLSTMGradV2");
});

}  // namespace
}  // namespace unified
