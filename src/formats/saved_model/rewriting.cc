#include "formats/saved_model/rewriting.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/calls.h"
#include "core/op_record.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/function_def.h"
#include "graph/graph_export.h"
#include "graph/passes.h"
#include "graph/recursion.h"

namespace unified {

absl::StatusOr<Node*> AddOp(Graph& graph, std::string_view op, NodeSpec spec) {
  spec.record = OpRegistry::Global().Find(op);
  if (spec.record == nullptr) return OpRegistry::Global().UnknownOp(op);
  spec.name = graph.UniqueName(spec.name);
  return graph.Add(std::move(spec));
}

Node* AddParameter(Graph& graph, const Spec& spec) {
  return graph.AddChecked(
      {.name = graph.UniqueName(spec.name),
       .record = OpRegistry::Global().Find("Placeholder"),
       .attrs = {{"dtype", spec.dtype}, {"shape", spec.shape}}},
      {{spec.dtype, spec.shape}});
}

std::string AsNodeName(std::string name) {
  if (CheckNodeName(name).ok()) return name;
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '/'; }, '_');
  return CheckNodeName(name).ok() ? name : "node" + name;
}

absl::StatusOr<Array> StringScalar(const std::string& text) {
  UNIFIED_ASSIGN_OR_RETURN(Array scalar, Array::Allocate(kString, {}));
  scalar.mutable_values<std::string>()[0] = text;
  return scalar;
}

absl::StatusOr<FunctionBody> FlatBody(GraphFunctionPtr function) {
  if (LeadsToCycle(function.get()) && !HasOwnAttrs(*function)) {
    return CallerOf(function);
  }
  if (!function->is_closed()) {
    UNIFIED_ASSIGN_OR_RETURN(function, Specialize(*function, {}, {}));
  }
  UNIFIED_ASSIGN_OR_RETURN(
      FunctionBody body, InlineCalls(function->body(), /*even_if_open=*/true));
  if (HasUnusedNodes(body)) return Prune(body);
  return body;
}

void ForgetWrittenSignature(FunctionBody& body) {
  body.declared_signature.reset();
  body.other_fields.clear();
  body.attrs.Erase("_input_shapes");
}

std::string DistinctNames::Take(const std::string& wanted) {
  std::string name = wanted;
  while (!last_suffix_.try_emplace(name, 0).second) {
    name = Cat(wanted, '_', ++last_suffix_[wanted]);
  }
  return name;
}

absl::Status NoSuch(std::string_view part, std::string_view name,
                    absl::Span<const std::string_view> names) {
  constexpr size_t kMostListed = 40;
  std::vector<std::string> listed;
  for (const std::string_view other : names.subspan(0, kMostListed)) {
    listed.push_back(Quoted(other));
  }
  if (names.size() > kMostListed) {
    listed.push_back(Cat("and ", names.size() - kMostListed, " more"));
  }
  return NotFound("the model has no ", part, ' ', Quoted(name), " (it has ",
                  listed.empty() ? "none" : Join(listed), ")",
                  DidYouMean(name, names));
}

}  // namespace unified
