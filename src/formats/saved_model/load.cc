// Load and SavedModel of <unified_api/saved_model.h>.

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/access.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "expr/signature_extras.h"
#include "formats/file.h"
#include "formats/saved_model/assets.h"
#include "formats/saved_model/cutting.h"
#include "formats/saved_model/meta_graph.h"
#include "formats/saved_model/model_files.h"
#include "formats/saved_model/resources.h"
#include "formats/saved_model/rewriting.h"
#include "graph/new_nodes.h"
#include "graph/refresh_shapes.h"
#include "unified_api/eager_context.h"
#include "unified_api/limits.h"
#include "unified_api/saved_model.h"

namespace unified {
namespace {

// Control flow can hide a shape from inference that the model's writer knew.
absl::Status DeclareResultShapes(const SignatureInfo& signature,
                                 FunctionBody& body) {
  auto output = signature.outputs.begin();
  for (auto& [name, port] : body.results) {
    // Outputs that name a node without a value have no result.
    while (output->spec.name != name) ++output;
    const Shape& declared = output++->spec.shape;
    const absl::StatusOr<Shape> shape =
        MergeShapes(port.info().shape, declared);
    if (!shape.ok() || *shape == port.info().shape ||
        port.info().dtype == DType::kInvalid) {
      continue;
    }
    UNIFIED_ASSIGN_OR_RETURN(
        Node* const identity,
        AddOp(body.graph, "Identity", {.name = "output", .inputs = {port}}));
    identity->mutable_outputs()[0].shape = *shape;
    port = {identity};
  }
  return absl::OkStatus();
}

const VariableState& StateOf(const Handle& handle) {
  return *Object::In<VariableState>(
      static_cast<const EagerTensor&>(*handle).array());
}

}  // namespace

class LoadedModel {
 public:
  LoadedModel(MetaGraph meta, std::unique_ptr<EagerContext> context)
      : meta_(std::move(meta)),
        context_(std::move(context)),
        resources_(*context_) {}

  const MetaGraph& meta() const { return meta_; }
  // As in meta().
  const std::vector<Variable>& variables() const { return variables_; }

  absl::Status Start() {
    NoteAssets(meta_);
    std::vector<Handle> handles;
    for (const VariableInfo& info : meta_.variables) {
      handles.push_back(resources_.VariableOf(*info.node, info.spec));
    }
    const auto bind = [&](GraphFunctionPtr step) {
      return Bind(std::move(step), nullptr);
    };
    UNIFIED_ASSIGN_OR_RETURN(const bool restored,
                             RestoreAndInitialize(meta_, *context_, bind));
    for (const Handle& handle : handles) {
      Spec spec = StateOf(handle).declared();
      const absl::StatusOr<Array> value = StateOf(handle).Read();
      UNIFIED_RETURN_IF_ERROR(WhileReading(
          meta_.files->path(), CheckRestored(spec, value, restored)));
      variables_.push_back(
          Variable::FromHandle(Tensor(handle), std::move(spec)));
    }
    return absl::OkStatus();
  }

  // Made on first use: models have signatures that few people want.
  absl::StatusOr<GraphFunctionPtr> FunctionOf(const SignatureInfo& signature) {
    const std::lock_guard lock(mutex_);
    GraphFunctionPtr& function = functions_[signature.name];
    if (function != nullptr) return function;
    const absl::StatusOr<GraphFunctionPtr> made = Make(signature);
    UNIFIED_RETURN_IF_ERROR(
        Annotate(made.status(), "signature " + Quoted(signature.name)));
    return function = *made;
  }

  absl::StatusOr<GraphFunctionPtr> FunctionOf(const ImportOptions& options) {
    UNIFIED_ASSIGN_OR_RETURN(const SignatureInfo signature,
                             SignatureFor(meta_, options));
    const std::lock_guard lock(mutex_);
    return Make(signature);
  }

 private:
  absl::Status CheckRestored(const Spec& declared,
                             const absl::StatusOr<Array>& value,
                             bool restored) const {
    if (value.ok() && !value->shape().Refines(declared.shape)) {
      return InvalidArgument("the checkpoint gives the shape ", value->shape(),
                             " to the variable ", declared);
    }
    // A MetaGraph may come before its first checkpoint.
    if (value.ok() || restored || !meta_.files->is_saved_model()) {
      return absl::OkStatus();
    }
    return NotFound("the variable ", Quoted(declared.name), " has no value, ",
                    "since the model lacks ",
                    meta_.saver ? Cat(kVariablesPrefix, ".index") : "a saver");
  }

  absl::StatusOr<GraphFunctionPtr> Make(const SignatureInfo& signature) {
    UNIFIED_ASSIGN_OR_RETURN(auto cut, CutSignature(meta_, signature));
    return Bind(std::move(cut), &signature);
  }

  absl::StatusOr<GraphFunctionPtr> Bind(GraphFunctionPtr function,
                                        const SignatureInfo* signature) {
    UNIFIED_ASSIGN_OR_RETURN(FunctionBody body, FlatBody(std::move(function)));
    UNIFIED_ASSIGN_OR_RETURN(body, resources_.Bind(body));
    if (signature != nullptr) {
      // The file's functions did not know what their handles hold.
      RefreshShapes(body.graph);
      UNIFIED_RETURN_IF_ERROR(DeclareResultShapes(*signature, body));
    }
    return std::make_shared<const GraphFunction>(std::move(body));
  }

  const MetaGraph meta_;
  const std::unique_ptr<EagerContext> context_;
  std::vector<Variable> variables_;
  std::mutex mutex_;
  ModelResources resources_;
  std::map<std::string, GraphFunctionPtr> functions_;
};

namespace {

Function PublicFunction(LoadedModel& model, const SignatureInfo& signature) {
  internal::SignatureExtras extras = {.files = model.meta().files};
  for (const SignatureTensor& input : signature.inputs) {
    if (input.default_value.has_value()) {
      extras.defaults.emplace(input.spec.name, input.default_value);
    }
  }
  return internal::WithExtras(OrThrow(model.FunctionOf(signature)),
                              std::move(extras));
}

}  // namespace

SavedModel::SavedModel(std::shared_ptr<LoadedModel> model)
    : model_(std::move(model)) {}

Function SavedModel::signature(std::string_view name) const {
  return PublicFunction(*model_, *OrThrow(model_->meta().FindSignature(name)));
}

NamedFunctions SavedModel::signatures() const {
  NamedFunctions functions;
  for (const SignatureInfo& info : model_->meta().signatures) {
    functions.emplace_back(info.name, PublicFunction(*model_, info));
  }
  return functions;
}

Function SavedModel::function(const ImportOptions& options) const {
  return internal::WithExtras(OrThrow(model_->FunctionOf(options)),
                              {.files = model_->meta().files});
}

std::vector<Variable> SavedModel::variables() const {
  return model_->variables();
}

std::vector<Variable> SavedModel::trainable_variables() const {
  std::vector<Variable> trainable;
  for (size_t i = 0; const VariableInfo& info : model_->meta().variables) {
    if (info.trainable) trainable.push_back(model_->variables()[i]);
    ++i;
  }
  return trainable;
}

Variable SavedModel::variable(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Variable& variable : model_->variables()) {
    // TensorFlow's Python shows a name with ":0".
    if (name == variable.name() || name == variable.name() + ":0") {
      return variable;
    }
    names.push_back(variable.name());
  }
  internal::Throw(NoSuch("variable", name, names));
}

absl::StatusOr<SavedModel> StartModel(MetaGraph meta) {
  UNIFIED_ASSIGN_OR_RETURN(
      auto context,
      EagerContext::Create({.threads = 1, .limits = Limits::Current()}));
  auto model =
      std::make_shared<LoadedModel>(std::move(meta), std::move(context));
  UNIFIED_RETURN_IF_ERROR(model->Start());
  return internal::Access::Make<SavedModel>(std::move(model));
}

SavedModel Load(const std::string& path, const LoadOptions& options) {
  return OrThrow(StartModel(OrThrow(ReadMetaGraph(path, options))));
}

SavedModel LoadFromMemory(const FilesInMemory& files,
                          const LoadOptions& options) {
  return OrThrow(StartModel(OrThrow(ReadMetaGraph(files, options))));
}

}  // namespace unified
