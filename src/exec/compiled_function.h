// Everything that one kind of device has derived from a function.

#ifndef UNIFIED_API_SRC_EXEC_COMPILED_FUNCTION_H_
#define UNIFIED_API_SRC_EXEC_COMPILED_FUNCTION_H_

#include <memory>
#include <mutex>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "exec/packed_constants.h"
#include "exec/plan_cache.h"
#include "exec/prepared_function.h"
#include "exec/segment.h"
#include "graph/graph_function.h"

namespace unified {

// Thread-safe. It holds no device, so it may outlive any runtime.
class CompiledFunction {
 public:
  // The one for the executor's device, which lives as long as `function`.
  static absl::StatusOr<CompiledFunction*> Of(const GraphFunction& function,
                                              Executor& executor);

  CompiledFunction(const GraphFunction& function, PreparedFunction prepared);

  // Checks the arguments, and fills the empty `results`.
  absl::Status Run(Executor& executor, ArrayRefs arguments, ArrayList& results);

  // The plan, from the cache if it is there, with which a call would begin.
  absl::StatusOr<std::shared_ptr<const Segment>> FirstSegment(
      Executor& executor, ArrayRefs arguments);

 private:
  static constexpr size_t kPlansPerBoundary = 128;
  using SegmentCache = PlanCache<Segment>;

  absl::StatusOr<std::shared_ptr<const Segment>> SegmentAt(
      const Boundary& start, SegmentCache& cache, Executor& executor,
      ArrayRefs inputs);
  SegmentCache& CacheAt(int position);
  absl::Status RunSegment(const Segment& segment, Device& device,
                          ArrayRefs inputs, ArrayList& outputs) const;

  const GraphFunction& function_;
  const PreparedFunction prepared_;
  Boundary entry_;
  PackedConstants packed_;

  SegmentCache first_segments_{kPlansPerBoundary};
  std::mutex later_mutex_;
  absl::node_hash_map<int, SegmentCache> later_segments_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_COMPILED_FUNCTION_H_
