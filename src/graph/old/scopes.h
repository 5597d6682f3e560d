// Functions within functions, all under construction at once. A tensor of any
// of them can be used in any other: it is passed out and in as needed.

#ifndef UNIFIED_API_SRC_GRAPH_OLD_SCOPES_H_
#define UNIFIED_API_SRC_GRAPH_OLD_SCOPES_H_

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/graph_function.h"

namespace unified {

struct Construct;

// The outermost function, a branch, or a loop's condition or body.
struct Scope {
  // Null for the outermost.
  Construct* owner = nullptr;
  int depth = 0;
  FunctionBody body = {};
  // The newest If or Case in it; no other can be open.
  Construct* newest = nullptr;
  // What stands here for ports of other scopes.
  absl::flat_hash_map<Port, Port> imports = {};
};

struct ScopedPort {
  Scope* scope = nullptr;
  Port port = {};
};

// An If, a Case or a While. It is open until its node has a place among the
// nodes of its parent, and can gain arguments and results even after that.
struct Construct {
  enum class Kind : uint8_t { kIf, kCase, kWhile };
  // The arms of a While. Those of an If are "else" and "then".
  static constexpr int kCondition = 0;
  static constexpr int kBody = 1;

  Kind kind;
  std::string name;
  Scope* parent;
  std::vector<Scope*> arms = {};
  // A stand-in, which has only outputs. Null while it is open.
  Node* node = nullptr;
  // The selector as it was given, and as the parent has it.
  Port key = {};
  Port selector = {};
  // One for each parameter of the arms. In a While, the value of one without a
  // node is computed by the condition.
  Ports arguments = {};
  // For a While: what the condition has for each of them.
  Ports in_condition = {};
  // The argument or result that carries a port of the parent or of an arm.
  absl::flat_hash_map<Port, int> positions = {};
};

class Scopes {
 public:
  // For a graph of `num_nodes`, which bounds the number of branches.
  explicit Scopes(int64_t num_nodes)
      : most_scopes_(kSpareScopes + kScopesPerNode * num_nodes), scopes_(1) {}

  Scope& outermost() { return scopes_.front(); }

  // What stands for `value` in `scope`. A value from a branch that was not
  // taken is a dummy there: false, if it is a bool.
  absl::StatusOr<Port> Bring(ScopedPort value, Scope& scope);
  // The same, checked to be a scalar when it runs.
  absl::StatusOr<Port> BringScalar(const ScopedPort& value, Scope& scope);

  // The open If or Case in `scope` on `selector`, or else a new one.
  absl::StatusOr<Construct*> OpenBranches(Scope& scope,
                                          const ScopedPort& selector, int count,
                                          const std::string& name);
  // Ends the branches that are open in `scope`, so that new nodes follow them.
  void CloseBranches(Scope& scope);
  // The value of the arm that `selector` picks, of which `info` is known.
  absl::StatusOr<ScopedPort> Choose(Scope& scope, const ScopedPort& selector,
                                    absl::Span<const ScopedPort> values,
                                    const TensorInfo& info,
                                    const std::string& name);

  Construct& OpenLoop(Scope& scope, const std::string& name);
  // Adds a value to the loop's state, and gives its position. The body passes
  // it on until its result at that position is replaced.
  int AddLoopVariable(Construct& loop, Port initial, const TensorInfo& info);
  void Close(Construct& construct);

  // The outermost function with all the others in it. All loops must be closed,
  // and have their conditions' results. Effects are chained in their order, and
  // the control results follow the last.
  absl::StatusOr<FunctionBody> Finish() &&;

 private:
  // A branch of a real graph has nodes, though a cut may have dropped them.
  static constexpr int64_t kSpareScopes = 4096;
  static constexpr int64_t kScopesPerNode = 32;

  Construct& NewConstruct(Construct::Kind kind, const std::string& name,
                          Scope& parent, int count);
  absl::StatusOr<ScopedPort> PassOut(const ScopedPort& value);
  Port PassIn(const Port& port, Scope& arm);
  // The position in the state of a tensor that the loop's condition has.
  int Carry(Construct& loop, const Port& port);
  // Whether the arms of a closed construct can still give `values`.
  absl::StatusOr<bool> CanGive(Construct& branches,
                               absl::Span<const ScopedPort> values);

  // Fails if a few nodes have asked for too many arms and parameters.
  absl::Status Spend(size_t count);

  const int64_t most_scopes_;
  size_t spent_ = 0;
  std::deque<Scope> scopes_;
  // Each comes after the one that it is in.
  std::deque<Construct> constructs_;
};

// Appends a Placeholder, and lists it among the parameters.
Node* AddParameter(FunctionBody& body, const TensorInfo& info);
void AddResult(FunctionBody& body, const Port& port);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_OLD_SCOPES_H_
