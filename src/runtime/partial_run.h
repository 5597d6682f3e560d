// One run of a graph, spread over several steps.

#ifndef UNIFIED_API_SRC_RUNTIME_PARTIAL_RUN_H_
#define UNIFIED_API_SRC_RUNTIME_PARTIAL_RUN_H_

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/session.h"

namespace unified {

// Runs the session's function node by node, as far as each step needs, and
// keeps the values, so that no node runs twice. Thread-safe.
class PartialRun {
 public:
  // `whole` announces all that the steps will feed, fetch and run. The session
  // must outlive the run.
  static absl::StatusOr<std::unique_ptr<PartialRun>> Start(
      Session& session, const RunSignature& whole);

  PartialRun(EagerContext& context, GraphFunctionPtr function,
             const RunSignature& whole);

  // As Session::Run, with the feeds of earlier steps still in place. Each feed,
  // fetch and target may be used once. A step that is refused uses up none.
  absl::StatusOr<std::vector<Array>> Step(const RunSignature& step,
                                          absl::Span<const Array> feeds);

  // Whether all that was announced has been used.
  bool is_finished() const;

 private:
  // From ports of the graph to those of the function; targets have
  // kControlIndex.
  using PortMap = absl::flat_hash_map<Port, Port>;

  // The nodes that have yet to run for `wanted`, in order, once `fed` are fed.
  absl::StatusOr<std::vector<const Node*>> Pending(
      absl::Span<const Port> wanted, absl::Span<const Port> fed) const;
  absl::Status RunNode(const Node& node);
  const Handle& ValueOf(const Port& port) const {
    return (*values_[port.node->id()])[port.index];
  }

  EagerContext& context_;
  const GraphFunctionPtr function_;
  mutable std::mutex mutex_;
  PortMap open_feeds_;
  PortMap open_fetches_;
  HandleList fed_;
  // By the ids of the function's nodes.
  std::vector<std::optional<HandleList>> values_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_RUNTIME_PARTIAL_RUN_H_
