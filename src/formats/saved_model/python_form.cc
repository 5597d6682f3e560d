#include "formats/saved_model/python_form.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/op_context.h"
#include "core/status.h"
#include "formats/saved_model/rewriting.h"
#include "graph/body_copier.h"
#include "graph/new_nodes.h"
#include "graph/proto/library_proto.h"
#include "graph/proto/tensor_proto.h"
#include "graph/recursion.h"
#include "ops/tables/table.h"
#include "unified/proto/graph.pb.h"

namespace unified {
namespace {

// Python's note on its loops.
constexpr std::string_view kCountedNote = "_num_original_outputs";
constexpr int kAddedValues = 2;
constexpr int kNoLimit = -1;

bool LacksCounter(const Node& node) {
  return node.record() != nullptr &&
         (node.op() == "While" || node.op() == "StatelessWhile") &&
         node.attrs().Find(kCountedNote) == nullptr;
}

absl::StatusOr<Node*> AddInt(Graph& graph, const std::string& name, int value) {
  UNIFIED_ASSIGN_OR_RETURN(Array scalar, IntArray(kInt32, {value}, {}));
  return graph.AddConst(graph.UniqueName(name), std::move(scalar));
}

void DescribeHandle(const TensorInfo& info, proto::OpDef::ArgDef& argument) {
  if (info.dtype != kResource || info.contents == nullptr ||
      info.contents->name == kTableContents) {
    return;
  }
  auto& held = *argument.add_handle_data();
  held.set_dtype(DTypeToProto(info.contents->dtype));
  ShapeToProto(info.contents->shape, *held.mutable_shape());
}

// A function from a file has said what it knows.
void DescribeHandles(FunctionBody& body) {
  if (body.declared_signature) return;
  proto::FunctionDef fields;
  proto::OpDef& signature = *fields.mutable_signature();
  for (const Node* parameter : body.parameters) {
    DescribeHandle(parameter->outputs()[0], *signature.add_input_arg());
  }
  for (const auto& result : body.results) {
    DescribeHandle(result.port.info(), *signature.add_output_arg());
  }
  body.other_fields = fields.SerializeAsString();
}

// A loop's condition or body that also takes the two values.
absl::StatusOr<FunctionPtr> Counted(const FunctionAttr& attr, bool is_body) {
  UNIFIED_ASSIGN_OR_RETURN(const auto function, AsGraphFunction(attr.function));
  const FunctionBody& source = function->body();
  FunctionBody body;
  BodyCopier copier(source.graph, body.graph);
  for (const auto& node : source.graph.nodes()) copier.Copy(*node);
  Node* counter = AddParameter(body.graph, {kInt32, {}, "loop_counter"});
  Node* limit = AddParameter(body.graph, {kInt32, {}, "maximum_iterations"});
  body.parameters = {counter, limit};
  if (is_body) {
    UNIFIED_ASSIGN_OR_RETURN(Node* const one, AddInt(body.graph, "one", 1));
    UNIFIED_ASSIGN_OR_RETURN(
        counter, AddOp(body.graph, "AddV2",
                       {.name = "count", .inputs = {{counter}, {one}}}));
    body.results = {{"next_counter", {counter}}, {"same_limit", {limit}}};
  }
  copier.FinishAs(source, body);
  // The converters also expect each result to have a node of its own.
  for (auto& [name, port] : body.results) {
    UNIFIED_ASSIGN_OR_RETURN(
        Node* const identity,
        AddOp(body.graph, "Identity", {.name = "Identity", .inputs = {port}}));
    port = {identity};
  }
  ForgetWrittenSignature(body);
  DescribeHandles(body);
  return std::make_shared<const GraphFunction>(std::move(body));
}

absl::StatusOr<Node*> AddCountedLoop(const Node& loop, NodeSpec spec,
                                     Graph& graph) {
  for (const std::string_view name : {"cond", "body"}) {
    UNIFIED_ASSIGN_OR_RETURN(
        FunctionPtr function,
        Counted(OpContext(spec.attrs).attr<FunctionAttr>(name),
                name == "body"));
    spec.attrs.Set(name, std::move(function));
  }
  UNIFIED_ASSIGN_OR_RETURN(Node* const counter,
                           AddInt(graph, spec.name + "/loop_counter", 0));
  UNIFIED_ASSIGN_OR_RETURN(
      Node* const limit,
      AddInt(graph, spec.name + "/maximum_iterations", kNoLimit));
  spec.inputs.insert(spec.inputs.begin(), {{counter}, {limit}});
  std::vector<Shape> shapes(kAddedValues);
  for (const TensorInfo& output : loop.outputs())
    shapes.push_back(output.shape);
  spec.attrs.Set(kCountedNote, shapes.size());
  spec.attrs.Set("output_shapes", std::move(shapes));
  for (const char* stale :
       {"T", "_output_shapes", "_read_only_resource_inputs"}) {
    spec.attrs.Erase(stale);
  }
  return AddOp(graph, loop.op(), std::move(spec));
}

// The body of a cycle's member must not be copied; recursion.h says why.
bool CallsIntoCycle(const NodeSpec& spec) {
  for (const auto& [name, value] : spec.attrs) {
    for (const FunctionAttr& attr : value.functions()) {
      if (LeadsToCycle(attr.function.get())) return true;
    }
  }
  return false;
}

class Converter {
 public:
  absl::StatusOr<FunctionBody> Run(const FunctionBody& body) && {
    UNIFIED_RETURN_IF_ERROR(classes_.AddCalleesOf(body.graph));
    for (const GraphFunction* callee : classes_.representatives()) {
      FunctionPtr copy;
      if (!HasOwnAttrs(*callee) && !LeadsToCycle(callee)) {
        UNIFIED_ASSIGN_OR_RETURN(FunctionBody rewritten,
                                 Rewrite(callee->body()));
        copy = std::make_shared<const GraphFunction>(std::move(rewritten));
      }
      copies_.push_back(std::move(copy));
    }
    return Rewrite(body);
  }

 private:
  void UseCopy(FunctionPtr& function) const {
    if (function == nullptr) return;
    const FunctionPtr& copy = copies_[classes_.ClassOf(*function)];
    if (copy != nullptr) function = copy;
  }

  void UseCopies(NodeSpec& spec) const {
    for (const auto& [name, value] : spec.attrs) {
      if (value.functions().empty()) continue;
      for (FunctionAttr& attr : spec.attrs.Find(name)->mutable_functions()) {
        UseCopy(attr.function);
      }
    }
    if (spec.extras == nullptr || spec.extras->callee == nullptr) return;
    auto extras = std::make_shared<NodeExtras>(*spec.extras);
    UseCopy(extras->callee);
    if (spec.record != nullptr) spec.record = extras->callee->call_record();
    spec.extras = std::move(extras);
  }

  absl::StatusOr<FunctionBody> Rewrite(const FunctionBody& source) const {
    FunctionBody body;
    BodyCopier copier(source.graph, body.graph);
    for (const Node* parameter : source.parameters) copier.Copy(*parameter);
    for (const auto& node : source.graph.nodes()) {
      if (copier.Map(*node) != nullptr) continue;
      NodeSpec spec = copier.MapSpec(*node);
      UseCopies(spec);
      if (!LacksCounter(*node) || CallsIntoCycle(spec)) {
        copier.Copy(*node, std::move(spec));
        continue;
      }
      UNIFIED_ASSIGN_OR_RETURN(
          Node* const loop, AddCountedLoop(*node, std::move(spec), body.graph));
      copier.ReplaceControl(*node, loop);
      for (int i = 0; i < node->num_outputs(); ++i) {
        copier.Replace({node.get(), i}, {loop, i + kAddedValues});
      }
    }
    copier.FinishAs(source, body);
    DescribeHandles(body);
    return body;
  }

  FunctionClasses classes_;
  // By class; null for a function that stays.
  std::vector<FunctionPtr> copies_;
};

}  // namespace

absl::StatusOr<FunctionBody> InPythonsForm(const FunctionBody& body) {
  return Converter().Run(body);
}

}  // namespace unified
