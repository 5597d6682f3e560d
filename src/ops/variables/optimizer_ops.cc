// The optimisers' updates. Each is a formula that becomes one fused map over
// its variables, with the operations in the order of TensorFlow's kernels.

#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/program/indexing.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/formula.h"
#include "ops/int_inputs.h"
#include "ops/old_ops.h"
#include "ops/shape_rules.h"
#include "ops/variables/variable_access.h"

namespace unified {
namespace {

using Given = const Formula&;
using Formulas = std::vector<Formula>;

Formula Sqrt(Given x) { return x.Map(MapOp::kSqrt); }
Formula Square(Given x) { return x.Map(MapOp::kSquare); }

// A running mean, one step later.
Formula Towards(Given mean, Given x, Given decay) {
  return mean + (x - mean) * (1 - decay);
}

// The element of a floating-point scalar.
double NumberIn(const Array& scalar) {
  double number = std::numeric_limits<double>::quiet_NaN();
  VisitDType(scalar.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, double>) {
      number = scalar.values<T>()[0];
    } else if constexpr (IsFloating(kDTypeOf<T>)) {
      number = static_cast<float>(scalar.values<T>()[0]);
    }
  });
  return number;
}

// Each of these takes its op's inputs, and gives the variables' new values.

Formulas GradientDescent(const Lowering& /*c*/, Given var, Given rate,
                         Given grad) {
  return {var - grad * rate};
}

Formulas Momentum(const Lowering& c, Given var, Given accum, Given rate,
                  Given grad, Given momentum) {
  const Formula next = accum * momentum + grad;
  return {
      var - (c.attr<bool>("use_nesterov") ? grad * rate + next * momentum * rate
                                          : next * rate),
      next};
}

Formulas KerasMomentum(const Lowering& c, Given var, Given accum, Given rate,
                       Given grad, Given momentum) {
  const Formula step = grad * rate;
  const Formula next = accum * momentum - step;
  return {var + (c.attr<bool>("use_nesterov") ? next * momentum - step : next),
          next};
}

Formula UnbiasedRate(Given rate, Given beta1_power, Given beta2_power) {
  return rate * Sqrt(1 - beta2_power) / (1 - beta1_power);
}

Formulas Adam(const Lowering& c, Given var, Given m, Given v, Given beta1_power,
              Given beta2_power, Given rate, Given beta1, Given beta2,
              Given epsilon, Given grad) {
  const Formula alpha = UnbiasedRate(rate, beta1_power, beta2_power);
  const Formula next_m = Towards(m, grad, beta1);
  const Formula next_v = Towards(v, Square(grad), beta2);
  const Formula direction = c.attr<bool>("use_nesterov")
                                ? grad * (1 - beta1) + beta1 * next_m
                                : next_m;
  return {var - direction * alpha / (Sqrt(next_v) + epsilon), next_m, next_v};
}

Formulas Amsgrad(const Lowering& /*c*/, Given var, Given m, Given v, Given peak,
                 Given beta1_power, Given beta2_power, Given rate, Given beta1,
                 Given beta2, Given epsilon, Given grad) {
  const Formula alpha = UnbiasedRate(rate, beta1_power, beta2_power);
  const Formula next_m = Towards(m, grad, beta1);
  const Formula next_v = Towards(v, Square(grad), beta2);
  const Formula next_peak = peak.Map(MapOp::kMaximum, next_v);
  return {var - next_m * alpha / (Sqrt(next_peak) + epsilon), next_m, next_v,
          next_peak};
}

Formulas AdaMax(const Lowering& /*c*/, Given var, Given m, Given v,
                Given beta1_power, Given rate, Given beta1, Given beta2,
                Given epsilon, Given grad) {
  const Formula next_m = Towards(m, grad, beta1);
  const Formula next_v =
      (beta2 * v).Map(MapOp::kMaximum, grad.Map(MapOp::kAbs));
  return {var - rate / (1 - beta1_power) * (next_m / (next_v + epsilon)),
          next_m, next_v};
}

Formulas Adagrad(const Lowering& c, Given var, Given accum, Given rate,
                 Given epsilon, Given grad) {
  const Formula next =
      c.attr<bool>("update_slots") ? accum + Square(grad) : accum;
  return {var - grad * rate / (Sqrt(next) + epsilon), next};
}

Formulas FirstAdagrad(const Lowering& c, Given var, Given accum, Given rate,
                      Given grad) {
  const Formula next =
      c.attr<bool>("update_slots") ? accum + Square(grad) : accum;
  return {var - grad * rate * next.Map(MapOp::kRsqrt), next};
}

Formulas Adadelta(const Lowering& /*c*/, Given var, Given squares, Given steps,
                  Given rate, Given rho, Given epsilon, Given grad) {
  const Formula next = squares * rho + Square(grad) * (1 - rho);
  const Formula step =
      Sqrt(steps + epsilon) * (next + epsilon).Map(MapOp::kRsqrt) * grad;
  return {var - step * rate, next, steps * rho + Square(step) * (1 - rho)};
}

Formulas RmsProp(const Lowering& /*c*/, Given var, Given squares,
                 Given velocity, Given rate, Given rho, Given momentum,
                 Given epsilon, Given grad) {
  const Formula next = Towards(squares, Square(grad), rho);
  const Formula step = velocity * momentum + grad * rate / Sqrt(next + epsilon);
  return {var - step, next, step};
}

Formulas CenteredRmsProp(const Lowering& /*c*/, Given var, Given mean,
                         Given squares, Given velocity, Given rate, Given rho,
                         Given momentum, Given epsilon, Given grad) {
  const Formula next_mean = Towards(mean, grad, rho);
  const Formula next = Towards(squares, Square(grad), rho);
  const Formula step = velocity * momentum +
                       grad * rate / Sqrt(next - Square(next_mean) + epsilon);
  return {var - step, next_mean, next, step};
}

Formulas Ftrl(const Lowering& c, Given var, Given accum, Given linear,
              Given grad, Given rate, Given l1, Given l2, Given shrinkage,
              Given power) {
  const bool is_root = NumberIn(c.value(c.num_inputs() - 1)) == -0.5;
  const auto raised = [&](Given x) {
    return is_root ? Sqrt(x) : x.Map(MapOp::kPow, -power);
  };
  // One form keeps `linear` multiplied by the rate, which may then be zero.
  const bool is_scaled = c.attr<bool>("multiply_linear_by_lr");
  const auto times_rate = [&](Given x) { return is_scaled ? x * rate : x; };
  const auto over_rate = [&](Given x) { return is_scaled ? x : x / rate; };

  const Formula next_accum = accum + Square(grad);
  const Formula scale = raised(next_accum);
  const Formula next = linear + (times_rate(grad + shrinkage * 2 * var) -
                                 over_rate(scale - raised(accum)) * var);
  const Formula threshold = times_rate(l1);
  const Formula shrunk = (threshold * next.Map(MapOp::kSign) - next) /
                         (over_rate(scale) + times_rate(l2 * 2));
  return {Choose(threshold < next.Map(MapOp::kAbs), shrunk, var.Number(0)),
          next_accum, next};
}

Formulas FirstFtrl(const Lowering& c, Given var, Given accum, Given linear,
                   Given grad, Given rate, Given l1, Given l2, Given power) {
  return Ftrl(c, var, accum, linear, grad, rate, l1, l2, var.Number(0), power);
}

// The last inputs are lr, l1, l2, perhaps l2_shrinkage, and lr_power.
absl::Status CheckFtrl(KernelContext& c) {
  constexpr int kAfterGrad = 4;
  const absl::Span<const Array> scalars = c.inputs().subspan(
      kAfterGrad + (IsInteger(c.input(kAfterGrad).dtype()) ? 1 : 0));
  const double rate = NumberIn(scalars.front());
  if (!(rate > 0 || (rate == 0 && c.attr<bool>("multiply_linear_by_lr")))) {
    return InvalidArgument("lr must be positive, but is ", rate);
  }
  constexpr std::array kPenalties = {"l1", "l2", "l2_shrinkage"};
  for (size_t i = 1; i + 1 < scalars.size(); ++i) {
    if (const double value = NumberIn(scalars[i]); !(value >= 0)) {
      return InvalidArgument(kPenalties[i - 1],
                             " must not be negative, but is ", value);
    }
  }
  if (const double power = NumberIn(scalars.back()); !(power <= 0)) {
    return InvalidArgument("lr_power must not be positive, but is ", power);
  }
  return absl::OkStatus();
}

Formulas ProximalDescent(const Lowering& /*c*/, Given var, Given rate, Given l1,
                         Given l2, Given grad) {
  const Formula next = var - grad * rate;
  const Formula size =
      (next.Map(MapOp::kAbs) - rate * l1).Map(MapOp::kMaximum, 0);
  return {Choose(l1 > 0, next.Map(MapOp::kSign) * size, next) /
          (l2 * rate + 1)};
}

Formulas ProximalAdagrad(const Lowering& c, Given var, Given accum, Given rate,
                         Given l1, Given l2, Given grad) {
  const Formula next = accum + Square(grad);
  return {
      ProximalDescent(c, var, rate * next.Map(MapOp::kRsqrt), l1, l2, grad)[0],
      next};
}

using Optimizer = std::function<Formulas(const Lowering&, const Formulas&)>;

template <typename... Args>
Optimizer Spread(Formulas (*formula)(const Lowering&, Args...)) {
  return [formula](const Lowering& c, const Formulas& inputs) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return formula(c, inputs[kIndex]...);
    }(std::index_sequence_for<Args...>());
  };
}

// The roles of an update's inputs, which follow from their specs. Those that
// have none are scalars.
struct Roles {
  explicit Roles(absl::Span<const std::string_view> inputs) {
    for (const std::string_view spec : inputs) {
      const int position = static_cast<int>(names.size());
      const std::string_view name = spec.substr(0, spec.find(':'));
      names.push_back(name);
      if (spec.ends_with(": resource")) ++num_variables;
      if (name == "grad" || name == "delta") grad = position;
      if (name == "indices") indices = position;
    }
  }

  bool is_sparse() const { return indices >= 0; }

  std::vector<std::string_view> names;
  int num_variables = 0;
  int grad = -1;
  int indices = -1;
};

absl::Status CheckShapes(const ShapeContext& c, const Roles& roles) {
  Shape shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (i < roles.num_variables) {
      const absl::StatusOr<Shape> merged = MergeShapes(shape, c.shape(i));
      if (!merged.ok()) {
        return InvalidArgument("var has shape ", shape, ", but ",
                               roles.names[i], " has shape ", c.shape(i));
      }
      shape = *merged;
    } else if (i != roles.grad && i != roles.indices) {
      UNIFIED_RETURN_IF_ERROR(CheckScalar(c, i, roles.names[i]));
    }
  }
  if (roles.is_sparse()) {
    if (shape.rank() == 0) return InvalidArgument("a scalar has no rows");
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, roles.indices, "indices"));
    UNIFIED_RETURN_IF_ERROR(
        AxesAfter(c, roles.grad, "grad", roles.indices, "indices").status());
    const int64_t count = c.shape(roles.indices)[0];
    if (shape[0] == 0 && count > 0) {
      return InvalidArgument("no index lies within the empty shape ", shape);
    }
    shape = Chained({{count}, AxesOf(shape, 1)});
  }
  if (c.shape(roles.grad).IsCompatibleWith(shape)) return absl::OkStatus();
  return InvalidArgument(roles.names[roles.grad], " must have shape ", shape,
                         ", but has shape ", c.shape(roles.grad));
}

// A sparse update applies the formula to the rows at its indices.
absl::Status Lower(Lowering& c, const Roles& roles, const Optimizer& formula) {
  Formulas inputs;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (i == roles.indices) continue;
    const bool picks = roles.is_sparse() && i < roles.num_variables;
    inputs.emplace_back(
        c, picks ? Gather(c, c.input(i), c.input(roles.indices)) : c.input(i));
  }
  const Formulas results = formula(c, inputs);
  for (int i = 0; i < roles.num_variables; ++i) {
    const View& result = results[i].view();
    c.set_output(i, roles.is_sparse()
                        ? Scatter(c, ScatterOp::kAssign, c.input(i),
                                  c.input(roles.indices), result)
                        : result);
  }
  return absl::OkStatus();
}

void Add(OpRegistry& ops, std::string_view name, std::string_view summary,
         const Optimizer& formula, VariableUpdate update) {
  const Roles roles(update.inputs);
  update.shapes = [roles](ShapeContext& c) { return CheckShapes(c, roles); };
  update.lowering = [roles, formula](Lowering& c) {
    return Lower(c, roles, formula);
  };
  if (roles.is_sparse()) update.needs_distinct = {roles.indices, roles.grad};
  AddVariableUpdate(ops, name, summary, update);
}

// Also adds the op for reference variables, whose name lacks the "Resource".
void AddWithOldForm(OpRegistry& ops, std::string_view name,
                    std::string_view summary, const Optimizer& formula,
                    const VariableUpdate& update) {
  Add(ops, name, summary, formula, update);
  AddRefUpdate(ops, name.substr(std::string_view("Resource").size()), name,
               update.attrs, update.inputs, "out: Ref(T)");
}

constexpr std::string_view kReal = "T: {floating}";
constexpr std::string_view kInexact = "T: {floating, complex}";
constexpr std::string_view kIndexType = "Tindices: {int32, int64}";
// It has no effect, since every update locks.
constexpr std::string_view kLocking = "use_locking: bool = false";
constexpr std::string_view kNesterov = "use_nesterov: bool = false";
constexpr std::string_view kUpdateSlots = "update_slots: bool = true";

const OpFamily kDescents([](OpRegistry& ops) {
  AddWithOldForm(
      ops, "ResourceApplyGradientDescent", "A step of gradient descent.",
      Spread(GradientDescent),
      {{kInexact, kLocking}, {"var: resource", "alpha: T", "delta: T"}});
  AddWithOldForm(ops, "ResourceApplyProximalGradientDescent",
                 "A step of descent with penalties.", Spread(ProximalDescent),
                 {{kReal, kLocking},
                  {"var: resource", "alpha: T", "l1: T", "l2: T", "delta: T"}});
  AddWithOldForm(ops, "ResourceSparseApplyProximalGradientDescent",
                 "A step of descent with penalties, for some rows.",
                 Spread(ProximalDescent),
                 {{kReal, kIndexType, kLocking},
                  {"var: resource", "alpha: T", "l1: T", "l2: T", "grad: T",
                   "indices: Tindices"}});
  AddWithOldForm(ops, "ResourceApplyMomentum",
                 "A step that accumulates gradients.", Spread(Momentum),
                 {{kInexact, kLocking, kNesterov},
                  {"var: resource", "accum: resource", "lr: T", "grad: T",
                   "momentum: T"}});
  AddWithOldForm(ops, "ResourceSparseApplyMomentum",
                 "A step that accumulates gradients, for some rows.",
                 Spread(Momentum),
                 {{kInexact, kIndexType, kLocking, kNesterov},
                  {"var: resource", "accum: resource", "lr: T", "grad: T",
                   "indices: Tindices", "momentum: T"}});
  Add(ops, "ResourceApplyKerasMomentum", "A step that accumulates steps.",
      Spread(KerasMomentum),
      {{kInexact, kLocking, kNesterov},
       {"var: resource", "accum: resource", "lr: T", "grad: T",
        "momentum: T"}});
  Add(ops, "ResourceSparseApplyKerasMomentum",
      "A step that accumulates steps, for some rows.", Spread(KerasMomentum),
      {{kInexact, kIndexType, kLocking, kNesterov},
       {"var: resource", "accum: resource", "lr: T", "grad: T",
        "indices: Tindices", "momentum: T"}});
});

const OpFamily kAdams([](OpRegistry& ops) {
  AddWithOldForm(ops, "ResourceApplyAdam", "A step of Adam.", Spread(Adam),
                 {{kInexact, kLocking, kNesterov},
                  {"var: resource", "m: resource", "v: resource",
                   "beta1_power: T", "beta2_power: T", "lr: T", "beta1: T",
                   "beta2: T", "epsilon: T", "grad: T"}});
  Add(ops, "ResourceApplyAdamWithAmsgrad",
      "A step of Adam, scaled by the greatest second moment so far.",
      Spread(Amsgrad),
      {{kReal, kLocking},
       {"var: resource", "m: resource", "v: resource", "vhat: resource",
        "beta1_power: T", "beta2_power: T", "lr: T", "beta1: T", "beta2: T",
        "epsilon: T", "grad: T"}});
  AddWithOldForm(
      ops, "ResourceApplyAdaMax", "A step of Adam under the maximum norm.",
      Spread(AdaMax),
      {{kReal, kLocking},
       {"var: resource", "m: resource", "v: resource", "beta1_power: T",
        "lr: T", "beta1: T", "beta2: T", "epsilon: T", "grad: T"}});
});

const OpFamily kAdagrads([](OpRegistry& ops) {
  AddWithOldForm(
      ops, "ResourceApplyAdagradV2", "A step of Adagrad.", Spread(Adagrad),
      {{kInexact, kLocking, kUpdateSlots},
       {"var: resource", "accum: resource", "lr: T", "epsilon: T", "grad: T"}});
  AddWithOldForm(ops, "ResourceSparseApplyAdagradV2",
                 "A step of Adagrad, for some rows.", Spread(Adagrad),
                 {{kReal, kIndexType, kLocking, kUpdateSlots},
                  {"var: resource", "accum: resource", "lr: T", "epsilon: T",
                   "grad: T", "indices: Tindices"}});
  AddWithOldForm(ops, "ResourceApplyAdagrad",
                 "A step of Adagrad without epsilon.", Spread(FirstAdagrad),
                 {{kInexact, kLocking, kUpdateSlots},
                  {"var: resource", "accum: resource", "lr: T", "grad: T"}});
  AddWithOldForm(ops, "ResourceSparseApplyAdagrad",
                 "A step of Adagrad without epsilon, for some rows.",
                 Spread(FirstAdagrad),
                 {{kReal, kIndexType, kLocking, kUpdateSlots},
                  {"var: resource", "accum: resource", "lr: T", "grad: T",
                   "indices: Tindices"}});
  AddWithOldForm(ops, "ResourceApplyProximalAdagrad",
                 "A step of Adagrad with penalties.", Spread(ProximalAdagrad),
                 {{kReal, kLocking},
                  {"var: resource", "accum: resource", "lr: T", "l1: T",
                   "l2: T", "grad: T"}});
  AddWithOldForm(ops, "ResourceSparseApplyProximalAdagrad",
                 "A step of Adagrad with penalties, for some rows.",
                 Spread(ProximalAdagrad),
                 {{kReal, kIndexType, kLocking},
                  {"var: resource", "accum: resource", "lr: T", "l1: T",
                   "l2: T", "grad: T", "indices: Tindices"}});
});

const OpFamily kScaledDescents([](OpRegistry& ops) {
  AddWithOldForm(ops, "ResourceApplyAdadelta", "A step of Adadelta.",
                 Spread(Adadelta),
                 {{kInexact, kLocking},
                  {"var: resource", "accum: resource", "accum_update: resource",
                   "lr: T", "rho: T", "epsilon: T", "grad: T"}});
  AddWithOldForm(
      ops, "ResourceSparseApplyAdadelta", "A step of Adadelta, for some rows.",
      Spread(Adadelta),
      {{kReal, kIndexType, kLocking},
       {"var: resource", "accum: resource", "accum_update: resource", "lr: T",
        "rho: T", "epsilon: T", "grad: T", "indices: Tindices"}});
  AddWithOldForm(ops, "ResourceApplyRMSProp", "A step of RMSProp.",
                 Spread(RmsProp),
                 {{kInexact, kLocking},
                  {"var: resource", "ms: resource", "mom: resource", "lr: T",
                   "rho: T", "momentum: T", "epsilon: T", "grad: T"}});
  AddWithOldForm(
      ops, "ResourceSparseApplyRMSProp", "A step of RMSProp, for some rows.",
      Spread(RmsProp),
      {{kReal, kIndexType, kLocking},
       {"var: resource", "ms: resource", "mom: resource", "lr: T", "rho: T",
        "momentum: T", "epsilon: T", "grad: T", "indices: Tindices"}});
  AddWithOldForm(
      ops, "ResourceApplyCenteredRMSProp",
      "A step of RMSProp, scaled by the variance.", Spread(CenteredRmsProp),
      {{kInexact, kLocking},
       {"var: resource", "mg: resource", "ms: resource", "mom: resource",
        "lr: T", "rho: T", "momentum: T", "epsilon: T", "grad: T"}});
  AddWithOldForm(ops, "ResourceSparseApplyCenteredRMSProp",
                 "A step of RMSProp, scaled by the variance, for some rows.",
                 Spread(CenteredRmsProp),
                 {{kReal, kIndexType, kLocking},
                  {"var: resource", "mg: resource", "ms: resource",
                   "mom: resource", "lr: T", "rho: T", "momentum: T",
                   "epsilon: T", "grad: T", "indices: Tindices"}});
});

const OpFamily kFtrls([](OpRegistry& ops) {
  constexpr std::string_view kScaled = "multiply_linear_by_lr: bool = false";
  AddWithOldForm(ops, "ResourceApplyFtrlV2", "A step of FTRL-Proximal.",
                 Spread(Ftrl),
                 {.attrs = {kReal, kLocking, kScaled},
                  .inputs = {"var: resource", "accum: resource",
                             "linear: resource", "grad: T", "lr: T", "l1: T",
                             "l2: T", "l2_shrinkage: T", "lr_power: T"},
                  .value_inputs = {"lr_power"},
                  .check = CheckFtrl});
  AddWithOldForm(
      ops, "ResourceSparseApplyFtrlV2",
      "A step of FTRL-Proximal, for some rows.", Spread(Ftrl),
      {.attrs = {kReal, kIndexType, kLocking, kScaled},
       .inputs = {"var: resource", "accum: resource", "linear: resource",
                  "grad: T", "indices: Tindices", "lr: T", "l1: T", "l2: T",
                  "l2_shrinkage: T", "lr_power: T"},
       .value_inputs = {"lr_power"},
       .check = CheckFtrl});
  AddWithOldForm(
      ops, "ResourceApplyFtrl", "A step of FTRL without shrinkage.",
      Spread(FirstFtrl),
      {.attrs = {kReal, kLocking, kScaled},
       .inputs = {"var: resource", "accum: resource", "linear: resource",
                  "grad: T", "lr: T", "l1: T", "l2: T", "lr_power: T"},
       .value_inputs = {"lr_power"},
       .check = CheckFtrl});
  AddWithOldForm(ops, "ResourceSparseApplyFtrl",
                 "A step of FTRL without shrinkage, for some rows.",
                 Spread(FirstFtrl),
                 {.attrs = {kReal, kIndexType, kLocking, kScaled},
                  .inputs = {"var: resource", "accum: resource",
                             "linear: resource", "grad: T", "indices: Tindices",
                             "lr: T", "l1: T", "l2: T", "lr_power: T"},
                  .value_inputs = {"lr_power"},
                  .check = CheckFtrl});
});

}  // namespace
}  // namespace unified
