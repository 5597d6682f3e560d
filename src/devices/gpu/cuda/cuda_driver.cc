#include "devices/gpu/cuda/cuda_driver.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "devices/gpu/cuda/blas.h"
#include "devices/gpu/cuda/libraries.h"
#include "devices/gpu/cuda/pool.h"
#include "devices/gpu/kernel_cache.h"
#include "devices/gpu/staging.h"

namespace unified::gpu::cuda {
namespace {

struct DestroyStream {
  void operator()(Opaque stream) const {
    const ContextScope scope(context);
    Cu().destroy_stream(stream);
  }

  Opaque context;
};
using Stream = std::unique_ptr<void, DestroyStream>;

// Uploads need the context to be current.
class PinnedStaging final : public Staging {
 public:
  PinnedStaging(Opaque context, Opaque stream)
      : context_(context), stream_(stream) {}

  ~PinnedStaging() override {
    const ContextScope scope(context_);
    for (const Slab& slab : slabs()) {
      if (slab.fence != nullptr) Cu().destroy_event(slab.fence);
      if (slab.bytes != nullptr) Cu().free_pinned(slab.bytes);
    }
  }

 private:
  absl::Status Create(Slab& slab) override {
    if (slab.fence == nullptr) {
      UNIFIED_RETURN_IF_ERROR(Cu().Check(
          Cu().create_event(&slab.fence, kNoTiming), "create an event"));
    }
    void* bytes = nullptr;
    UNIFIED_RETURN_IF_ERROR(Cu().Check(
        Cu().allocate_pinned(&bytes, kSlabSize, 0), "pin host memory"));
    slab.bytes = static_cast<char*>(bytes);
    return absl::OkStatus();
  }

  absl::Status EnqueueCopy(void* to, const void* from, size_t size) override {
    return Cu().Check(Cu().upload(ToAddress(to), from, size, stream_),
                      "copy to the GPU");
  }

  absl::Status EnqueueFence(Slab& slab) override {
    return Cu().Check(Cu().record_event(slab.fence, stream_),
                      "record an event");
  }

  absl::Status AwaitFence(Slab& slab) override {
    return Cu().Check(Cu().await_event(slab.fence), "finish its work");
  }

  Opaque context_;
  Opaque stream_;
};

// Its driver owns the code.
struct FunctionModule final : Module {
  FunctionModule(Opaque function, unsigned threads)
      : function(function), threads(threads) {}

  Opaque function;
  unsigned threads;
};

class CudaDriver final : public Driver,
                         public std::enable_shared_from_this<CudaDriver> {
 public:
  CudaDriver(Target target, Opaque context, Stream stream, Opaque pool)
      : target_(std::move(target)),
        context_(context),
        stream_(std::move(stream)),
        pool_(context, stream_.get(), pool),
        staging_(context, stream_.get()),
        blas_(context, stream_.get(), pool_, target_.major,
              target_.allow_tf32) {}

  ~CudaDriver() override {
    const ContextScope scope(context_);
    Cu().await_stream(stream_.get());
    for (Opaque module : modules_) Cu().unload_module(module);
  }

  const DriverInfo& info() const override { return target_.info; }

  absl::StatusOr<void*> Allocate(size_t size) override {
    return pool_.Allocate(size);
  }
  void Free(void* address, size_t size) override { pool_.Free(address, size); }
  void Trim() override { pool_.Trim(); }

  absl::Status Upload(void* to, const void* from, size_t size) override {
    const ContextScope scope(context_);
    return staging_.Upload(to, from, size);
  }

  // The host has to wait anyway, so CUDA's own staging serves.
  absl::Status Download(void* to, const void* from, size_t size) override {
    if (size == 0) return absl::OkStatus();
    const ContextScope scope(context_);
    UNIFIED_RETURN_IF_ERROR(
        Cu().Check(Cu().download(to, ToAddress(from), size, stream_.get()),
                   "copy from the GPU"));
    return Synchronize();
  }

  absl::Status Clear(void* address, size_t size) override {
    if (size == 0) return absl::OkStatus();
    const ContextScope scope(context_);
    return Cu().Check(Cu().fill(ToAddress(address), 0, size, stream_.get()),
                      "clear memory");
  }

  absl::Status Synchronize() override {
    const ContextScope scope(context_);
    return Cu().Check(Cu().await_stream(stream_.get()), "finish its work");
  }

  absl::StatusOr<std::shared_ptr<const Module>> Load(
      const KernelSource& source, const std::string& text) override {
    const ContextScope scope(context_);
    const std::string key =
        absl::StrCat(target_.compiler.identity(), "\n", text);
    Opaque module = nullptr;
    std::optional<std::string> cubin = cache_.Find(key);
    if (!cubin || Cu().load_module(&module, cubin->data()) != 0) {
      UNIFIED_ASSIGN_OR_RETURN(cubin,
                               target_.compiler.Compile(source.name, text));
      UNIFIED_RETURN_IF_ERROR(Cu().Check(
          Cu().load_module(&module, cubin->data()), "load a kernel"));
      cache_.Store(key, *cubin);
    }
    {
      const std::lock_guard lock(modules_mutex_);
      modules_.push_back(module);
    }
    Opaque function = nullptr;
    UNIFIED_RETURN_IF_ERROR(
        Cu().Check(Cu().get_function(&function, module, source.name.c_str()),
                   "find a kernel"));
    return std::make_shared<const FunctionModule>(function, source.threads);
  }

  absl::Status Launch(const Module& module, const Grid& grid,
                      absl::Span<const void* const> buffers,
                      absl::Span<const int64_t> ints) override {
    const auto& loaded = static_cast<const FunctionModule&>(module);
    absl::InlinedVector<const void*, 64> arguments;
    for (const void* const& buffer : buffers) arguments.push_back(&buffer);
    for (const int64_t& value : ints) arguments.push_back(&value);
    const ContextScope scope(context_);
    return Cu().Check(
        Cu().launch(loaded.function, grid[0], grid[1], grid[2], loaded.threads,
                    1, 1, 0, stream_.get(),
                    const_cast<void**>(arguments.data()), nullptr),
        "launch a kernel");
  }

  bool HasGemm(DType dtype) override {
    return (dtype == kFloat || dtype == kDouble) && blas_.IsInstalled();
  }
  absl::Status Gemm(const GemmCall& call) override { return blas_.Gemm(call); }

  absl::StatusOr<std::shared_ptr<void>> Lend(void* address) override {
    UNIFIED_RETURN_IF_ERROR(Synchronize());
    pool_.Lend(address);
    return std::shared_ptr<void>(address,
                                 [self = shared_from_this()](void* block) {
                                   // The borrower's kernels may still be
                                   // reading, on streams of its own.
                                   const ContextScope scope(self->context_);
                                   Cu().await_context();
                                   self->pool_.Return(block);
                                 });
  }

  absl::Status Accept(const void* address, size_t size) override {
    const ContextScope scope(context_);
    for (const size_t offset : {size_t{0}, size - 1}) {
      int ordinal = -1;
      if (Cu().get_pointer_attribute(&ordinal, kDeviceOrdinal,
                                     ToAddress(address) + offset) != 0 ||
          ordinal != target_.info.ordinal) {
        return InvalidArgument("the ", size, " bytes at ", address,
                               " are not memory of CUDA device ",
                               target_.info.ordinal);
      }
    }
    return Cu().Check(Cu().await_context(), "finish its work");
  }

 private:
  const Target target_;
  const KernelCache cache_ = KernelCache::FromEnvironment();
  Opaque context_;
  // Each of these uses those before it until it is destroyed.
  Stream stream_;
  Pool pool_;
  PinnedStaging staging_;
  Blas blas_;
  std::mutex modules_mutex_;
  std::vector<Opaque> modules_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Driver>> OpenDriver(const Target& target) {
  // The context that other libraries share. Like them, we never release it: a
  // new one takes tenths of a second.
  Opaque context = nullptr;
  UNIFIED_RETURN_IF_ERROR(Cu().Check(
      Cu().retain_context(&context, target.device), "create a context"));
  const ContextScope scope(context);

  Opaque handle = nullptr;
  UNIFIED_RETURN_IF_ERROR(
      Cu().Check(Cu().create_stream(&handle, kNonBlocking), "create a stream"));
  Stream stream(handle, {context});

  const PoolProperties properties = {.allocation_type = kPinned,
                                     .location_type = kOnDevice,
                                     .device = target.info.ordinal};
  Opaque pool = nullptr;
  UNIFIED_RETURN_IF_ERROR(
      Cu().Check(Cu().create_pool(&pool, &properties), "create a pool"));
  auto driver =
      std::make_shared<CudaDriver>(target, context, std::move(stream), pool);
  // Or the pool would give its memory back whenever the host waits.
  uint64_t threshold = std::numeric_limits<uint64_t>::max();
  UNIFIED_RETURN_IF_ERROR(
      Cu().Check(Cu().set_pool_attribute(pool, kReleaseThreshold, &threshold),
                 "set up a pool"));
  return driver;
}

}  // namespace unified::gpu::cuda
