// A collective op knows of its group only a size and a key. So the key says
// whose group it is: sizes alone cannot tell two ranks from two components.

#ifndef UNIFIED_API_SRC_PARALLEL_GROUP_KEYS_H_
#define UNIFIED_API_SRC_PARALLEL_GROUP_KEYS_H_

#include <cstdint>

namespace unified {

// Lower keys are the users' and TensorFlow's.
inline constexpr int kFirstDeviceKey = 1 << 29;
inline constexpr int kFirstWorldKey = 1 << 30;

// For the replicas of this process's parallel device with this number.
constexpr int DeviceGroupKey(uint32_t number) {
  return kFirstDeviceKey + static_cast<int>(number % kFirstDeviceKey);
}

// For a world's group with this number.
constexpr int WorldGroupKey(uint32_t number) {
  return kFirstWorldKey + static_cast<int>(number % kFirstWorldKey);
}

constexpr bool IsWorldGroupKey(int key) { return key >= kFirstWorldKey; }
constexpr bool IsDeviceGroupKey(int key) {
  return key >= kFirstDeviceKey && !IsWorldGroupKey(key);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_GROUP_KEYS_H_
