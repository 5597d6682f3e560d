#include "formats/saved_model/freeze.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/op_context.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "formats/file.h"
#include "formats/saved_model/assets.h"
#include "formats/saved_model/rewriting.h"
#include "formats/saved_model/table_nodes.h"
#include "graph/body_copier.h"
#include "graph/identities.h"
#include "graph/new_nodes.h"
#include "graph/passes.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

// A variable that is passed into branches and loops deeper than this stays one.
constexpr int kMaxNesting = 64;

// By a parameter's position: what it takes in place of a variable, if anything.
using Values = std::vector<std::optional<Spec>>;

bool IsLoop(const Node& node) {
  return node.op() == "While" || node.op() == "StatelessWhile";
}

bool IsBranch(const Node& node) {
  return node.op() == "If" || node.op() == "StatelessIf" ||
         node.op() == "Case" || node.op() == "StatelessCase";
}

// The op that does with a value what `node` does with a variable, or "".
std::string_view ReaderOfValue(const Node& node) {
  const std::string& op = node.op();
  if (op == "ReadVariableOp" || op == "Identity") return "Identity";
  if (op == "ResourceGatherNd") return "GatherNd";
  if (op == "VariableShape") return "Shape";
  if (op == "DisableCopyOnRead") return "NoOp";
  if (op == "VarIsInitializedOp") return "Const";
  const bool gathers = op == "ResourceGather" &&
                       OpContext(node.attrs()).attr<int64_t>("batch_dims") >= 0;
  return gathers ? "GatherV2" : "";
}

absl::StatusOr<Node*> AddReader(const Node& node, NodeSpec spec, Graph& graph) {
  const std::string_view op = ReaderOfValue(node);
  const OpContext attrs(node.attrs());
  spec.attrs.Clear();
  if (op == "Shape") {
    spec.attrs.Set("out_type", attrs.attr<DType>("out_type"));
  } else if (op == "GatherV2") {
    const int64_t batch_dims = attrs.attr<int64_t>("batch_dims");
    UNIFIED_ASSIGN_OR_RETURN(Array axis, IntArray(kInt32, {batch_dims}, {}));
    spec.inputs.push_back({graph.AddConst(graph.UniqueName(spec.name + "/axis"),
                                          std::move(axis))});
    spec.attrs.Set("batch_dims", batch_dims);
  } else if (op == "Const") {
    UNIFIED_ASSIGN_OR_RETURN(Array yes, Array::CopyOf<bool>({true}, {}));
    spec.attrs = {{"dtype", kBool}, {"value", std::move(yes)}};
  }
  if (op == "Const" || op == "NoOp") spec.inputs.clear();
  return AddOp(graph, op, std::move(spec));
}

// Reads were kept in order by control edges, which constants do not need, and
// which would keep other tools from folding them.
FunctionBody WithoutIdleEdges(FunctionBody body) {
  std::vector<bool> follows_effect(body.graph.size());
  const auto is_idle = [&](const Node* node) {
    return !follows_effect[node->id()];
  };
  for (const auto& node : body.graph.nodes()) {
    std::erase_if(node->mutable_control_inputs(), is_idle);
    follows_effect[node->id()] =
        node->record() == nullptr || node->is_stateful() ||
        !node->control_inputs().empty() ||
        !std::ranges::all_of(node->inputs(), is_idle, &Port::node);
  }
  std::erase_if(body.control_results,
                [&](const auto& result) { return is_idle(result.node); });
  return Prune(body);
}

class Freezer {
 public:
  // For each parameter of `body`: whether it is a handle that is only read.
  std::vector<bool> OnlyRead(const FunctionBody& body, bool is_loop_body,
                             int depth) {
    std::vector<bool> only_read(body.parameters.size());
    absl::flat_hash_map<Port, size_t> parameter_of;
    for (size_t i = 0; i < only_read.size(); ++i) {
      only_read[i] = body.parameters[i]->outputs()[0].dtype == kResource;
      if (only_read[i]) parameter_of[{body.parameters[i]}] = i;
    }
    for (const auto& node : body.graph.nodes()) {
      for (int i = 0; i < std::ssize(node->inputs()); ++i) {
        const auto found = parameter_of.find(node->inputs()[i]);
        if (found == parameter_of.end()) continue;
        const size_t parameter = found->second;
        if (!OnlyReads(*node, i, depth)) only_read[parameter] = false;
        if (PassesOn(*node)) parameter_of[{node.get(), i}] = parameter;
      }
    }
    // A loop's body must give each handle back in its place, and in no other.
    for (size_t i = 0; i < body.results.size(); ++i) {
      const auto found = parameter_of.find(body.results[i].port);
      const bool is_handle = found != parameter_of.end();
      if (is_loop_body && is_handle && found->second == i) continue;
      if (is_handle) only_read[found->second] = false;
      if (is_loop_body && i < only_read.size()) only_read[i] = false;
    }
    return only_read;
  }

  // Copies the nodes of `source` that `copier` has nothing for. The parameters
  // in `frozen` have been replaced by values.
  absl::Status CopyRest(const FunctionBody& source,
                        absl::flat_hash_set<Port> frozen, BodyCopier& copier,
                        FunctionBody& target) {
    const auto is_frozen = [&](const Port& port) {
      return frozen.contains(port);
    };
    for (const auto& node : source.graph.nodes()) {
      if (copier.Map(*node) != nullptr) continue;
      NodeSpec spec = copier.MapSpec(*node);
      spec.name = AsNodeName(spec.name);
      spec.attrs.Erase("_class");
      if (std::ranges::none_of(node->inputs(), is_frozen)) {
        copier.Copy(*node, std::move(spec));
        continue;
      }
      Values values;
      for (int i = 0; const Port& input : node->inputs()) {
        values.emplace_back();
        if (is_frozen(input)) {
          const TensorInfo& value = copier.Map(input).info();
          values.back() = {value.dtype, value.shape};
          if (PassesOn(*node)) frozen.insert({node.get(), i});
        }
        ++i;
      }
      UNIFIED_ASSIGN_OR_RETURN(
          Node* const copy,
          IsLoop(*node) || IsBranch(*node)
              ? AddControlFlow(*node, std::move(spec), values, target.graph)
              : AddReader(*node, std::move(spec), target.graph));
      copier.Replace(*node, *copy);
    }
    copier.FinishAs(source, target);
    target.captures.clear();
    ForgetWrittenSignature(target);
    return absl::OkStatus();
  }

 private:
  struct Callee {
    FunctionPtr original;
    absl::StatusOr<FunctionBody> body;
    // By whether it serves as a loop's body.
    std::map<bool, std::vector<bool>> only_read = {};
    std::vector<std::pair<Values, FunctionPtr>> copies = {};
  };

  static bool PassesOn(const Node& node) {
    return node.op() == "Identity" || IsLoop(node);
  }

  Callee& CalleeOf(const FunctionPtr& function) {
    if (const auto found = callees_.find(function.get());
        found != callees_.end()) {
      return found->second;
    }
    const absl::StatusOr<GraphFunctionPtr> graph = AsGraphFunction(function);
    Callee callee{function, graph.ok() ? FlatBody(*graph) : graph.status()};
    return callees_.emplace(function.get(), std::move(callee)).first->second;
  }

  bool OnlyReads(const Node& node, int input, int depth) {
    if (node.record() == nullptr) return false;
    if (!IsLoop(node) && !IsBranch(node)) {
      return input == 0 && !ReaderOfValue(node).empty();
    }
    const int position = IsLoop(node) ? input : input - 1;
    if (depth == kMaxNesting || position < 0) return false;
    for (const auto& [name, value] : node.attrs()) {
      for (const FunctionAttr& attr : value.functions()) {
        Callee& callee = CalleeOf(attr.function);
        if (!callee.body.ok()) return false;
        const bool is_body = name == "body";
        if (!callee.only_read.contains(is_body)) {
          callee.only_read[is_body] =
              OnlyRead(*callee.body, is_body, depth + 1);
        }
        const std::vector<bool>& only_read = callee.only_read[is_body];
        if (position >= std::ssize(only_read) || !only_read[position]) {
          return false;
        }
      }
    }
    return true;
  }

  absl::StatusOr<FunctionPtr> TakingValues(const FunctionPtr& function,
                                           const Values& values) {
    Callee& callee = CalleeOf(function);
    for (const auto& [known, copy] : callee.copies) {
      if (known == values) return copy;
    }
    const FunctionBody& source = *callee.body;
    FunctionBody target;
    BodyCopier copier(source.graph, target.graph);
    absl::flat_hash_set<Port> frozen;
    for (size_t i = 0; i < std::min(values.size(), source.parameters.size());
         ++i) {
      if (!values[i]) continue;
      Node* parameter = source.parameters[i];
      copier.Replace(
          *parameter,
          *AddParameter(target.graph, {values[i]->dtype, values[i]->shape,
                                       parameter->name()}));
      frozen.insert({parameter});
    }
    UNIFIED_RETURN_IF_ERROR(
        CopyRest(source, std::move(frozen), copier, target));
    const FunctionPtr copy = std::make_shared<const GraphFunction>(
        WithoutIdleEdges(std::move(target)));
    return callee.copies.emplace_back(values, copy).second;
  }

  absl::StatusOr<Node*> AddControlFlow(const Node& node, NodeSpec spec,
                                       Values values, Graph& graph) {
    if (IsBranch(node)) values.erase(values.begin());
    AttrMap attrs;
    bool is_stateful = false;
    for (auto [name, value] : spec.attrs) {
      // Those follow from the inputs, and notes may describe the handles.
      if (name == "T" || name == "Tin" ||
          (name.starts_with('_') && name != "_lower_using_switch_merge")) {
        continue;
      }
      for (FunctionAttr& attr : value.mutable_functions()) {
        UNIFIED_ASSIGN_OR_RETURN(attr.function,
                                 TakingValues(attr.function, values));
        is_stateful |= cast<GraphFunction>(*attr.function).is_stateful();
      }
      attrs.Set(name, std::move(value));
    }
    auto shapes = OpContext(attrs).attr<std::vector<Shape>>("output_shapes");
    for (size_t i = 0; IsLoop(node) && i < shapes.size(); ++i) {
      if (values[i]) shapes[i] = values[i]->shape;
    }
    attrs.Set("output_shapes", std::move(shapes));
    spec.attrs = std::move(attrs);
    const bool stays = is_stateful || !node.is_stateful();
    return AddOp(graph, stays ? node.op() : "Stateless" + node.op(),
                 std::move(spec));
  }

  std::map<const AbstractFunction*, Callee> callees_;
};

// What stands for a capture in the frozen graph; null if it stays one.
absl::StatusOr<Node*> AddCaptured(const Handle& capture, bool is_only_read,
                                  Graph& graph) {
  const auto* eager = dyn_cast<EagerTensor>(capture.get());
  if (eager == nullptr) return nullptr;
  if (const auto* table = Object::In<Table>(eager->array())) {
    return AddFilledTable(graph, *table);
  }
  const auto* variable = Object::In<VariableState>(eager->array());
  if (variable == nullptr || !is_only_read) return nullptr;
  UNIFIED_ASSIGN_OR_RETURN(Array value, variable->Read());
  if (IsObjectType(value.dtype())) return nullptr;
  return graph.AddConst(graph.UniqueName(AsNodeName(variable->declared().name)),
                        std::move(value));
}

std::optional<Asset> AssetIn(const Node& node) {
  if (node.record() == nullptr || node.op() != "Const") return std::nullopt;
  return AssetNamedBy(*node.attrs().FindAs<Array>("value"));
}

}  // namespace

absl::StatusOr<Function> Freeze(const Function& function) {
  UNIFIED_ASSIGN_OR_RETURN(auto graph, AsGraphFunction(function.get()));
  UNIFIED_ASSIGN_OR_RETURN(const FunctionBody source, FlatBody(graph));
  Freezer freezer;
  const std::vector<bool> only_read =
      freezer.OnlyRead(source, /*is_loop_body=*/false, /*depth=*/0);

  FunctionBody target;
  BodyCopier copier(source.graph, target.graph);
  const size_t num_inputs = function.inputs().size();
  std::vector<Node*> parameters;
  std::vector<Handle> captures;
  absl::flat_hash_set<Port> frozen;
  for (size_t i = 0; i < source.parameters.size(); ++i) {
    Node* parameter = source.parameters[i];
    if (i >= num_inputs) {
      const Handle& capture = source.captures[i - num_inputs];
      UNIFIED_ASSIGN_OR_RETURN(
          Node* const stand_in,
          AddCaptured(capture, only_read[i], target.graph));
      if (stand_in != nullptr) {
        copier.Replace(*parameter, *stand_in);
        if (stand_in->op() == "Const") frozen.insert({parameter});
        continue;
      }
      captures.push_back(capture);
    }
    NodeSpec spec = parameter->spec();
    spec.name = AsNodeName(spec.name);
    parameters.push_back(copier.Copy(*parameter, std::move(spec)));
  }
  UNIFIED_RETURN_IF_ERROR(
      freezer.CopyRest(source, std::move(frozen), copier, target));
  target.parameters = std::move(parameters);
  target.captures = std::move(captures);
  return Function(std::make_shared<const GraphFunction>(
      WithoutIdleEdges(std::move(target))));
}

absl::StatusOr<Function> EmbedAssets(const Function& frozen) {
  UNIFIED_ASSIGN_OR_RETURN(const auto function, AsGraphFunction(frozen.get()));
  const FunctionBody& source = function->body();
  const IdentitySources paths(source.graph);
  FunctionBody target;
  BodyCopier copier(source.graph, target.graph);
  for (const auto& node : source.graph.nodes()) {
    std::optional<Asset> asset;
    if (node->record() != nullptr && node->op() == "ReadFile") {
      asset = AssetIn(*paths.Of(node->inputs()[0]).node);
    }
    if (!asset) {
      copier.Copy(*node);
      continue;
    }
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, ReadRegularFile(asset->path));
    UNIFIED_ASSIGN_OR_RETURN(Array value, StringScalar(bytes));
    Node* contents = target.graph.AddConst(
        target.graph.UniqueName(node->name()), std::move(value));
    contents->mutable_control_inputs() = copier.MapSpec(*node).control_inputs;
    copier.Replace(*node, *contents);
  }
  copier.FinishAs(source, target);
  target = WithoutIdleEdges(std::move(target));
  for (const auto& node : target.graph.nodes()) {
    if (const std::optional<Asset> asset = AssetIn(*node)) {
      return FailedPrecondition(
          "a GraphDef cannot hold the asset ", Quoted(asset->filename),
          ", whose path the model needs; export a SavedModel");
    }
  }
  return Function(std::make_shared<const GraphFunction>(std::move(target)));
}

}  // namespace unified
