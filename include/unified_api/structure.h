// Structures of tensors: what functions, branches and loops take and give.
//
// A structure is a Tensor, or any nesting of them in tuples, pairs, arrays,
// vectors and maps with string keys. An empty `std::optional` is absent: it
// holds no tensor, and comes back empty. A class of your own is a structure if
// its member function `tensors()` returns `std::tie` of its parts. Its other
// members must be the same in all branches and turns, as a trace has one set.

#ifndef UNIFIED_API_STRUCTURE_H_
#define UNIFIED_API_STRUCTURE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/tensor.h"

namespace unified::internal {

// The nesting of a structure, without its tensors.
struct Layout {
  enum class Kind : uint8_t { kTensor, kAbsent, kSequence, kMap };

  friend bool operator==(const Layout&, const Layout&) = default;

  Kind kind = Kind::kTensor;
  std::vector<Layout> items = {};
  // For a map, the key of each item.
  std::vector<std::string> keys = {};
};

// Throws unless the layouts are equal. The message begins with `subject`.
void CheckLayout(std::string_view subject, const Layout& actual,
                 const Layout& wanted);

// Throws unless `layout` is of `kind`, with `count` items if that is given.
void CheckReadableAs(const Layout& layout, Layout::Kind kind,
                     std::optional<size_t> count = std::nullopt);

// For a static_assert in the branch that a wrong call takes. In a function
// with a deduced return type, Clang's message then names the caller's line.
template <typename>
inline constexpr bool kNever = false;

template <typename T>
concept TupleLike = requires { std::tuple_size<T>::value; };
template <typename T>
concept MapLike = requires { typename T::mapped_type; };
template <typename T>
concept OptionalLike = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept HasTensors = requires(T& value) { value.tensors(); };

// Calls `visit` on each `Leaf` in `value`, in order. `T` may be const.
template <typename Leaf, typename T, typename Visit>
Layout VisitLeaves(T& value, const Visit& visit) {
  using Plain = std::remove_const_t<T>;
  Layout layout{Layout::Kind::kSequence};
  const auto add = [&](auto& item) {
    layout.items.push_back(VisitLeaves<Leaf>(item, visit));
  };
  if constexpr (std::is_same_v<Plain, Leaf>) {
    visit(value);
    return {};
  } else if constexpr (OptionalLike<Plain>) {
    if (!value.has_value()) return {Layout::Kind::kAbsent};
    return VisitLeaves<Leaf>(*value, visit);
  } else if constexpr (MapLike<Plain>) {
    layout.kind = Layout::Kind::kMap;
    // By key, since even the copy of a hash map has an order of its own.
    std::vector<decltype(&*value.begin())> entries;
    entries.reserve(value.size());
    for (auto& entry : value) entries.push_back(&entry);
    std::sort(entries.begin(), entries.end(),
              [](auto* a, auto* b) { return a->first < b->first; });
    for (auto* entry : entries) {
      layout.keys.emplace_back(entry->first);
      add(entry->second);
    }
  } else if constexpr (TupleLike<Plain>) {
    std::apply([&](auto&... items) { (add(items), ...); }, value);
  } else if constexpr (HasTensors<Plain>) {
    // Spares a class a second, const `tensors()`. Const visitors only read.
    const auto parts = const_cast<Plain&>(value).tensors();
    return VisitLeaves<Leaf>(parts, visit);
  } else if constexpr (requires { value.begin(); }) {
    for (auto& item : value) add(item);
  } else if constexpr (std::is_convertible_v<T&, Leaf>) {
    if constexpr (requires { value.has_value(); }) {
      if (!value.has_value()) return {Layout::Kind::kAbsent};
    }
    visit(Leaf(value));
    return {};
  } else {
    static_assert(kNever<T>,
                  "Expected a Tensor, or tensors nested in tuples, pairs, "
                  "arrays, vectors, maps and optionals.");
  }
  return layout;
}

// Appends the tensors of `value` to `flat`.
template <typename T>
Layout Flatten(const T& value, std::vector<Tensor>& flat) {
  return VisitLeaves<Tensor>(
      value, [&](const Tensor& tensor) { flat.push_back(tensor); });
}

// A copy of `value` with the first tensors of `flat` in place of its own.
template <typename T>
T WithTensors(T value, absl::Span<const Tensor> flat) {
  size_t next = 0;
  VisitLeaves<Tensor>(value, [&](Tensor& tensor) { tensor = flat[next++]; });
  return value;
}

// Fills `value` with the tensors from `next` on. Throws if its type cannot have
// `layout`.
template <typename T>
void Unflatten(const Layout& layout, const Tensor*& next, T& value) {
  using Kind = Layout::Kind;
  if constexpr (std::is_same_v<T, Tensor>) {
    CheckReadableAs(layout, Kind::kTensor);
    value = *next++;
  } else if constexpr (OptionalLike<T>) {
    value.reset();
    if (layout.kind != Kind::kAbsent) Unflatten(layout, next, value.emplace());
  } else if constexpr (MapLike<T>) {
    CheckReadableAs(layout, Kind::kMap);
    value.clear();
    for (size_t i = 0; i < layout.items.size(); ++i) {
      Unflatten(layout.items[i], next, value[layout.keys[i]]);
    }
  } else if constexpr (TupleLike<T>) {
    CheckReadableAs(layout, Kind::kSequence, std::tuple_size_v<T>);
    [[maybe_unused]] const Layout* item = layout.items.data();
    std::apply([&](auto&... parts) { (Unflatten(*item++, next, parts), ...); },
               value);
  } else if constexpr (HasTensors<T>) {
    auto parts = value.tensors();
    Unflatten(layout, next, parts);
  } else {
    CheckReadableAs(layout, Kind::kSequence);
    value.clear();
    for (const Layout& item : layout.items) {
      Unflatten(item, next, value.emplace_back());
    }
  }
}

// `Type` is the structure `T` of Specs, with a Tensor for each.
template <typename T>
struct ForSpecs;
template <>
struct ForSpecs<Spec> {
  using Type = Tensor;
};
template <typename T>
struct ForSpecs<std::vector<T>> {
  using Type = std::vector<typename ForSpecs<T>::Type>;
};
template <typename T>
struct ForSpecs<std::optional<T>> {
  using Type = std::optional<typename ForSpecs<T>::Type>;
};
template <typename T>
struct ForSpecs<std::map<std::string, T>> {
  using Type = std::map<std::string, typename ForSpecs<T>::Type>;
};
template <typename... T>
struct ForSpecs<std::tuple<T...>> {
  using Type = std::tuple<typename ForSpecs<T>::Type...>;
};
template <typename A, typename B>
struct ForSpecs<std::pair<A, B>> {
  using Type =
      std::pair<typename ForSpecs<A>::Type, typename ForSpecs<B>::Type>;
};

// How a traced callable took and gave its tensors. Plain lists need no layout.
struct Layouts {
  std::optional<Layout> inputs = {};
  Layout outputs = {};
};

}  // namespace unified::internal

#endif  // UNIFIED_API_STRUCTURE_H_
