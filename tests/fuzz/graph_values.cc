#include "tests/fuzz/graph_values.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

using Kind = AttrValue::Kind;

template <typename T>
T SmallValue(Dice& dice) {
  if constexpr (std::is_same_v<T, std::string>) {
    return dice.OneOf({"a", "b", "1", "", "a b"});
  } else if constexpr (std::is_same_v<T, bool>) {
    return dice.OneIn(2);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(dice.OneIn(16) ? -1 : dice.Below(4));
  } else if constexpr (requires { T::FromFloat(0); }) {
    return T::FromFloat(SmallValue<float>(dice));
  } else {
    return T(static_cast<float>(dice.Below(41) - 20) / 7);
  }
}

// One element becomes extreme.
Array WithEdgeValue(const Array& array, Dice& dice) {
  using Floats = std::numeric_limits<float>;
  Array copy = OrThrow(array.Clone());
  if (copy.num_elements() == 0) return copy;
  const int i = dice.Below(copy.num_elements());
  if (copy.dtype() == kInt32) {
    copy.mutable_values<int32_t>()[i] = static_cast<int32_t>(dice.EdgeNumber());
  } else if (copy.dtype() == kInt64) {
    copy.mutable_values<int64_t>()[i] = dice.EdgeNumber();
  } else if (copy.dtype() == kFloat) {
    copy.mutable_values<float>()[i] =
        dice.OneOf({0.0F, -0.0F, Floats::infinity(), Floats::quiet_NaN(),
                    Floats::max(), Floats::denorm_min()});
  }
  return copy;
}

Array TensorNear(const Array& array, Dice& dice) {
  if (dice.OneIn(2)) return WithEdgeValue(array, dice);
  const DType dtype = dice.OneIn(6) ? AnyDType(dice) : array.dtype();
  return SmallValues(dtype, dice.OneIn(2) ? SmallShape(dice) : array.shape(),
                     dice);
}

template <typename T>
T ItemNear(const T& item, absl::Span<const std::string> functions, Dice& dice) {
  if constexpr (std::is_same_v<T, std::string>) {
    return dice.OneOf({"", "a", "loop", "inner", "SAME", "VALID", "NCHW",
                       "NHWC", "Relu", "BiasAdd", "loc:@x", "file://a",
                       "cd2c89b7-88b7-44c8-ad83-06c2a9158347"});
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return dice.OneIn(2) ? dice.EdgeNumber() : 1 + dice.Below(2);
  } else if constexpr (std::is_same_v<T, DType>) {
    return AnyDType(dice);
  } else if constexpr (std::is_same_v<T, Shape>) {
    return ShapeNear(item, dice);
  } else if constexpr (std::is_same_v<T, Array>) {
    return item.has_value()
               ? TensorNear(item, dice)
               : SmallValues(AnyDType(dice), SmallShape(dice), dice);
  } else if constexpr (std::is_same_v<T, FunctionAttr>) {
    return {functions.empty() ? "Neg" : dice.Among(functions), nullptr,
            item.attrs};
  } else {
    return SmallValue<T>(dice);
  }
}

// Changes `value` if it is a `T` or a list of them.
template <typename T>
bool TryNear(AttrValue& value, absl::Span<const std::string> functions,
             Dice& dice) {
  if (const T* one = value.get_if<T>()) {
    value = ItemNear(*one, functions, dice);
    return true;
  }
  const auto* list = value.get_if<std::vector<T>>();
  if (list == nullptr) return false;
  std::vector<T> items = *list;
  if (items.empty() || dice.OneIn(6)) {
    items.push_back(ItemNear(T(), functions, dice));
  } else if (dice.OneIn(6)) {
    items.pop_back();
  } else {
    const int i = dice.Below(std::ssize(items));
    items[i] = ItemNear<T>(items[i], functions, dice);
  }
  value = std::move(items);
  return true;
}

template <typename T>
AttrValue Fresh(bool is_list, absl::Span<const std::string> functions,
                Dice& dice) {
  if (!is_list) return ItemNear(T(), functions, dice);
  std::vector<T> items;
  for (int count = dice.OneOf({1, 1, 2, 4}); count > 0; --count) {
    items.push_back(ItemNear(T(), functions, dice));
  }
  return items;
}

}  // namespace

DType AnyDType(Dice& dice) {
  if (dice.OneIn(24)) {
    return static_cast<DType>(dice.OneOf({0, 11, 100, 101, 103, 120, 201, -1}));
  }
  if (dice.OneIn(4)) return static_cast<DType>(1 + dice.Below(23));
  return dice.OneOf({kFloat, kFloat, kFloat, kInt32, kInt32, kInt64, kBool,
                     kString, kResource, kVariant});
}

Shape SmallShape(Dice& dice) {
  Dims dims(dice.OneOf({0, 0, 0, 1, 1, 1, 2, 2, 3, 4}));
  for (int64_t& size : dims) size = dice.OneOf({0, 1, 1, 2, 2, 2, 3, 3, 4, 17});
  return Shape(std::move(dims));
}

Shape ShapeNear(const Shape& shape, Dice& dice) {
  if (dice.OneIn(5)) return Shape::Unknown();
  Dims dims = shape.rank() > 0 && !dice.OneIn(4) ? shape.dims()
                                                 : SmallShape(dice).dims();
  if (!dims.empty()) {
    const int64_t size = dice.OneOf<int64_t>(
        {kAny, kAny, dice.Below(5), dice.Below(70), dice.EdgeNumber()});
    dice.Among(dims) = size;
  }
  return Shape(std::move(dims));
}

Array SmallValues(DType dtype, const Shape& shape, Dice& dice) {
  if (!VisitDType(dtype, [](auto) {})) dtype = kFloat;
  Array array = OrThrow(Array::Allocate(dtype, shape));
  VisitDType(dtype, [&]<typename T>(std::type_identity<T>) {
    for (T& element : array.mutable_values<T>()) element = SmallValue<T>(dice);
  });
  return array;
}

AttrValue AnyAttr(const AttrSpec& spec, absl::Span<const std::string> functions,
                  Dice& dice) {
  if (spec.kind == Kind::kType && !spec.allowed_types.empty()) {
    return dice.Among(spec.allowed_types);
  }
  if (spec.kind == Kind::kString && !spec.allowed_strings.empty()) {
    return dice.Among(spec.allowed_strings);
  }
  // In the order of the kinds.
  constexpr std::array kDrawers = {
      Fresh<std::string>, Fresh<int64_t>, Fresh<float>, Fresh<bool>,
      Fresh<DType>,       Fresh<Shape>,   Fresh<Array>, Fresh<FunctionAttr>};
  const auto kind = static_cast<size_t>(spec.kind);
  return kDrawers[kind % kDrawers.size()](kind >= kDrawers.size(), functions,
                                          dice);
}

AttrValue AttrNear(const AttrValue& value,
                   absl::Span<const std::string> functions, Dice& dice) {
  AttrValue near = value;
  for (const auto attempt :
       {TryNear<std::string>, TryNear<int64_t>, TryNear<float>, TryNear<bool>,
        TryNear<DType>, TryNear<Shape>, TryNear<Array>,
        TryNear<FunctionAttr>}) {
    if (attempt(near, functions, dice)) return near;
  }
  return AnyAttr({.kind = static_cast<Kind>(dice.Below(16))}, functions, dice);
}

}  // namespace unified::fuzz
