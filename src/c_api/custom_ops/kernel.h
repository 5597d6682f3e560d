// What the functions of a kernel written in C are given.

#ifndef UNIFIED_API_SRC_C_API_CUSTOM_OPS_KERNEL_H_
#define UNIFIED_API_SRC_C_API_CUSTOM_OPS_KERNEL_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "c_api/tensor.h"
#include "custom/kernel_run.h"
#include "custom/kernel_table.h"
#include "custom/node_kernels.h"
#include "tensorflow/c/kernels.h"

struct TF_OpKernelConstruction {
  const unified::KernelNode& node;
  absl::Status failure = {};
};

struct TF_OpKernelContext {
  const unified::KernelOffer& offer;
  const unified::KernelNode& node;
  unified::KernelRun& run;
  int64_t step_id;
  // They become arrays only at the end, when their strings have been filled in.
  absl::InlinedVector<std::optional<TF_Tensor>, 1> outputs = {};
  absl::Status failure = {};
};

namespace unified::c_api {

// Gives `run` the outputs of a kernel that has returned, or its failure.
absl::Status FinishRun(TF_OpKernelContext& context);

// The container of the resources that name none.
inline constexpr std::string_view kDefaultContainer = "localhost";

inline TF_StringView ViewOf(std::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_CUSTOM_OPS_KERNEL_H_
