#include "graph/missing_ops.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/calls.h"
#include "core/status.h"
#include "graph/passes.h"
#include "graph/recursion.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

class MissingOps {
 public:
  explicit MissingOps(const FunctionLookup& lookup) : lookup_(lookup) {}

  absl::Status Check(const Graph& graph) && {
    Search(graph);
    while (!certain_.empty()) SearchNext(certain_);
    if (missing_.empty()) return absl::OkStatus();
    while (!certain_.empty() || !possible_.empty()) {
      SearchNext(certain_.empty() ? possible_ : certain_);
    }
    return NotFound("this run needs ", Count(missing_.size(), "op"),
                    " that the library lacks: ", Join(missing_));
  }

 private:
  void SearchNext(std::vector<FunctionPtr>& pending) {
    const FunctionPtr next = std::move(pending.back());
    pending.pop_back();
    const auto* function = dyn_cast_or_null<GraphFunction>(next.get());
    if (function != nullptr && !function->is_closed() &&
        searched_.insert(next).second) {
      caller_ = function;
      Search(Prune(function->body()).graph);
    }
  }

  void Search(const Graph& graph) {
    for (const auto& node : graph.nodes()) Visit(*node);
  }

  FunctionPtr Find(const std::string& name) const {
    if (caller_ != nullptr) {
      if (GraphFunctionPtr head = FindCycleHead(*caller_, name)) return head;
    }
    return lookup_ ? lookup_(name) : nullptr;
  }

  void Visit(const Node& node) {
    const OpRecord* record = node.record() != nullptr
                                 ? node.record()
                                 : OpRegistry::Global().Find(node.op());
    if (node.extras().callee) {
      certain_.push_back(node.extras().callee);
    } else if (record == nullptr && !certain_.emplace_back(Find(node.op()))) {
      missing_.insert(Quoted(node.op()));
    }
    for (const auto& [name, value] : node.attrs()) {
      for (const FunctionAttr& attr : value.functions()) {
        const bool runs = name == "cond" || (record && IsCallOp(*record));
        (runs ? certain_ : possible_)
            .push_back(attr.function ? attr.function : Find(attr.name));
      }
    }
  }

  const FunctionLookup& lookup_;
  std::vector<FunctionPtr> certain_;
  std::vector<FunctionPtr> possible_;
  absl::flat_hash_set<FunctionPtr> searched_;
  // The function that is being searched; null for the outermost graph.
  const GraphFunction* caller_ = nullptr;
  std::set<std::string> missing_;
};

}  // namespace

absl::Status CheckOpsAreKnown(const FunctionBody& body,
                              const FunctionLookup& lookup) {
  return MissingOps(lookup).Check(body.graph);
}

}  // namespace unified
