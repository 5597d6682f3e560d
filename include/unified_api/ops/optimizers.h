// One step of an optimiser, as one atomic pass over the weights and their
// slots. Everything here throws Error.
//
//   Variable m(ZerosLike(w)), v(ZerosLike(w));
//   ApplyAdam(w, {m, v}, gradient, step, {.rate = 1e-3});
//
// The slots are distinct variables. They and the gradient g have the shape and
// the floating-point dtype of the weights w. Each option is a number, or a
// scalar tensor of that dtype. `step` counts from 1, in any real dtype.

#ifndef UNIFIED_API_OPS_OPTIMIZERS_H_
#define UNIFIED_API_OPS_OPTIMIZERS_H_

#include <optional>

#include "unified_api/operand.h"
#include "unified_api/variable.h"

namespace unified {

// w -= rate * g
void ApplyGradientDescent(const Variable& w, const Operand& g,
                          const Operand& rate);

struct MomentumOptions {
  Operand rate = 0.01;
  Operand momentum = 0.9;
  // Whether w moves as the next step would, if g stayed the same.
  bool nesterov = false;
};

// sum = momentum * sum + g;  w -= rate * sum
void ApplyMomentum(const Variable& w, const Variable& sum, const Operand& g,
                   const MomentumOptions& options = {});
// velocity = momentum * velocity - rate * g;  w += velocity
void ApplyKerasMomentum(const Variable& w, const Variable& velocity,
                        const Operand& g, const MomentumOptions& options = {});

// Running means of g and of its square, which start at zero.
struct AdamSlots {
  Variable m;
  Variable v;
};

struct AdamOptions {
  Operand rate = 0.001;
  // How much of m and of v a step keeps.
  Operand beta1 = 0.9;
  Operand beta2 = 0.999;
  Operand epsilon = 1e-7;
};

// w -= rate * sqrt(1 - beta2^step) / (1 - beta1^step) * m / (sqrt(v) + epsilon)
void ApplyAdam(const Variable& w, const AdamSlots& slots, const Operand& g,
               const Operand& step, const AdamOptions& options = {});
// The same with the greatest v so far, which `peak` keeps.
void ApplyAmsgrad(const Variable& w, const AdamSlots& slots,
                  const Variable& peak, const Operand& g, const Operand& step,
                  const AdamOptions& options = {});
// v = max(beta2 * v, |g|);  w -= rate / (1 - beta1^step) * m / (v + epsilon)
void ApplyAdaMax(const Variable& w, const AdamSlots& slots, const Operand& g,
                 const Operand& step, const AdamOptions& options = {});

struct AdagradOptions {
  Operand rate = 0.001;
  Operand epsilon = 1e-7;
};

// squares += g^2;  w -= rate * g / (sqrt(squares) + epsilon)
void ApplyAdagrad(const Variable& w, const Variable& squares, const Operand& g,
                  const AdagradOptions& options = {});

// Running means of the squares of g and of the steps.
struct AdadeltaSlots {
  Variable squares;
  Variable steps;
};

struct AdadeltaOptions {
  Operand rate = 0.001;
  // How much of each mean a step keeps.
  Operand rho = 0.95;
  Operand epsilon = 1e-7;
};

// w -= rate * g * sqrt((steps + epsilon) / (squares + epsilon))
void ApplyAdadelta(const Variable& w, const AdadeltaSlots& slots,
                   const Operand& g, const AdadeltaOptions& options = {});

struct RmsPropSlots {
  // A running mean of g^2.
  Variable squares;
  Variable velocity;
  // A running mean of g. With it, g is scaled by its variance instead.
  std::optional<Variable> mean = {};
};

struct RmsPropOptions {
  Operand rate = 0.001;
  // How much of each mean a step keeps.
  Operand rho = 0.9;
  Operand momentum = 0.0;
  Operand epsilon = 1e-7;
};

// velocity = momentum * velocity + rate * g / sqrt(squares + epsilon);
// w -= velocity
void ApplyRmsProp(const Variable& w, const RmsPropSlots& slots,
                  const Operand& g, const RmsPropOptions& options = {});

struct FtrlSlots {
  // The sum of g^2, which should start above zero.
  Variable squares;
  Variable linear;
};

struct FtrlOptions {
  // Positive.
  Operand rate = 0.001;
  // The rate is scaled by `squares` to this power, which is at most 0.
  Operand power = -0.5;
  // The strengths of the penalties, which are at least 0.
  Operand l1 = 0.0;
  Operand l2 = 0.0;
  Operand l2_shrinkage = 0.0;
};

// FTRL-Proximal, which sets a weight to zero while |linear| is at most l1.
void ApplyFtrl(const Variable& w, const FtrlSlots& slots, const Operand& g,
               const FtrlOptions& options = {});

// These update only the rows at the vector `indices`, and `g` has a row for
// each. A row whose index repeats takes a step for each, in order.
void SparseApplyKerasMomentum(const Variable& w, const Variable& velocity,
                              const Ints& indices, const Operand& g,
                              const MomentumOptions& options = {});
void SparseApplyAdagrad(const Variable& w, const Variable& squares,
                        const Ints& indices, const Operand& g,
                        const AdagradOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_OPTIMIZERS_H_
