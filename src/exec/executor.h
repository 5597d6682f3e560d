// Runs single ops and whole functions on a device, through cached plans.

#ifndef UNIFIED_API_SRC_EXEC_EXECUTOR_H_
#define UNIFIED_API_SRC_EXEC_EXECUTOR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/device_name.h"
#include "core/op_record.h"
#include "core/resource_table.h"
#include "exec/device.h"
#include "exec/plan/plan.h"
#include "exec/plan/plan_cache.h"
#include "graph/graph_function.h"

namespace unified {

class CompiledFunction;
class DeviceSet;

// Thread-safe.
class Executor final : public KernelHost {
 public:
  // See RuntimeOptions for `optimizes`. `name` is from DeviceName::OfLocal.
  // Without `devices`, it runs all nodes itself.
  explicit Executor(std::shared_ptr<Device> device, bool optimizes = true,
                    const char* name = kCpuName, DeviceSet* devices = nullptr);
  ~Executor();

  Device& device() const { return *device_; }
  bool optimizes() const { return optimizes_; }
  bool is_first_cpu() const { return is_first_cpu_; }
  DeviceSet* devices() const { return devices_; }
  // Tells it from all others, even once it is gone.
  int64_t serial() const { return serial_; }

  // Expires when it is gone.
  std::weak_ptr<const void> lifetime() const { return lifetime_; }

  // Empties `compiled` when this is destroyed, unless it is gone by then.
  void DropAtEnd(
      const std::shared_ptr<std::optional<CompiledFunction>>& compiled);

  std::string_view device_name() const override { return name_; }
  absl::StatusOr<Array> Localize(const Array& array) override;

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

  void ClearOpPlans();

 private:
  static constexpr size_t kOpPlanCapacity = 2048;
  static constexpr size_t kRecentOpPlans = 256;

  // An op with all that RunOp is told of it.
  struct OpCall;

  // Gives null, and sets `status`, if the op is refused.
  std::shared_ptr<const Plan> FindPlan(const OpCall& call,
                                       absl::Status& status);
  // The same through the shared cache. `key` is null if the op has none.
  std::shared_ptr<const Plan> FindOrMakePlan(const OpCall& call,
                                             const PlanKey* key,
                                             absl::Status& status);

  std::shared_ptr<Device> device_;
  bool optimizes_;
  std::string_view name_;
  bool is_first_cpu_;
  DeviceSet* devices_;
  int64_t serial_;
  const std::shared_ptr<const void> lifetime_ = std::make_shared<char>();
  // On a GPU, by their dtypes and bits. Ops are given the same few again and
  // again.
  std::mutex scalars_mutex_;
  std::map<std::pair<DType, uint64_t>, Array> scalars_;
  std::mutex dependents_mutex_;
  std::vector<std::weak_ptr<std::optional<CompiledFunction>>> dependents_;
  ResourceTable resources_;
  PlanCache<Plan> op_plans_{kOpPlanCapacity};
  RecentPlans<Plan, kRecentOpPlans> recent_op_plans_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_EXECUTOR_H_
