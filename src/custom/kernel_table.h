// Kernels that are registered apart from their ops, before or after them.

#ifndef UNIFIED_API_SRC_CUSTOM_KERNEL_TABLE_H_
#define UNIFIED_API_SRC_CUSTOM_KERNEL_TABLE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/op_record.h"
#include "custom/node_kernels.h"
#include "unified_api/dtype.h"

namespace unified {

struct KernelOffer {
  // The dtypes that a type attribute, or each item of a list, may be.
  struct Constraint {
    std::string attr;
    std::vector<DType> dtypes;
  };

  std::string op;
  // Only kernels for "CPU" run, or where none fits those for "DEFAULT".
  std::string device_type;
  std::vector<Constraint> constraints = {};
  std::vector<std::string> host_memory_args = {};
  // It serves the nodes whose attribute `_kernel` is this, or if empty absent.
  std::string label = {};
  int32_t priority = 0;
  std::function<absl::StatusOr<NodeKernel>(const KernelOffer&, KernelNode)>
      make = {};
};

// These are thread-safe.

// Adds it for good. Fails if it would run in place of an op's own kernel.
absl::Status RegisterKernel(KernelOffer offer);
// In the order of their registration.
std::vector<const KernelOffer*> RegisteredKernels();

// The host kernel of an op that has none of its own: it makes for each node the
// registered kernel that fits it best.
struct RegisteredKernelRunner {
  absl::Status operator()(KernelContext& context) const;

  std::string op;
};
bool HasOwnKernel(const OpRecord& record);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CUSTOM_KERNEL_TABLE_H_
