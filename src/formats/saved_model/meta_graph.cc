#include "formats/saved_model/meta_graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/dtypes.h"
#include "core/file_access.h"
#include "core/shapes.h"
#include "core/status.h"
#include "formats/file.h"
#include "formats/saved_model/meta_graph_parts.h"
#include "formats/saved_model/model_files.h"
#include "formats/saved_model/rewriting.h"
#include "graph/node_linker.h"
#include "graph/proto/graph_proto.h"
#include "graph/proto/message.h"
#include "graph/proto/node_proto.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

// Its output is a node that runs one step of training.
constexpr std::string_view kTrainSignature = "__saved_model_train_op";

// The values of a map in the order of their keys. Of two with one key, the
// later counts.
template <typename Entries>
auto ByKey(const Entries& entries) {
  std::map<std::string, decltype(&entries[0].value())> values;
  for (const auto& entry : entries) values[entry.key()] = &entry.value();
  return values;
}

Tags TagsOf(const proto::MetaGraphDef& message) {
  const auto& tags = message.meta_info_def().tags();
  return {tags.begin(), tags.end()};
}

std::string Spell(Tags tags) {
  for (std::string& tag : tags) tag = Quoted(tag);
  return Cat('{', Join(tags), '}');
}

absl::StatusOr<proto::MetaGraphDef*> ChooseGraph(
    proto::SavedModel& graphs, const std::optional<Tags>& tags) {
  if (!tags && graphs.meta_graphs_size() == 1) {
    return graphs.mutable_meta_graphs(0);
  }
  const auto as_set = [](const Tags& list) {
    return std::set<std::string>(list.begin(), list.end());
  };
  const Tags wanted = tags.value_or(Tags{"serve"});
  std::vector<std::string> choices;
  for (proto::MetaGraphDef& message : *graphs.mutable_meta_graphs()) {
    if (as_set(TagsOf(message)) == as_set(wanted)) return &message;
    choices.push_back(Spell(TagsOf(message)));
  }
  return NotFound("the model has no graph with the tags ", Spell(wanted),
                  "; it has ", Join(choices, " and "));
}

class SignatureReader {
 public:
  explicit SignatureReader(MetaGraph& meta)
      : meta_(meta), linker_(meta.graph.graph) {}

  absl::StatusOr<SignatureInfo> Read(const std::string& name,
                                     const proto::SignatureDef& def) {
    SignatureInfo info{.name = name, .method = def.method_name()};
    info.inputs = ReadAll(def.inputs());
    info.outputs = ReadAll(def.outputs());
    const auto defaults = ByKey(def.defaults());
    for (SignatureTensor& input : info.inputs) {
      const auto found = defaults.find(input.spec.name);
      if (found == defaults.end()) continue;
      UNIFIED_ASSIGN_OR_RETURN(input.default_value,
                               ArrayFromProto(*found->second));
      FedPaths::Exclude(input.default_value);
    }
    return info;
  }

  // A node of an unknown op has only the outputs that something names.
  absl::StatusOr<Port> Declare(const std::string& tensor) {
    const TensorName name = TensorName::Parse(tensor);
    Ports ignored;
    if (name.index != TensorName::kControl) {
      linker_.Resolve({std::string(name.node), name.index}, ignored)
          .IgnoreError();
    }
    return meta_.FindTensor(tensor);
  }

 private:
  template <typename Entries>
  std::vector<SignatureTensor> ReadAll(const Entries& entries) {
    tensors_.clear();
    for (const auto& [key, info] : ByKey(entries)) Split(key, *info);
    std::ranges::sort(tensors_, {},
                      [](const auto& t) -> const auto& { return t.spec.name; });
    return std::move(tensors_);
  }

  // The parser has limited how deep components nest.
  void Split(const std::string& key, const proto::TensorInfo& info) {
    const DType dtype = DTypeFromProto(info.dtype());
    if (info.has_coo_sparse()) {
      const proto::TensorInfo::CooSparse& parts = info.coo_sparse();
      Add({kInt64, {kAny, kAny}, key + "/indices"},
          parts.indices_tensor_name());
      Add({dtype, {kAny}, key + "/values"}, parts.values_tensor_name());
      Add({kInt64, {kAny}, key + "/dense_shape"},
          parts.dense_shape_tensor_name());
    } else if (info.has_composite_tensor()) {
      for (int i = 0; const auto& part : info.composite_tensor().components()) {
        Split(Cat(key, '/', i++), part);
      }
    } else {
      Add({dtype,
           info.has_tensor_shape()
               ? ShapeFromProto(info.tensor_shape()).value_or(Shape::Unknown())
               : Shape::Unknown(),
           key},
          info.name());
    }
  }

  // Where the signature and the graph disagree, the graph is right. A tensor
  // that is not there is an error only for those who use the signature.
  void Add(Spec spec, const std::string& tensor) {
    if (const absl::StatusOr<Port> port = Declare(tensor); port.ok()) {
      const TensorInfo& known = port->info();
      if (known.dtype != DType::kInvalid) spec.dtype = known.dtype;
      spec.shape = MergeShapes(spec.shape, known.shape).value_or(known.shape);
    }
    spec.dtype = WithoutRef(spec.dtype);
    tensors_.push_back({std::move(spec), tensor});
  }

  MetaGraph& meta_;
  NodeLinker linker_;
  std::vector<SignatureTensor> tensors_;
};

absl::StatusOr<std::vector<AssetInfo>> ReadAssets(
    const proto::MetaGraphDef& message) {
  auto defs = message.asset_file_def();
  if (defs.empty()) {
    for (const proto::Any& item :
         CollectionOf(message, "saved_model_assets").any_list().value()) {
      UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(item.value(), *defs.Add()));
    }
  }
  std::vector<AssetInfo> assets;
  for (const proto::AssetFileDef& def : defs) {
    UNIFIED_RETURN_IF_ERROR(CheckAssetName(def.filename()));
    assets.push_back({def.tensor_info().name(), def.filename()});
  }
  return assets;
}

std::vector<std::string> ReadInitNodes(const proto::MetaGraphDef& message,
                                       bool is_saved_model) {
  for (const auto& signature : message.signature_def()) {
    if (signature.key() != kInitSignature) continue;
    for (const auto& output : signature.value().outputs()) {
      if (output.key() == kInitSignature) return {output.value().name()};
    }
  }
  std::vector<std::string_view> collections = {
      "saved_model_main_op", "legacy_init_op", "serving_init_op"};
  // A MetaGraph's user would have to run these before anything else.
  if (!is_saved_model) collections.emplace_back("table_initializer");
  for (const std::string_view name : collections) {
    const auto& nodes = CollectionOf(message, name).node_list().value();
    if (!nodes.empty()) return {nodes.begin(), nodes.end()};
  }
  return {};
}

absl::Status ReadParts(const proto::MetaGraphDef& message, MetaGraph& meta) {
  meta.tags = TagsOf(message);
  meta.writer_version = message.meta_info_def().tensorflow_version();
  UNIFIED_ASSIGN_OR_RETURN(meta.assets, ReadAssets(message));
  meta.init_nodes = ReadInitNodes(message, meta.files->is_saved_model());
  SignatureReader reader(meta);
  for (const auto& [name, def] : ByKey(message.signature_def())) {
    if (name == kInitSignature || name == kTrainSignature) continue;
    absl::StatusOr<SignatureInfo> info = reader.Read(name, *def);
    UNIFIED_RETURN_IF_ERROR(
        Annotate(info.status(), "signature " + Quoted(name)));
    meta.signatures.push_back(*std::move(info));
  }
  if (const proto::SaverDef& saver = message.saver_def();
      !saver.restore_op_name().empty()) {
    meta.saver = {saver.filename_tensor_name(), saver.restore_op_name()};
  }
  meta.variables = ListVariables(message, meta);
  return absl::OkStatus();
}

absl::Status ReadChosen(proto::SavedModel& graphs, const LoadOptions& options,
                        std::string* bytes, MetaGraph& meta) {
  UNIFIED_ASSIGN_OR_RETURN(proto::MetaGraphDef* const message,
                           ChooseGraph(graphs, options.tags));
  UNIFIED_RETURN_IF_ERROR(UpgradeSessionBundle(*message));
  if (bytes != nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(*bytes, SerializeMessage(*message));
  }
  std::optional<LoadingFrom> origin;
  if (!meta.files->folder().empty()) origin.emplace(meta.files->folder());
  UNIFIED_ASSIGN_OR_RETURN(
      meta.graph, GraphFromProto(std::move(*message->mutable_graph_def())));
  return ReadParts(*message, meta);
}

absl::StatusOr<MetaGraph> ReadFrom(std::shared_ptr<const ModelFiles> files,
                                   const LoadOptions& options,
                                   std::string* bytes) {
  proto::SavedModel graphs;
  UNIFIED_RETURN_IF_ERROR(files->ReadGraphs(graphs));
  MetaGraph meta{.files = std::move(files)};
  UNIFIED_RETURN_IF_ERROR(WhileReading(
      meta.files->path(), ReadChosen(graphs, options, bytes, meta)));
  return meta;
}

}  // namespace

const proto::CollectionDef& CollectionOf(const proto::MetaGraphDef& message,
                                         std::string_view name) {
  const proto::CollectionDef* found = &proto::CollectionDef::default_instance();
  for (const auto& entry : message.collection_def()) {
    if (entry.key() == name) found = &entry.value();
  }
  return *found;
}

absl::StatusOr<const SignatureInfo*> MetaGraph::FindSignature(
    std::string_view name) const {
  if (name.empty() && signatures.size() == 1) return signatures.data();
  if (name.empty()) name = kDefaultSignature;
  std::vector<std::string_view> names;
  for (const SignatureInfo& signature : signatures) {
    if (signature.name == name) return &signature;
    names.push_back(signature.name);
  }
  return NoSuch("signature", name, names);
}

absl::StatusOr<Node*> MetaGraph::FindNode(std::string_view name) const {
  if (Node* node = graph.graph.Find(TensorName::Parse(name).node)) return node;
  return NotFound("the graph has no node ", Quoted(name));
}

absl::StatusOr<Port> MetaGraph::FindTensor(std::string_view name) const {
  UNIFIED_ASSIGN_OR_RETURN(Node* const node, FindNode(name));
  const int index = TensorName::Parse(name).index;
  if (index >= 0 && index < node->num_outputs()) return Port{node, index};
  return NotFound("the graph has no tensor ", Quoted(name), ": its node has ",
                  Count(node->num_outputs(), "output"));
}

absl::StatusOr<std::vector<Tags>> ListTags(const std::string& path) {
  UNIFIED_ASSIGN_OR_RETURN(const auto files, ModelFiles::Open(path, ""));
  proto::SavedModel graphs;
  UNIFIED_RETURN_IF_ERROR(files->ReadGraphs(graphs));
  std::vector<Tags> tags;
  for (const auto& message : graphs.meta_graphs()) {
    tags.push_back(TagsOf(message));
  }
  return tags;
}

absl::StatusOr<MetaGraph> ReadMetaGraph(const std::string& path,
                                        const LoadOptions& options,
                                        std::string* bytes) {
  UNIFIED_ASSIGN_OR_RETURN(auto files,
                           ModelFiles::Open(path, options.checkpoint));
  return ReadFrom(std::move(files), options, bytes);
}

absl::StatusOr<MetaGraph> ReadMetaGraph(const FilesInMemory& given,
                                        const LoadOptions& options) {
  UNIFIED_ASSIGN_OR_RETURN(auto files,
                           ModelFiles::InMemory(given, options.checkpoint));
  return ReadFrom(std::move(files), options, nullptr);
}

}  // namespace unified
