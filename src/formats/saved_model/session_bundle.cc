// Implements UpgradeSessionBundle of meta_graph_parts.h. The keys and the names
// of signatures are those that TensorFlow Serving gave such models.

#include <string>
#include <string_view>

#include "core/status.h"
#include "formats/saved_model/meta_graph_parts.h"
#include "graph/proto/message.h"
#include "unified/proto/session_bundle.pb.h"

namespace unified {
namespace {

using BundleTensors =
    google::protobuf::RepeatedPtrField<proto::SignatureDef::TensorEntry>;

void AddTensor(const std::string& key, const proto::TensorBinding& binding,
               BundleTensors& entries) {
  if (binding.tensor_name().empty()) return;
  proto::SignatureDef::TensorEntry& entry = *entries.Add();
  entry.set_key(key);
  entry.mutable_value()->set_name(binding.tensor_name());
}

proto::SignatureDef& AddSignature(std::string_view name,
                                  std::string_view method,
                                  proto::MetaGraphDef& message) {
  proto::MetaGraphDef::SignatureEntry& entry = *message.add_signature_def();
  entry.set_key(std::string(name));
  entry.mutable_value()->set_method_name(Cat("tensorflow/serving/", method));
  return *entry.mutable_value();
}

// False for a generic one, which does not tell its inputs from its outputs.
bool AddTyped(std::string_view name, const proto::BundleSignature& old,
              proto::MetaGraphDef& message) {
  if (old.has_regression_signature()) {
    const auto& regression = old.regression_signature();
    proto::SignatureDef& def = AddSignature(name, "regress", message);
    AddTensor("inputs", regression.input(), *def.mutable_inputs());
    AddTensor("outputs", regression.output(), *def.mutable_outputs());
    return true;
  }
  if (!old.has_classification_signature()) return false;
  const auto& classification = old.classification_signature();
  proto::SignatureDef& def = AddSignature(name, "classify", message);
  AddTensor("inputs", classification.input(), *def.mutable_inputs());
  AddTensor("classes", classification.classes(), *def.mutable_outputs());
  AddTensor("scores", classification.scores(), *def.mutable_outputs());
  return true;
}

void AddSignatures(const proto::BundleSignatures& old,
                   proto::MetaGraphDef& message) {
  const bool has_default =
      AddTyped(kDefaultSignature, old.default_signature(), message);
  BundleTensors inputs;
  BundleTensors outputs;
  for (const auto& named : old.named_signatures()) {
    if (AddTyped(named.key(), named.value(), message)) continue;
    if (named.key() != "inputs" && named.key() != "outputs") continue;
    for (const auto& entry : named.value().generic_signature().map()) {
      AddTensor(entry.key(), entry.value(),
                named.key() == "inputs" ? inputs : outputs);
    }
  }
  if (outputs.empty()) return;
  proto::SignatureDef& def =
      AddSignature(Cat(kDefaultSignature, has_default ? "_from_named" : ""),
                   "predict", message);
  def.mutable_inputs()->Swap(&inputs);
  def.mutable_outputs()->Swap(&outputs);
}

}  // namespace

absl::Status UpgradeSessionBundle(proto::MetaGraphDef& message) {
  const auto items = [&](std::string_view collection) -> const auto& {
    return CollectionOf(message, collection).any_list().value();
  };
  for (const proto::Any& item : items("serving_graph")) {
    UNIFIED_RETURN_IF_ERROR(
        ParseBinaryMessage(item.value(), *message.mutable_graph_def()));
  }
  for (const proto::Any& item : items("serving_assets")) {
    proto::BundleAsset old;
    UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(item.value(), old));
    proto::AssetFileDef& asset = *message.add_asset_file_def();
    asset.mutable_tensor_info()->set_name(old.tensor_binding().tensor_name());
    asset.set_filename(old.filename());
  }
  if (message.signature_def_size() > 0) return absl::OkStatus();
  for (const proto::Any& item : items("serving_signatures")) {
    proto::BundleSignatures old;
    UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(item.value(), old));
    AddSignatures(old, message);
  }
  return absl::OkStatus();
}

}  // namespace unified
