// How collectives reach other processes. The library knows only this interface;
// libunified_api_mpi implements it.

#ifndef UNIFIED_API_SRC_PARALLEL_PROCESS_GROUP_H_
#define UNIFIED_API_SRC_PARALLEL_PROCESS_GROUP_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "parallel/contribution.h"

namespace unified {

// Thread-safe.
class ProcessGroup {
 public:
  // Reduces arrays of one shape, element by element and in their order.
  using Fold =
      absl::FunctionRef<absl::StatusOr<Array>(absl::Span<const Array>)>;

  virtual ~ProcessGroup() = default;

  // The one that this process belongs to, or null.
  static std::shared_ptr<ProcessGroup> Current();
  static void SetCurrent(std::shared_ptr<ProcessGroup> group);

  virtual int size() const = 0;

  // Takes part in a collective of all the processes. A wait ends when the
  // thread's CancellationScope does.
  virtual absl::StatusOr<Array> Run(const Contribution& own, Fold fold) = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_PROCESS_GROUP_H_
