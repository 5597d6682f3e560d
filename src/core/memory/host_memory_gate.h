// Lets tests make host memory run out wherever they like.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_GATE_H_
#define UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_GATE_H_

namespace unified {

// Says whether the next block may be allocated. Any thread may call it.
using HostMemoryGate = bool (*)();

// Has AllocateHostMemory ask `gate`, until this thread sets it to null. Only
// the tiny blocks that other threads have at hand get past it.
void SetHostMemoryGate(HostMemoryGate gate);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_HOST_MEMORY_GATE_H_
