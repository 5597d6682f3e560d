// Branches and loops that depend on tensors. Everything here throws Error.
//
// In eager code they are ordinary C++ control flow. In a trace each becomes one
// node, and its callables are traced into functions. The callables may use any
// tensor or variable around them, and take and give structures; see
// structure.h. A tensor that they compute may leave only as a result: in both
// modes, an op that takes it afterwards fails. In eager code so does one in a
// later turn, which a trace cannot see.

#ifndef UNIFIED_API_CONTROL_FLOW_H_
#define UNIFIED_API_CONTROL_FLOW_H_

#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "unified_api/operand.h"
#include "unified_api/source_location.h"
#include "unified_api/structure.h"
#include "unified_api/tensor.h"
#include "unified_api/trace.h"

namespace unified {
namespace internal {

// Runs or traces branch `index`, which appends its results.
using FlatBranches = absl::FunctionRef<void(int index, std::vector<Tensor>&)>;

// With a bool `selector`, true picks branch 0 of 2.
std::vector<Tensor> BranchFlat(const Operand& selector, DType selector_dtype,
                               int num_branches, FlatBranches branches);

std::vector<Tensor> WhileFlat(FlatBody condition, FlatBody body,
                              std::vector<Tensor> values,
                              SourceLocation location);

// `body` takes the carried values and then the slices, and gives the carried
// values and then what is stacked.
std::vector<Tensor> ScanFlat(FlatBody body, std::vector<Tensor> carried,
                             const std::vector<Tensor>& sequences,
                             SourceLocation location);

// A structure that owns its tensors. A call's Outputs, a Variable and a number
// stand for one Tensor, also in tuples and pairs, and references for copies.
template <typename T>
struct Holder {
  using Type = std::conditional_t<std::is_convertible_v<T, Tensor> || Number<T>,
                                  Tensor, T>;
};
template <typename T>
using Held = typename Holder<std::remove_cvref_t<T>>::Type;
template <typename... T>
struct Holder<std::tuple<T...>> {
  using Type = std::tuple<Held<T>...>;
};
template <typename A, typename B>
struct Holder<std::pair<A, B>> {
  using Type = std::pair<Held<A>, Held<B>>;
};

// An initial state. Only here do numbers convert, as Constant has it: among
// results they would seem to take the dtype of the tensor that they replace.
template <typename T>
Held<T> Hold(const T& value) {
  if constexpr (Number<T>) {
    return Constant(value);
  } else if constexpr (TupleLike<T> && !std::is_same_v<T, Held<T>>) {
    return std::apply(
        [](const auto&... items) { return Held<T>{Hold(items)...}; }, value);
  } else {
    return value;
  }
}

// What a body gave, as the structure `T`. The body may be a Function.
template <typename T, typename Given>
auto ResultAs(Given&& given) {
  if constexpr (std::is_convertible_v<Given, T>) {
    T result = std::forward<Given>(given);
    return result;
  } else if constexpr (std::is_same_v<std::remove_cvref_t<Given>, Outputs>) {
    return given.template As<T>();
  } else {
    static_assert(kNever<Given>,
                  "A loop's body must give the structure of the initial state, "
                  "with a Tensor in place of each number.");
    return std::optional<T>().value();
  }
}

template <typename Given>
auto AsCondition(const Given& given) {
  if constexpr (std::is_convertible_v<const Given&, Tensor>) {
    Tensor condition = given;
    return condition;
  } else {
    static_assert(kNever<Given>,
                  "A loop's condition must give a Tensor, since a C++ bool "
                  "would be fixed when the loop is traced.");
    return Tensor();
  }
}

template <typename Body, typename State>
constexpr bool CanSpread() {
  if constexpr (TupleLike<State>) {
    return TakesItemsOf<Body, const State>();
  } else {
    return std::is_invocable_v<Body&, const State&>;
  }
}

// Calls `body` with the items of a tuple or a pair, and with all else whole.
template <typename Body, typename State>
decltype(auto) Spread(Body& body, const State& state) {
  if constexpr (!CanSpread<Body, State>()) {
    static_assert(kNever<Body>,
                  "A loop's callable must take a parameter for each item of a "
                  "tuple or pair, and any other structure whole.");
  } else if constexpr (TupleLike<State>) {
    return std::apply(body, state);
  } else {
    return body(state);
  }
}

// The branches of a Cond or a Switch, which give what the first does.
template <typename First, typename... More>
auto ListBranches(First& first, More&... more) {
  using Result = Held<std::invoke_result_t<First&>>;
  using Branches = std::vector<std::function<Result()>>;
  if constexpr ((std::is_invocable_r_v<Result, More&> && ...)) {
    return Branches{std::ref(first), std::ref(more)...};
  } else {
    static_assert(kNever<First>, "All branches must give the same structure.");
    return Branches();
  }
}

template <typename Result>
Result Branch(const Operand& selector, DType selector_dtype,
              const std::vector<std::function<Result()>>& branches) {
  const int count = static_cast<int>(branches.size());
  if constexpr (std::is_void_v<Result>) {
    BranchFlat(selector, selector_dtype, count,
               [&](int index, std::vector<Tensor>&) { branches[index](); });
  } else {
    std::optional<Result> first;
    Layout wanted;
    const std::vector<Tensor> results =
        BranchFlat(selector, selector_dtype, count,
                   [&](int index, std::vector<Tensor>& flat) {
                     Result result = branches[index]();
                     Layout layout = Flatten(result, flat);
                     if (first)
                       return CheckLayout("a branch gives", layout, wanted);
                     first.emplace(std::move(result));
                     wanted = std::move(layout);
                   });
    return WithTensors(*std::move(first), results);
  }
}

}  // namespace internal

// The result of `then()` if the bool scalar `condition` holds, and else that of
// `otherwise()`. The other one has no effect and cannot fail. Both give nothing
// or the same structure with the same dtypes; the shapes may differ.
template <typename Then, typename Otherwise>
auto Cond(const Operand& condition, Then&& then, Otherwise&& otherwise) {
  if constexpr (std::is_invocable_v<Then&> && std::is_invocable_v<Otherwise&>) {
    return internal::Branch(condition, kBool,
                            internal::ListBranches(then, otherwise));
  } else {
    static_assert(internal::kNever<Then>,
                  "Cond takes callables without parameters. To choose between "
                  "tensors, use Select.");
  }
}

// Runs `then` for its effects if `condition` holds.
template <typename Then>
void Cond(const Operand& condition, Then&& then) {
  internal::Branch<void>(condition, kBool, {std::ref(then), [] {}});
}

// Like Cond, for the branch that the int32 scalar `index` names. An index that
// is out of range, or negative, picks the last.
template <typename Result>
Result Switch(const Operand& index,
              const std::vector<std::function<Result()>>& branches) {
  return internal::Branch(index, kInt32, branches);
}
template <std::invocable First, std::invocable... More>
auto Switch(const Operand& index, First&& first, More&&... more) {
  return internal::Branch(index, kInt32,
                          internal::ListBranches(first, more...));
}

// Replaces `state` by `body(state)` while `condition(state)`, a bool scalar,
// holds, and returns the last state. A tuple is passed as its items:
//
//   auto [n, power] = While([](Tensor n, Tensor) { return n < 10; },
//                           [&](Tensor n, Tensor p) {
//                             return std::tuple(n + 1, p * x);
//                           },
//                           std::tuple(0, 1.0));
//
// Numbers in `initial` convert as with Constant, and Variables are read once.
// The callables may be Functions.
//
// The structure and the dtypes must stay as they are. A shape may change: then
// `body` is traced again, with the sizes that changed unknown.
template <typename Condition, typename Body, typename Initial>
auto While(Condition&& condition, Body&& body, const Initial& initial,
           SourceLocation location = SourceLocation::Current()) {
  using State = internal::Held<Initial>;
  using Tensors = std::vector<Tensor>;
  const State state = internal::Hold(initial);
  Tensors values;
  const internal::Layout layout = internal::Flatten(state, values);
  const auto holds = [&](const Tensors& flat) -> Tensors {
    return {internal::AsCondition(
        internal::Spread(condition, internal::WithTensors(state, flat)))};
  };
  const auto turn = [&](const Tensors& flat) {
    const auto next = internal::ResultAs<State>(
        internal::Spread(body, internal::WithTensors(state, flat)));
    Tensors results;
    internal::CheckLayout("the loop's body gives",
                          internal::Flatten(next, results), layout);
    return results;
  };
  return internal::WithTensors(
      state, internal::WhileFlat(holds, turn, std::move(values), location));
}

// Goes along the first axis of the tensors in `sequences`, which must be
// equally long. `body(carried, slices)` gives a pair: the next carried value,
// and this turn's results. Returns the last carried value, and the results
// stacked along a new first axis. The results must have the same shapes in each
// turn. `initial` is as for While. `body` may be a Function whose results to be
// stacked are one tensor.
template <typename Body, typename Initial, typename Sequences>
auto Scan(Body&& body, const Initial& initial, const Sequences& sequences,
          SourceLocation location = SourceLocation::Current()) {
  using Carried = internal::Held<Initial>;
  using Slices = internal::Held<Sequences>;
  static_assert(std::is_invocable_v<Body&, const Carried&, const Slices&>,
                "Scan's body must take the carried value and the slices.");
  using Given = std::invoke_result_t<Body&, const Carried&, const Slices&>;
  using Turn = std::conditional_t<std::is_same_v<Given, Outputs>,
                                  std::pair<Carried, Tensor>, Given>;
  static_assert(internal::TupleLike<std::remove_cvref_t<Turn>>,
                "Scan's body must give a pair: the next carried value, and "
                "this turn's results.");
  using Results = internal::Held<std::tuple_element_t<1, Turn>>;
  const Carried carried = internal::Hold(initial);
  const Slices slices = internal::Hold(sequences);
  std::vector<Tensor> values;
  std::vector<Tensor> inputs;
  const internal::Layout layout = internal::Flatten(carried, values);
  internal::Flatten(slices, inputs);
  const size_t count = values.size();
  std::optional<Results> first;
  internal::Layout wanted;
  const auto turn = [&](const std::vector<Tensor>& flat) {
    const auto given = internal::ResultAs<internal::Held<Turn>>(body(
        internal::WithTensors(carried, flat),
        internal::WithTensors(slices, absl::MakeSpan(flat).subspan(count))));
    std::vector<Tensor> next;
    internal::CheckLayout("the scan's body carries on",
                          internal::Flatten(Carried(std::get<0>(given)), next),
                          layout);
    Results results = std::get<1>(given);
    const internal::Layout found = internal::Flatten(results, next);
    if (!first) {
      first.emplace(std::move(results));
      wanted = found;
    }
    internal::CheckLayout("the scan's body gives", found, wanted);
    return next;
  };
  const std::vector<Tensor> flat =
      internal::ScanFlat(turn, std::move(values), inputs, location);
  return std::pair(internal::WithTensors(carried, flat),
                   internal::WithTensors(*std::move(first),
                                         absl::MakeSpan(flat).subspan(count)));
}

// A Scan that carries nothing: `body` on each slice, with the results stacked.
// A tuple of slices is passed as its items.
template <typename Body, typename Sequences>
auto Map(Body&& body, const Sequences& sequences,
         SourceLocation location = SourceLocation::Current()) {
  const auto turn = [&](std::tuple<> nothing,
                        const internal::Held<Sequences>& slices) {
    return std::pair(nothing, internal::Spread(body, slices));
  };
  return Scan(turn, std::tuple<>(), sequences, location).second;
}

}  // namespace unified

#endif  // UNIFIED_API_CONTROL_FLOW_H_
