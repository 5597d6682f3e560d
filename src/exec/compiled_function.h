// Everything that one kind of device has derived from a function.

#ifndef UNIFIED_API_SRC_EXEC_COMPILED_FUNCTION_H_
#define UNIFIED_API_SRC_EXEC_COMPILED_FUNCTION_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <variant>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "exec/plan/packed_constants.h"
#include "exec/plan/plan_cache.h"
#include "exec/prepared_function.h"
#include "exec/segment.h"
#include "graph/graph_function.h"

namespace unified {

// Thread-safe. One that runs wholly on the first CPU holds no device, and
// serves every runtime. Any other ends with its executor.
class CompiledFunction {
 public:
  // The one for the executor's device, which lives as long as `function`.
  static absl::StatusOr<CompiledFunction*> Of(const GraphFunction& function,
                                              Executor& executor);

  CompiledFunction(const GraphFunction& function, PreparedFunction prepared);

  // Checks the arguments, and fills the empty `results`.
  absl::Status Run(Executor& executor, ArrayRefs arguments, ArrayList& results);

  const GraphFunction& function() const { return function_; }
  const Boundary& entry() const { return entry_; }

  // The plan from `start` on, which is `entry()` or the end of a segment.
  absl::StatusOr<std::shared_ptr<const Segment>> SegmentAt(
      const Boundary& start, Executor& executor, ArrayRefs inputs);

  // Adds all that decides that plan. `contents` is as for PlanSegment; if it is
  // empty, the inputs themselves are asked.
  void AddToKey(const Boundary& start, ArrayRefs inputs,
                absl::Span<const Spec> contents, PlanKey& key) const;

  // Whether that is only the position, and the inputs' dtypes, shapes and
  // contents.
  bool IsKeyedByTypes(const Boundary& start, ArrayRefs inputs) const;

  // Whether anything from `start` on uses its input `index`.
  bool Reads(const Boundary& start, size_t index) const {
    return prepared_.value(start.values[index]).last_read >= start.position;
  }

  // Whether a call should leave the rest to Finish at `end`, rather than pass
  // all live values through each plan. It keeps count in `passed`, from 0.
  static bool IsCrowded(const Boundary& end, size_t& passed) {
    constexpr size_t kFewValues = 32;
    constexpr size_t kMostPassed = 8192;
    passed += end.values.size();
    return passed > kMostPassed && end.values.size() > kFewValues;
  }

  // Runs all from `start` on, where it takes `values`, and fills the empty
  // `results`. A value waits in a table until a segment reads it.
  absl::Status Finish(const Boundary& start, Executor& executor,
                      ArrayList values, ArrayList& results);

  // The error of a segment whose plan gave `status`, or that ends in a failure.
  absl::Status FailureOf(const Segment& segment, absl::Status status,
                         int failed_node) const;

 private:
  static constexpr size_t kPlansPerBoundary = 128;
  static constexpr size_t kRecentPlans = 32;
  using SegmentCache = PlanCache<Segment>;

  // The segments over waiting values that start at one position.
  struct Stop {
    // The lists of values that they read. Where one ends, and so what it
    // reads, may depend on their shapes. Guarded by `later_mutex_`.
    std::vector<std::shared_ptr<const Boundary>> starts;
    SegmentCache segments{kPlansPerBoundary};
  };

  absl::Status CheckArguments(ArrayRefs arguments) const;
  // Runs op by op if that suits the function, and `key` is new but not its
  // first.
  bool TryWithoutPlan(Executor& executor, ArrayRefs arguments,
                      const PlanKey& key, ArrayList& results);
  // SegmentAt, if this thread has not used that segment of late.
  absl::StatusOr<std::shared_ptr<const Segment>> FindOrPlan(
      const Boundary& start, Executor& executor, ArrayRefs inputs,
      PlanKey& key);
  SegmentCache& CacheAt(int position);
  absl::StatusOr<std::shared_ptr<const Segment>> SegmentOver(
      int position, const WaitingValues& waiting, Executor& executor);
  absl::Status RunSegment(const Segment& segment, Executor& executor,
                          ArrayRefs inputs, ArrayList& outputs) const;

  const GraphFunction& function_;
  const PreparedFunction prepared_;
  Boundary entry_;
  PackedConstants packed_;

  RecentPlans<Segment, kRecentPlans> recent_segments_;
  SegmentCache first_segments_{kPlansPerBoundary};
  std::mutex later_mutex_;
  absl::node_hash_map<int, SegmentCache> later_segments_;
  absl::node_hash_map<int, Stop> stops_;

  std::atomic<bool> has_run_ = false;
  std::once_flag suits_op_by_op_once_;
  bool suits_op_by_op_ = false;
  PlanCache<std::monostate> seen_once_{kPlansPerBoundary};
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_COMPILED_FUNCTION_H_
