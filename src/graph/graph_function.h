// A function whose body is a graph.

#ifndef UNIFIED_API_SRC_GRAPH_GRAPH_FUNCTION_H_
#define UNIFIED_API_SRC_GRAPH_GRAPH_FUNCTION_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/op_record.h"
#include "graph/extent.h"
#include "graph/graph.h"
#include "unified_api/abstract_function.h"

namespace unified {

// What a function is made from.
struct FunctionBody {
  struct Result {
    std::string name;
    Port port;
  };
  struct ControlResult {
    std::string name;
    Node* node;
  };

  std::string name;
  // Every node comes after its inputs, but for a loop's back edge.
  Graph graph = {};
  // Placeholder nodes, whose names are those of the parameters.
  std::vector<Node*> parameters = {};
  std::vector<Result> results = {};
  // Nodes that must run even if no result needs them. So must stateful ones.
  std::vector<ControlResult> control_results = {};
  // The values of the last parameters; see AbstractFunction::captures.
  std::vector<Handle> captures = {};
  // Notes on the function, such as "_noinline".
  AttrMap attrs = {};
  // For a function read from a FunctionDef, the signature as it stood there,
  // which may have attributes and lists. Otherwise it is derived.
  std::optional<OpSignature> declared_signature = {};
  // The FunctionDef's other fields, serialized, to be written back.
  std::string other_fields = {};
};

struct CyclicLibrary;
class GraphFunction;
using GraphFunctionPtr = std::shared_ptr<const GraphFunction>;

class GraphFunction final : public AbstractFunction {
 public:
  // What a lower layer derives from a function and wants to die with it.
  class Attachment {
   public:
    virtual ~Attachment() = default;
  };

  explicit GraphFunction(FunctionBody body);
  ~GraphFunction() override;

  const std::string& name() const override { return body_.name; }
  absl::Span<const Spec> inputs() const override { return inputs_; }
  absl::Span<const Spec> outputs() const override { return outputs_; }
  absl::Span<const Handle> captures() const override { return body_.captures; }
  const OpRecord* call_record() const override { return &call_record_; }

  const FunctionBody& body() const { return body_; }
  const Graph& graph() const { return body_.graph; }
  bool is_stateful() const { return call_record_.signature.is_stateful; }

  // Whether nothing in it, or in what it calls, waits for a definition: it has
  // no attributes of its own, no opaque node, no op that has yet to be
  // upgraded, and no function known only by name.
  bool is_closed() const { return is_closed_; }

  // What is not defined yet may turn out to have some.
  bool may_have_effects() const { return is_stateful() || !is_closed(); }

  const Extent& extent() const { return extent_; }

  // Null unless its calls lead to a cycle; see recursion.h.
  std::shared_ptr<const CyclicLibrary> cyclic_library() const {
    return cyclic_library_.lock();
  }

  // The executor's state for this function, which `make` creates on first use.
  Attachment& attachment(
      absl::FunctionRef<std::unique_ptr<Attachment>()> make) const;

  static bool classof(const AbstractFunction* function) {
    return function->kind() == Kind::kGraph;
  }

 private:
  friend struct CyclicLibrary;

  FunctionBody body_;
  std::vector<Spec> inputs_;
  std::vector<Spec> outputs_;
  OpRecord call_record_;
  Extent extent_;
  bool is_closed_ = true;
  mutable std::mutex attachment_mutex_;
  mutable std::atomic<Attachment*> attachment_ = nullptr;
  // Set once, before the function is shared.
  mutable std::weak_ptr<const CyclicLibrary> cyclic_library_;
};

// Fails if `function` is null or comes from another tracing engine.
absl::StatusOr<GraphFunctionPtr> AsGraphFunction(FunctionPtr function);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_GRAPH_FUNCTION_H_
