// Attribute values into the arguments of C getters.

#ifndef UNIFIED_API_SRC_C_API_ATTR_READERS_H_
#define UNIFIED_API_SRC_C_API_ATTR_READERS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "c_api/status.h"
#include "tensorflow/c/tf_tensor.h"
#include "unified_api/attr.h"

namespace unified::c_api {

// Gives `read` the value, which must be a `T`, and returns its Status.
template <typename T, typename Reader>
absl::Status ReadAs(std::string_view name, const AttrValue& value,
                    Reader read) {
  if (const T* typed = value.get_if<T>()) return read(*typed);
  const AttrValue wanted{T()};
  if (wanted.list_size() == 0 && value.list_size() == 0) return read(T());
  return InvalidArgument("attribute ", Quoted(name), " is of kind ",
                         AttrKindName(value.kind()), ", not ",
                         AttrKindName(wanted.kind()));
}

// How many of `items` go into an array of `capacity`.
template <typename Items>
int Fitting(const Items& items, int capacity) {
  return static_cast<int>(
      std::min<size_t>(items.size(), std::max(capacity, 0)));
}

template <typename Items, typename Out>
absl::Status CopyNumbers(const Items& items, Out* values, int capacity) {
  const int count = Fitting(items, capacity);
  UNIFIED_REQUIRE_ARRAY(values, count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<Out>(items[i]);
  return absl::OkStatus();
}

// Fills `values` with new objects, or on failure with nulls.
template <typename Items, typename Out, typename Make>
absl::Status MakeObjects(const Items& items, Out** values, int capacity,
                         Make make, void (*destroy)(Out*)) {
  const int count = Fitting(items, capacity);
  UNIFIED_REQUIRE_ARRAY(values, count);
  std::fill_n(values, count, nullptr);
  std::vector<std::unique_ptr<Out, void (*)(Out*)>> made;
  made.reserve(count);
  for (int i = 0; i < count; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(Out * object, make(items[i]));
    made.emplace_back(object, destroy);
  }
  for (int i = 0; i < count; ++i) values[i] = made[i].release();
  return absl::OkStatus();
}

// Appends `items` to the caller's `storage`, and says where they start.
template <typename Items, typename T>
absl::StatusOr<T*> Store(const Items& items, T* storage, size_t capacity,
                         size_t& used) {
  if (items.size() > (storage == nullptr ? 0 : capacity) - used) {
    return InvalidArgument("a storage of size ", capacity,
                           " is too small for the list");
  }
  T* start = storage + std::exchange(used, used + items.size());
  std::ranges::copy(items, start);
  return start;
}

// `Byte` is void or char.
template <typename Byte>
absl::Status CopyStrings(const std::vector<std::string>& texts, Byte** values,
                         size_t* lengths, int capacity, void* storage,
                         size_t storage_size) {
  const int count = Fitting(texts, capacity);
  UNIFIED_REQUIRE_ARRAY(values, count);
  UNIFIED_REQUIRE_ARRAY(lengths, count);
  size_t used = 0;
  for (int i = 0; i < count; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(
        values[i],
        Store(texts[i], static_cast<char*>(storage), storage_size, used));
    lengths[i] = texts[i].size();
  }
  return absl::OkStatus();
}

absl::Status CopyString(const std::string& text, void* value,
                        size_t max_length);

// The bytes of its strings or the axes of its shapes; else -1.
int64_t TotalSize(const AttrValue& value);

// The caller may write to it without changing the attribute.
absl::StatusOr<TF_Tensor*> NewTensorCopy(const Array& array);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_ATTR_READERS_H_
