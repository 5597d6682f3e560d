// Running a collective: in memory, between processes, or first one and then the
// other.

#ifndef UNIFIED_API_SRC_PARALLEL_COLLECTIVE_KERNELS_H_
#define UNIFIED_API_SRC_PARALLEL_COLLECTIVE_KERNELS_H_

#include "absl/status/status.h"
#include "core/op_context.h"

namespace unified {

// The kernels of CollectiveReduceV2, CollectiveGatherV2, CollectiveBcastSendV2
// and CollectiveBcastRecvV2.
absl::Status RunAllReduce(KernelContext& c);
absl::Status RunAllGather(KernelContext& c);
absl::Status RunBroadcastSend(KernelContext& c);
absl::Status RunBroadcastReceive(KernelContext& c);

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_COLLECTIVE_KERNELS_H_
