// Turns a C++ callable into a Function. Everything here throws Error.

#ifndef UNIFIED_API_TRACE_H_
#define UNIFIED_API_TRACE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "unified_api/function.h"
#include "unified_api/shape.h"
#include "unified_api/structure.h"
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

// Sets `layout`, unless it is null, to that of the result.
template <typename Body, typename... Args>
std::vector<Tensor> InvokeFlat(Body& body, Layout* layout,
                               const Args&... args) {
  std::vector<Tensor> flat;
  Layout found{Layout::Kind::kSequence};
  if constexpr (std::is_void_v<std::invoke_result_t<Body&, const Args&...>>) {
    body(args...);
  } else {
    found = Flatten(body(args...), flat);
  }
  if (layout != nullptr) *layout = std::move(found);
  return flat;
}

void CheckParameterCount(size_t taken, size_t given);

// The fewest Tensors that `Body` takes, or more than kMaxListedParameters.
template <typename Body, size_t kCount = 0>
constexpr size_t FewestTensors() {
  if constexpr (kCount <= kMaxListedParameters) {
    if constexpr (!TakesTensors<Body>(std::make_index_sequence<kCount>())) {
      return FewestTensors<Body, kCount + 1>();
    }
  }
  return kCount;
}

// For a `body` that takes kCount tensors, or with default arguments more.
template <size_t kCount, typename Body>
std::vector<Tensor> InvokeListed(Body& body,
                                 const std::vector<Tensor>& arguments,
                                 Layout* layout) {
  if constexpr (kCount < kMaxListedParameters &&
                TakesTensors<Body>(std::make_index_sequence<kCount + 1>())) {
    if (arguments.size() > kCount) {
      return InvokeListed<kCount + 1>(body, arguments, layout);
    }
  }
  CheckParameterCount(kCount, arguments.size());
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return InvokeFlat(body, layout, arguments[I]...);
  }(std::make_index_sequence<kCount>());
}

// Calls `body` with `arguments`, however it takes them, and flattens the
// result.
template <typename Body>
std::vector<Tensor> Invoke(Body& body, const std::vector<Tensor>& arguments,
                           Layout* layout = nullptr) {
  if constexpr (std::is_same_v<std::remove_const_t<Body>, Function>) {
    const auto call = [&] { return body.Call(arguments, {}); };
    return InvokeFlat(call, layout);
  } else if constexpr (FewestTensors<Body>() <= kMaxListedParameters) {
    return InvokeListed<FewestTensors<Body>()>(body, arguments, layout);
  } else if constexpr (std::is_invocable_v<Body&, const std::vector<Tensor>&>) {
    return InvokeFlat(body, layout, arguments);
  } else {
    static_assert(kNever<Body>,
                  "A traced callable must take Tensors, by value or by const "
                  "reference, or one std::vector<Tensor>.");
    return {};
  }
}

// Whether std::apply could call `Body` with the items of `Tuple`.
template <typename Body, typename Tuple>
constexpr bool TakesItemsOf() {
  return []<size_t... I>(std::index_sequence<I...>) {
    return std::is_invocable_v<Body&, std::tuple_element_t<I, Tuple>&...>;
  }(std::make_index_sequence<std::tuple_size_v<Tuple>>());
}

using FlatBody =
    absl::FunctionRef<std::vector<Tensor>(const std::vector<Tensor>&)>;

// `layouts` may be null. It is read after `body` has run, which may fill it in.
Function TraceFlat(std::string_view name, FlatBody body,
                   std::vector<Spec> inputs, const TraceOptions& options,
                   std::shared_ptr<const Layouts> layouts = nullptr);

}  // namespace internal

// Calls `body` once, with a stand-in for each of `inputs`, and returns what it
// did as a function. `body` takes one Tensor per input, or all of them in a
// `std::vector<Tensor>`. It returns nothing, or a structure of tensors (see
// structure.h), which Outputs::As restores. The keys of maps name the outputs.
//
// Eager tensors that it uses become constants, and variables are captured by
// reference. Inside another trace it may use that trace's tensors too. Whatever
// `body` throws passes through, and a failed trace leaves nothing behind. No
// Runtime is needed.
template <typename Body>
Function Trace(std::string_view name, Body&& body,
               const std::vector<Spec>& inputs = {},
               const TraceOptions& options = {}) {
  const auto layouts = std::make_shared<internal::Layouts>();
  const auto flat_body = [&](const std::vector<Tensor>& arguments) {
    return internal::Invoke(body, arguments, &layouts->outputs);
  };
  return internal::TraceFlat(name, flat_body, inputs, options, layouts);
}

// The same for a `body` that takes structures. `inputs` is a tuple with an item
// for each parameter: a Spec, or Specs nested as its tensors are.
//
//   using Weights = std::map<std::string, Tensor>;
//   const std::map<std::string, Spec> specs = {{"scale", spec}};
//   Function f = Trace("f", [](Tensor x, Weights w) { return x * w["scale"]; },
//                      std::tuple(spec, specs));
//   Tensor y = f(x, Weights{{"scale", s}});
template <typename Body, internal::TupleLike Inputs>
Function Trace(std::string_view name, Body&& body, const Inputs& inputs,
               const TraceOptions& options = {}) {
  const auto layouts = std::make_shared<internal::Layouts>();
  std::vector<Spec> specs;
  layouts->inputs = internal::VisitLeaves<Spec>(
      inputs, [&](const Spec& spec) { specs.push_back(spec); });
  const auto flat_body = [&](const std::vector<Tensor>& flat) {
    using Arguments = typename internal::ForSpecs<Inputs>::Type;
    Arguments arguments;
    const Tensor* next = flat.data();
    internal::Unflatten(*layouts->inputs, next, arguments);
    if constexpr (internal::TakesItemsOf<Body, Arguments>()) {
      const auto call = [&] { return std::apply(body, arguments); };
      return internal::InvokeFlat(call, &layouts->outputs);
    } else {
      static_assert(internal::kNever<Body>,
                    "The traced callable must take a parameter for each item "
                    "of `inputs`, with a Tensor in place of each Spec.");
      return flat;
    }
  };
  return internal::TraceFlat(name, flat_body, std::move(specs), options,
                             layouts);
}

}  // namespace unified

#endif  // UNIFIED_API_TRACE_H_
