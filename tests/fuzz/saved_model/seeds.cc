#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/saved_model/expanded_any.h"
#include "graph/graph_def.h"
#include "graph/proto/message.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/graph_seeds.h"
#include "tests/fuzz/saved_model/model_folder.h"
#include "unified/proto/saved_model.pb.h"
#include "unified_api/checkpoint.h"
#include "unified_api/runtime.h"
#include "unified_api/saved_model.h"

namespace unified::fuzz {
namespace {

constexpr std::string_view kSaver = R"(
  saver_def { filename_tensor_name: 'path:0' restore_op_name: 'restore' }
  collection_def { key: 'variables' value { node_list { value: 'w' } } }
  collection_def { key: 'trainable_variables'
                   value { bytes_list { value: '\n\003w:0' } } })";

constexpr std::string_view kSignatures = R"(
  signature_def { key: 'serving_default' value {
    inputs { key: 'in' value { name: 'x:0' tensor_shape { dim { size: -1 } } } }
    inputs { key: 'text' value { name: 'text:0' dtype: DT_STRING } }
    defaults { key: 'text' value { dtype: DT_STRING string_val: 'b' } }
    outputs { key: 'out' value { name: 'y:0' } }
    outputs { key: 'id' value { name: 'id:0' } } } }
  signature_def { key: 'train' value {
    inputs { key: 'in' value { composite_tensor { components { name: 'x' } } } }
    outputs { key: 'step' value { name: 'step' } }
    outputs { key: 's' value { dtype: DT_FLOAT coo_sparse {
      values_tensor_name: 'y' indices_tensor_name: 'none'
      dense_shape_tensor_name: 'none' } } } } }
  collection_def { key: 'legacy_init_op' value { node_list { value: 'fill' } } }
  collection_def { key: 'saved_model_assets' value { any_list { value {
    [type.googleapis.com/tensorflow.AssetFileDef] {
      tensor_info { name: 'file:0' } filename: 'words.txt' } } } } })";

constexpr std::string_view kBundle = R"(
  collection_def { key: 'serving_init_op' value { node_list { value: 'fill' } } }
  collection_def { key: 'serving_assets' value { any_list { value {
    [type.googleapis.com/tensorflow.serving.AssetFile] {
      tensor_binding { tensor_name: 'file:0' } filename: 'words.txt' } } } } }
  collection_def { key: 'serving_signatures' value { any_list { value {
    [type.googleapis.com/tensorflow.serving.Signatures] {
      default_signature { classification_signature {
        input { tensor_name: 'text:0' } classes { tensor_name: 'id:0' } } }
      named_signatures { key: 'inputs' value { generic_signature {
        map { key: 'in' value { tensor_name: 'x:0' } } } } }
      named_signatures { key: 'outputs' value { generic_signature {
        map { key: 'out' value { tensor_name: 'y:0' } } } } } } } } } })";

// A variable with its saver, and a table that an asset fills. `version` is
// that of the table's ops.
std::string OldMetaGraph(const std::string& version, std::string_view rest) {
  const Lines lines = {
      InputLine("x", kFloat),
      InputLine("text", kString),
      VariableLine("w", kFloat),
      {"y", "Mul", {"w", "x"}},
      {"step", "AssignAdd", {"w", "w"}},
      ConstLine("path", Constant("model")),
      ConstLine("keys", Constant({"w"})),
      ConstLine("slices", Constant({""})),
      {"values",
       "RestoreV2",
       {"path", "keys", "slices"},
       {{"dtypes", std::vector{kFloat}}}},
      {"restore", "Assign", {"w", "values"}},
      ConstLine("file", Constant("words.txt")),
      ConstLine("none", Constant(-1, kInt64)),
      {"table",
       "HashTable" + version,
       {},
       {{"key_dtype", kString}, {"value_dtype", kInt64}}},
      {"fill",
       "InitializeTableFromTextFile" + version,
       {"table", "file"},
       {{"key_index", -2}, {"value_index", -1}}},
      {"id", "LookupTableFind" + version, {"table", "text", "none"}}};
  return Cat("meta_info_def { tags: 'serve' } graph_def {",
             OrThrow(SerializeGraphDef(GraphOf(lines), Encoding::kText)), "}",
             kSaver, rest);
}

template <typename M>
std::string Binary(std::string_view text) {
  M message;
  OrThrow(ParseTextMessage(OrThrow(PackExpandedAnys(text)), message));
  return message.SerializeAsString();
}

class SeedWriter {
 public:
  std::vector<std::string> Write() && {
    const std::vector<Function> traced = TracedSeeds();
    for (const Function& function : traced) {
      AddSaved({{"serving_default", function}});
    }
    AddSaved({{"read", traced[0]}, {"write", traced[1]}});

    const std::string model =
        Cat("meta_graphs {", OldMetaGraph("V2", kSignatures), "}");
    AddOld("saved_model.pbtxt", model, "variables/variables");
    // Saved again, it keeps its asset as TensorFlow 2 does.
    AddSaved(Load(folder_).signatures());
    AddOld(
        "saved_model.pb",
        Binary<proto::SavedModel>(Cat(
            "meta_graphs {", OldMetaGraph("", kSignatures), "} meta_graphs {",
            "meta_info_def { tags: 'train' } graph_def {} }")),
        "variables/variables");
    for (const std::string_view rest : {kBundle, std::string_view()}) {
      AddOld("export.meta", Binary<proto::MetaGraphDef>(OldMetaGraph("", rest)),
             "export");
    }
    return std::move(seeds_);
  }

 private:
  void AddSaved(const NamedFunctions& signatures) {
    const std::string saved = ScratchFolder() + "/saved";
    Save(saved, signatures);
    seeds_.push_back(Packed(ReadFolder(saved)));
  }

  void AddOld(const std::string& name, const std::string& bytes,
              std::string_view checkpoint) {
    PutFolder({{name, bytes}, {"assets/words.txt", "a\nb\n"}}, folder_);
    OrThrow(SaveCheckpoint(Cat(folder_, '/', checkpoint),
                           {{"w", Constant(3.0F).array()}}));
    seeds_.push_back(Packed(ReadFolder(folder_)));
  }

  const Runtime runtime_;
  const std::string folder_ = ScratchFolder() + "/model";
  std::vector<std::string> seeds_;
};

}  // namespace

std::vector<std::string> Seeds() { return SeedWriter().Write(); }

}  // namespace unified::fuzz
