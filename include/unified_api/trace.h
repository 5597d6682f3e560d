// Turns a C++ callable into a Function.

#ifndef UNIFIED_API_TRACE_H_
#define UNIFIED_API_TRACE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "unified_api/function.h"
#include "unified_api/shape.h"
#include "unified_api/tensor.h"

namespace unified {

struct TraceOptions {
  // A name for each result; see OutputList for the default ones.
  std::vector<std::string> output_names = {};
};

namespace internal {

// The most Tensor parameters that a callable may list one by one.
inline constexpr size_t kMaxListedParameters = 16;

template <size_t>
using TensorParameter = const Tensor&;

template <typename Body, size_t... I>
constexpr bool TakesTensors(std::index_sequence<I...> /*unused*/) {
  return std::is_invocable_v<Body&, TensorParameter<I>...>;
}

template <typename Result>
void AppendResults(const Result& result, std::vector<Tensor>& flat) {
  if constexpr (std::is_same_v<Result, Tensor>) {
    flat.push_back(result);
  } else if constexpr (requires { result.begin(); }) {
    for (const auto& item : result) AppendResults(item, flat);
  } else {
    static_assert(
        requires { std::tuple_size<Result>::value; },
        "A traced callable must return nothing, a Tensor, or a "
        "tuple, pair or container of Tensors.");
    std::apply([&](const auto&... items) { (AppendResults(items, flat), ...); },
               result);
  }
}

template <typename Body, typename... Args>
std::vector<Tensor> InvokeFlat(Body& body, const Args&... args) {
  std::vector<Tensor> flat;
  if constexpr (std::is_void_v<std::invoke_result_t<Body&, const Args&...>>) {
    body(args...);
  } else {
    AppendResults(body(args...), flat);
  }
  return flat;
}

void CheckParameterCount(size_t taken, size_t given);

// Calls `body` with `arguments`, however it takes them, and flattens the
// result.
template <size_t kCount = 0, typename Body>
std::vector<Tensor> Invoke(Body& body, const std::vector<Tensor>& arguments) {
  if constexpr (std::is_same_v<std::remove_const_t<Body>, Function>) {
    return body.Call(arguments, {});
  } else if constexpr (kCount > kMaxListedParameters) {
    static_assert(
        std::is_invocable_v<Body&, const std::vector<Tensor>&>,
        "A traced callable must take Tensors, or one std::vector<Tensor>.");
    return InvokeFlat(body, arguments);
  } else if constexpr (TakesTensors<Body>(std::make_index_sequence<kCount>())) {
    // With default arguments, it takes more than one number of tensors.
    if constexpr (kCount < kMaxListedParameters &&
                  TakesTensors<Body>(std::make_index_sequence<kCount + 1>())) {
      if (arguments.size() > kCount) return Invoke<kCount + 1>(body, arguments);
    }
    CheckParameterCount(kCount, arguments.size());
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return InvokeFlat(body, arguments[I]...);
    }(std::make_index_sequence<kCount>());
  } else {
    return Invoke<kCount + 1>(body, arguments);
  }
}

using FlatBody =
    absl::FunctionRef<std::vector<Tensor>(const std::vector<Tensor>&)>;

Function TraceFlat(std::string_view name, FlatBody body,
                   const std::vector<Spec>& inputs,
                   const TraceOptions& options);

}  // namespace internal

// Calls `body` once, with a stand-in for each of `inputs`, and returns what it
// did as a function. `body` takes one Tensor per input, or all of them in a
// `std::vector<Tensor>`. It returns nothing, a Tensor, or tuples, pairs and
// containers of them, which are flattened.
//
// Eager tensors that it uses become constants. Inside another trace it may use
// that trace's tensors too. Whatever `body` throws passes through, and a failed
// trace leaves nothing behind. No Runtime is needed.
template <typename Body>
Function Trace(std::string_view name, Body&& body,
               const std::vector<Spec>& inputs = {},
               const TraceOptions& options = {}) {
  return internal::TraceFlat(
      name,
      [&](const std::vector<Tensor>& arguments) {
        return internal::Invoke(body, arguments);
      },
      inputs, options);
}

}  // namespace unified

#endif  // UNIFIED_API_TRACE_H_
