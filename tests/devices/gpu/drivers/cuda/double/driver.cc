// The double's libcuda. Its numbers are those of cuda.h.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/devices/gpu/drivers/cuda/double/host_kernel.h"
#include "tests/devices/gpu/drivers/cuda/double/state.h"

namespace cuda_double {

Machine machine;
Facts facts;

namespace {

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kNoDevice = 100;
constexpr int kInvalidImage = 200;
constexpr int kNotFound = 500;
constexpr char kPoison = 0x7F;

struct Stream {
  std::deque<std::function<void()>> work;
  int64_t enqueued = 0;
};

struct Event {
  Stream* stream = nullptr;
  int64_t position = 0;
};

struct Pool {
  uint64_t release_threshold = 0;
  size_t in_use = 0;
  size_t reserved = 0;
};

struct Block {
  size_t size;
  // Null for pinned memory and for another library's.
  Pool* pool;
};
using Blocks = std::map<const char*, Block>;

struct Module {
  std::string text;
};

std::mutex mutex;
char primary_context;
thread_local void* current_context = nullptr;
std::set<Stream*> streams;
Blocks device_blocks;
Blocks pinned_blocks;
std::vector<std::function<void()>> foreign_work;

template <typename T>
int Create(T** object) {
  *object = new T();
  ++facts.live_objects;
  return 0;
}

template <typename T>
int Destroy(T* object) {
  delete object;
  --facts.live_objects;
  return 0;
}

char* NewBlock(Blocks& blocks, size_t size, Pool* pool) {
  auto* const bytes =
      static_cast<char*>(std::aligned_alloc(256, (size + 255) / 256 * 256));
  std::memset(bytes, kPoison, size);
  blocks[bytes] = {size, pool};
  return bytes;
}

bool Holds(const Blocks& blocks, const void* address, size_t size) {
  const auto* const first = static_cast<const char*>(address);
  auto found = blocks.upper_bound(first);
  if (found == blocks.begin()) return false;
  --found;
  return first + size <= found->first + found->second.size;
}

void RunUntil(Stream& stream, int64_t position) {
  while (stream.enqueued - std::ssize(stream.work) < position) {
    stream.work.front()();
    stream.work.pop_front();
    --facts.pending_work;
  }
}

void Reserve(Pool& pool, size_t size) {
  facts.reserved_bytes += size - std::exchange(pool.reserved, size);
}

}  // namespace

Call::Call(bool needs_context) : lock_(mutex) {
  ++facts.calls;
  Expect(!needs_context || current_context == &primary_context,
         "the context must be current");
}

bool Expect(bool holds, const std::string& rule) {
  if (!holds) facts.faults.push_back(rule);
  return holds;
}

bool ExpectOnDevice(const void* address, size_t size) {
  return Expect(Holds(device_blocks, address, size),
                "work must use live memory of the device");
}

void Enqueue(void* stream, std::function<void()> work) {
  const auto found = streams.find(static_cast<Stream*>(stream));
  if (!Expect(found != streams.end(), "work must go to a live stream")) return;
  (*found)->work.push_back(std::move(work));
  ++(*found)->enqueued;
  ++facts.pending_work;
}

void Reset(const Machine& new_machine) {
  const std::lock_guard lock(mutex);
  machine = new_machine;
  facts = {};
  current_context = nullptr;
}

Facts Look() {
  const std::lock_guard lock(mutex);
  return facts;
}

void* AllocateForeign(size_t size) {
  const std::lock_guard lock(mutex);
  return NewBlock(device_blocks, size, nullptr);
}

void EnqueueForeign(std::function<void()> work) {
  const std::lock_guard lock(mutex);
  foreign_work.push_back(std::move(work));
}

void* CurrentContext() { return current_context; }
void SetCurrentContext(void* context) { current_context = context; }

extern "C" {

int cuInit(unsigned /*flags*/) {
  return machine.num_devices > 0 ? 0 : kNoDevice;
}

int cuDriverGetVersion(int* version) {
  const Call call(/*needs_context=*/false);
  *version = machine.version;
  return 0;
}

int cuGetErrorString(int code, const char** text) {
  *text = code == kNoDevice ? "no device" : "refused";
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = machine.num_devices;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Double %d", device);
  return 0;
}

int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) {
  *bytes = machine.memory_bytes;
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const std::map<int, int> values = {{75, machine.architecture / 10},
                                     {76, machine.architecture % 10},
                                     {115, 1}};
  *value = values.at(attribute);
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  *context = &primary_context;
  return 0;
}

int cuCtxGetCurrent(void** context) {
  *context = current_context;
  return 0;
}

int cuCtxSetCurrent(void* context) {
  current_context = context;
  return 0;
}

int cuCtxSynchronize() {
  const Call call;
  for (Stream* stream : streams) RunUntil(*stream, stream->enqueued);
  for (const auto& work : std::exchange(foreign_work, {})) work();
  return 0;
}

int cuStreamCreate(Stream** stream, unsigned /*flags*/) {
  const Call call;
  Create(stream);
  streams.insert(*stream);
  return 0;
}

int cuStreamDestroy_v2(Stream* stream) {
  const Call call;
  Expect(stream->work.empty(), "a stream must be idle when it is destroyed");
  streams.erase(stream);
  return Destroy(stream);
}

int cuStreamSynchronize(Stream* stream) {
  const Call call;
  RunUntil(*stream, stream->enqueued);
  return 0;
}

int cuEventCreate(Event** event, unsigned /*flags*/) {
  const Call call;
  return Create(event);
}

int cuEventDestroy_v2(Event* event) {
  const Call call;
  return Destroy(event);
}

int cuEventRecord(Event* event, Stream* stream) {
  const Call call;
  *event = {stream, stream->enqueued};
  return 0;
}

int cuEventSynchronize(Event* event) {
  const Call call;
  if (event->stream != nullptr) RunUntil(*event->stream, event->position);
  return 0;
}

int cuMemPoolCreate(Pool** pool, const void* /*properties*/) {
  const Call call;
  return Create(pool);
}

int cuMemPoolDestroy(Pool* pool) {
  const Call call;
  // CUDA then keeps the pool for the blocks that are left.
  if (pool->in_use > 0) return 0;
  Reserve(*pool, 0);
  return Destroy(pool);
}

int cuMemPoolSetAttribute(Pool* pool, int attribute, uint64_t* value) {
  const Call call;
  if (attribute != 4) return kInvalidValue;
  pool->release_threshold = *value;
  return 0;
}

int cuMemPoolTrimTo(Pool* pool, size_t kept) {
  const Call call;
  Reserve(*pool, std::max(pool->in_use, std::min(kept, pool->reserved)));
  return 0;
}

// A block whose free is still in the stream counts as taken.
int cuMemAllocFromPoolAsync(char** address, size_t size, Pool* pool,
                            Stream* stream) {
  const Call call;
  Expect(size > 0 && streams.contains(stream), "an allocation must be valid");
  if (size > machine.memory_bytes - pool->in_use) return kOutOfMemory;
  pool->in_use += size;
  Reserve(*pool, std::max(pool->reserved, pool->in_use));
  *address = NewBlock(device_blocks, size, pool);
  ++facts.allocations;
  ++facts.live_objects;
  return 0;
}

int cuMemFreeAsync(char* address, Stream* stream) {
  const Call call;
  Enqueue(stream, [address] {
    const auto block = device_blocks.extract(address);
    if (!Expect(block && block.mapped().pool, "a free must be of our block")) {
      return;
    }
    Pool& pool = *block.mapped().pool;
    pool.in_use -= block.mapped().size;
    if (pool.reserved > pool.release_threshold) Reserve(pool, pool.in_use);
    std::free(address);
    --facts.live_objects;
  });
  return 0;
}

int cuMemHostAlloc(char** address, size_t size, unsigned /*flags*/) {
  const Call call;
  *address = NewBlock(pinned_blocks, size, nullptr);
  ++facts.live_objects;
  return 0;
}

int cuMemFreeHost(char* address) {
  const Call call;
  pinned_blocks.erase(address);
  std::free(address);
  --facts.live_objects;
  return 0;
}

int cuPointerGetAttribute(int* ordinal, int attribute, const char* address) {
  const Call call;
  if (attribute != 9 || !Holds(device_blocks, address, 1)) return kInvalidValue;
  *ordinal = 0;
  return 0;
}

int cuMemcpyHtoDAsync_v2(char* to, const void* from, size_t size,
                         Stream* stream) {
  const Call call;
  Enqueue(stream, [=] {
    if (ExpectOnDevice(to, size) &&
        Expect(Holds(pinned_blocks, from, size),
               "an upload must read live pinned memory")) {
      std::memcpy(to, from, size);
    }
  });
  return 0;
}

int cuMemcpyDtoHAsync_v2(void* to, const char* from, size_t size,
                         Stream* stream) {
  const Call call;
  Enqueue(stream, [=] {
    if (ExpectOnDevice(from, size)) std::memcpy(to, from, size);
  });
  return 0;
}

int cuMemsetD8Async(char* to, unsigned char value, size_t size,
                    Stream* stream) {
  const Call call;
  Enqueue(stream, [=] {
    if (ExpectOnDevice(to, size)) std::memset(to, value, size);
  });
  return 0;
}

// The double's cubin is a line with the architecture, and the text.
int cuModuleLoadData(Module** module, const char* image) {
  const Call call;
  const std::string cubin = image;
  const std::string line = "sm_" + std::to_string(machine.architecture) + "\n";
  if (!cubin.starts_with(line)) return kInvalidImage;
  Create(module);
  (*module)->text = cubin.substr(line.size());
  return 0;
}

int cuModuleUnload(Module* module) {
  const Call call;
  Expect(streams.size() > 1 || facts.pending_work == 0,
         "a module must outlive its launches");
  return Destroy(module);
}

int cuModuleGetFunction(const HostKernel** function, Module* module,
                        const char* name) {
  const Call call;
  *function = HostKernel::Of(module->text, name);
  return *function == nullptr ? kNotFound : 0;
}

int cuLaunchKernel(const HostKernel* kernel, unsigned groups_x,
                   unsigned groups_y, unsigned groups_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned /*shared*/,
                   Stream* stream, void** parameters, void** /*extra*/) {
  const Call call;
  if (groups_x - 1 >= INT32_MAX || groups_y - 1 >= UINT16_MAX ||
      groups_z - 1 >= UINT16_MAX || threads_y != 1 || threads_z != 1) {
    return kInvalidValue;
  }
  const std::string kinds = kernel->kinds();
  std::vector<uint64_t> words(kinds.size());
  for (size_t i = 0; i < words.size(); ++i) {
    std::memcpy(&words[i], parameters[i], sizeof words[i]);
  }
  Enqueue(stream, [=] {
    for (size_t i = 0; i < words.size(); ++i) {
      if (kinds[i] == 'p' && words[i] != 0 &&
          !ExpectOnDevice(reinterpret_cast<void*>(words[i]), 0)) {
        return;
      }
    }
    kernel->Run({groups_x, groups_y, groups_z}, threads_x, words.data());
  });
  return 0;
}

}  // extern "C"
}  // namespace cuda_double
