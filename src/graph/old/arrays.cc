// Implements ArraysToLists.
//
// The ops on a TensorArray pass a scalar, the flow, from each write to whatever
// must follow it. If nothing else orders them, the flow can be the list itself.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/op_context.h"
#include "core/status.h"
#include "graph/old/rewrites.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

// "Read" for TensorArrayReadV3, and so on; empty if no list op does the same.
std::string_view VerbOf(const Node& node) {
  constexpr std::string_view kPrefix = "TensorArray";
  std::string_view op = node.op();
  if (node.record() == nullptr || node.extras().callee ||
      !op.starts_with(kPrefix) || !op.ends_with("V3")) {
    return {};
  }
  op = op.substr(kPrefix.size(), op.size() - kPrefix.size() - 2);
  return op == "Grad" || op == "Close" ? std::string_view() : op;
}

bool Writes(const Node& node) {
  const std::string_view verb = VerbOf(node);
  return verb == "Write" || verb == "Scatter" || verb == "Split";
}

bool PassesOn(const Node& node) {
  const Flow flow = FlowOf(node);
  return flow != Flow::kOther && flow != Flow::kTrigger;
}

// Finds out whose handle or flow each port is, and which arrays can be lists.
class ArraySurvey {
 public:
  explicit ArraySurvey(const FunctionBody& body) {
    for (const auto& node : body.graph.nodes()) Follow(*node);
    for (const auto& node : body.graph.nodes()) Check(*node);
    for (const auto& result : body.results) Keep(result.port);
    for (const auto& result : body.control_results) CheckWait(*result.node);
  }

  // The TensorArrayV3 that `port` belongs to, if that is to become a list.
  const Node* ListOf(const Port& port) const {
    const Node* array = RoleOf(port).array;
    return kept_.contains(array) ? nullptr : array;
  }

 private:
  struct Role {
    friend bool operator==(const Role&, const Role&) = default;

    const Node* array = nullptr;
    bool is_flow = false;
  };

  Role RoleOf(const Port& port) const {
    const auto found = roles_.find(port);
    return found == roles_.end() ? Role() : found->second;
  }

  void Keep(const Port& port) { kept_.insert(RoleOf(port).array); }

  void Follow(Node& node) {
    if (node.record() != nullptr && node.op() == "TensorArrayV3") {
      roles_[{&node, 0}] = {&node, false};
      roles_[{&node, 1}] = {&node, true};
      return;
    }
    Role role;
    if (Writes(node)) {
      role = RoleOf(node.inputs().back());
    } else if (PassesOn(node)) {
      for (const Port& input : node.inputs()) {
        if (role.array == nullptr) role = RoleOf(input);
      }
    }
    const int count = FlowOf(node) == Flow::kSwitch ? node.num_outputs() : 1;
    for (int i = 0; role.array != nullptr && i < count; ++i) {
      roles_[{&node, i}] = role;
    }
  }

  void Check(Node& node) {
    for (Node* control : node.control_inputs()) CheckWait(*control);
    absl::Span<const Port> others = node.inputs();
    if (FlowOf(node) == Flow::kMerge) {
      const Role role = RoleOf({&node});
      if (role.is_flow && std::ranges::all_of(others, [&](const Port& input) {
            return RoleOf(input) == role;
          })) {
        return;
      }
    } else if (PassesOn(node)) {
      return;
    } else if (!VerbOf(node).empty()) {
      const Role handle = RoleOf(others.front());
      if (!handle.is_flow &&
          RoleOf(others.back()) == Role{handle.array, true}) {
        others = others.subspan(1, others.size() - 2);
        if (IsMisuse(node, *handle.array)) kept_.insert(handle.array);
      }
    }
    for (const Port& input : others) Keep(input);
  }

  // What waits for a write without taking its flow expects to see it. Branches
  // and loops wait for their gates only to know whether to run.
  void CheckWait(Node& node) {
    const bool is_gate = FlowOf(node) == Flow::kIdentity
                             ? FlowOf(*node.inputs()[0].node) == Flow::kSwitch
                             : PassesOn(node) && FlowOf(node) != Flow::kExit;
    if (!is_gate && RoleOf({&node}).is_flow) Keep({&node});
  }

  // Whether it forks the flow, or is sure to break a rule that a list lacks.
  bool IsMisuse(const Node& node, const Node& array) {
    const bool writes = Writes(node);
    if (writes && !written_.insert(node.inputs().back()).second) return true;
    const bool uses_up = VerbOf(node) == "Write" ||
                         (VerbOf(node) == "Read" &&
                          *array.attrs().FindAs<bool>("clear_after_read"));
    const Array* index =
        uses_up ? node.inputs()[1].info().value.get() : nullptr;
    return index != nullptr && index->num_elements() == 1 &&
           !items_.emplace(&array, writes, IntsOf(*index)[0]).second;
  }

  absl::flat_hash_map<Port, Role> roles_;
  absl::flat_hash_set<const Node*> kept_;
  absl::flat_hash_set<Port> written_;
  absl::flat_hash_set<std::tuple<const Node*, bool, int64_t>> items_;
};

class ListWriter {
 public:
  explicit ListWriter(const FunctionBody& source)
      : source_(source),
        survey_(source),
        copier_(source.graph, result_.graph) {}

  absl::StatusOr<FunctionBody> Run() && {
    for (const auto& node : source_.graph.nodes()) {
      UNIFIED_RETURN_IF_ERROR(Visit(*node));
    }
    copier_.FinishAs(source_, result_);
    return std::move(result_);
  }

 private:
  absl::Status Visit(Node& node) {
    const Node* array =
        survey_.ListOf(VerbOf(node).empty() ? Port{&node} : node.inputs()[0]);
    if (array == nullptr) {
      copier_.Copy(node);
    } else if (PassesOn(node)) {
      CopyRetyped(copier_, node, copier_.MapSpec(node), kVariant);
    } else {
      UNIFIED_ASSIGN_OR_RETURN(Node * copy, AddListOp(node, *array));
      copier_.ReplaceControl(node, copy);
      for (int i = 0; i < node.num_outputs(); ++i) {
        copier_.Replace({&node, i}, {copy, &node == array ? 0 : i});
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Node*> AddListOp(const Node& node, const Node& array) {
    const std::string_view verb = VerbOf(node);
    const OpContext own(node.attrs());
    NodeSpec spec = copier_.MapSpec(node);
    const std::vector<Port> in(spec.inputs.begin(), spec.inputs.end());
    const Port& list = in.back();
    spec.extras = nullptr;
    spec.attrs = {
        {"element_dtype", own.attr<DType>(Writes(node) ? "T" : "dtype")}};
    const auto add = [&](std::string_view op, Ports inputs) {
      spec.inputs = std::move(inputs);
      return AppendOp(result_.graph, op, std::move(spec));
    };
    if (verb == "Size") {
      spec.attrs.Clear();
      return add("TensorListLength", {list});
    }
    if (verb == "Write") {
      spec.attrs.Set("resize_if_index_out_of_bounds",
                     *array.attrs().Find("dynamic_size"));
      return add("TensorListSetItem", {list, in[1], in[2]});
    }
    if (verb == "Scatter") {
      return add("TensorListScatterIntoExistingList", {list, in[2], in[1]});
    }
    if (verb == "Concat") {
      spec.attrs.Set(
          "element_shape",
          Chained({{kAny}, own.attr<Shape>("element_shape_except0")}));
      return add("TensorListConcat", {list});
    }
    UNIFIED_ASSIGN_OR_RETURN(const Port shape,
                             ElementShape(verb == "Gather" ? node : array));
    if (verb == "Read") return add("TensorListGetItem", {list, in[1], shape});
    if (verb == "Gather") return add("TensorListGather", {list, in[1], shape});
    if (verb == "Split") return add("TensorListSplit", {in[1], shape, in[2]});
    return add("TensorListReserve", {shape, in[0]});
  }

  // The attribute of that name, as the list ops take it.
  absl::StatusOr<Port> ElementShape(const Node& node) {
    const Shape& shape = *node.attrs().FindAs<Shape>("element_shape");
    UNIFIED_ASSIGN_OR_RETURN(
        Array sizes, shape.has_rank()
                         ? IntArray(kInt32, shape.dims(), {shape.rank()})
                         : IntArray(kInt32, {-1}, {}));
    return Port{result_.graph.AddConst(
        result_.graph.UniqueName(node.name() + "/element_shape"),
        std::move(sizes))};
  }

  const FunctionBody& source_;
  const ArraySurvey survey_;
  FunctionBody result_;
  BodyCopier copier_;
};

}  // namespace

absl::StatusOr<FunctionBody> ArraysToLists(const FunctionBody& body) {
  return ListWriter(body).Run();
}

}  // namespace unified
