// The state of one trace: its graph, names, captures and effects.

#ifndef UNIFIED_API_SRC_TRACING_GRAPH_RECORDER_H_
#define UNIFIED_API_SRC_TRACING_GRAPH_RECORDER_H_

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph/graph_function.h"
#include "unified_api/abstract_context.h"
#include "unified_api/graph_context.h"

namespace unified {

// What a trace's tensors know of it; it outlives the trace.
struct TraceToken {
  std::string function_name;
  std::shared_ptr<const TraceToken> outer;
  std::atomic<bool> is_open = true;
};

// See TracingContext for the contracts.
class GraphRecorder {
 public:
  GraphRecorder(std::string_view function_name, const GraphRecorder* outer,
                const AbstractContext& context);
  GraphRecorder(const GraphRecorder&) = delete;
  GraphRecorder& operator=(const GraphRecorder&) = delete;
  ~GraphRecorder();

  absl::Status CheckOpen() const;
  // Whether this trace can use `tensor`.
  absl::Status CheckUsable(const AbstractTensorHandle& tensor) const;

  absl::StatusOr<Handle> AddParameter(const Spec& spec);

  // Adds `spec` with `inputs`, under the open name scopes. `groups` is as for
  // CompleteAttrs.
  absl::Status AddNode(NodeSpec&& spec, absl::Span<const Handle> inputs,
                       absl::Span<const int> groups, HandleList& outputs);

  absl::Status PushNameScope(std::string_view name);
  void PopNameScope();

  absl::StatusOr<FunctionPtr> Finalize(const OutputList& outputs);

 private:
  // The port that stands for `tensor` here, after capturing it if need be.
  absl::StatusOr<Port> PortOf(const Handle& tensor);
  absl::StatusOr<Port> CaptureValue(const Handle& tensor);
  absl::StatusOr<Port> CaptureReference(const Handle& handle);
  std::string ScopedName(std::string_view name);
  Handle HandleOf(Node& node, int index) const;
  absl::StatusOr<std::vector<std::string>> ResultNames(
      const OutputList& outputs) const;

  const AbstractContext& context_;
  std::shared_ptr<TraceToken> token_;
  FunctionBody body_;

  std::string scope_;
  std::vector<size_t> outer_scope_lengths_;

  // By IdentityOf, an address that holding the handle keeps from being reused.
  absl::flat_hash_map<const void*, std::pair<Handle, Node*>> captured_;
  std::vector<Node*> capture_parameters_;

  Node* last_effect_ = nullptr;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_TRACING_GRAPH_RECORDER_H_
