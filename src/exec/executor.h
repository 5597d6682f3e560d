// Runs single ops and whole functions on a device, through cached plans.

#ifndef UNIFIED_API_SRC_EXEC_EXECUTOR_H_
#define UNIFIED_API_SRC_EXEC_EXECUTOR_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/op_record.h"
#include "core/resource_table.h"
#include "exec/device.h"
#include "exec/plan.h"
#include "exec/plan_cache.h"
#include "graph/graph_function.h"

namespace unified {

// Thread-safe.
class Executor final : public KernelHost {
 public:
  // See RuntimeOptions for `optimizes`.
  explicit Executor(std::unique_ptr<Device> device, bool optimizes = true)
      : device_(std::move(device)), optimizes_(optimizes) {}

  Device& device() const { return *device_; }
  bool optimizes() const { return optimizes_; }

  ResourceTable& resources() override { return resources_; }
  absl::Status RunOp(const OpRecord& record, const AttrMap& attrs,
                     absl::Span<const int> groups, ArrayRefs inputs,
                     ArrayList& outputs) override;
  absl::Status RunInPlace(const OpRecord& record, const AttrMap& attrs,
                          absl::Span<Array* const> targets,
                          ArrayRefs others) override;
  absl::StatusOr<std::unique_ptr<Callee>> NewCallee(
      const FunctionAttr& function) override;

  // Fills the empty `results` with those of `function`, whose plans are kept
  // with it.
  absl::Status Call(const GraphFunction& function, ArrayRefs arguments,
                    ArrayList& results);

  void ClearOpPlans() { op_plans_.Clear(); }

 private:
  static constexpr size_t kOpPlanCapacity = 2048;

  absl::Status FindPlan(const OpRecord& record, const AttrMap& attrs,
                        absl::Span<const int> groups, ArrayRefs inputs,
                        int num_replaced, std::shared_ptr<const Plan>& plan);

  std::unique_ptr<Device> device_;
  bool optimizes_;
  ResourceTable resources_;
  PlanCache<Plan> op_plans_{kOpPlanCapacity};
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_EXECUTOR_H_
