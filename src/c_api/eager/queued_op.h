// How an op gets to its thread's executor, or waits for those that are there.

#ifndef UNIFIED_API_SRC_C_API_EAGER_QUEUED_OP_H_
#define UNIFIED_API_SRC_C_API_EAGER_QUEUED_OP_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"
#include "unified_api/abstract_tensor_handle.h"

namespace unified::c_api {

// Runs or queues `op`, under its cancellation. Inputs and outputs may be
// pending.
absl::StatusOr<HandleList> ExecuteOrQueue(TFE_Op& op);

// Readies `op` to run on this thread: waits for the ops that the thread has
// queued, and replaces pending inputs by their values.
absl::Status CatchUp(TF_AbstractOp& op);

}  // namespace unified::c_api

#endif  // UNIFIED_API_SRC_C_API_EAGER_QUEUED_OP_H_
