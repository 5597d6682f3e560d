// Optimisers, which move variables against their gradients. Everything here
// throws Error.
//
//   const Adam adam({w, b}, {.rate = 0.01});
//   const Function step = Trace("step", [&](Tensor x, Tensor y) {
//     return adam.Minimize([&] { return Mean(Square(x * w + b - y)); });
//   }, {spec, spec});
//
// ops/optimizers.h has the single updates, and those of more methods.

#ifndef UNIFIED_API_OPTIMIZER_H_
#define UNIFIED_API_OPTIMIZER_H_

#include <cstddef>
#include <map>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "unified_api/autodiff.h"
#include "unified_api/gradient.h"
#include "unified_api/operand.h"
#include "unified_api/ops/optimizers.h"
#include "unified_api/tensor.h"
#include "unified_api/variable.h"

namespace unified {

// It is made outside any trace, for distinct variables, and reads its options
// then. It may be used eagerly or in traces. All that changes is held in
// Variables, so copies share it, and a function may outlive the optimiser.
//
// A step is several updates, so it is not atomic as a whole.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Takes one step. `gradients` has any of variables(), each at most once; if
  // it has another, or a dtype or known size that is wrong, nothing changes.
  //
  // A variable whose gradient is absent stays as it is, and so do its slots.
  // The same goes for the rows that a sparse gradient leaves out, which cost no
  // time. That differs from a gradient of zeros, where momentum carries on.
  void Apply(const VariableGradients& gradients) const;

  // Runs `loss`, applies the gradients of the sum of its result with respect to
  // variables(), and gives that result.
  Tensor Minimize(absl::FunctionRef<Tensor()> loss) const;

  // Sets the learning rate of later steps, also of those traced already, to a
  // real scalar. In a trace it is an effect, so a schedule may be traced too.
  void SetRate(const Operand& rate) const;

  const std::vector<Variable>& variables() const { return variables_; }
  // A float64 scalar, which each update rounds to its variable's dtype.
  const Variable& rate() const { return rate_; }
  // An int64 scalar: how many steps it has taken.
  const Variable& steps() const { return steps_; }
  // What it keeps for one of variables(), in the dtype and shape of that.
  const std::vector<Variable>& slots(const Variable& variable) const;
  // rate(), steps(), and the slots of each variable in turn. With variables(),
  // that is all that a checkpoint needs.
  std::vector<Variable> state() const;

 protected:
  // Gives each variable a slot of zeros for each of `slot_names`.
  Optimizer(std::vector<Variable> variables, const Operand& rate,
            const std::vector<std::string_view>& slot_names);
  Optimizer(const Optimizer&) = default;
  Optimizer& operator=(const Optimizer&) = default;

 private:
  // `gradient` is not absent, `rate` has the dtype of `variable`, and `step` is
  // an int64 that counts from 1.
  virtual void Update(const Variable& variable, const Gradient& gradient,
                      const Tensor& rate, const Tensor& step) const = 0;

  size_t IndexOf(const Variable& variable) const;

  std::vector<Variable> variables_;
  // Positions in `variables_`, by what their handles refer to.
  std::map<const void*, size_t> indices_;
  std::vector<std::vector<Variable>> slots_;
  Variable rate_;
  Variable steps_;
};

struct SgdOptions {
  Operand rate = 0.01;
  // How much of the velocity a step keeps, in [0, 1].
  Operand momentum = 0.0;
  // Whether w moves as the next step would, if g stayed the same.
  bool nesterov = false;
};

// Gradient descent on floating-point or complex variables, as in Keras:
//
//   velocity = momentum * velocity - rate * g;  w += velocity
//
// The velocity is its one slot. Without momentum it has none.
class Sgd final : public Optimizer {
 public:
  explicit Sgd(std::vector<Variable> variables, const SgdOptions& options = {});

 private:
  void Update(const Variable& variable, const Gradient& gradient,
              const Tensor& rate, const Tensor& step) const override;

  double momentum_;
  bool nesterov_;
};

// ApplyAdam on floating-point variables, with the slots m and v. The betas lie
// in [0, 1), also when rounded to a variable's dtype, and epsilon is at least
// 0. The correction for their bias goes by steps(), for all variables and rows.
class Adam final : public Optimizer {
 public:
  explicit Adam(std::vector<Variable> variables,
                const AdamOptions& options = {});

 private:
  void Update(const Variable& variable, const Gradient& gradient,
              const Tensor& rate, const Tensor& step) const override;

  double beta1_;
  double beta2_;
  double epsilon_;
};

}  // namespace unified

#endif  // UNIFIED_API_OPTIMIZER_H_
