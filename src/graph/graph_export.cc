#include "graph/graph_export.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "core/dtypes.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/effects.h"
#include "graph/function_def.h"
#include "graph/passes.h"
#include "graph/rename.h"

namespace unified {
namespace {

absl::Status CheckNoCaptures(const GraphFunction& function) {
  if (function.captures().empty()) return absl::OkStatus();
  return FailedPrecondition(
      "function ", Quoted(function.name()), " cannot be exported: it captures ",
      Count(function.captures().size(), "tensor"),
      " of an enclosing trace; export that trace, or pass them as parameters");
}

// A FunctionDef names the outputs of an unknown op, and a GraphDef numbers
// them. Without the op's signature, neither follows from the other.
bool OnlyFitsFunctionDef(const FunctionBody& body) {
  return std::ranges::any_of(body.graph.nodes(), [](const auto& node) {
    return !node->extras().output_labels.empty();
  });
}

// A body with the signature of `function` that does nothing but call it.
absl::StatusOr<FunctionBody> CallerOf(const GraphFunctionPtr& function) {
  FunctionBody body{.name = function->name()};
  NodeSpec call{.record = function->call_record(),
                .extras = std::make_shared<NodeExtras>(
                    NodeExtras{.callee = function})};
  for (const Node* parameter : function->body().parameters) {
    body.parameters.push_back(
        body.graph.AddChecked(parameter->spec(), parameter->outputs()));
    call.inputs.push_back({body.parameters.back()});
  }
  call.name = body.graph.UniqueName("call");
  UNIFIED_ASSIGN_OR_RETURN(Node* const node, body.graph.Add(std::move(call)));
  for (int i = 0; const auto& result : function->body().results) {
    body.results.push_back({result.name, {node, i++}});
  }
  if (body.results.empty()) body.control_results.push_back({"call", node});
  return body;
}

// "split:1" becomes "split_1".
std::string LegalNodeName(std::string name) {
  if (CheckNodeName(name).ok()) return name;
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '/'; }, '_');
  return CheckNodeName(name).ok() ? name : "output" + name;
}

class GraphExporter {
 public:
  explicit GraphExporter(FunctionBody body)
      : body_(std::move(body)),
        is_output_(body_.graph.size()),
        effects_(LooseEffects(body_)) {
    for (const auto& result : body_.control_results) {
      effects_.push_back(result.node);
    }
  }

  absl::StatusOr<GraphFile> Export() && {
    ChooseOutputs();
    const std::vector<Node*> copies = CopyNodes();
    for (Node*& effect : effects_) effect = copies[effect->id()];
    for (size_t i = 0; i < body_.results.size(); ++i) {
      const Port& source = body_.results[i].port;
      const Port port = {copies[source.node->id()], source.index};
      if (is_output_[source.node->id()]) {
        WaitForEffects(*port.node);
      } else {
        UNIFIED_RETURN_IF_ERROR(AddIdentity(output_names_[i], port));
      }
    }
    if (body_.results.empty()) {
      WaitForEffects(*file_.graph.AddChecked(
          {.name = file_.graph.UniqueName("effects"),
           .record = OpRegistry::Global().Find("NoOp")},
          {}));
    }
    return std::move(file_);
  }

 private:
  // `wanted`, with a suffix if an output or an earlier call has taken that.
  std::string TakeName(const std::string& wanted) {
    std::string name = wanted;
    while (taken_.contains(name) ||
           (name != wanted && body_.graph.Find(name) != nullptr)) {
      name = Cat(wanted, '_', ++suffixes_[wanted]);
    }
    taken_.insert(name);
    return name;
  }

  // An imported function has its output nodes already. Using them again keeps a
  // graph from growing with each round trip.
  void ChooseOutputs() {
    std::vector<int> uses(body_.graph.size());
    for (const auto& node : body_.graph.nodes()) {
      for (const Port& input : node->inputs()) ++uses[input.node->id()];
      for (const Node* input : node->control_inputs()) ++uses[input->id()];
    }
    for (const Node* effect : effects_) ++uses[effect->id()];
    for (const auto& result : body_.results) ++uses[result.port.node->id()];
    bool all_have_nodes = true;
    for (const auto& [name, port] : body_.results) {
      output_names_.push_back(TakeName(LegalNodeName(name)));
      all_have_nodes &= port.name() == output_names_.back() &&
                        uses[port.node->id()] == 1 &&
                        (port.node->op() == "Identity" ||
                         port.info().dtype == DType::kInvalid);
    }
    for (const auto& result : body_.results) {
      is_output_[result.port.node->id()] = all_have_nodes;
    }
  }

  // Parameters go first and output nodes last, both in the signature's order.
  std::vector<Node*> CopyNodes() {
    std::vector<Node*> order = body_.parameters;
    std::vector<bool> is_placed = is_output_;
    for (const Node* node : order) is_placed[node->id()] = true;
    std::vector<std::string> names;
    for (const auto& node : body_.graph.nodes()) {
      if (!is_placed[node->id()]) order.push_back(node.get());
      const bool must_yield =
          !is_output_[node->id()] && taken_.contains(node->name());
      names.push_back(must_yield ? TakeName(node->name()) : node->name());
    }
    for (const auto& [name, port] : body_.results) {
      if (is_output_[port.node->id()]) order.push_back(port.node);
    }
    for (Node* node : body_.parameters) {
      node->mutable_attrs().Erase(kParameterNameAttr);
      if (names[node->id()] == node->name()) continue;
      node->mutable_attrs().Set(kParameterNameAttr, node->name());
    }
    return CopyRenamed(body_.graph, order, names, file_.graph);
  }

  absl::Status AddIdentity(const std::string& name, const Port& port) {
    const DType dtype = WithoutRef(port.info().dtype);
    if (dtype == DType::kInvalid) {
      return Unimplemented("output ", Quoted(name), " cannot be exported: the",
                           " dtype that its op ", Quoted(port.node->op()),
                           " gives is not known");
    }
    WaitForEffects(*file_.graph.AddChecked(
        {.name = name,
         .record = OpRegistry::Global().Find("Identity"),
         .inputs = {port},
         .attrs = {{"T", dtype}}},
        {TensorInfo{dtype, port.info().shape}}));
    return absl::OkStatus();
  }

  void WaitForEffects(Node& node) {
    std::vector<Node*>& inputs = node.mutable_control_inputs();
    absl::flat_hash_set<const Node*> awaited(inputs.begin(), inputs.end());
    for (const Port& input : node.inputs()) awaited.insert(input.node);
    for (Node* effect : effects_) {
      if (awaited.insert(effect).second) inputs.push_back(effect);
    }
  }

  FunctionBody body_;
  GraphFile file_;
  // By a node's id: whether it serves as the output that it computes.
  std::vector<bool> is_output_;
  std::vector<Node*> effects_;
  std::vector<std::string> output_names_;
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int> suffixes_;
};

absl::StatusOr<FunctionBody> BodyToExport(const GraphFunctionPtr& function,
                                          bool inline_calls) {
  const FunctionBody& body = function->body();
  if (OnlyFitsFunctionDef(body)) return CallerOf(function);
  if (!inline_calls) return Prune(body);
  UNIFIED_ASSIGN_OR_RETURN(const FunctionBody inlined, InlineCalls(body));
  return Prune(inlined);
}

}  // namespace

absl::StatusOr<GraphFile> ExportGraph(const GraphFunctionPtr& function,
                                      bool inline_calls) {
  UNIFIED_RETURN_IF_ERROR(CheckNoCaptures(*function));
  const auto& declared = function->body().declared_signature;
  if (declared && !declared->attrs.empty()) {
    return FailedPrecondition("function ", Quoted(function->name()),
                              " cannot become a GraphDef: its attribute ",
                              Quoted(declared->attrs[0].name), " has no value");
  }
  UNIFIED_ASSIGN_OR_RETURN(FunctionBody body,
                           BodyToExport(function, inline_calls));
  return GraphExporter(std::move(body)).Export();
}

absl::StatusOr<std::string> ExportGraphDef(const GraphFunctionPtr& function,
                                           const ExportOptions& options) {
  UNIFIED_ASSIGN_OR_RETURN(const GraphFile file,
                           ExportGraph(function, options.inline_calls));
  return SerializeGraphDef(file, options.encoding);
}

absl::StatusOr<std::string> ExportFunctionDef(const GraphFunctionPtr& function,
                                              Encoding encoding) {
  UNIFIED_RETURN_IF_ERROR(CheckNoCaptures(*function));
  UNIFIED_ASSIGN_OR_RETURN(
      const FunctionBody body,
      InlineCalls(function->body(), /*even_if_open=*/true));
  return SerializeFunctionDef(body, encoding);
}

}  // namespace unified
