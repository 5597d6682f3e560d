// What the driver calls of NVIDIA's libraries, from CUDA 12 on. It is declared
// here so that the project builds without the toolkit; a test compares it with
// the toolkit's headers.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_CUDA_LIBRARIES_H_
#define UNIFIED_API_SRC_DEVICES_GPU_CUDA_LIBRARIES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "devices/gpu/shared_library.h"

namespace unified::gpu::cuda {

// All enums are ints, and 0 is success. Contexts, streams, events, pools,
// modules, functions, programs and cuBLAS's handles are opaque pointers.
using Code = int;
using Opaque = void*;
using Address = uint64_t;

struct PoolProperties {
  int allocation_type;
  int handle_types;
  int location_type;
  int device;
  void* security;
  std::array<char, 64> reserved;
};

// X(our name, NVIDIA's name, value)
#define UNIFIED_CUDA_CONSTANTS(X)                               \
  X(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY, 2)                  \
  X(kMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)   \
  X(kMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)   \
  X(kHasPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115) \
  X(kNonBlocking, CU_STREAM_NON_BLOCKING, 1)                    \
  X(kNoTiming, CU_EVENT_DISABLE_TIMING, 2)                      \
  X(kPinned, CU_MEM_ALLOCATION_TYPE_PINNED, 1)                  \
  X(kOnDevice, CU_MEM_LOCATION_TYPE_DEVICE, 1)                  \
  X(kReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)    \
  X(kDeviceOrdinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)     \
  X(kBlasOutOfMemory, CUBLAS_STATUS_ALLOC_FAILED, 3)            \
  X(kAsItIs, CUBLAS_OP_N, 0)                                    \
  X(kFloatData, CUDA_R_32F, 0)                                  \
  X(kDoubleData, CUDA_R_64F, 1)                                 \
  X(kFloatSums, CUBLAS_COMPUTE_32F, 68)                         \
  X(kTf32Sums, CUBLAS_COMPUTE_32F_FAST_TF32, 77)                \
  X(kDoubleSums, CUBLAS_COMPUTE_64F, 70)                        \
  X(kDefaultAlgorithm, CUBLAS_GEMM_DEFAULT, -1)

// X(our name, the symbol, the parameters). Each returns a Code.
#define UNIFIED_CUDA_FUNCTIONS(X)                                           \
  X(init, cuInit, unsigned)                                                 \
  X(get_version, cuDriverGetVersion, int*)                                  \
  X(get_error_text, cuGetErrorString, Code, const char**)                   \
  X(count_devices, cuDeviceGetCount, int*)                                  \
  X(get_device, cuDeviceGet, int*, int)                                     \
  X(get_name, cuDeviceGetName, char*, int, int)                             \
  X(get_memory, cuDeviceTotalMem_v2, size_t*, int)                          \
  X(get_attribute, cuDeviceGetAttribute, int*, int, int)                    \
  X(retain_context, cuDevicePrimaryCtxRetain, Opaque*, int)                 \
  X(get_context, cuCtxGetCurrent, Opaque*)                                  \
  X(set_context, cuCtxSetCurrent, Opaque)                                   \
  X(await_context, cuCtxSynchronize)                                        \
  X(create_stream, cuStreamCreate, Opaque*, unsigned)                       \
  X(destroy_stream, cuStreamDestroy_v2, Opaque)                             \
  X(await_stream, cuStreamSynchronize, Opaque)                              \
  X(create_event, cuEventCreate, Opaque*, unsigned)                         \
  X(destroy_event, cuEventDestroy_v2, Opaque)                               \
  X(record_event, cuEventRecord, Opaque, Opaque)                            \
  X(await_event, cuEventSynchronize, Opaque)                                \
  X(create_pool, cuMemPoolCreate, Opaque*, const PoolProperties*)           \
  X(destroy_pool, cuMemPoolDestroy, Opaque)                                 \
  X(set_pool_attribute, cuMemPoolSetAttribute, Opaque, int, void*)          \
  X(trim_pool, cuMemPoolTrimTo, Opaque, size_t)                             \
  X(allocate, cuMemAllocFromPoolAsync, Address*, size_t, Opaque, Opaque)    \
  X(free, cuMemFreeAsync, Address, Opaque)                                  \
  X(allocate_pinned, cuMemHostAlloc, void**, size_t, unsigned)              \
  X(free_pinned, cuMemFreeHost, void*)                                      \
  X(get_pointer_attribute, cuPointerGetAttribute, void*, int, Address)      \
  X(upload, cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Opaque)     \
  X(download, cuMemcpyDtoHAsync_v2, void*, Address, size_t, Opaque)         \
  X(fill, cuMemsetD8Async, Address, unsigned char, size_t, Opaque)          \
  X(load_module, cuModuleLoadData, Opaque*, const void*)                    \
  X(unload_module, cuModuleUnload, Opaque)                                  \
  X(get_function, cuModuleGetFunction, Opaque*, Opaque, const char*)        \
  X(launch, cuLaunchKernel, Opaque, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, unsigned, Opaque, void**, void**)

#define UNIFIED_NVRTC_FUNCTIONS(X)                                      \
  X(get_version, nvrtcVersion, int*, int*)                              \
  X(count_architectures, nvrtcGetNumSupportedArchs, int*)               \
  X(get_architectures, nvrtcGetSupportedArchs, int*)                    \
  X(create, nvrtcCreateProgram, Opaque*, const char*, const char*, int, \
    const char* const*, const char* const*)                             \
  X(destroy, nvrtcDestroyProgram, Opaque*)                              \
  X(compile, nvrtcCompileProgram, Opaque, int, const char* const*)      \
  X(get_log_size, nvrtcGetProgramLogSize, Opaque, size_t*)              \
  X(get_log, nvrtcGetProgramLog, Opaque, char*)                         \
  X(get_cubin_size, nvrtcGetCUBINSize, Opaque, size_t*)                 \
  X(get_cubin, nvrtcGetCUBIN, Opaque, char*)

#define UNIFIED_CUBLAS_FUNCTIONS(X)                                            \
  X(create, cublasCreate_v2, Opaque*)                                          \
  X(destroy, cublasDestroy_v2, Opaque)                                         \
  X(set_stream, cublasSetStream_v2, Opaque, Opaque)                            \
  X(set_workspace, cublasSetWorkspace_v2, Opaque, void*, size_t)               \
  X(gemm, cublasGemmStridedBatchedEx_64, Opaque, int, int, int64_t, int64_t,   \
    int64_t, const void*, const void*, int, int64_t, int64_t, const void*,     \
    int, int64_t, int64_t, const void*, void*, int, int64_t, int64_t, int64_t, \
    int, int)

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define UNIFIED_DECLARE_CONSTANT(name, theirs, value) \
  inline constexpr int name = value;
#define UNIFIED_DECLARE_FUNCTION(name, symbol, ...) \
  Code (*name)(__VA_ARGS__) = Find<Code(__VA_ARGS__)>(#symbol);
// NOLINTEND(bugprone-macro-parentheses)

UNIFIED_CUDA_CONSTANTS(UNIFIED_DECLARE_CONSTANT)

struct Cuda : SharedLibrary {
  Cuda() : SharedLibrary("libcuda.so.1") {}

  // OK for 0. `action` is as "copy to the GPU".
  absl::Status Check(Code code, std::string_view action) const {
    return code == 0 ? absl::OkStatus() : Failure(code, action);
  }
  absl::Status Failure(Code code, std::string_view action) const;

  UNIFIED_CUDA_FUNCTIONS(UNIFIED_DECLARE_FUNCTION)
};

struct Nvrtc : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  UNIFIED_NVRTC_FUNCTIONS(UNIFIED_DECLARE_FUNCTION)
};

struct Cublas : SharedLibrary {
  using SharedLibrary::SharedLibrary;
  UNIFIED_CUBLAS_FUNCTIONS(UNIFIED_DECLARE_FUNCTION)
};

#undef UNIFIED_DECLARE_CONSTANT
#undef UNIFIED_DECLARE_FUNCTION

// Loads it on the first call.
const Cuda& Cu();

// Where to look for a library of the toolkit, such as "libnvrtc", that works
// with a driver of CUDA `major`; the newest comes first.
std::vector<std::string> ToolkitFiles(std::string_view library, int major);

inline Address ToAddress(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

// Makes a context current on this thread. It stays so, which makes the next
// scope cheap, unless the host had another one there.
class ContextScope {
 public:
  explicit ContextScope(Opaque context) {
    Cu().get_context(&before_);
    if (before_ == context) {
      before_ = nullptr;
    } else {
      Cu().set_context(context);
    }
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    if (before_ != nullptr) Cu().set_context(before_);
  }

 private:
  Opaque before_ = nullptr;
};

}  // namespace unified::gpu::cuda

#endif  // UNIFIED_API_SRC_DEVICES_GPU_CUDA_LIBRARIES_H_
