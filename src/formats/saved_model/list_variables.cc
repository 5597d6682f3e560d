// Implements ListVariables of meta_graph_parts.h.

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/dtypes.h"
#include "core/op_context.h"
#include "formats/distinct_names.h"
#include "formats/saved_model/meta_graph_parts.h"
#include "formats/saved_model/resources.h"
#include "graph/extract.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

bool IsVariable(const Node& node) {
  return node.op() == "VarHandleOp" || node.op() == "VariableV2" ||
         node.op() == "Variable";
}

VariableInfo InfoOf(Node& node) {
  const OpContext attrs(node.attrs());
  const auto* shape = node.attrs().FindAs<Shape>("shape");
  // The oldest op wrote an unknown shape as a scalar's.
  const bool is_known =
      shape != nullptr && (node.op() != "Variable" || shape->rank() != 0);
  return {{WithoutRef(attrs.attr<DType>("dtype")),
           is_known ? *shape : Shape::Unknown(), node.name()},
          &node};
}

NodeSet VariablesIn(const proto::CollectionDef& collection,
                    const MetaGraph& meta) {
  const auto& listed = collection.node_list().value();
  std::vector<std::string> names(listed.begin(), listed.end());
  for (const std::string& bytes : collection.bytes_list().value()) {
    proto::VariableDef def;
    if (ParseBinaryMessage(bytes, def).ok()) {
      names.push_back(def.variable_name());
    }
  }
  NodeSet nodes;
  for (const std::string& name : names) {
    if (const auto node = meta.FindNode(name); node.ok()) nodes.insert(*node);
  }
  return nodes;
}

std::vector<VariableInfo> FromCollections(const proto::MetaGraphDef& message,
                                          const MetaGraph& meta) {
  const NodeSet listed = VariablesIn(CollectionOf(message, "variables"), meta);
  const NodeSet trainable =
      VariablesIn(CollectionOf(message, "trainable_variables"), meta);
  std::vector<VariableInfo> variables;
  for (const auto& node : meta.graph.graph.nodes()) {
    const bool is_trainable = trainable.contains(node.get());
    if (IsVariable(*node) &&
        (listed.empty() || listed.contains(node.get()) || is_trainable)) {
      variables.push_back(InfoOf(*node));
      variables.back().trainable = is_trainable;
    }
  }
  return variables;
}

// The variables that the init op gives an asset's path.
NodeSet AssetHolders(const MetaGraph& meta) {
  NodeSet paths;
  for (const AssetInfo& asset : meta.assets) {
    paths.insert(meta.FindNode(asset.tensor).value_or(nullptr));
  }
  NodeSet holders;
  for (const auto& node : meta.graph.graph.nodes()) {
    const Ports& inputs = node->inputs();
    if (node->op() == "AssignVariableOp" && inputs.size() == 2 &&
        paths.contains(inputs[1].node)) {
      holders.insert(inputs[0].node);
    }
  }
  return holders;
}

// The object that each input of a call stands for, where the file says so.
absl::flat_hash_map<const Node*, int> BoundObjects(
    const proto::SavedObjectGraph& objects, const std::vector<Node*>& nodes) {
  absl::flat_hash_map<std::string_view, const proto::SavedConcreteFunction*>
      functions;
  for (const auto& entry : objects.concrete_functions()) {
    functions[entry.key()] = &entry.value();
  }
  absl::flat_hash_map<const Node*, int> ids;
  for (const Node* call : nodes) {
    const auto* callee = call->attrs().FindAs<FunctionAttr>("f");
    const auto found = functions.find(callee ? callee->name : "");
    if (found == functions.end()) continue;
    const auto& bound = found->second->bound_inputs();
    auto input = call->inputs().rbegin();
    for (auto id = bound.rbegin();
         id != bound.rend() && input != call->inputs().rend(); ++id, ++input) {
      if (*id >= 0 && *id < objects.nodes_size()) ids[input->node] = *id;
    }
  }
  return ids;
}

// TensorFlow 2 numbers the nodes as it likes, and Keras 3 adds an unused twin
// of each weight, which takes the plain name. The objects have the true names.
std::vector<VariableInfo> FromObjects(const proto::SavedObjectGraph& objects,
                                      const MetaGraph& meta) {
  std::vector<Node*> roots;
  for (const SignatureInfo& signature : meta.signatures) {
    for (const SignatureTensor& output : signature.outputs) {
      if (const auto node = meta.FindNode(output.tensor); node.ok()) {
        roots.push_back(*node);
      }
    }
  }
  const std::vector<Node*> used = SortedDependencies(meta.graph.graph, roots)
                                      .value_or(std::vector<Node*>());
  const NodeSet holders = AssetHolders(meta);
  const auto ids = BoundObjects(objects, used);
  std::vector<std::pair<int, VariableInfo>> numbered;
  for (Node* node : used) {
    if (!IsVariable(*node) || holders.contains(node)) continue;
    auto& [id, info] =
        numbered.emplace_back(objects.nodes_size(), InfoOf(*node));
    const auto found = ids.find(node);
    if (found == ids.end()) continue;
    const auto& object = objects.nodes(found->second).variable();
    if (DTypeFromProto(object.dtype()) != info.spec.dtype) continue;
    id = found->second;
    if (!object.name().empty()) info.spec.name = object.name();
    info.trainable = object.trainable();
  }
  std::ranges::sort(numbered, {}, [](const auto& item) {
    return std::pair(item.first, item.second.node->id());
  });
  std::vector<VariableInfo> variables;
  variables.reserve(numbered.size());
  for (auto& [id, info] : numbered) variables.push_back(std::move(info));
  return variables;
}

}  // namespace

std::vector<VariableInfo> ListVariables(const proto::MetaGraphDef& message,
                                        const MetaGraph& meta) {
  std::vector<VariableInfo> variables =
      message.has_object_graph_def()
          ? FromObjects(message.object_graph_def(), meta)
          : FromCollections(message, meta);
  absl::flat_hash_set<std::string> keys;
  std::erase_if(variables, [&](const VariableInfo& variable) {
    return !keys.insert(VariableKey(*variable.node)).second;
  });
  DistinctNames names;
  for (VariableInfo& variable : variables) {
    variable.spec.name = names.Take(variable.spec.name);
  }
  std::ranges::sort(variables, {}, [](const VariableInfo& v) -> const auto& {
    return v.spec.name;
  });
  return variables;
}

}  // namespace unified
