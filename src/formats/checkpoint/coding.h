// The integers of checkpoint files.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_CODING_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_CODING_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace unified {

// The bytes of a number in memory, which is little-endian.
template <typename T>
std::string_view BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

// `bytes` must have at least four.
inline uint32_t Fixed32At(std::string_view bytes) {
  uint32_t value = 0;
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

inline void AppendVarint(uint64_t value, std::string& bytes) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

inline std::optional<uint64_t> ConsumeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_CODING_H_
