// Implements ReferencesToResources.
//
// In TensorFlow an op reads a reference when it runs, and an Identity such as
// "v/read" shares the variable's memory, so that later updates show through it.
// Hence handles are passed on as far as possible, and read just before a use.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/dtypes.h"
#include "core/op_context.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "graph/extract.h"
#include "graph/old/rewrites.h"
#include "ops/old_ops.h"

namespace unified {
namespace {

const OpRecord* TwinOf(const Node& node) {
  return node.record() == nullptr ? nullptr : TwinOf(*node.record());
}

bool IsOldUpdate(const Node& node) {
  const OpRecord* twin = TwinOf(node);
  return twin != nullptr && IsUpdate(*twin);
}

void NameVariable(const Node& node, AttrMap& attrs) {
  attrs.Set("shape", node.outputs()[0].shape);
  if (node.op() == "TemporaryVariable") {
    attrs.Set("shared_name", std::string(kAnonymousName));
  } else if (OpContext(attrs).attr<std::string>("shared_name").empty()) {
    attrs.Set("shared_name", node.name());
  }
}

class ReferenceRewriter {
 public:
  explicit ReferenceRewriter(const FunctionBody& source)
      : source_(source),
        copier_(source.graph, result_.graph),
        follows_update_(source.graph.size()),
        is_snapshot_(source.graph.size()) {
    for (const auto& node : source.graph.nodes()) {
      has_updates_ = has_updates_ || IsOldUpdate(*node);
      for (const Node* control : node->control_inputs()) {
        is_snapshot_[control->id()] = true;
      }
      // All the Switches of one branch must see one value.
      if (FlowOf(*node) == Flow::kSwitch) {
        is_snapshot_[node->inputs()[1].node->id()] = true;
      }
    }
  }

  absl::StatusOr<FunctionBody> Run(std::vector<FetchedVariable>& fetched) && {
    for (const auto& node : source_.graph.nodes()) {
      const absl::Status status = Visit(*node);
      if (!status.ok()) return Annotate(status, "node " + Quoted(node->name()));
    }
    for (size_t i = 0; i < source_.results.size(); ++i) {
      const Port& port = source_.results[i].port;
      if (!handles_.contains(port)) continue;
      UNIFIED_ASSIGN_OR_RETURN(const DType dtype, HeldBy(port));
      fetched.push_back({i, dtype});
    }
    copier_.FinishAs(source_, result_);
    return std::move(result_);
  }

 private:
  absl::Status Visit(const Node& node) {
    NodeSpec spec = copier_.MapSpec(node);
    const std::vector<Node*> earlier = SourcesAfterUpdates(node);
    // In a loop, an update further on has run in the turn before.
    follows_update_[node.id()] =
        has_updates_ &&
        (!earlier.empty() || IsOldUpdate(node) || FlowOf(node) == Flow::kEnter);
    const OpRecord* twin = TwinOf(node);
    if (twin != nullptr && FlowOf(node) == Flow::kOther) {
      return ReplaceByTwin(node, *twin, std::move(spec), earlier);
    }
    if (const Port* handle = PassedHandle(node)) {
      return PassOn(node, *handle, std::move(spec), earlier);
    }
    UNIFIED_RETURN_IF_ERROR(ReadInputs(node, 0, earlier, spec));
    if (twin != nullptr) spec.record = twin;
    Node* copy = copier_.Copy(node, std::move(spec));
    for (TensorInfo& output : copy->mutable_outputs()) {
      output.dtype = WithoutRef(output.dtype);
    }
    return absl::OkStatus();
  }

  // The copies of the nodes that `node` waits for, and that follow an update.
  std::vector<Node*> SourcesAfterUpdates(const Node& node) const {
    std::vector<Node*> sources;
    const auto consider = [&](const Node& source) {
      if (follows_update_[source.id()]) sources.push_back(copier_.Map(source));
    };
    for (const Port& input : node.inputs()) consider(*input.node);
    for (const Node* control : node.control_inputs()) consider(*control);
    return sources;
  }

  // The input of `node` that it passes on as a handle, or null.
  const Port* PassedHandle(const Node& node) const {
    const Flow flow = FlowOf(node);
    if (flow == Flow::kOther || flow == Flow::kTrigger) return nullptr;
    const Port* handle = nullptr;
    for (const Port& input : node.inputs()) {
      if (IsBackEdge(*input.node, node)) continue;
      if (!handles_.contains(input)) return nullptr;
      handle = &input;
      if (flow != Flow::kMerge) break;
    }
    if (handle == nullptr || TwinOf(node) != nullptr) return handle;
    if (flow == Flow::kLoopCond) return nullptr;
    if (handles_.at(*handle) == DType::kInvalid) return handle;
    const bool shares_memory =
        flow == Flow::kSwitch || IsConstantEnter(node) ||
        (flow == Flow::kIdentity && !is_snapshot_[node.id()]);
    return shares_memory && has_updates_ ? handle : nullptr;
  }

  absl::Status PassOn(const Node& node, const Port& handle, NodeSpec spec,
                      const std::vector<Node*>& earlier) {
    const Flow flow = FlowOf(node);
    const DType held = handles_.at(handle);
    for (int i = 0; i < (flow == Flow::kMerge ? 1 : node.num_outputs()); ++i) {
      handles_[{source_.graph.node(node.id()), i}] = held;
    }
    if (flow == Flow::kSwitch) {
      UNIFIED_RETURN_IF_ERROR(ReadInputs(node, 1, earlier, spec));
    }
    CopyRetyped(copier_, node, std::move(spec), kResource);
    return absl::OkStatus();
  }

  absl::Status ReplaceByTwin(const Node& node, const OpRecord& twin,
                             NodeSpec spec, const std::vector<Node*>& earlier) {
    size_t num_handles = 0;
    for (const ArgSpec& arg : twin.signature.inputs) {
      if (arg.dtype != kResource) break;
      const Port& input = node.inputs()[num_handles++];
      if (handles_.contains(input)) continue;
      return InvalidArgument("the input ", Quoted(arg.name), " of ", node.op(),
                             " must be a reference, but ", Quoted(input.name()),
                             " is a plain tensor; was it fed, or frozen?");
    }
    UNIFIED_RETURN_IF_ERROR(ReadInputs(node, num_handles, earlier, spec));
    spec.attrs = TwinAttrs(twin, spec.attrs);
    spec.extras = nullptr;
    const bool is_variable = twin.name() == "VarHandleOp";
    if (is_variable) NameVariable(node, spec.attrs);
    if (twin.name() == "StackV2") {
      UNIFIED_ASSIGN_OR_RETURN(Array no_limit, IntArray(kInt32, {-1}, {}));
      spec.inputs.push_back({result_.graph.AddConst(
          result_.graph.UniqueName(node.name() + "/max_size"),
          std::move(no_limit))});
    }
    UNIFIED_ASSIGN_OR_RETURN(
        Node * copy, AppendOp(result_.graph, twin.name(), std::move(spec)));
    const Port output{source_.graph.node(node.id())};
    if (node.num_outputs() > copy->num_outputs()) {
      // An update gives its variable, once it is done.
      UNIFIED_ASSIGN_OR_RETURN(copy, AppendOp(result_.graph, "Identity",
                                              {.name = node.name() + "/done",
                                               .inputs = {copy->inputs()[0]},
                                               .control_inputs = {copy}}));
      const DType held = handles_.at(node.inputs()[0]);
      handles_[output] = held;
    } else if (copy->num_outputs() > 0 &&
               twin.signature.outputs[0].dtype == kResource) {
      handles_[output] =
          is_variable ? WithoutRef(output.info().dtype) : DType::kInvalid;
    }
    copier_.Replace(node, *copy);
    return absl::OkStatus();
  }

  absl::StatusOr<DType> HeldBy(const Port& handle) const {
    const DType dtype = handles_.at(handle);
    if (dtype != DType::kInvalid) return dtype;
    return Unimplemented(Quoted(handle.name()),
                         " is the handle of an old stack or TensorArray, and "
                         "cannot be used as a tensor");
  }

  // Replaces the handles among the inputs from `first` on by their values,
  // which are read after the `earlier` nodes.
  absl::Status ReadInputs(const Node& node, size_t first,
                          std::vector<Node*> earlier, NodeSpec& spec) {
    const bool can_share = earlier.empty();
    // A Merge waits for only one input.
    if (FlowOf(node) == Flow::kMerge) earlier.clear();
    for (size_t i = first; i < spec.inputs.size(); ++i) {
      const Port& input = node.inputs()[i];
      if (!handles_.contains(input)) continue;
      UNIFIED_ASSIGN_OR_RETURN(const DType dtype, HeldBy(input));
      if (earlier.size() > 1) {
        UNIFIED_ASSIGN_OR_RETURN(Node * gate,
                                 AppendOp(result_.graph, "NoOp",
                                          {.name = node.name() + "/ready",
                                           .control_inputs = earlier}));
        earlier = {gate};
      }
      Node*& shared = first_reads_[input];
      Node* read = can_share ? shared : nullptr;
      if (read == nullptr) {
        UNIFIED_ASSIGN_OR_RETURN(
            read, AppendOp(result_.graph, "ReadVariableOp",
                           {.name = input.node->name() + "/value",
                            .inputs = {spec.inputs[i]},
                            .control_inputs = earlier,
                            .attrs = {{"dtype", dtype}}}));
      }
      if (can_share) shared = read;
      spec.inputs[i] = {read};
    }
    return absl::OkStatus();
  }

  const FunctionBody& source_;
  FunctionBody result_;
  BodyCopier copier_;
  bool has_updates_ = false;
  std::vector<bool> follows_update_;
  // For an Identity: whether it reads at once, since its moment matters.
  std::vector<bool> is_snapshot_;
  // The source's ports that have become handles, with the dtypes of their
  // variables. Stacks and arrays have kInvalid.
  absl::flat_hash_map<Port, DType> handles_;
  // The reads that no update precedes.
  absl::flat_hash_map<Port, Node*> first_reads_;
};

}  // namespace

absl::StatusOr<FunctionBody> ReferencesToResources(
    const FunctionBody& body, std::vector<FetchedVariable>& fetched) {
  return ReferenceRewriter(body).Run(fetched);
}

}  // namespace unified
