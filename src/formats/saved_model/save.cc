// Save of <unified_api/saved_model.h>. A session and Python each have a way of
// their own into the same functions: the graph, and the objects.

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/status.h"
#include "formats/file.h"
#include "formats/folder.h"
#include "formats/saved_model/meta_graph.h"
#include "formats/saved_model/model_files.h"
#include "formats/saved_model/object_graph.h"
#include "formats/saved_model/rewriting.h"
#include "formats/saved_model/saved_parts.h"
#include "formats/saved_model/table_nodes.h"
#include "graph/new_nodes.h"
#include "graph/proto/graph_proto.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"
#include "unified/proto/saved_model.pb.h"
#include "unified_api/checkpoint.h"
#include "unified_api/saved_model.h"

namespace unified {
namespace {

using TensorEntries =
    google::protobuf::RepeatedPtrField<proto::SignatureDef::TensorEntry>;

// TensorFlow's clients expect the index even if it is 0.
std::string FullName(const Port& port) {
  return Cat(port.node->name(), ':', port.index);
}

void AddTensor(const Spec& spec, const std::string& tensor,
               TensorEntries& entries) {
  proto::SignatureDef::TensorEntry& entry = *entries.Add();
  entry.set_key(spec.name);
  proto::TensorInfo& info = *entry.mutable_value();
  info.set_name(tensor);
  info.set_dtype(DTypeToProto(spec.dtype));
  ShapeToProto(spec.shape, *info.mutable_tensor_shape());
}

// Python refuses a function with an attribute that it does not know, and the
// signatures have the names that matter.
void DropResultNames(proto::FunctionDefLibrary& library) {
  const auto holds_names = [](const proto::AttrEntry& entry) {
    return entry.key() == "_user_specified_output_names";
  };
  for (proto::FunctionDef& function : *library.mutable_function()) {
    auto& attrs = *function.mutable_attr();
    const auto found = std::find_if(attrs.begin(), attrs.end(), holds_names);
    if (found != attrs.end()) attrs.erase(found);
  }
}

class GraphWriter {
 public:
  explicit GraphWriter(proto::MetaGraphDef& message) : message_(message) {}

  // `objects` is the value of kObjectGraphKey.
  absl::Status Write(const SavedParts& parts, const Array& objects) && {
    for (const SavedState& state : parts.states) {
      UNIFIED_ASSIGN_OR_RETURN(
          states_.emplace_back(),
          std::visit([&](const auto& s) { return AddState(s); }, state));
    }
    for (const SavedSignature& signature : parts.signatures) {
      UNIFIED_RETURN_IF_ERROR(AddSignature(signature));
    }
    UNIFIED_RETURN_IF_ERROR(AddInitOp());
    UNIFIED_RETURN_IF_ERROR(AddSaver(objects));
    UNIFIED_ASSIGN_OR_RETURN(*message_.mutable_graph_def(),
                             GraphToProto(file_));
    DropResultNames(*message_.mutable_graph_def()->mutable_library());
    return absl::OkStatus();
  }

 private:
  struct Stored {
    const SavedVariable* variable;
    Node* handle;
  };

  Graph& graph() { return file_.graph; }

  absl::StatusOr<Node*> AddHandle(const Spec& spec) {
    // Converters fetch a variable from a session by its shared name.
    const std::string name = graph().UniqueName(spec.name);
    return AddOp(graph(), "VarHandleOp",
                 {.name = name,
                  .attrs = {{"shared_name", name},
                            {"dtype", spec.dtype},
                            {"shape", spec.shape}}});
  }

  absl::StatusOr<Node*> AddRead(Node* handle, std::vector<Node*> after = {}) {
    return AddOp(graph(), "ReadVariableOp",
                 {.name = handle->name() + "/Read/ReadVariableOp",
                  .inputs = {{handle}},
                  .control_inputs = std::move(after),
                  .attrs = {{"dtype", *handle->attrs().Find("dtype")}}});
  }

  absl::StatusOr<Node*> AddAssign(Node* handle, Port value) {
    return AddOp(
        graph(), "AssignVariableOp",
        {.name = handle->name() + "/Assign", .inputs = {{handle}, value}});
  }

  absl::StatusOr<Node*> AddCall(const GraphFunctionPtr& function,
                                Ports inputs) {
    std::vector<DType> dtypes;
    for (const Spec& spec : function->outputs()) dtypes.push_back(spec.dtype);
    const std::string op =
        function->is_stateful() ? "StatefulPartitionedCall" : "PartitionedCall";
    // The objects know it by its name, which no callee may take from it.
    file_.functions.push_back(function);
    return AddOp(
        graph(), op,
        {.name = op,
         .inputs = std::move(inputs),
         .attrs = {{"f", FunctionPtr(function)}, {"Tout", std::move(dtypes)}}});
  }

  absl::StatusOr<Node*> AddStrings(std::string_view name,
                                   const std::vector<std::string>& strings) {
    UNIFIED_ASSIGN_OR_RETURN(Array value, Array::CopyOf<std::string>(
                                              strings, {std::ssize(strings)}));
    return graph().AddConst(graph().UniqueName(name), std::move(value));
  }

  // These give what a signature's function takes for the state.
  absl::StatusOr<Node*> AddState(const SavedVariable& variable) {
    UNIFIED_ASSIGN_OR_RETURN(Node* const handle, AddHandle(variable.spec));
    stored_.push_back({&variable, handle});
    return handle;
  }

  absl::StatusOr<Node*> AddState(const SavedTable& saved) {
    file_.functions.push_back(saved.creator);
    UNIFIED_ASSIGN_OR_RETURN(
        Node* const handle,
        AddTableHandle(graph(), *saved.table, saved.shared_name));
    UNIFIED_ASSIGN_OR_RETURN(initializers_.emplace_back(),
                             AddCall(saved.filler, {{handle}}));
    return handle;
  }

  // Only the init op is fed the path, so a variable keeps it.
  absl::StatusOr<Node*> AddState(const Asset& asset) {
    Node* path = AddParameter(graph(), {kString, {}, "asset_path_initializer"});
    proto::AssetFileDef& def = *message_.add_asset_file_def();
    def.mutable_tensor_info()->set_name(FullName({path}));
    def.set_filename(asset.filename);
    UNIFIED_ASSIGN_OR_RETURN(Node* const handle,
                             AddHandle({kString, {}, "asset_path"}));
    UNIFIED_ASSIGN_OR_RETURN(initializers_.emplace_back(),
                             AddAssign(handle, {path}));
    return AddRead(handle);
  }

  proto::SignatureDef& NewSignature(std::string_view name) {
    proto::MetaGraphDef::SignatureEntry& entry = *message_.add_signature_def();
    entry.set_key(std::string(name));
    return *entry.mutable_value();
  }

  // A session does not read a signature's defaults, so the graph has them too.
  absl::StatusOr<Node*> AddInput(const SavedSignature& signature,
                                 const Spec& spec) {
    const std::string name = AsNodeName(Cat(signature.name, '_', spec.name));
    const auto found = signature.defaults.find(spec.name);
    if (found == signature.defaults.end()) {
      return AddParameter(graph(), {spec.dtype, spec.shape, name});
    }
    const Array& value = found->second;
    if (value.dtype() != spec.dtype || !value.shape().Refines(spec.shape)) {
      return InvalidArgument("signature ", Quoted(signature.name),
                             ": the input ", spec, " has a default of ",
                             value.dtype(), value.shape());
    }
    Node* const constant =
        graph().AddConst(graph().UniqueName(name + "/default"), value);
    return AddOp(graph(), "PlaceholderWithDefault",
                 {.name = name,
                  .inputs = {{constant}},
                  .attrs = {{"shape", spec.shape}}});
  }

  absl::Status AddSignature(const SavedSignature& signature) {
    proto::SignatureDef& def = NewSignature(signature.name);
    def.set_method_name("tensorflow/serving/predict");
    Ports inputs;
    for (const Spec& spec : signature.inputs) {
      UNIFIED_ASSIGN_OR_RETURN(inputs.emplace_back().node,
                               AddInput(signature, spec));
      AddTensor(spec, FullName(inputs.back()), *def.mutable_inputs());
    }
    for (const auto& [key, value] : signature.defaults) {
      proto::SignatureDef::DefaultEntry& entry = *def.add_defaults();
      entry.set_key(key);
      ArrayToProto(value, *entry.mutable_value());
    }
    for (const int state : signature.states) inputs.push_back({states_[state]});
    UNIFIED_ASSIGN_OR_RETURN(Node* const call,
                             AddCall(signature.function, std::move(inputs)));
    for (int i = 0; const Spec& spec : signature.outputs) {
      AddTensor(spec, FullName({call, i++}), *def.mutable_outputs());
    }
    return absl::OkStatus();
  }

  absl::Status AddInitOp() {
    UNIFIED_ASSIGN_OR_RETURN(
        const Node* const init,
        AddOp(graph(), "NoOp",
              {.name = "init", .control_inputs = std::move(initializers_)}));
    AddTensor({.name = std::string(kInitSignature)}, init->name(),
              *NewSignature(kInitSignature).mutable_outputs());
    return absl::OkStatus();
  }

  // The path, the keys and the slices, as both checkpoint ops take them.
  absl::StatusOr<Ports> AddEntries(Node* path, bool with_objects) {
    std::vector<std::string> keys;
    for (const Stored& stored : stored_) keys.push_back(stored.variable->key);
    if (with_objects) keys.emplace_back(kObjectGraphKey);
    UNIFIED_ASSIGN_OR_RETURN(Node* const names, AddStrings("save/keys", keys));
    UNIFIED_ASSIGN_OR_RETURN(
        Node* const slices,
        AddStrings("save/slices", std::vector<std::string>(keys.size())));
    return Ports{{path}, {names}, {slices}};
  }

  absl::StatusOr<Node*> AddSaveOp(Node* path, const Array& objects) {
    UNIFIED_ASSIGN_OR_RETURN(Ports inputs,
                             AddEntries(path, /*with_objects=*/true));
    for (const Stored& stored : stored_) {
      UNIFIED_ASSIGN_OR_RETURN(inputs.emplace_back().node,
                               AddRead(stored.handle));
    }
    inputs.push_back(
        {graph().AddConst(graph().UniqueName("save/objects"), objects)});
    UNIFIED_ASSIGN_OR_RETURN(
        Node* const save,
        AddOp(graph(), "SaveV2",
              {.name = "save/SaveV2", .inputs = std::move(inputs)}));
    return AddOp(
        graph(), "Identity",
        {.name = "save/done", .inputs = {{path}}, .control_inputs = {save}});
  }

  absl::StatusOr<Node*> AddRestoreOp(Node* path) {
    // Without variables it reads the objects, as something must take the path.
    const bool with_objects = stored_.empty();
    UNIFIED_ASSIGN_OR_RETURN(Ports inputs, AddEntries(path, with_objects));
    std::vector<DType> dtypes;
    for (const Stored& stored : stored_) {
      dtypes.push_back(stored.variable->spec.dtype);
    }
    if (with_objects) dtypes.push_back(kString);
    UNIFIED_ASSIGN_OR_RETURN(Node* const values,
                             AddOp(graph(), "RestoreV2",
                                   {.name = "save/RestoreV2",
                                    .inputs = std::move(inputs),
                                    .attrs = {{"dtypes", std::move(dtypes)}}}));
    std::vector<Node*> steps = {values};
    for (int i = 0; const Stored& stored : stored_) {
      UNIFIED_ASSIGN_OR_RETURN(steps.emplace_back(),
                               AddAssign(stored.handle, {values, i++}));
    }
    return AddOp(
        graph(), "NoOp",
        {.name = "save/restore_all", .control_inputs = std::move(steps)});
  }

  absl::Status AddSaver(const Array& objects) {
    Node* path = AddParameter(graph(), {kString, {}, "saver_filename"});
    UNIFIED_ASSIGN_OR_RETURN(Node* const save, AddSaveOp(path, objects));
    UNIFIED_ASSIGN_OR_RETURN(const Node* const restore, AddRestoreOp(path));
    proto::SaverDef& saver = *message_.mutable_saver_def();
    saver.set_filename_tensor_name(FullName({path}));
    saver.set_save_tensor_name(FullName({save}));
    saver.set_restore_op_name(restore->name());
    saver.set_version(proto::SaverDef::V2);
    return absl::OkStatus();
  }

  proto::MetaGraphDef& message_;
  GraphFile file_;
  std::vector<Node*> states_;
  std::vector<Stored> stored_;
  std::vector<Node*> initializers_;
};

absl::Status CopyAsset(const Asset& asset, const std::string& folder) {
  const auto path =
      std::filesystem::path(folder) / kAssetsFolder / asset.filename;
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                           ReadRegularFile(asset.path));
  UNIFIED_RETURN_IF_ERROR(MakeFolders(path.parent_path()));
  return WriteFile(path, bytes);
}

absl::Status WriteStates(const SavedParts& parts, Array objects,
                         const std::string& folder) {
  NamedArrays arrays;
  arrays.emplace_back(kObjectGraphKey, std::move(objects));
  for (const SavedState& state : parts.states) {
    if (const auto* variable = std::get_if<SavedVariable>(&state)) {
      arrays.emplace_back(variable->key, variable->value);
    } else if (const auto* asset = std::get_if<Asset>(&state)) {
      UNIFIED_RETURN_IF_ERROR(CopyAsset(*asset, folder));
    }
  }
  return SaveCheckpoint(Cat(folder, '/', kVariablesPrefix), arrays);
}

// Sets `objects` to the value of kObjectGraphKey.
absl::StatusOr<std::string> Serialize(const SavedParts& parts, const Tags& tags,
                                      Array& objects) {
  if (tags.empty()) return InvalidArgument("a SavedModel needs a tag");
  proto::SavedModel model;
  model.set_saved_model_schema_version(1);
  proto::MetaGraphDef& message = *model.add_meta_graphs();
  for (const std::string& tag : tags) {
    message.mutable_meta_info_def()->add_tags(tag);
  }
  UNIFIED_ASSIGN_OR_RETURN(
      objects,
      StringScalar(WriteObjects(parts, *message.mutable_object_graph_def())));
  UNIFIED_RETURN_IF_ERROR(GraphWriter(message).Write(parts, objects));
  return SerializeMessage(model);
}

}  // namespace

void Save(const std::string& folder, const NamedFunctions& signatures,
          const SaveOptions& options) {
  const absl::StatusOr<SavedParts> parts = CollectParts(signatures, options);
  OrThrow(WhileWriting(folder, parts.status()));
  Array objects;
  const absl::StatusOr<std::string> bytes =
      Serialize(*parts, options.tags, objects);
  OrThrow(WhileWriting(folder, bytes.status()));
  const auto fill = [&](const std::string& fresh) {
    UNIFIED_RETURN_IF_ERROR(WriteStates(*parts, objects, fresh));
    return WriteFile(Cat(fresh, '/', kBinaryModelFile), *bytes);
  };
  OrThrow(WriteFolder(folder, {kBinaryModelFile, kTextModelFile}, fill,
                      {"fingerprint.pb", "variables/variables."}));
}

}  // namespace unified
