// Derivatives of callables. They work eagerly and in a trace, with the same
// bits, and nest to any order. Everything here throws Error.
//
// An argument is a floating-point or complex Tensor, or such tensors nested in
// vectors, maps with string keys, tuples and pairs. Its gradient is nested in
// the same way, with a Gradient for each. For complex numbers that is the
// conjugate of the derivative, as in TensorFlow. An op that has no gradient, on
// a path that needs one, is a NotFound error that names it.
//
// While a derivative is taken, Cond, Switch, While and Scan trace their
// callables in eager code too. Those that cannot be traced run as usual.

#ifndef UNIFIED_API_AUTODIFF_H_
#define UNIFIED_API_AUTODIFF_H_

#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "unified_api/gradient.h"
#include "unified_api/structure.h"
#include "unified_api/tensor.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified {

namespace internal {

class Tape;

// A run of a callable under a tape.
class Recording {
 public:
  // `body` gets stand-ins for `arguments`; `handles` are variables that it
  // uses.
  Recording(FlatBody body, const std::vector<Tensor>& arguments,
            const std::vector<Tensor>& handles = {});

  const std::vector<Tensor>& results() const { return results_; }

  // For the arguments, and then the variables. `seeds` has one for each result,
  // or none. The second frees what was saved as it goes.
  std::vector<Gradient> Gradients(const std::vector<Tensor>& seeds) const&;
  std::vector<Gradient> Gradients() &&;

  // The tangents of the results, from those of the arguments.
  std::vector<Tensor> Tangents(const std::vector<Tensor>& tangents) const;

 private:
  std::shared_ptr<Tape> tape_;
  std::vector<Tensor> sources_;
  std::vector<Tensor> results_;
};

// Nests the gradients from `next` on as the tensors of an argument are.
template <typename T>
auto NestLike(const T& argument, const Gradient*& next) {
  if constexpr (std::is_same_v<T, Tensor>) {
    return *next++;
  } else if constexpr (TupleLike<T>) {
    // Braces fix the order of evaluation.
    return std::apply(
        [&](const auto&... items) {
          return std::tuple<decltype(NestLike(items, next))...>{
              NestLike(items, next)...};
        },
        argument);
  } else if constexpr (MapLike<T>) {
    std::map<std::string, decltype(NestLike(argument.begin()->second, next))>
        nested;
    for (const auto& [key, item] : argument)
      nested.emplace(key, NestLike(item, next));
    return nested;
  } else {
    std::vector<decltype(NestLike(*argument.begin(), next))> nested;
    nested.reserve(argument.size());
    for (const auto& item : argument) nested.push_back(NestLike(item, next));
    return nested;
  }
}

template <typename T>
auto NestLike(const T& argument, const std::vector<Gradient>& flat) {
  const Gradient* next = flat.data();
  return NestLike(argument, next);
}

// A call's Outputs, a Gradient and a Variable stand for their one Tensor.
template <typename T>
using Plain = std::conditional_t<std::is_convertible_v<T, Tensor>, Tensor,
                                 std::remove_cvref_t<T>>;

// Gives the result of `f(argument)`, and its recording.
template <typename F, typename Argument>
auto Record(F& f, const Argument& argument) {
  std::vector<Tensor> flat;
  Flatten(argument, flat);
  Plain<std::invoke_result_t<F&, const Argument&>> result;
  const auto body = [&](const std::vector<Tensor>& stand_ins) {
    std::vector<Tensor> results;
    Flatten(result = f(WithTensors(argument, stand_ins)), results);
    return results;
  };
  Recording recording(body, flat);
  return std::pair(std::move(result), std::move(recording));
}

template <typename Result>
auto LossIn(const Result& result) {
  if constexpr (TupleLike<Result>) {
    Tensor loss = std::get<0>(result);
    return loss;
  } else if constexpr (std::is_convertible_v<const Result&, Tensor>) {
    Tensor loss = result;
    return loss;
  } else {
    static_assert(kNever<Result>,
                  "The callable to differentiate must give a Tensor, or a "
                  "tuple or pair that begins with one.");
    return Tensor();
  }
}

// As far as can be told without its arguments.
template <typename F>
concept MayBeCallable =
    std::is_function_v<std::remove_pointer_t<F>> ||
    (std::is_class_v<F> && !std::is_convertible_v<F, Tensor>);

Tensor JacobianOf(const Recording& recording, const Tensor& x);

std::vector<Tensor> CustomGradientFlat(const std::vector<Tensor>& inputs,
                                       const std::vector<Tensor>& results,
                                       FlatBody backward);

}  // namespace internal

// A callable that gives `f(x, more...)`, and the gradient of the sum of its
// elements with respect to `x`. If `f` gives a tuple or a pair, only its first
// item is differentiated.
template <typename F>
auto ValueAndGrad(F f) {
  static_assert(internal::MayBeCallable<F>,
                "Grad and ValueAndGrad take a callable, not its result: write "
                "Grad(f)(x).");
  return [f = std::move(f)]<typename X, typename... More>(const X& x,
                                                          const More&... more)
    requires std::invocable<const F&, const internal::Plain<X>&, const More&...>
  {
    using Argument = internal::Plain<X>;
    internal::Plain<
        std::invoke_result_t<const F&, const Argument&, const More&...>>
        value;
    const auto loss = [&](const Argument& argument) -> Tensor {
      value = f(argument, more...);
      return internal::LossIn(value);
    };
    const Argument& argument = x;
    auto gradients = internal::NestLike(
        argument, internal::Record(loss, argument).second.Gradients());
    return std::pair(std::move(value), std::move(gradients));
  };
}

// The same without the value: `Grad(Grad(f))(x)` is a second derivative. One of
// an absent gradient is an error.
template <typename F>
auto Grad(F f) {
  return [both = ValueAndGrad(std::move(f))]<typename... Arguments>(
             const Arguments&... arguments)
    requires std::invocable<const decltype(ValueAndGrad(std::declval<F>()))&,
                            const Arguments&...>
  { return both(arguments...).second; };
}

// Each variable with its gradient.
using VariableGradients = std::vector<std::pair<Variable, Gradient>>;

// Runs `loss`, and gives its result, and the gradients of the sum of that with
// respect to the values that it read from `variables`. The gradient of a
// variable that was only gathered from, along its first axis, is sparse.
std::pair<Tensor, VariableGradients> ValueAndGrad(
    absl::FunctionRef<Tensor()> loss, const std::vector<Variable>& variables);

// Gives `f(x)`, which is a structure, and its pullback: a callable that takes
// seeds nested as `f(x)` is, and gives the gradient of `x`. That may be called
// any number of times, in this context or in one inside it.
template <typename F, typename X>
auto Vjp(F&& f, const X& x) {
  const internal::Plain<X>& argument = x;
  auto [result, recorded] = internal::Record(f, argument);
  using Result = decltype(result);
  auto pullback = [argument = argument,
                   recording = std::move(recorded)](const Result& seeds) {
    std::vector<Tensor> flat;
    internal::Flatten(seeds, flat);
    return internal::NestLike(argument, recording.Gradients(flat));
  };
  return std::pair(std::move(result), std::move(pullback));
}

// Gives `f(x)`, and its derivative in the direction `tangent`, which is nested
// as `x` is. That is zeros for a result that does not depend on `x`. It costs
// two backward passes.
template <typename F, typename X>
auto Jvp(F&& f, const X& x, const internal::Plain<X>& tangent) {
  const auto [result, recording] =
      internal::Record<F, internal::Plain<X>>(f, x);
  std::vector<Tensor> flat;
  internal::Flatten(tangent, flat);
  return std::pair(result,
                   internal::WithTensors(result, recording.Tangents(flat)));
}

// The derivative of each element of the tensor `f(x)` with respect to each of
// `x`, with the axes of the former first. It takes a backward pass for each
// element of `f(x)`, in one loop.
template <typename F>
Tensor Jacobian(F&& f, const Tensor& x) {
  const auto one_result = [&](const Tensor& argument) -> Tensor {
    return f(argument);
  };
  return internal::JacobianOf(internal::Record(one_result, x).second, x);
}

// Gives `results`, with another gradient: `backward` takes theirs, and gives
// those of `inputs`, nested as they are. Nothing flows into the ops that made
// `results`, so list all that they depend on. `backward` is traced at once, and
// stays with a function when that is exported.
//
//   CustomGradient(x, Round(x), [](Tensor dy) { return dy; });
template <typename Inputs, typename Results, typename Rule>
auto CustomGradient(const Inputs& inputs, const Results& results,
                    Rule&& backward) {
  const internal::Plain<Results>& plain = results;
  std::vector<Tensor> flat_inputs;
  std::vector<Tensor> flat_results;
  internal::Flatten(inputs, flat_inputs);
  internal::Flatten(plain, flat_results);
  const auto flat_backward = [&](const std::vector<Tensor>& seeds) {
    return internal::InvokeFlat(backward, nullptr,
                                internal::WithTensors(plain, seeds));
  };
  return internal::WithTensors(
      plain,
      internal::CustomGradientFlat(flat_inputs, flat_results, flat_backward));
}

}  // namespace unified

#endif  // UNIFIED_API_AUTODIFF_H_
