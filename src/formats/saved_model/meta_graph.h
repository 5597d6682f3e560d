// What a SavedModel, a MetaGraph or a session bundle holds. Nothing here runs
// an op or reads a variable's value.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_META_GRAPH_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_META_GRAPH_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/graph_def.h"
#include "unified_api/array.h"
#include "unified_api/saved_model.h"
#include "unified_api/shape.h"

namespace unified {

class ModelFiles;

using Tags = std::vector<std::string>;

inline constexpr std::string_view kDefaultSignature = "serving_default";
// Its one output, of the same name, is the init op.
inline constexpr std::string_view kInitSignature = "__saved_model_init_op";

// An input or an output. A sparse or composite one is split into several.
struct SignatureTensor {
  // The name is the signature's key.
  Spec spec;
  // As in "StatefulPartitionedCall:0". An output may name a node without any.
  std::string tensor;
  // Empty unless it is an input that may be left out.
  Array default_value = {};
};

struct SignatureInfo {
  std::string name;
  std::string method = {};
  // Both in the order of their keys.
  std::vector<SignatureTensor> inputs = {};
  std::vector<SignatureTensor> outputs = {};
};

struct VariableInfo {
  // The name is distinct, and the one that the model's author knows.
  Spec spec;
  // Its VarHandleOp, VariableV2 or Variable.
  Node* node = nullptr;
  bool trainable = false;
};

struct AssetInfo {
  // The string tensor that is fed the file's path.
  std::string tensor;
  // Below the folder "assets", which it cannot leave.
  std::string filename;
};

struct SaverInfo {
  // The string tensor that is fed the checkpoint's path.
  std::string path_tensor;
  std::string restore_node;
};

struct MetaGraph {
  // The one of that name. With the empty name, the default or the only one.
  absl::StatusOr<const SignatureInfo*> FindSignature(
      std::string_view name) const;
  // The output that "node" or "node:index" names.
  absl::StatusOr<Port> FindTensor(std::string_view name) const;
  absl::StatusOr<Node*> FindNode(std::string_view name) const;

  Tags tags = {};
  // The version of TensorFlow that wrote it, if that is noted.
  std::string writer_version = {};
  GraphFile graph = {};
  // These two in the order of their names.
  std::vector<SignatureInfo> signatures = {};
  std::vector<VariableInfo> variables = {};
  std::vector<AssetInfo> assets = {};
  std::optional<SaverInfo> saver = {};
  // What to run after restoring.
  std::vector<std::string> init_nodes = {};
  std::shared_ptr<const ModelFiles> files = nullptr;
};

// Whether Load is the one to read `path`, going by the content.
bool HoldsMetaGraph(const std::string& path);

// The tags of each graph in what Load takes.
absl::StatusOr<std::vector<Tags>> ListTags(const std::string& path);

// Sets `bytes`, unless it is null, to the binary MetaGraphDef.
absl::StatusOr<MetaGraph> ReadMetaGraph(const std::string& path,
                                        const LoadOptions& options = {},
                                        std::string* bytes = nullptr);
absl::StatusOr<MetaGraph> ReadMetaGraph(const FilesInMemory& given,
                                        const LoadOptions& options = {});

// The ops, sorted, that this library lacks and that loading the model and
// calling `signature` may run. With null, those of loading alone.
absl::StatusOr<std::vector<std::string>> UnsupportedOps(
    const MetaGraph& meta, const SignatureInfo* signature);

// What Load does after reading.
absl::StatusOr<SavedModel> StartModel(MetaGraph meta);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_META_GRAPH_H_
