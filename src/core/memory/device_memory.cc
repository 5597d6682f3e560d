#include "core/memory/device_memory.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/exceptions.h"
#include "core/memory/array_size.h"
#include "core/memory/repeated_buffer.h"
#include "core/status.h"
#include "unified_api/error.h"

namespace unified {
namespace {

// An empty array has an address too.
size_t BlockSize(size_t size) { return std::max<size_t>(size, 1); }

absl::Status Closed(const char* device_name) {
  return FailedPrecondition("the runtime of ", device_name, " has ended");
}

}  // namespace

void* Buffer::HostCopy() const {
  if (!on_device_) {
    return OrThrow(static_cast<const RepeatedBuffer*>(this)->Fill());
  }
  return OrThrow(static_cast<const DeviceBuffer*>(this)->Fetch())
      .mutable_data();
}

absl::StatusOr<Array> Array::OnHost() const try {
  if (const RepeatedBuffer* unread = RepeatedBuffer::OfUnread(*this)) {
    UNIFIED_RETURN_IF_ERROR(unread->Fill().status());
  }
  const DeviceBuffer* buffer = DeviceBuffer::Of(*this);
  if (buffer == nullptr) return *this;
  DeviceMemory& memory = buffer->memory();
  // What is borrowed may have been refilled since the last look.
  const auto driver = buffer->is_borrowed() ? memory.driver() : nullptr;
  UNIFIED_ASSIGN_OR_RETURN(
      const Array bytes,
      driver != nullptr ? memory.Download(*buffer, *driver) : buffer->Fetch());
  return bytes.Reinterpreted(dtype_, shape_);
} catch (...) {
  return StatusOfCurrentException();
}

DeviceBuffer::DeviceBuffer(std::shared_ptr<DeviceMemory> memory, void* address,
                           size_t size, std::function<void()> release)
    : Buffer(nullptr, size, /*borrowed=*/release != nullptr),
      memory_(std::move(memory)),
      address_(address),
      release_(std::move(release)) {
  on_device_ = true;
  deferred_ = true;
}

DeviceBuffer::~DeviceBuffer() {
  memory_->Release(*this);
  if (release_) release_();
}

absl::StatusOr<Array> DeviceBuffer::Fetch() const {
  const std::shared_ptr<MemoryDriver> driver = memory_->driver();
  const std::lock_guard lock(mutex_);
  UNIFIED_RETURN_IF_ERROR(lost_);
  if (!host_copy_.has_value()) {
    // Closing fills in the copy, so the driver is still there.
    UNIFIED_ASSIGN_OR_RETURN(host_copy_, memory_->Download(*this, *driver));
  }
  return host_copy_;
}

void DeviceBuffer::ForgetHostCopy() {
  const std::lock_guard lock(mutex_);
  // GCC 12 wrongly warns of moving the default value.
  static const Array* const kNoValue = new Array();
  host_copy_ = *kNoValue;
}

std::shared_ptr<MemoryDriver> DeviceMemory::driver() const {
  const std::lock_guard lock(mutex_);
  return driver_;
}

DeviceMemory::Counts DeviceMemory::counts() const {
  const std::lock_guard lock(mutex_);
  return {uploads_, downloads_, bytes_in_use_, peak_bytes_};
}

absl::StatusOr<Array> DeviceMemory::Allocate(DType dtype, Shape shape) {
  UNIFIED_ASSIGN_OR_RETURN(const size_t size, ByteSizeOfArray(dtype, shape));
  const std::shared_ptr<MemoryDriver> open = driver();
  if (open == nullptr) return Closed(device_name_);
  const absl::StatusOr<void*> address = open->Allocate(BlockSize(size));
  if (absl::IsResourceExhausted(address.status())) {
    return ResourceExhausted("out of memory on ", device_name_, " for ", dtype,
                             shape, ", which takes ", size, " bytes; ",
                             counts().bytes_in_use, " are in use");
  }
  UNIFIED_RETURN_IF_ERROR(address.status());
  return Track(dtype, std::move(shape), *address, size, nullptr);
}

absl::StatusOr<Array> DeviceMemory::Import(const Array& array,
                                           bool keep_source) {
  if (Holds(array)) return array;
  UNIFIED_ASSIGN_OR_RETURN(const Array source, array.OnHost());
  UNIFIED_ASSIGN_OR_RETURN(Array copy, Allocate(array.dtype(), array.shape()));
  DeviceBuffer& buffer = *DeviceBuffer::Of(copy);
  if (buffer.size() > 0) {
    ++uploads_;
    UNIFIED_RETURN_IF_ERROR(
        driver()->Upload(buffer.address(), source.data(), buffer.size()));
  }
  if (keep_source) buffer.host_copy_ = source;
  return copy;
}

absl::StatusOr<Array> DeviceMemory::Borrow(DType dtype, Shape shape,
                                           void* address,
                                           std::function<void()> release) {
  if (!release) release = [] {};
  absl::StatusOr<size_t> size = ByteSizeOfArray(dtype, shape);
  if (dtype == kString) size = InvalidArgument("strings cannot be borrowed");
  if (driver() == nullptr) size = Closed(device_name_);
  if (!size.ok()) {
    release();
    return size.status();
  }
  return Track(dtype, std::move(shape), address, *size, std::move(release));
}

void DeviceMemory::Close() {
  std::vector<std::function<void()>> releases;
  {
    const std::lock_guard lock(mutex_);
    if (driver_ == nullptr) return;
    for (DeviceBuffer* buffer : buffers_) {
      const std::lock_guard buffer_lock(buffer->mutex_);
      if (buffer->is_borrowed()) {
        releases.push_back(std::exchange(buffer->release_, nullptr));
      }
      if (!buffer->host_copy_.has_value()) {
        const absl::StatusOr<Array> copy = Download(*buffer, *driver_);
        buffer->lost_ = copy.status();
        if (copy.ok()) buffer->host_copy_ = *copy;
      }
      void* const address = buffer->address_.exchange(nullptr);
      if (!buffer->is_borrowed()) {
        driver_->Free(address, BlockSize(buffer->size()));
      }
    }
    buffers_.clear();
    bytes_in_use_ = 0;
    driver_->Trim();
    driver_ = nullptr;
  }
  for (const std::function<void()>& release : releases) release();
}

Array DeviceMemory::Track(DType dtype, Shape shape, void* address, size_t size,
                          std::function<void()> release) {
  auto buffer = Ref<DeviceBuffer>::Adopt(
      new DeviceBuffer(shared_from_this(), address, size, std::move(release)));
  const std::lock_guard lock(mutex_);
  buffers_.insert(buffer.get());
  if (!buffer->is_borrowed()) bytes_in_use_ += static_cast<int64_t>(size);
  peak_bytes_ = std::max(peak_bytes_, bytes_in_use_);
  return {dtype, std::move(shape), std::move(buffer)};
}

absl::StatusOr<Array> DeviceMemory::Download(const DeviceBuffer& buffer,
                                             MemoryDriver& driver) {
  UNIFIED_ASSIGN_OR_RETURN(
      Array bytes,
      Array::Allocate(kUInt8, {static_cast<int64_t>(buffer.size())}));
  if (buffer.size() == 0) return bytes;
  ++downloads_;
  UNIFIED_RETURN_IF_ERROR(Annotate(
      driver.Download(bytes.mutable_data(), buffer.address(), buffer.size()),
      Cat("copying from ", device_name_)));
  return bytes;
}

void DeviceMemory::Release(DeviceBuffer& buffer) {
  const std::lock_guard lock(mutex_);
  if (buffers_.erase(&buffer) == 0) return;
  if (buffer.is_borrowed()) {
    // A failure stays with the driver, for the next call that can report it.
    driver_->Synchronize().IgnoreError();
    return;
  }
  bytes_in_use_ -= static_cast<int64_t>(buffer.size());
  driver_->Free(buffer.address(), BlockSize(buffer.size()));
}

}  // namespace unified
