#include "unified_api/optimizer.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "core/describe.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "expr/current_trace.h"
#include "expr/custom_tensors.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/variable_slices.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

using internal::Throw;

constexpr double kLargest = std::numeric_limits<double>::max();

std::string Describe(const Variable& variable) {
  return Cat("the variable ", Quoted(variable.name()), " of ", variable.dtype(),
             variable.shape());
}

// Equal for all references to one variable; null for a handle of a trace.
const void* IdentityOf(const Variable& variable) {
  const Handle& handle = variable.handle().handle();
  if (IsOnCustomDevice(variable.handle())) return handle.get();
  return handle && EagerTensor::classof(handle.get())
             ? variable.handle().array().data()
             : nullptr;
}

Tensor AsDouble(const Operand& option, std::string_view name) {
  const Tensor value = option.ToTensor(kDouble);
  if (!(IsFloating(value.dtype()) || IsInteger(value.dtype())) ||
      !value.shape().IsCompatibleWith(Shape())) {
    Throw(InvalidArgument(name, DescribeLocation(option.location()),
                          " must be a real scalar, but is ", value.dtype(),
                          value.shape()));
  }
  return value.dtype() == kDouble ? value : Cast(value, kDouble);
}

// The value of an option, which must lie in [0, most].
double Checked(const Operand& option, std::string_view name,
               double most = kLargest) {
  const DefaultFloatMode float_mode;
  const auto value = OffCustomDevice(AsDouble(option, name)).item<double>();
  if (!(value >= 0 && value <= most)) {
    Throw(InvalidArgument(
        name, DescribeLocation(option.location()), " must be ",
        most == kLargest ? "finite and at least 0" : Cat("from 0 to ", most),
        ", but is ", value));
  }
  return value;
}

Variable NewRate(const Operand& rate) {
  if (CurrentTrace() != nullptr) {
    Throw(FailedPrecondition(
        "an optimiser must be made outside any trace, or each call of the "
        "function would start it afresh"));
  }
  return {"rate", Constant(Checked(rate, "the rate"), kDouble)};
}

void CheckFits(const Gradient& gradient, const Variable& variable) {
  const bool sparse = gradient.is_sparse();
  const Tensor values = sparse ? gradient.values() : gradient.Dense();
  Shape wanted = variable.shape();
  if (sparse && wanted.rank() > 0) {
    std::vector<int64_t> sizes(wanted.dims().begin(), wanted.dims().end());
    const Tensor rows = gradient.rows();
    sizes[0] = rows.shape().rank() == 1 ? rows.shape()[0] : kAny;
    wanted = Shape(sizes);
  }
  if (values.dtype() != variable.dtype() ||
      !values.shape().IsCompatibleWith(wanted)) {
    Throw(InvalidArgument(sparse ? "the sparse values " : "the gradient ",
                          values.dtype(), values.shape(), " cannot update ",
                          Describe(variable)));
  }
}

struct Rows {
  Tensor indices;
  Tensor values;
};

// Each row once. An update with slots is not linear in the gradient, so a step
// for each occurrence of a row would not be the step for their sum.
Rows DistinctRows(const Gradient& gradient) {
  const auto [rows, positions] = Unique(gradient.rows());
  return {rows, UnsortedSegmentSum(gradient.values(), positions, Size(rows))};
}

std::vector<std::string_view> SlotsOfSgd(const SgdOptions& options) {
  // In a trace the constructor fails, and says why.
  if (CurrentTrace() != nullptr) return {};
  if (Checked(options.momentum, "the momentum", 1) == 0) return {};
  return {"velocity"};
}

}  // namespace

Optimizer::Optimizer(std::vector<Variable> variables, const Operand& rate,
                     const std::vector<std::string_view>& slot_names)
    : variables_(std::move(variables)),
      rate_(NewRate(rate)),
      steps_("steps", Constant(0, kInt64)) {
  for (const Variable& variable : variables_) {
    if (!IsFloating(variable.dtype()) && !IsComplex(variable.dtype())) {
      Throw(InvalidArgument(Describe(variable),
                            " has no gradient, so it cannot be optimised"));
    }
    const void* identity = IdentityOf(variable);
    if (identity == nullptr) {
      Throw(InvalidArgument(Describe(variable),
                            " belongs to a trace, so it cannot be optimised"));
    }
    if (!indices_.emplace(identity, slots_.size()).second)
      Throw(InvalidArgument(Describe(variable), " is listed twice"));
    std::vector<Variable>& slots = slots_.emplace_back();
    for (const std::string_view name : slot_names) {
      slots.emplace_back(Cat(variable.name(), "/", name), ZerosLike(variable),
                         VariableOptions{.shape = variable.shape()});
    }
  }
}

size_t Optimizer::IndexOf(const Variable& variable) const {
  const auto found = indices_.find(IdentityOf(variable));
  if (found == indices_.end()) {
    Throw(InvalidArgument(Describe(variable), " is not among the ",
                          Count(variables_.size(), "variable"),
                          " that the optimiser was made for"));
  }
  return found->second;
}

void Optimizer::Apply(const VariableGradients& gradients) const {
  const NameScope scope("optimizer");
  std::vector<bool> seen(variables_.size());
  for (const auto& [variable, gradient] : gradients) {
    const size_t index = IndexOf(variable);
    if (seen[index]) {
      Throw(InvalidArgument(Describe(variable),
                            " has two gradients in one step"));
    }
    seen[index] = true;
    if (gradient.has_value()) CheckFits(gradient, variable);
  }
  steps_ += 1;
  const Tensor step = steps_.Read();
  const Tensor rate = rate_.Read();
  for (const auto& [variable, gradient] : gradients) {
    if (gradient.has_value())
      Update(variable, gradient, Cast(rate, variable.dtype()), step);
  }
}

Tensor Optimizer::Minimize(absl::FunctionRef<Tensor()> loss) const {
  const auto [value, gradients] = ValueAndGrad(loss, variables_);
  Apply(gradients);
  return value;
}

void Optimizer::SetRate(const Operand& rate) const {
  // A tensor may have no value yet, so only a number is checked.
  if (rate.number() != nullptr) Checked(rate, "the rate");
  rate_.Assign({AsDouble(rate, "the rate"), rate.location()});
}

const std::vector<Variable>& Optimizer::slots(const Variable& variable) const {
  return slots_[IndexOf(variable)];
}

std::vector<Variable> Optimizer::state() const {
  std::vector<Variable> all = {rate_, steps_};
  for (const std::vector<Variable>& slots : slots_)
    all.insert(all.end(), slots.begin(), slots.end());
  return all;
}

Sgd::Sgd(std::vector<Variable> variables, const SgdOptions& options)
    : Optimizer(std::move(variables), options.rate, SlotsOfSgd(options)),
      momentum_(Checked(options.momentum, "the momentum", 1)),
      nesterov_(options.nesterov) {}

void Sgd::Update(const Variable& variable, const Gradient& gradient,
                 const Tensor& rate, const Tensor& /*step*/) const {
  if (momentum_ == 0) {
    if (gradient.is_sparse()) {
      ScatterSub(variable, gradient.rows(), gradient.values() * rate);
    } else {
      ApplyGradientDescent(variable, gradient, rate);
    }
    return;
  }
  const Variable& velocity = slots(variable)[0];
  const MomentumOptions options = {rate, momentum_, nesterov_};
  if (gradient.is_sparse()) {
    const auto [rows, g] = DistinctRows(gradient);
    SparseApplyKerasMomentum(variable, velocity, rows, g, options);
  } else {
    ApplyKerasMomentum(variable, velocity, gradient, options);
  }
}

Adam::Adam(std::vector<Variable> variables, const AdamOptions& options)
    : Optimizer(std::move(variables), options.rate, {"m", "v"}),
      beta1_(Checked(options.beta1, "beta1", 1)),
      beta2_(Checked(options.beta2, "beta2", 1)),
      epsilon_(Checked(options.epsilon, "epsilon")) {
  const double beta = std::max(beta1_, beta2_);
  for (const Variable& variable : this->variables()) {
    const DType dtype = variable.dtype();
    // TensorFlow's op squares a complex gradient rather than its magnitude.
    if (IsComplex(dtype))
      Throw(InvalidArgument("Adam cannot optimise ", Describe(variable)));
    // The variable would silently stay as it is, or become NaN.
    if (SameBits(Constant(beta, dtype).array(), Constant(1, dtype).array())) {
      Throw(InvalidArgument("the betas must be below 1, but ", beta,
                            " is 1 for ", Describe(variable)));
    }
  }
}

void Adam::Update(const Variable& variable, const Gradient& gradient,
                  const Tensor& rate, const Tensor& step) const {
  const AdamSlots means = {slots(variable)[0], slots(variable)[1]};
  if (!gradient.is_sparse()) {
    ApplyAdam(variable, means, gradient, step,
              {rate, beta1_, beta2_, epsilon_});
    return;
  }
  // TensorFlow has no op for this. It rounds as ResourceApplyAdam does.
  const DType dtype = variable.dtype();
  const Tensor beta1 = Constant(beta1_, dtype);
  const Tensor beta2 = Constant(beta2_, dtype);
  const Tensor t = Cast(step, dtype);
  const Tensor alpha = rate * Sqrt(1 - Pow(beta2, t)) / (1 - Pow(beta1, t));
  const auto [rows, g] = DistinctRows(gradient);
  Tensor m = SparseRead(means.m, rows);
  Tensor v = SparseRead(means.v, rows);
  m += (g - m) * (1 - beta1);
  v += (Square(g) - v) * (1 - beta2);
  ScatterUpdate(means.m, rows, m);
  ScatterUpdate(means.v, rows, v);
  ScatterSub(variable, rows, m * alpha / (Sqrt(v) + epsilon_));
}

}  // namespace unified
