// Growing a hash table whose size a tensor decides.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_HASH_ROOM_H_
#define UNIFIED_API_SRC_CORE_MEMORY_HASH_ROOM_H_

#include <algorithm>
#include <cstddef>
#include <utility>

namespace unified {

// An absl::flat_hash_map is left corrupt if it runs out of memory while it
// grows by itself. After this it takes `count` more entries without growing. If
// this throws, it is as it was.
template <typename Map>
void MakeRoomFor(size_t count, Map& map) {
  // Up to three quarters full, and past its smallest sizes, a table reuses the
  // slots of erased entries instead of growing.
  constexpr size_t kFewestSlots = 31;
  const size_t slots = std::max((map.size() + count) * 4 / 3 + 1, kFewestSlots);
  if (slots <= map.capacity()) return;
  Map larger(slots);
  larger.merge(map);
  map = std::move(larger);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_HASH_ROOM_H_
