// Arrays in the memory of a GPU.

#ifndef UNIFIED_API_SRC_CORE_MEMORY_DEVICE_MEMORY_H_
#define UNIFIED_API_SRC_CORE_MEMORY_DEVICE_MEMORY_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/array.h"

namespace unified {

class DeviceMemory;

// What a driver does for memory. All its work, kernels included, happens in the
// order of the calls, from whichever threads. An address is not for the host to
// read, but bytes may be added to it, and it is aligned to 256 of them.
class MemoryDriver {
 public:
  virtual ~MemoryDriver() = default;

  // ResourceExhausted if the memory has run out. `size` is not 0.
  virtual absl::StatusOr<void*> Allocate(size_t size) = 0;
  // Work that was begun before may still use the block.
  virtual void Free(void* address, size_t size) = 0;
  // Returns once `from` may be changed, which can be before it has arrived.
  virtual absl::Status Upload(void* to, const void* from, size_t size) = 0;
  // Waits for the bytes.
  virtual absl::Status Download(void* to, const void* from, size_t size) = 0;
  // Waits for all work.
  virtual absl::Status Synchronize() = 0;
  // The same, and gives the freed blocks back to the system.
  virtual void Trim() = 0;
};

// The buffer of an array whose `is_on_device()`.
class DeviceBuffer final : public Buffer {
 public:
  ~DeviceBuffer() override;

  // Null unless `array` is on a GPU, or was until its runtime ended.
  static DeviceBuffer* Of(const Array& array) {
    Buffer* buffer = array.buffer().get();
    return buffer != nullptr && buffer->is_on_device()
               ? static_cast<DeviceBuffer*>(buffer)
               : nullptr;
  }

  DeviceMemory& memory() const { return *memory_; }
  // Null once its memory has been closed.
  void* address() const { return address_.load(std::memory_order_acquire); }

  // The bytes as a host array of uint8, which is fetched once.
  absl::StatusOr<Array> Fetch() const;
  // Must precede a write. Nobody else may be using the buffer.
  void ForgetHostCopy();

 private:
  friend class DeviceMemory;

  DeviceBuffer(std::shared_ptr<DeviceMemory> memory, void* address, size_t size,
               std::function<void()> release);

  const std::shared_ptr<DeviceMemory> memory_;
  std::atomic<void*> address_;
  // Set for another library's memory, which is then borrowed.
  std::function<void()> release_;
  mutable std::mutex mutex_;
  mutable Array host_copy_;
  // Why there is none, once the device can no longer be asked.
  absl::Status lost_;
};

// All that one runtime has on one GPU. Thread-safe.
class DeviceMemory : public std::enable_shared_from_this<DeviceMemory> {
 public:
  struct Counts {
    int64_t uploads;
    int64_t downloads;
    int64_t bytes_in_use;
    int64_t peak_bytes;
  };

  // `device_name` must last as long as the process.
  DeviceMemory(std::shared_ptr<MemoryDriver> driver, const char* device_name)
      : driver_(std::move(driver)), device_name_(device_name) {}

  const char* device_name() const { return device_name_; }
  // Null once it is closed.
  std::shared_ptr<MemoryDriver> driver() const;
  Counts counts() const;

  // Whether the elements of `array` are in this memory.
  bool Holds(const Array& array) const {
    const DeviceBuffer* buffer = DeviceBuffer::Of(array);
    return buffer != nullptr && buffer->memory_.get() == this;
  }

  // An uninitialised array of numbers.
  absl::StatusOr<Array> Allocate(DType dtype, Shape shape);
  // `array` itself if it is here, and else a copy. With `keep_source`, the copy
  // holds on to the original, which must never change, in place of a download.
  absl::StatusOr<Array> Import(const Array& array, bool keep_source = false);
  // As Array::Borrow, for an address of the driver's. `release` is called after
  // the work that uses it is done.
  absl::StatusOr<Array> Borrow(DType dtype, Shape shape, void* address,
                               std::function<void()> release);

  // Moves the arrays that are still alive to the host, and lets go of the
  // driver. No work may be under way or follow.
  void Close();

 private:
  friend class Array;
  friend class DeviceBuffer;

  Array Track(DType dtype, Shape shape, void* address, size_t size,
              std::function<void()> release);
  // These two need the lock of neither this nor the buffer.
  absl::StatusOr<Array> Download(const DeviceBuffer& buffer,
                                 MemoryDriver& driver);
  void Release(DeviceBuffer& buffer);

  mutable std::mutex mutex_;
  std::shared_ptr<MemoryDriver> driver_;
  const char* const device_name_;
  absl::flat_hash_set<DeviceBuffer*> buffers_;
  int64_t bytes_in_use_ = 0;
  int64_t peak_bytes_ = 0;
  std::atomic<int64_t> uploads_ = 0;
  std::atomic<int64_t> downloads_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_MEMORY_DEVICE_MEMORY_H_
