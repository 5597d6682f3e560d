#include "unified_api/ops/optimizers.h"

#include <initializer_list>
#include <string_view>

#include "unified_api/ops/cast.h"
#include "unified_api/ops/operators.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// An update of `w` and its `slots`. Numbers among the inputs take w's dtype.
RawOp Update(std::string_view type, const Operand& g, const Variable& w,
             std::initializer_list<Variable> slots,
             std::initializer_list<Operand> inputs) {
  RawOp op(type);
  op.At(g.location()).Input(w.handle());
  for (const Variable& slot : slots) op.Input(slot.handle());
  for (const Operand& input : inputs) op.Input(input, w.dtype());
  return op;
}

Tensor Power(const Operand& beta, const Operand& step, const Variable& w) {
  return Pow(beta.ToTensor(w.dtype()), Cast(step, w.dtype()));
}

}  // namespace

void ApplyGradientDescent(const Variable& w, const Operand& g,
                          const Operand& rate) {
  Update("ResourceApplyGradientDescent", g, w, {}, {rate, g}).RunAll();
}

void ApplyMomentum(const Variable& w, const Variable& sum, const Operand& g,
                   const MomentumOptions& options) {
  Update("ResourceApplyMomentum", g, w, {sum},
         {options.rate, g, options.momentum})
      .Attr("use_nesterov", options.nesterov)
      .RunAll();
}

void ApplyKerasMomentum(const Variable& w, const Variable& velocity,
                        const Operand& g, const MomentumOptions& options) {
  Update("ResourceApplyKerasMomentum", g, w, {velocity},
         {options.rate, g, options.momentum})
      .Attr("use_nesterov", options.nesterov)
      .RunAll();
}

void ApplyAdam(const Variable& w, const AdamSlots& slots, const Operand& g,
               const Operand& step, const AdamOptions& options) {
  const auto& [rate, beta1, beta2, epsilon] = options;
  Update("ResourceApplyAdam", g, w, {slots.m, slots.v},
         {Power(beta1, step, w), Power(beta2, step, w), rate, beta1, beta2,
          epsilon, g})
      .RunAll();
}

void ApplyAmsgrad(const Variable& w, const AdamSlots& slots,
                  const Variable& peak, const Operand& g, const Operand& step,
                  const AdamOptions& options) {
  const auto& [rate, beta1, beta2, epsilon] = options;
  Update("ResourceApplyAdamWithAmsgrad", g, w, {slots.m, slots.v, peak},
         {Power(beta1, step, w), Power(beta2, step, w), rate, beta1, beta2,
          epsilon, g})
      .RunAll();
}

void ApplyAdaMax(const Variable& w, const AdamSlots& slots, const Operand& g,
                 const Operand& step, const AdamOptions& options) {
  const auto& [rate, beta1, beta2, epsilon] = options;
  Update("ResourceApplyAdaMax", g, w, {slots.m, slots.v},
         {Power(beta1, step, w), rate, beta1, beta2, epsilon, g})
      .RunAll();
}

void ApplyAdagrad(const Variable& w, const Variable& squares, const Operand& g,
                  const AdagradOptions& options) {
  Update("ResourceApplyAdagradV2", g, w, {squares},
         {options.rate, options.epsilon, g})
      .RunAll();
}

void ApplyAdadelta(const Variable& w, const AdadeltaSlots& slots,
                   const Operand& g, const AdadeltaOptions& options) {
  Update("ResourceApplyAdadelta", g, w, {slots.squares, slots.steps},
         {options.rate, options.rho, options.epsilon, g})
      .RunAll();
}

void ApplyRmsProp(const Variable& w, const RmsPropSlots& slots,
                  const Operand& g, const RmsPropOptions& options) {
  const std::initializer_list<Operand> inputs = {
      options.rate, options.rho, options.momentum, options.epsilon, g};
  if (slots.mean) {
    Update("ResourceApplyCenteredRMSProp", g, w,
           {*slots.mean, slots.squares, slots.velocity}, inputs)
        .RunAll();
  } else {
    Update("ResourceApplyRMSProp", g, w, {slots.squares, slots.velocity},
           inputs)
        .RunAll();
  }
}

void ApplyFtrl(const Variable& w, const FtrlSlots& slots, const Operand& g,
               const FtrlOptions& options) {
  const auto& [rate, power, l1, l2, l2_shrinkage] = options;
  Update("ResourceApplyFtrlV2", g, w, {slots.squares, slots.linear},
         {g, rate, l1, l2, l2_shrinkage, power})
      .RunAll();
}

void SparseApplyKerasMomentum(const Variable& w, const Variable& velocity,
                              const Ints& indices, const Operand& g,
                              const MomentumOptions& options) {
  Update("ResourceSparseApplyKerasMomentum", g, w, {velocity},
         {options.rate, g, indices.ToTensor(), options.momentum})
      .Attr("use_nesterov", options.nesterov)
      .RunAll();
}

void SparseApplyAdagrad(const Variable& w, const Variable& squares,
                        const Ints& indices, const Operand& g,
                        const AdagradOptions& options) {
  Update("ResourceSparseApplyAdagradV2", g, w, {squares},
         {options.rate, options.epsilon, g, indices.ToTensor()})
      .RunAll();
}

}  // namespace unified
