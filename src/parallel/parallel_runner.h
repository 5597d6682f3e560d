// The custom device behind a ParallelDevice.

#ifndef UNIFIED_API_SRC_PARALLEL_PARALLEL_RUNNER_H_
#define UNIFIED_API_SRC_PARALLEL_PARALLEL_RUNNER_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "parallel/parallel_call.h"
#include "parallel/replica_threads.h"
#include "unified_api/custom_device.h"
#include "unified_api/eager_context.h"

namespace unified {

class ParallelRunner final : public CustomDevice {
 public:
  // Registers it with `context`, under a name that no other has had.
  static absl::StatusOr<std::shared_ptr<ParallelRunner>> Create(
      EagerContext& context, const std::vector<std::string>& components);

  ParallelRunner(ParallelLayout layout, int on_cpus);

  const ParallelLayout& layout() const { return *layout_; }

  absl::StatusOr<Handle> Pack(absl::Span<const Handle> components) const;
  absl::StatusOr<std::shared_ptr<ParallelCall>> Start(
      const AbstractOperation& operation);

  absl::StatusOr<Handle> CopyToDevice(const Handle& tensor) override;
  absl::StatusOr<Handle> CopyFromDevice(const Handle& tensor,
                                        std::string_view device) override;
  absl::StatusOr<HandleList> Execute(
      const AbstractOperation& operation) override;

 private:
  // The inputs of the first replica, if it can run `operation` for all.
  std::optional<HandleList> InputsToRunOnce(
      const AbstractOperation& operation) const;

  const std::shared_ptr<const ParallelLayout> layout_;
  ReplicaThreads threads_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_PARALLEL_RUNNER_H_
