#include "devices/gpu/opencl/opencl_driver.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "devices/gpu/kernel_cache.h"
#include "devices/gpu/opencl/heap.h"
#include "devices/gpu/opencl/library.h"
#include "devices/gpu/staging.h"

namespace unified::gpu::opencl {
namespace {

// Waits for the event, and releases it.
absl::Status Await(cl_event event) {
  const cl_int code = Cl().wait_for_events(1, &event);
  Cl().release_event(event);
  return Check(code, "finish its work");
}

class QueueStaging final : public Staging {
 public:
  QueueStaging(cl_command_queue queue, const Heap& heap)
      : queue_(queue), heap_(heap) {}

  ~QueueStaging() override {
    for (const Slab& slab : slabs()) {
      if (slab.fence != nullptr) Cl().release_event(EventOf(slab));
      delete[] slab.bytes;
    }
  }

 private:
  static cl_event EventOf(const Slab& slab) {
    return static_cast<cl_event>(slab.fence);
  }

  absl::Status Create(Slab& slab) override {
    slab.bytes = new (std::nothrow) char[kSlabSize];
    if (slab.bytes != nullptr) return absl::OkStatus();
    return ResourceExhausted("out of host memory for copies to the device");
  }

  absl::Status EnqueueCopy(void* to, const void* from, size_t size) override {
    UNIFIED_ASSIGN_OR_RETURN(const Place place, heap_.Locate(to, size));
    return Check(
        Cl().enqueue_write(queue_, place.buffer, CL_FALSE, place.offset, size,
                           from, 0, nullptr, nullptr),
        "copy to the device");
  }

  absl::Status EnqueueFence(Slab& slab) override {
    cl_event event = nullptr;
    UNIFIED_RETURN_IF_ERROR(Check(
        Cl().enqueue_marker(queue_, 0, nullptr, &event), "mark its queue"));
    if (slab.fence != nullptr) Cl().release_event(EventOf(slab));
    slab.fence = event;
    return Check(Cl().flush(queue_), "start its work");
  }

  absl::Status AwaitFence(Slab& slab) override {
    cl_event event = EventOf(slab);
    return Check(Cl().wait_for_events(1, &event), "finish its work");
  }

  cl_command_queue queue_;
  const Heap& heap_;
};

// Its driver owns the kernel.
struct KernelModule final : Module {
  KernelModule(cl_kernel kernel, size_t threads)
      : kernel(kernel), threads(threads) {}

  cl_kernel kernel;
  size_t threads;
};

class OpenClDriver final : public Driver {
 public:
  OpenClDriver(Target target, cl_command_queue queue)
      : target_(std::move(target)),
        queue_(queue),
        heap_(target_, queue),
        staging_(queue, heap_) {}

  ~OpenClDriver() override {
    Cl().finish(queue_);
    if (checkpoint_ != nullptr) Cl().release_event(checkpoint_);
    for (cl_kernel kernel : kernels_) Cl().release_kernel(kernel);
    Cl().release_queue(queue_);
  }

  const DriverInfo& info() const override { return target_.info; }

  absl::StatusOr<void*> Allocate(size_t size) override {
    return heap_.Allocate(size);
  }
  void Free(void* address, size_t /*size*/) override { heap_.Free(address); }
  void Trim() override { heap_.Trim(); }

  absl::Status Upload(void* to, const void* from, size_t size) override {
    return staging_.Upload(to, from, size);
  }

  absl::Status Download(void* to, const void* from, size_t size) override {
    if (size == 0) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(const Place place, heap_.Locate(from, size));
    return Check(Cl().enqueue_read(queue_, place.buffer, CL_TRUE, place.offset,
                                   size, to, 0, nullptr, nullptr),
                 "copy from the device");
  }

  absl::Status Clear(void* address, size_t size) override {
    if (size == 0) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(const Place place, heap_.Locate(address, size));
    static constexpr std::array<char, 16> kZeros = {};
    const size_t width =
        (place.offset | size) % kZeros.size() == 0 ? kZeros.size() : 1;
    return Check(Cl().enqueue_fill(queue_, place.buffer, kZeros.data(), width,
                                   place.offset, size, 0, nullptr, nullptr),
                 "clear a buffer");
  }

  absl::Status Synchronize() override {
    return Check(Cl().finish(queue_), "finish its work");
  }

  absl::StatusOr<std::shared_ptr<const Module>> Load(
      const KernelSource& source, const std::string& text) override {
    UNIFIED_ASSIGN_OR_RETURN(cl_kernel kernel,
                             BuildKernel(target_, cache_, source.name, text));
    const std::lock_guard lock(launch_mutex_);
    kernels_.push_back(kernel);
    return std::make_shared<const KernelModule>(kernel, source.threads);
  }

  absl::Status Launch(const Module& module, const Grid& grid,
                      absl::Span<const void* const> buffers,
                      absl::Span<const int64_t> ints) override {
    const auto& loaded = static_cast<const KernelModule&>(module);
    const std::array<size_t, 3> group = {loaded.threads, 1, 1};
    const std::array<size_t, 3> all = {grid[0] * loaded.threads,
                                       static_cast<size_t>(grid[1]),
                                       static_cast<size_t>(grid[2])};
    const std::lock_guard lock(launch_mutex_);
    UNIFIED_RETURN_IF_ERROR(SetArguments(loaded.kernel, buffers, ints));
    UNIFIED_RETURN_IF_ERROR(
        Check(Cl().enqueue_kernel(queue_, loaded.kernel, 3, nullptr, all.data(),
                                  group.data(), 0, nullptr, nullptr),
              "launch a kernel"));
    UNIFIED_RETURN_IF_ERROR(Check(Cl().flush(queue_), "start its work"));
    return KeepPace();
  }

 private:
  absl::Status SetArguments(cl_kernel kernel,
                            absl::Span<const void* const> buffers,
                            absl::Span<const int64_t> ints) {
    cl_uint index = 0;
    const auto set = [&](const void* value, size_t size) {
      return Check(Cl().set_argument(kernel, index++, size, value),
                   "take a kernel's argument");
    };
    for (const void* address : buffers) {
      Place place = {nullptr, 0};
      if (address != nullptr) {
        UNIFIED_ASSIGN_OR_RETURN(place, heap_.Locate(address, 0));
      }
      const auto offset = static_cast<int64_t>(place.offset);
      UNIFIED_RETURN_IF_ERROR(set(&place.buffer, sizeof(cl_mem)));
      UNIFIED_RETURN_IF_ERROR(set(&offset, sizeof offset));
    }
    for (const int64_t& value : ints) {
      UNIFIED_RETURN_IF_ERROR(set(&value, sizeof value));
    }
    return absl::OkStatus();
  }

  // A queue may grow without bound, so the host stays at most two windows of
  // launches ahead.
  absl::Status KeepPace() {
    constexpr int64_t kWindow = 512;
    if (++launches_ % kWindow != 0) return absl::OkStatus();
    if (checkpoint_ != nullptr) {
      UNIFIED_RETURN_IF_ERROR(Await(std::exchange(checkpoint_, nullptr)));
    }
    return Check(Cl().enqueue_marker(queue_, 0, nullptr, &checkpoint_),
                 "mark its queue");
  }

  const Target target_;
  const KernelCache cache_ = KernelCache::FromEnvironment();
  cl_command_queue queue_;
  Heap heap_;
  QueueStaging staging_;

  // A kernel holds its arguments until it is enqueued.
  std::mutex launch_mutex_;
  std::vector<cl_kernel> kernels_;
  int64_t launches_ = 0;
  cl_event checkpoint_ = nullptr;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Driver>> OpenDriver(const Target& target) {
  cl_int code = CL_SUCCESS;
  cl_command_queue queue =
      Cl().create_queue(target.context, target.device, 0, &code);
  UNIFIED_RETURN_IF_ERROR(Check(code, "create a queue"));
  return std::make_shared<OpenClDriver>(target, queue);
}

}  // namespace unified::gpu::opencl
