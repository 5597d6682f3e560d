#include "formats/saved_model/cutting.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/dtypes.h"
#include "core/status.h"
#include "core/suggest.h"
#include "formats/checkpoint/mount.h"
#include "formats/saved_model/model_files.h"
#include "formats/saved_model/rewriting.h"
#include "graph/body_copier.h"
#include "graph/extract.h"
#include "graph/new_nodes.h"
#include "graph/proto/library_proto.h"
#include "unified_api/abstract_operation.h"

namespace unified {
namespace {

// What the saver is given; the checkpoint itself is mounted under it.
std::string MountPoint(const MetaGraph& meta) {
  return Cat(meta.files->folder(), '/', kVariablesPrefix);
}

// Cuts out a function in which some fed tensors are parameters and others are
// paths. Those become constants, since a graph may write where it is fed.
class Cutter {
 public:
  Cutter(const MetaGraph& meta, const std::string& name)
      : meta_(meta), cut_{.name = name} {}

  absl::Status AddInput(const SignatureTensor& input) {
    UNIFIED_ASSIGN_OR_RETURN(const Port port, meta_.FindTensor(input.tensor));
    Node* parameter = AddParameter(body_.graph, input.spec);
    body_.parameters.push_back(parameter);
    Feed(port, *parameter);
    return absl::OkStatus();
  }

  absl::Status AddPath(const std::string& tensor, const std::string& path) {
    UNIFIED_ASSIGN_OR_RETURN(const Port port, meta_.FindTensor(tensor));
    if (WithoutRef(port.info().dtype) != kString) {
      return InvalidArgument("the tensor ", Quoted(tensor),
                             " is to be given a path, but is ",
                             port.info().dtype);
    }
    UNIFIED_ASSIGN_OR_RETURN(Array value, StringScalar(path));
    Feed(port, *body_.graph.AddConst(body_.graph.UniqueName(port.node->name()),
                                     std::move(value)));
    return absl::OkStatus();
  }

  absl::Status AddTarget(const std::string& name) {
    UNIFIED_ASSIGN_OR_RETURN(cut_.targets.emplace_back(), meta_.FindNode(name));
    return absl::OkStatus();
  }

  absl::Status AddOutput(const SignatureTensor& output) {
    UNIFIED_ASSIGN_OR_RETURN(const Node* node, meta_.FindNode(output.tensor));
    if (node->num_outputs() == 0) return AddTarget(output.tensor);
    UNIFIED_ASSIGN_OR_RETURN(cut_.fetches.emplace_back(),
                             meta_.FindTensor(output.tensor));
    result_names_.push_back(output.spec.name);
    return absl::OkStatus();
  }

  absl::StatusOr<GraphFunctionPtr> Finish() && {
    for (const AssetInfo& asset : meta_.assets) {
      // Tools that prune a graph leave its list of assets as it was.
      if (!meta_.FindNode(asset.tensor).ok()) continue;
      UNIFIED_RETURN_IF_ERROR(
          AddPath(asset.tensor, meta_.files->AssetPath(asset.filename)));
    }
    UNIFIED_ASSIGN_OR_RETURN(FunctionBody cut,
                             ExtractFunction(meta_.graph.graph, cut_));
    BodyCopier copier(cut.graph, body_.graph);
    for (size_t i = 0; i < cut.parameters.size(); ++i) {
      copier.Replace(*cut.parameters[i], *stand_ins_[i]);
    }
    for (const auto& node : cut.graph.nodes()) {
      if (copier.Map(*node) == nullptr) copier.Copy(*node);
    }
    cut.parameters.clear();
    copier.FinishAs(cut, body_);
    for (size_t i = 0; i < result_names_.size(); ++i) {
      body_.results[i].name = std::move(result_names_[i]);
    }
    return std::make_shared<const GraphFunction>(std::move(body_));
  }

 private:
  // Of two for one tensor, the first counts.
  void Feed(const Port& port, Node& stand_in) {
    if (!fed_.insert(port).second) return;
    cut_.feeds.push_back(port);
    stand_ins_.push_back(&stand_in);
  }

  const MetaGraph& meta_;
  Cut cut_;
  absl::flat_hash_set<Port> fed_;
  // In `body_`, for each feed.
  std::vector<Node*> stand_ins_;
  std::vector<std::string> result_names_;
  FunctionBody body_;
};

absl::StatusOr<GraphFunctionPtr> CutRestore(const MetaGraph& meta) {
  Cutter cutter(meta, "restore");
  UNIFIED_RETURN_IF_ERROR(
      cutter.AddPath(meta.saver->path_tensor, MountPoint(meta)));
  UNIFIED_RETURN_IF_ERROR(cutter.AddTarget(meta.saver->restore_node));
  return std::move(cutter).Finish();
}

absl::StatusOr<GraphFunctionPtr> CutInit(const MetaGraph& meta) {
  Cutter cutter(meta, "init");
  for (const std::string& name : meta.init_nodes) {
    UNIFIED_RETURN_IF_ERROR(cutter.AddTarget(name));
  }
  return std::move(cutter).Finish();
}

absl::StatusOr<std::vector<SignatureTensor>> TensorsNamed(
    const MetaGraph& meta, const std::vector<std::string>& names) {
  std::vector<SignatureTensor> tensors;
  for (const std::string& name : names) {
    const absl::StatusOr<Node*> node = meta.FindNode(name);
    if (!node.ok()) {
      std::vector<std::string_view> all;
      for (const auto& n : meta.graph.graph.nodes()) all.push_back(n->name());
      return NotFound(node.status().message(), DidYouMean(name, all));
    }
    tensors.push_back({{.name = name}, name});
    if ((*node)->num_outputs() == 0) continue;
    UNIFIED_ASSIGN_OR_RETURN(const Port port, meta.FindTensor(name));
    tensors.back().spec = {WithoutRef(port.info().dtype), port.info().shape,
                           port.name()};
  }
  return tensors;
}

}  // namespace

absl::StatusOr<GraphFunctionPtr> CutSignature(const MetaGraph& meta,
                                              const SignatureInfo& signature) {
  Cutter cutter(meta, signature.name);
  for (const SignatureTensor& input : signature.inputs) {
    UNIFIED_RETURN_IF_ERROR(cutter.AddInput(input));
  }
  for (const SignatureTensor& output : signature.outputs) {
    UNIFIED_RETURN_IF_ERROR(cutter.AddOutput(output));
  }
  return std::move(cutter).Finish();
}

absl::StatusOr<SignatureInfo> SignatureFor(const MetaGraph& meta,
                                           const ImportOptions& options) {
  if (options.outputs.empty()) {
    return InvalidArgument("name the outputs: a model's graph also has nodes ",
                           "that save and restore it");
  }
  SignatureInfo signature{.name = "graph"};
  UNIFIED_ASSIGN_OR_RETURN(signature.outputs,
                           TensorsNamed(meta, options.outputs));
  std::vector<std::string> inputs = options.inputs;
  if (inputs.empty()) {
    std::vector<Node*> roots;
    for (const std::string& name : options.outputs) {
      roots.push_back(*meta.FindNode(name));
    }
    UNIFIED_ASSIGN_OR_RETURN(const std::vector<Node*> needed,
                             SortedDependencies(meta.graph.graph, roots));
    for (const Node* node : needed) {
      if (node->op() == "Placeholder") inputs.push_back(node->name());
    }
  }
  UNIFIED_ASSIGN_OR_RETURN(signature.inputs, TensorsNamed(meta, inputs));
  return signature;
}

absl::StatusOr<bool> RestoreAndInitialize(
    const MetaGraph& meta, AbstractContext& context,
    absl::FunctionRef<absl::StatusOr<GraphFunctionPtr>(GraphFunctionPtr)>
        adapt) {
  const auto run = [&](absl::StatusOr<GraphFunctionPtr> step) -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(GraphFunctionPtr function, std::move(step));
    UNIFIED_ASSIGN_OR_RETURN(function, adapt(std::move(function)));
    const auto call = context.CreateOperation();
    UNIFIED_RETURN_IF_ERROR(call->ResetToCall(std::move(function)));
    return call->Execute().status();
  };
  const std::string model = Quoted(meta.files->path());
  std::optional<Checkpoint> checkpoint;
  if (meta.saver) {
    UNIFIED_ASSIGN_OR_RETURN(checkpoint, meta.files->OpenCheckpoint());
  }
  if (checkpoint) {
    const MountedCheckpoint mount(MountPoint(meta), *checkpoint);
    UNIFIED_RETURN_IF_ERROR(Annotate(
        run(CutRestore(meta)), "cannot restore the variables of " + model));
  }
  if (!meta.init_nodes.empty()) {
    UNIFIED_RETURN_IF_ERROR(
        Annotate(run(CutInit(meta)), "cannot run the init op of " + model));
  }
  return checkpoint.has_value();
}

absl::StatusOr<std::vector<std::string>> UnsupportedOps(
    const MetaGraph& meta, const SignatureInfo* signature) {
  std::vector<GraphFunctionPtr> steps;
  if (meta.saver) {
    UNIFIED_ASSIGN_OR_RETURN(steps.emplace_back(), CutRestore(meta));
  }
  UNIFIED_ASSIGN_OR_RETURN(steps.emplace_back(), CutInit(meta));
  if (signature != nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(steps.emplace_back(),
                             CutSignature(meta, *signature));
  }
  FunctionClasses functions;
  for (const GraphFunctionPtr& step : steps) {
    UNIFIED_RETURN_IF_ERROR(functions.Add(*step));
  }
  std::set<std::string> missing;
  for (const GraphFunction* function : functions.representatives()) {
    for (const auto& node : function->graph().nodes()) {
      if (node->record() == nullptr && node->extras().callee == nullptr &&
          OpRegistry::Global().Find(node->op()) == nullptr) {
        missing.insert(node->op());
      }
    }
  }
  return std::vector(missing.begin(), missing.end());
}

}  // namespace unified
