#include "graph/merge.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/extract.h"
#include "graph/proto/message.h"
#include "unified/proto/graph.pb.h"

namespace unified {
namespace {

// The op of a source node that stands in for one that the file lacks. It is not
// copied, so every use of it must be mapped.
constexpr std::string_view kAbsentOp = "_Absent";

bool IsAbsent(const Node* node) {
  return node == nullptr || node->op() == kAbsentOp;
}

std::string Spell(const PortName& port) {
  return Quoted(port.index == kControlIndex ? Cat("^", port.node)
                                            : Cat(port.node, ":", port.index));
}

// The names of nodes, and of the scopes that they are in.
class NameSet {
 public:
  NameSet() = default;
  // Keeping each scope would take memory quadratic in a name's length.
  explicit NameSet(const Graph& graph) {
    for (const auto& node : graph.nodes()) names_.emplace_back(node->name());
    std::ranges::sort(names_);
  }

  bool Has(const std::string& name) const {
    const std::string scope = name + '/';
    const auto inner =
        std::ranges::lower_bound(names_, std::string_view(scope));
    return (inner != names_.end() && inner->starts_with(scope)) ||
           std::binary_search(names_.begin(), inner, name);
  }

 private:
  std::vector<std::string_view> names_;
};

class Merger {
 public:
  Merger(const Graph& source, const MergeOptions& options,
         const FunctionLookup& lookup, Graph& graph)
      : source_(source),
        options_(options),
        lookup_(lookup),
        graph_(graph),
        first_new_(graph.size()),
        copier_(graph) {}

  absl::StatusOr<MergeResult> Run() {
    UNIFIED_RETURN_IF_ERROR(ChooseNames());
    UNIFIED_RETURN_IF_ERROR(MapInputs());
    for (const auto& node : source_.nodes()) {
      if (!IsAbsent(node.get())) UNIFIED_RETURN_IF_ERROR(CopyNode(*node));
    }
    UNIFIED_RETURN_IF_ERROR(copier_.CloseLoops());
    return Results();
  }

 private:
  absl::Status ChooseNames() {
    NameSet taken;
    NameSet wanted;
    if (options_.uniquify_names || options_.uniquify_prefix) {
      taken = NameSet(graph_);
      wanted = NameSet(source_);
    }
    const auto unique = [&](const std::string& name) {
      if (!taken.Has(name)) return name;
      for (int suffix = 1;; ++suffix) {
        std::string candidate = name + "_" + std::to_string(suffix);
        if (!taken.Has(candidate) && !wanted.Has(candidate)) return candidate;
      }
    };

    scope_ = options_.prefix;
    if (scope_.ends_with('/')) scope_.pop_back();
    if (!options_.prefix.empty()) {
      UNIFIED_RETURN_IF_ERROR(Annotate(CheckNodeName(scope_), "the prefix"));
      scope_ = (options_.uniquify_prefix ? unique(scope_) : scope_) + "/";
    }
    for (const auto& node : source_.nodes()) {
      const std::string name = scope_ + node->name();
      names_.push_back(options_.uniquify_names ? unique(name) : name);
    }
    return absl::OkStatus();
  }

  absl::Status MapInputs() {
    for (const auto& [name, port] : options_.input_map) {
      if ((name.index == kControlIndex) != (port.index == kControlIndex)) {
        return InvalidArgument("the mapping of ", Spell(name),
                               " mixes a tensor with a control input");
      }
      if (port.index != kControlIndex) UNIFIED_RETURN_IF_ERROR(CheckPort(port));
      if (Node* node = source_.Find(name.node)) {
        copier_.Replace({node, name.index}, port);
      }
    }
    return absl::OkStatus();
  }

  absl::Status CopyNode(const Node& node) {
    NodeSpec spec = node.spec();
    spec.name = names_[node.id()];
    if (graph_.Find(spec.name) != nullptr) {
      return InvalidArgument("the graph already has a node named ",
                             Quoted(spec.name));
    }
    UNIFIED_RETURN_IF_ERROR(RenameInAttrs(node, spec.attrs));
    UpdateExtras(node, spec);
    UNIFIED_ASSIGN_OR_RETURN(Node * copy, copier_.Copy(node, std::move(spec)));
    AddControlDependencies(*copy);
    for (const Port& input : node.inputs()) NoteUse(input);
    for (Node* control : node.control_inputs()) {
      NoteUse({control, kControlIndex});
    }
    return absl::OkStatus();
  }

  void NoteUse(const Port& port) {
    if (IsAbsent(port.node)) absent_uses_.insert(port);
  }

  absl::Status RenameInAttrs(const Node& node, AttrMap& attrs) const {
    // Two imports of one loop must not share its frame.
    if (const auto* frame = attrs.FindAs<std::string>("frame_name");
        frame != nullptr && (node.op() == "Enter" || node.op() == "RefEnter")) {
      attrs.Set("frame_name", scope_ + *frame);
    }
    const auto* given = attrs.FindAs<std::vector<std::string>>(kColocationAttr);
    if (given == nullptr) return absl::OkStatus();
    std::vector<std::string> groups = *given;
    for (std::string& group : groups) {
      if (!group.starts_with(kColocationPrefix)) continue;
      const std::string name = group.substr(kColocationPrefix.size());
      if (const Node* peer = source_.Find(name); !IsAbsent(peer)) {
        group = Cat(kColocationPrefix, names_[peer->id()]);
      } else if (options_.check_colocation) {
        return InvalidArgument("node ", Quoted(node.name()),
                               " is colocated with ", Quoted(name),
                               ", which is not in the graph to import");
      }
    }
    attrs.Set(kColocationAttr, std::move(groups));
    return absl::OkStatus();
  }

  void UpdateExtras(const Node& node, NodeSpec& spec) const {
    const bool wants_device =
        node.extras().device.empty() && !options_.default_device.empty();
    const GraphFunctionPtr callee =
        node.record() == nullptr && node.extras().opaque_reason.ok() && lookup_
            ? lookup_(node.op())
            : nullptr;
    if (!wants_device && callee == nullptr) return;
    NodeExtras extras = node.extras();
    if (wants_device) extras.device = options_.default_device;
    if (callee != nullptr) {
      spec.record = callee->call_record();
      extras.callee = callee;
      extras.opaque_op.clear();
    }
    spec.extras = std::make_shared<const NodeExtras>(std::move(extras));
  }

  // A node that follows another new one inherits them from that.
  void AddControlDependencies(Node& copy) const {
    const auto passes_them_on = [&](const Node* input) {
      return !IsBackEdge(*input, copy) && input->id() >= first_new_;
    };
    std::vector<Node*>& controls = copy.mutable_control_inputs();
    if (options_.control_dependencies.empty() ||
        std::ranges::any_of(copy.inputs(), passes_them_on, &Port::node) ||
        std::ranges::any_of(controls, passes_them_on)) {
      return;
    }
    absl::flat_hash_set<Node*> known(controls.begin(), controls.end());
    for (Node* dependency : options_.control_dependencies) {
      if (known.insert(dependency).second) controls.push_back(dependency);
    }
  }

  absl::StatusOr<Node*> ReturnedNode(const std::string& name) const {
    const Node* node = source_.Find(name);
    if (IsAbsent(node)) {
      return InvalidArgument("the node to return, ", Quoted(name),
                             ", is not in the graph to import");
    }
    return copier_.CopyOf(node);
  }

  absl::StatusOr<Port> ReturnedOutput(const PortName& name) const {
    if (const auto mapped = options_.input_map.find(name);
        mapped != options_.input_map.end()) {
      return mapped->second;
    }
    UNIFIED_ASSIGN_OR_RETURN(Node * node, ReturnedNode(name.node));
    const Port port{node, name.index};
    if (name.index == kControlIndex) return port;
    if (const absl::Status status = CheckPort(port); !status.ok()) {
      return InvalidArgument("cannot return ", Spell(name), ": ",
                             status.message());
    }
    return port;
  }

  bool IsMissing(const PortName& name) const {
    Node* node = source_.Find(name.node);
    if (IsAbsent(node)) return !absent_uses_.contains({node, name.index});
    return name.index >= copier_.CopyOf(node)->num_outputs();
  }

  absl::StatusOr<MergeResult> Results() const {
    MergeResult result;
    for (const PortName& name : options_.return_outputs) {
      UNIFIED_ASSIGN_OR_RETURN(result.outputs.emplace_back(),
                               ReturnedOutput(name));
    }
    for (const std::string& name : options_.return_nodes) {
      UNIFIED_ASSIGN_OR_RETURN(result.nodes.emplace_back(), ReturnedNode(name));
    }
    for (const auto& [name, port] : options_.input_map) {
      if (IsMissing(name)) result.missing_mappings.push_back(name);
    }
    return result;
  }

  const Graph& source_;
  const MergeOptions& options_;
  const FunctionLookup& lookup_;
  Graph& graph_;
  const int first_new_;
  NodeCopier copier_;
  // Empty, or the prefix and a slash.
  std::string scope_;
  // Those of the copies, by the ids of the originals.
  std::vector<std::string> names_;
  absl::flat_hash_set<Port> absent_uses_;
};

}  // namespace

absl::StatusOr<GraphFile> ParseGraphDefToMerge(std::string_view bytes,
                                               const MergeOptions& options) {
  if (options.input_map.empty()) return ParseGraphDef(bytes);
  proto::GraphDef message;
  UNIFIED_RETURN_IF_ERROR(ParseMessage(bytes, message));
  std::set<std::string_view> absent;
  for (const auto& [name, port] : options.input_map) {
    if (CheckNodeName(name.node).ok()) absent.insert(name.node);
  }
  for (const proto::NodeDef& node : message.node()) absent.erase(node.name());
  for (const std::string_view name : absent) {
    proto::NodeDef& stand_in = *message.add_node();
    stand_in.set_name(std::string(name));
    stand_in.set_op(std::string(kAbsentOp));
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string completed,
                           SerializeMessage(message));
  return ParseGraphDef(completed);
}

absl::StatusOr<MergeResult> MergeGraph(const Graph& source,
                                       const MergeOptions& options,
                                       const FunctionLookup& lookup,
                                       Graph& graph) {
  const int size = graph.size();
  absl::StatusOr<MergeResult> result =
      Merger(source, options, lookup, graph).Run();
  if (!result.ok()) graph.Truncate(size);
  return result;
}

}  // namespace unified
