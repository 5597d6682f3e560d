// One run of a user's kernel, whose outputs are not taken on trust.

#ifndef UNIFIED_API_SRC_CUSTOM_KERNEL_RUN_H_
#define UNIFIED_API_SRC_CUSTOM_KERNEL_RUN_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/kernel_host.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "unified_api/array.h"

namespace unified {

// OutOfRange unless `i` is below `count`. `noun` is "input" or "output".
absl::Status CheckPosition(int64_t i, size_t count, std::string_view noun);

class KernelRun {
 public:
  // Calls `kernel`, and gives `context` its outputs unless one is missing.
  static absl::Status Perform(
      const OpRecord& record, KernelContext& context,
      absl::FunctionRef<absl::Status(KernelRun&)> kernel);

  const OpRecord& record() const { return record_; }
  const KernelContext& context() const { return context_; }
  // What the signature and the shape rule say of the outputs.
  const TensorInfos& expected() const { return expected_; }

  // Fails if such an array could not be output `i`.
  absl::Status CheckOutput(int i, DType dtype, const Shape& shape) const;
  absl::Status SetOutput(int i, Array value);

 private:
  KernelRun(const OpRecord& record, const KernelContext& context)
      : record_(record), context_(context) {}

  const OpRecord& record_;
  const KernelContext& context_;
  TensorInfos expected_;
  ArrayList outputs_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CUSTOM_KERNEL_RUN_H_
