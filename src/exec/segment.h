// A stretch of a function that can be planned in one go.
//
// A segment ends where a shape depends on a value that has yet to be computed:
// before an op that reads such a value to be lowered, or that takes the output
// of one that sizes its own, or a variable whose shape may have changed. The
// next one is planned when those values are there. It also ends before a node
// of another device.

#ifndef UNIFIED_API_SRC_EXEC_SEGMENT_H_
#define UNIFIED_API_SRC_EXEC_SEGMENT_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "exec/plan/packed_constants.h"
#include "exec/plan/plan.h"
#include "exec/prepared_function.h"

namespace unified {

// A place between two nodes of a prepared function.
struct Boundary {
  // The id of the next node.
  int position = 0;
  // The ids of the values that cross it, in the order that they are passed in.
  std::vector<int> values = {};
};

struct Segment {
  // Takes the values at the start. Gives those at `end`, or the function's
  // results if this is the last segment.
  Plan plan;
  Boundary end;
  bool is_last = false;
  // An error found while planning, to be returned once the plan has run.
  absl::Status failure = {};
  // By id, the nodes whose steps can fail, described with their actual shapes.
  absl::flat_hash_map<int, std::string> fallible_nodes = {};
  // That of its nodes' device; null if that is the caller's.
  Executor* executor = nullptr;
  // For one of PlanSegmentOver: the ids of its inputs.
  std::vector<int> reads = {};
};

// What a resource or a variant holds; nothing for any other array.
Spec ContentsOf(const Array& array);

// Whether a segment from `start` depends on the elements of its input `index`.
inline bool ReadsValueAt(const PreparedFunction& function,
                         const Boundary& start, size_t index) {
  return function.value(start.values[index]).last_read_for_planning >=
         start.position;
}

// Plans from `start` for inputs with the dtypes and shapes of `inputs`, and
// with their elements where ReadsValueAt says so. `contents` has an item for
// each input, which counts for resources and variants.
absl::StatusOr<Segment> PlanSegment(const PreparedFunction& function,
                                    const Boundary& start, ArrayRefs inputs,
                                    absl::Span<const Spec> contents,
                                    Executor& executor,
                                    PackedConstants& packed);

// The values that a call has yet to read, by their ids.
using WaitingValues = absl::flat_hash_map<int, Array>;

// The same from `position`, at a cost that does not depend on how many values
// are `waiting`. It takes only those that it has looked at, and appends what
// they hold to `contents`. At its end it gives only those that it has added.
absl::StatusOr<Segment> PlanSegmentOver(const PreparedFunction& function,
                                        int position,
                                        const WaitingValues& waiting,
                                        std::vector<Spec>& contents,
                                        Executor& executor,
                                        PackedConstants& packed);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_SEGMENT_H_
