#include "devices/gpu/cuda/blas.h"

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

#include "core/status.h"

namespace unified::gpu::cuda {
namespace {

// What NVIDIA advises for Hopper. cuBLAS picks its kernels by the size too, so
// it must not vary with the memory that happens to be free.
constexpr size_t kWorkspaceSize = size_t{32} << 20;

absl::Status Check(Code code, std::string_view action) {
  if (code == 0) return absl::OkStatus();
  if (code == kBlasOutOfMemory) {
    return ResourceExhausted("cuBLAS has too little memory to ", action);
  }
  return absl::InternalError(
      Cat("cuBLAS failed to ", action, " (error ", code, ")"));
}

bool IsAligned(const void* address) {
  return ToAddress(address) % GemmCall::kAlignment == 0;
}

}  // namespace

Blas::~Blas() {
  const ContextScope scope(context_);
  if (handle_ != nullptr) library_->destroy(handle_);
  if (workspace_ != nullptr) pool_.Free(workspace_, kWorkspaceSize);
}

bool Blas::IsInstalled() {
  std::call_once(searched_, [this] {
    for (const std::string& file : ToolkitFiles("libcublas", major_)) {
      if (library_.emplace(file).status().ok()) return;
    }
    library_.reset();
  });
  return library_.has_value();
}

absl::Status Blas::Gemm(const GemmCall& call) {
  if (!IsInstalled()) return FailedPrecondition("cuBLAS is not installed");
  if (!IsAligned(call.a) || !IsAligned(call.b) || !IsAligned(call.c)) {
    return Internal("an operand for cuBLAS is not aligned");
  }
  static constexpr float kFloats[] = {0, 1};
  static constexpr double kDoubles[] = {0, 1};
  const bool is_double = call.dtype == kDouble;
  const auto number = [&](int value) -> const void* {
    if (is_double) return &kDoubles[value];
    return &kFloats[value];
  };
  const int data = is_double ? kDoubleData : kFloatData;
  const int float_sums = allow_tf32_ ? kTf32Sums : kFloatSums;

  const ContextScope scope(context_);
  const std::lock_guard lock(mutex_);
  if (handle_ == nullptr) UNIFIED_RETURN_IF_ERROR(Start());
  // cuBLAS is column-major, and so sees the transposes: C' = B' A'.
  return Check(
      library_->gemm(handle_, kAsItIs, kAsItIs, call.n, call.m, call.k,
                     number(1), call.b, data, call.n, call.k * call.n, call.a,
                     data, call.k, call.m * call.k, number(0), call.c, data,
                     call.n, call.m * call.n, call.batch,
                     is_double ? kDoubleSums : float_sums, kDefaultAlgorithm),
      "multiply");
}

absl::Status Blas::Start() {
  if (workspace_ == nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(workspace_, pool_.Allocate(kWorkspaceSize));
  }
  Opaque handle = nullptr;
  UNIFIED_RETURN_IF_ERROR(Check(library_->create(&handle), "start"));
  // In this order, since a new stream resets the workspace.
  Code code = library_->set_stream(handle, stream_);
  if (code == 0) {
    code = library_->set_workspace(handle, workspace_, kWorkspaceSize);
  }
  if (code == 0) {
    handle_ = handle;
  } else {
    library_->destroy(handle);
  }
  return Check(code, "start");
}

}  // namespace unified::gpu::cuda
