// Kernels that are made once for each node, and live as long as its device.

#ifndef UNIFIED_API_SRC_CUSTOM_NODE_KERNELS_H_
#define UNIFIED_API_SRC_CUSTOM_NODE_KERNELS_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "custom/kernel_run.h"
#include "unified_api/attr.h"

namespace unified {

// What a kernel is made for. An eager op is named after its type, and its
// inputs after the arguments of its signature.
struct KernelNode {
  std::string op;
  std::string name;
  std::vector<std::string> inputs;
  AttrMap attrs;
  std::string_view device;
};

using NodeKernel = std::function<absl::Status(KernelRun&)>;
using MakeNodeKernel =
    absl::FunctionRef<absl::StatusOr<NodeKernel>(KernelNode)>;

// Runs the kernel of the node, which `make` gives the first time, or the next
// if it fails. Nodes are told apart by their function's name, their own, and
// their attributes. Of a stateless op, only so many kernels are kept.
absl::Status RunNodeKernel(KernelRun& run, MakeNodeKernel make);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CUSTOM_NODE_KERNELS_H_
