#include "exec/plan/plan_cache.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace unified {

void PlanKey::Grow(size_t count) {
  const size_t size = words().size();
  std::vector<int64_t> more(2 * size + count);
  std::ranges::copy(words(), more.begin());
  many_ = std::move(more);
  begin_ = many_.data();
  end_ = begin_ + size;
  limit_ = begin_ + many_.size();
}

void PlanKey::AddBytes(std::string_view bytes) {
  Add(std::ssize(bytes));
  if (bytes.empty()) return;
  const size_t count = (bytes.size() + sizeof(int64_t) - 1) / sizeof(int64_t);
  int64_t* words = Extend(count);
  words[count - 1] = 0;
  std::memcpy(words, bytes.data(), bytes.size());
}

void PlanKey::AddValue(const Array& array) {
  if (array.dtype() != kString)
    return AddBytes(
        {static_cast<const char*>(array.data()), array.byte_size()});
  for (const std::string& text : array.values<std::string>()) AddBytes(text);
}

template <typename T>
bool PlanKey::AddAttr(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    AddBytes(value);
  } else if constexpr (std::is_same_v<T, float>) {
    Add(std::bit_cast<int32_t>(value));
  } else if constexpr (std::is_scalar_v<T>) {
    Add(static_cast<int64_t>(value));
  } else if constexpr (std::is_same_v<T, Shape>) {
    Add(value.rank());
    for (const int64_t size : value.dims()) Add(size);
  } else if constexpr (requires { value.begin(); }) {
    Add(std::ssize(value));
    for (const typename T::value_type& item : value) {
      if (!AddAttr(item)) return false;
    }
  } else {
    return false;
  }
  return true;
}

bool PlanKey::AddAttrs(const AttrMap& attrs) {
  for (const auto& [name, value] : attrs) {
    AddBytes(name);
    Add(static_cast<int64_t>(value.kind()));
    if (!std::visit([this](const auto& held) { return AddAttr(held); },
                    value.variant()))
      return false;
  }
  return true;
}

}  // namespace unified
