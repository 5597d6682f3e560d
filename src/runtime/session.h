// Running the parts of a graph that a caller asks for.

#ifndef UNIFIED_API_SRC_RUNTIME_SESSION_H_
#define UNIFIED_API_SRC_RUNTIME_SESSION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/system/per_thread.h"
#include "graph/editable_graph.h"
#include "unified_api/array.h"
#include "unified_api/eager_context.h"

namespace unified {

// What one run is given and is to do, in nodes of the session's graph.
struct RunSignature {
  absl::Span<const Port> feeds = {};
  absl::Span<const Port> fetches = {};
  // Nodes to run for their effects.
  absl::Span<Node* const> targets = {};
};

// Fails unless there is one value for each feed.
absl::Status CheckFeedCount(const RunSignature& signature,
                            absl::Span<const Array> values);
// Fails if `value` cannot be fed to `port`, which has `dtype`. Any shape can.
absl::Status CheckFeed(const Port& port, DType dtype, const Array& value);

// Cuts a function out of the graph for each signature, and calls it like any
// other. Thread-safe, also while others change the graph; it takes the graph's
// lock itself.
class Session {
 public:
  // How many functions it keeps; the one unused for longest makes room.
  static constexpr size_t kMaxFunctions = 64;

  // `graph` must outlive the session.
  Session(const EditableGraph& graph, std::unique_ptr<EagerContext> context)
      : graph_(graph), context_(std::move(context)) {}

  EagerContext& context() const { return *context_; }

  // The values of the fetches, given one value for each feed.
  absl::StatusOr<std::vector<Array>> Run(const RunSignature& signature,
                                         absl::Span<const Array> feeds);

  // The function that Run calls: from the feeds to the fetches, with the
  // targets as its control results. If it is sure to need ops that this library
  // lacks, NotFound names them all.
  absl::StatusOr<GraphFunctionPtr> Prepare(const RunSignature& signature);

 private:
  using Key = absl::InlinedVector<int, 16>;
  struct Entry {
    Entry(GraphFunctionPtr function, int64_t revision, int64_t now)
        : function(std::move(function)), revision(revision), last_use(now) {}

    ThreadShared<const GraphFunction> function;
    int64_t revision;
    std::atomic<int64_t> last_use;
  };

  GraphFunctionPtr Recall(const Key& key);
  void Remember(Key key, GraphFunctionPtr function, int64_t revision);

  const EditableGraph& graph_;
  const std::unique_ptr<EagerContext> context_;
  ReadMostlyMutex mutex_;
  absl::flat_hash_map<Key, std::unique_ptr<Entry>> functions_;
  // Ticks only for new functions, so that steady runs write nothing shared.
  int64_t clock_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_RUNTIME_SESSION_H_
