// Makes an InstructionFn of a function of single elements.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_PLAIN_LOOP_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_PLAIN_LOOP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "core/memory/text_memory.h"

namespace unified {

// Element `index` of an operand. Its memory may have been written as another
// type, and a caller's bool may be any byte.
template <typename T>
decltype(auto) ReadElement(const void* data, size_t index) {
  if constexpr (std::is_same_v<T, std::string>) {
    return static_cast<const T*>(data)[index];
  } else if constexpr (std::is_same_v<T, bool>) {
    return static_cast<const uint8_t*>(data)[index] != 0;
  } else {
    T value;
    std::memcpy(&value, static_cast<const char*>(data) + index * sizeof(T),
                sizeof(T));
    return value;
  }
}

template <typename T>
void WriteElement(void* data, size_t index, T value) {
  if constexpr (std::is_same_v<T, std::string>) {
    TextTally::Count(value.size());
    static_cast<T*>(data)[index] = std::move(value);
  } else {
    std::memcpy(static_cast<char*>(data) + index * sizeof(T), &value,
                sizeof(T));
  }
}

// What to `&` an index with, so that a uniform operand stays at element 0.
constexpr size_t IndexMask(uint32_t uniform, int operand) {
  return size_t{(uniform >> operand) & 1U} - 1;
}

template <auto kFunction, typename R, typename... Args, size_t... kI>
void ApplyToElements(R (* /*signature*/)(Args...),
                     std::index_sequence<kI...> /*operands*/, void* out,
                     size_t count, uint32_t uniform,
                     std::array<const void*, 3> in) {
  for (size_t i = 0; i < count; ++i) {
    WriteElement<R>(out, i,
                    kFunction(ReadElement<std::remove_cvref_t<Args>>(
                        in[kI], i & IndexMask(uniform, kI))...));
  }
}

// The indices of a function's parameters.
template <typename R, typename... Args>
constexpr auto OperandsOf(R (* /*function*/)(Args...)) {
  return std::index_sequence_for<Args...>();
}

template <auto kFunction>
bool PlainLoop(void* out, size_t count, uint32_t uniform, const void* x,
               const void* y, const void* z) {
  ApplyToElements<kFunction>(kFunction, OperandsOf(kFunction), out, count,
                             uniform, {x, y, z});
  return true;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_PLAIN_LOOP_H_
