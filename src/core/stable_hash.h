// A hash that can be kept, or sent to another process.

#ifndef UNIFIED_API_SRC_CORE_STABLE_HASH_H_
#define UNIFIED_API_SRC_CORE_STABLE_HASH_H_

#include <cstdint>
#include <string_view>

namespace unified {

// FNV-1a, which unlike the hashes of containers is the same in every process.
constexpr uint64_t StableHash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_STABLE_HASH_H_
