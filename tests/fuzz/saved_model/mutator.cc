// Changes one file of a model's folder, mostly as the message that it holds.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "formats/saved_model/expanded_any.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/graph_mutator.h"
#include "tests/fuzz/graph_values.h"
#include "tests/fuzz/saved_model/model_folder.h"
#include "tests/fuzz/wire_mutator.h"
#include "unified/proto/saved_model.pb.h"
#include "unified_api/checkpoint.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

std::string AnyTensorName(const proto::GraphDef& graph, Dice& dice) {
  const std::string node =
      graph.node().empty() ? "x" : dice.Among(graph.node()).name();
  return dice.OneIn(16) ? "^" + node
                        : node + dice.OneOf({":0", ":0", "", ":1"});
}

void MutateSignature(proto::MetaGraphDef& meta, Dice& dice) {
  if (meta.signature_def().empty() || dice.OneIn(8)) {
    meta.add_signature_def()->set_key(
        dice.OneOf({"serving_default", "other", "", "__saved_model_init_op"}));
  }
  proto::SignatureDef& signature =
      *dice.Among(*meta.mutable_signature_def()).mutable_value();
  auto& tensors = dice.OneIn(2) ? *signature.mutable_inputs()
                                : *signature.mutable_outputs();
  const bool is_new = tensors.empty() || dice.OneIn(2);
  auto& entry = is_new ? *tensors.Add() : dice.Among(tensors);
  if (is_new) {
    entry.set_key(dice.OneOf(
        {"x", "y", "a/0", "a", "A", "a:b", "", "__saved_model_init_op"}));
  }
  proto::TensorInfo& info = *entry.mutable_value();
  switch (is_new ? 0 : dice.Below(4)) {
    case 0:
      return info.set_name(AnyTensorName(meta.graph_def(), dice));
    case 1:
      return info.set_dtype(DTypeToProto(AnyDType(dice)));
    case 2: {
      const Shape old = ShapeFromProto(info.tensor_shape()).value_or(Shape());
      info.clear_tensor_shape();
      return ShapeToProto(ShapeNear(old, dice), *info.mutable_tensor_shape());
    }
    default:
      auto& fallback = *signature.add_defaults();
      fallback.set_key(entry.key());
      ArrayToProto(
          SmallValues(DTypeFromProto(info.dtype()), SmallShape(dice), dice),
          *fallback.mutable_value());
  }
}

// Gives the saver, an asset, an init op or a variable another node.
void MutateRoles(proto::MetaGraphDef& meta, Dice& dice) {
  const std::string name = AnyTensorName(meta.graph_def(), dice);
  switch (dice.Below(5)) {
    case 0:
      return meta.mutable_saver_def()->set_filename_tensor_name(name);
    case 1:
      return meta.mutable_saver_def()->set_restore_op_name(name);
    case 2: {
      proto::AssetFileDef& asset = *meta.add_asset_file_def();
      asset.mutable_tensor_info()->set_name(name);
      return asset.set_filename(dice.OneOf(
          {"words.txt", "words.txt", "./words.txt", "absent", ".", ".."}));
    }
    default:
      auto& entry = *meta.add_collection_def();
      entry.set_key(dice.OneOf({"saved_model_main_op", "legacy_init_op",
                                "table_initializer", "variables",
                                "trainable_variables"}));
      entry.mutable_value()->mutable_node_list()->add_value(name);
  }
}

void MutateMetaGraph(proto::MetaGraphDef& meta, Dice& dice) {
  const int choice = dice.Below(10);
  if (choice < 5) return MutateGraph(*meta.mutable_graph_def(), dice);
  if (choice < 7) return MutateSignature(meta, dice);
  if (choice < 8) return MutateRoles(meta, dice);
  // The graph's fields would far outnumber the others.
  proto::MetaGraphDef rest = meta;
  rest.clear_graph_def();
  std::string bytes = rest.SerializeAsString();
  MutateFields(bytes, dice);
  if (!rest.ParseFromString(bytes)) return;
  rest.mutable_graph_def()->Swap(meta.mutable_graph_def());
  meta = std::move(rest);
}

bool Parse(std::string_view bytes, Message& message) {
  if (EncodingOf(bytes) == Encoding::kBinary) {
    return ParseBinaryMessage(bytes, message).ok();
  }
  const absl::StatusOr<std::string> text = PackExpandedAnys(bytes);
  return text.ok() && ParseTextMessage(*text, message).ok();
}

void MutateGraphs(const std::string& name, std::string& bytes, Dice& dice) {
  proto::SavedModel model;
  Message& message = name.ends_with(".meta") ? *model.add_meta_graphs()
                                             : static_cast<Message&>(model);
  if (dice.OneIn(10) || !Parse(bytes, message) || model.meta_graphs().empty()) {
    return MutateFields(bytes, dice);
  }
  if (dice.OneIn(40)) *model.add_meta_graphs() = model.meta_graphs(0);
  MutateMetaGraph(*model.mutable_meta_graphs(0), dice);
  bytes = OrThrow(SerializeMessage(
      message, dice.OneIn(40) ? Encoding::kText : Encoding::kBinary));
}

// Checksums would give away a change of its bytes, so this writes it anew.
void MutateCheckpoint(ModelFolder& files, Dice& dice) {
  const std::string folder = ScratchFolder() + "/edited";
  const std::string prefix =
      folder +
      (files.contains("export.index") ? "/export" : "/variables/variables");
  PutFolder(files, folder);
  const Checkpoint checkpoint = OrThrow(Checkpoint::Open(prefix));
  NamedArrays arrays;
  for (const Spec& tensor : checkpoint.tensors()) {
    if (dice.OneIn(8)) continue;
    const DType dtype = dice.OneIn(4) ? AnyDType(dice) : tensor.dtype;
    arrays.emplace_back(
        tensor.name, dice.OneIn(2) ? SmallValues(dtype, SmallShape(dice), dice)
                                   : OrThrow(checkpoint.Read(tensor.name)));
  }
  OrThrow(SaveCheckpoint(prefix, arrays));
  files = ReadFolder(folder);
}

void MutateFolder(ModelFolder& files, Dice& dice) {
  if (files.empty()) files["saved_model.pb"] = "";
  const int choice = dice.Below(40);
  const auto any = std::next(files.begin(), dice.Below(std::ssize(files)));
  if (choice == 0) {
    files.erase(any);
  } else if (choice < 3) {
    MutateBytes(any->second);
  } else if (choice < 5) {
    MutateCheckpoint(files, dice);
  } else {
    for (auto& [name, bytes] : files) {
      if (name.starts_with("saved_model") || name.ends_with(".meta")) {
        MutateGraphs(name, bytes, dice);
      }
    }
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  Dice dice(seed);
  ModelFolder files = Unpacked({reinterpret_cast<const char*>(data), size});
  // A damaged checkpoint cannot be edited.
  if (!Try([&] { MutateFolder(files, dice); }).ok()) return 0;
  return HandBack(Packed(files), data, max_size);
}

}  // namespace unified::fuzz
