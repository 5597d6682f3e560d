// Runs single ops and whole functions on a device, through cached plans.

#ifndef UNIFIED_API_SRC_EXEC_EXECUTOR_H_
#define UNIFIED_API_SRC_EXEC_EXECUTOR_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/op_record.h"
#include "exec/device.h"
#include "exec/plan.h"
#include "exec/plan_cache.h"
#include "graph/graph_function.h"

namespace unified {

// Thread-safe.
class Executor {
 public:
  explicit Executor(std::unique_ptr<Device> device)
      : device_(std::move(device)) {}

  Device& device() const { return *device_; }

  // Fills the empty `outputs` with those of one op. `attrs` need not be
  // complete, and `groups` is as for CompleteAttrs. The message of a failure
  // does not name the op.
  absl::Status RunOp(const OpRecord& record, const AttrMap& attrs,
                     absl::Span<const int> groups, ArrayRefs inputs,
                     ArrayList& outputs);

  // Fills the empty `results` with those of `function`, whose plans are kept
  // with it.
  absl::Status Call(const GraphFunction& function, ArrayRefs arguments,
                    ArrayList& results);

  void ClearOpPlans() { op_plans_.Clear(); }

 private:
  static constexpr size_t kOpPlanCapacity = 2048;

  std::unique_ptr<Device> device_;
  PlanCache<Plan> op_plans_{kOpPlanCapacity};
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_EXECUTOR_H_
