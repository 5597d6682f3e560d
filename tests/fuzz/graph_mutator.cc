#include "tests/fuzz/graph_mutator.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/tensor_proto.h"
#include "tests/fuzz/function_checks.h"
#include "tests/fuzz/graph_editor.h"
#include "tests/fuzz/graph_values.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

using Kind = AttrValue::Kind;
using Value = GraphEditor::Value;

// Those that passes, plans and rewrites treat specially.
constexpr std::array kStructuralOps =
    std::to_array<std::string_view>({"Identity",
                                     "IdentityN",
                                     "NoOp",
                                     "EnsureShape",
                                     "Placeholder",
                                     "PlaceholderWithDefault",
                                     "StopGradient",
                                     "FakeParam",
                                     "Assert",
                                     "Switch",
                                     "Switch",
                                     "_SwitchN",
                                     "Merge",
                                     "Merge",
                                     "Enter",
                                     "Exit",
                                     "NextIteration",
                                     "LoopCond",
                                     "ControlTrigger",
                                     "RefSwitch",
                                     "RefMerge",
                                     "RefEnter",
                                     "RefIdentity",
                                     "VariableV2",
                                     "Assign",
                                     "AssignAdd",
                                     "TemporaryVariable",
                                     "VarHandleOp",
                                     "ReadVariableOp",
                                     "AssignVariableOp",
                                     "AssignAddVariableOp",
                                     "VariableShape",
                                     "ResourceGather",
                                     "DestroyResourceOp",
                                     "TensorArrayV3",
                                     "TensorArrayReadV3",
                                     "TensorArrayWriteV3",
                                     "TensorArrayGradV3",
                                     "StackV2",
                                     "StackPushV2",
                                     "StackPopV2",
                                     "TensorListFromTensor",
                                     "TensorListGetItem",
                                     "TensorListPushBack",
                                     "TensorListStack",
                                     "OptionalFromValue",
                                     "OptionalGetValue",
                                     "AddV2",
                                     "AddV2",
                                     "Mul",
                                     "Sub",
                                     "RealDiv",
                                     "Maximum",
                                     "Neg",
                                     "Relu",
                                     "Relu6",
                                     "Tanh",
                                     "Exp",
                                     "Less",
                                     "SelectV2",
                                     "Cast",
                                     "AddN",
                                     "ZerosLike",
                                     "BiasAdd",
                                     "MatMul",
                                     "BatchMatMulV2",
                                     "Softmax",
                                     "Sum",
                                     "Max",
                                     "Mean",
                                     "ArgMax",
                                     "Cumsum",
                                     "Shape",
                                     "Size",
                                     "Reshape",
                                     "Transpose",
                                     "ExpandDims",
                                     "BroadcastTo",
                                     "Tile",
                                     "Pad",
                                     "ConcatV2",
                                     "Pack",
                                     "Unpack",
                                     "Split",
                                     "Slice",
                                     "StridedSlice",
                                     "ReverseV2",
                                     "GatherV2",
                                     "Fill",
                                     "Range",
                                     "Bitcast",
                                     "Where",
                                     "Unique"});

// Attributes that no signature lists, and that the library reads.
constexpr std::array<std::pair<std::string_view, Kind>, 11> kNotes = {{
    {"_output_shapes", Kind::kShapeList},
    {"_class", Kind::kStringList},
    {"_parameter_name", Kind::kString},
    {"_user_specified_name", Kind::kString},
    {"_user_specified_output_names", Kind::kStringList},
    {"_initializes_variables", Kind::kBool},
    {"_custom_gradient", Kind::kFunction},
    {"_custom_gradient_results", Kind::kInt},
    {"_num_original_outputs", Kind::kInt},
    {"_loaded_from", Kind::kString},
    {"output_shapes", Kind::kShapeList},
}};

// The name of the node in an input, and where that starts.
std::pair<std::string, size_t> SourceOf(const std::string& input) {
  const size_t start = input.starts_with('^') ? 1 : 0;
  return {input.substr(start, input.find(':') - start), start};
}

template <typename Items>
void EraseOne(Items& items, Dice& dice) {
  if (!items.empty()) items.erase(items.begin() + dice.Below(items.size()));
}

class Mutator {
 public:
  Mutator(proto::GraphDef& graph, int function, Dice& dice)
      : graph_(graph), editor_(graph, function, dice), dice_(dice) {}

  void Mutate() {
    using Edit = void (Mutator::*)(proto::NodeDef&);
    static constexpr std::array kEdits = std::to_array<Edit>(
        {&Mutator::Insert, &Mutator::Insert, &Mutator::Insert, &Mutator::Insert,
         &Mutator::Append, &Mutator::Append, &Mutator::Rewire, &Mutator::Rewire,
         &Mutator::Rewire, &Mutator::AddControl, &Mutator::Reorder,
         &Mutator::ChangeAttr, &Mutator::ChangeAttr, &Mutator::ChangeAttr,
         &Mutator::AddAttr, &Mutator::ChangeOp, &Mutator::Bypass,
         &Mutator::Duplicate, &Mutator::Relabel});
    if (editor_.function() != nullptr && dice_.OneIn(4)) {
      return dice_.OneIn(2) ? ChangeResults() : ChangeSignature();
    }
    if (editor_.nodes().empty()) {
      AddSomething(editor_.Pick());
      return;
    }
    proto::NodeDef& node = dice_.Among(editor_.nodes());
    editor_.StayBefore(node.name());
    (this->*dice_.Among(kEdits))(node);
  }

 private:
  const OpSignature& AnyOp() {
    const OpRegistry& ops = OpRegistry::Global();
    const auto all = ops.records();
    return (dice_.OneIn(4) ? dice_.Among(all)
                           : ops.Find(dice_.Among(kStructuralOps)))
        ->signature;
  }

  std::vector<Value> AddSomething(const Value& first) {
    return dice_.OneIn(6) ? editor_.AddCall(first)
                          : editor_.AddOp(AnyOp(), first);
  }

  // Null if it has none.
  std::string* AnyDataInput(proto::NodeDef& node) {
    if (node.input().empty()) return nullptr;
    std::string& input = dice_.Among(*node.mutable_input());
    return input.starts_with('^') ? nullptr : &input;
  }

  // A function runs only what it names.
  void Keep(const std::string& node) {
    if (editor_.function() == nullptr) return;
    auto& entry = *editor_.function()->add_control_ret();
    entry.set_key(editor_.FreeName());
    entry.set_value(node);
  }

  void Insert(proto::NodeDef& node) {
    std::string* input = AnyDataInput(node);
    if (input == nullptr) return Append(node);
    const Value old = editor_.Find(*input);
    std::vector<Value> outputs = AddSomething(old);
    std::erase_if(outputs,
                  [&](const Value& v) { return v.dtype != old.dtype; });
    if (!outputs.empty()) {
      *input = dice_.Among(outputs).spelling;
    } else {
      node.add_input("^" + editor_.nodes().rbegin()->name());
    }
  }

  void Append(proto::NodeDef& /*node*/) {
    editor_.StayBefore("");
    AddSomething(editor_.Pick());
    Keep(editor_.nodes().rbegin()->name());
  }

  void Rewire(proto::NodeDef& node) {
    std::string* input = AnyDataInput(node);
    if (input == nullptr) return AddControl(node);
    *input = editor_.Pick(editor_.Find(*input)).spelling;
    if (dice_.OneIn(16)) {
      *input = SourceOf(*input).first +
               dice_.OneOf({"", ":1", ":7", ":output", ":output:1", ":200000"});
    }
  }

  void AddControl(proto::NodeDef& node) {
    node.add_input("^" + (dice_.OneIn(4) ? dice_.Among(editor_.nodes()).name()
                                         : editor_.Pick().node));
  }

  void Reorder(proto::NodeDef& node) {
    auto& inputs = *node.mutable_input();
    if (inputs.empty() || dice_.OneIn(4)) {
      node.Swap(&dice_.Among(editor_.nodes()));
    } else if (dice_.OneIn(3)) {
      EraseOne(inputs, dice_);
    } else if (dice_.OneIn(2)) {
      node.add_input(std::string(dice_.Among(inputs)));
    } else {
      inputs.SwapElements(0, dice_.Below(inputs.size()));
    }
  }

  void ChangeAttr(proto::NodeDef& node) {
    auto& attrs = *node.mutable_attr();
    if (attrs.empty()) return AddAttr(node);
    if (dice_.OneIn(10)) return EraseOne(attrs, dice_);
    // The dtypes mostly follow from the inputs.
    const proto::AttrEntry* entry = &dice_.Among(attrs);
    if (entry->value().has_type()) entry = &dice_.Among(attrs);
    const std::string name = entry->key();
    const AttrValue old = AttrFromProto(entry->value()).value_or(0);
    if (editor_.function() != nullptr && dice_.OneIn(8)) {
      DeclareAttr(name, old);
      return SetAttr(attrs, name, AttrPlaceholder{name});
    }
    const AttrValue value = AttrNear(old, editor_.function_names(), dice_);
    SetAttr(attrs, name, value);
    if (const Array* array = value.get_if<Array>()) {
      SetAttr(attrs, "dtype", array->dtype());
    }
  }

  void AddAttr(proto::NodeDef& node) {
    const OpRecord* record = OpRegistry::Global().Find(node.op());
    if (record == nullptr || record->signature.attrs.empty() ||
        dice_.OneIn(2)) {
      return AddNote(*node.mutable_attr());
    }
    const AttrSpec& spec = dice_.Among(record->signature.attrs);
    SetAttr(*node.mutable_attr(), spec.name,
            AnyAttr(spec, editor_.function_names(), dice_));
  }

  void AddNote(AttrEntries& attrs) {
    const auto& [name, kind] =
        kNotes[dice_.OneIn(3) ? 0 : dice_.Below(kNotes.size())];
    SetAttr(attrs, name,
            AnyAttr({.kind = kind}, editor_.function_names(), dice_));
  }

  void ChangeOp(proto::NodeDef& node) {
    const OpRecord* old = OpRegistry::Global().Find(node.op());
    if (old == nullptr || dice_.OneIn(8)) {
      const auto& names = editor_.function_names();
      return node.set_op(names.empty() || dice_.OneIn(2) ? "Novel"
                                                         : dice_.Among(names));
    }
    for (int tries = 0; tries < 40; ++tries) {
      const OpSignature& op = AnyOp();
      if (std::ranges::equal(op.inputs, old->signature.inputs, {},
                             &ArgSpec::dtype, &ArgSpec::dtype) &&
          op.outputs.size() == old->signature.outputs.size()) {
        return node.set_op(op.name);
      }
    }
  }

  template <typename Visit>
  void ForEachUseOf(const std::string& name, const Visit& visit) {
    const auto consider = [&](std::string& use) {
      if (SourceOf(use).first == name) visit(use);
    };
    for (proto::NodeDef& user : editor_.nodes()) {
      for (std::string& input : *user.mutable_input()) consider(input);
    }
    if (proto::FunctionDef* function = editor_.function()) {
      for (auto& entry : *function->mutable_ret()) {
        consider(*entry.mutable_value());
      }
    }
  }

  // Its users take another tensor, and it goes.
  void Bypass(proto::NodeDef& node) {
    const std::string name = node.name();
    ForEachUseOf(name, [&](std::string& use) {
      const Value old = editor_.Find(use);
      if (node.input().empty() || use.starts_with('^')) return;
      use =
          old.dtype == editor_.Find(node.input(0)).dtype ? node.input(0) : use;
    });
    bool is_used = false;
    ForEachUseOf(name, [&](std::string& /*use*/) { is_used = true; });
    if (is_used) return;
    auto& nodes = editor_.nodes();
    nodes.erase(std::find_if(nodes.begin(), nodes.end(),
                             [&](auto& each) { return &each == &node; }));
  }

  // The copy takes some of the uses.
  void Duplicate(proto::NodeDef& node) {
    proto::NodeDef copy = node;
    copy.set_name(editor_.FreeName());
    ForEachUseOf(node.name(), [&](std::string& use) {
      if (dice_.OneIn(2)) return;
      use.replace(SourceOf(use).second, node.name().size(), copy.name());
    });
    *editor_.nodes().Add() = std::move(copy);
  }

  void Relabel(proto::NodeDef& node) {
    if (dice_.OneIn(12)) {
      return graph_.mutable_versions()->set_producer(dice_.OneOf({0, 21, 27}));
    }
    if (dice_.OneIn(2)) {
      return node.set_device(
          dice_.OneOf({"/cpu:1", "/device:CPU:1", "/cpu:0", "/gpu:0",
                       "/job:ps/task:3", "CPU:*"}));
    }
    const std::string name = dice_.OneOf<std::string>(
        {"x", "a", "input", "call", "effects", "_output", "/", "a\"b", "a:b",
         "a:1", "^a", dice_.Among(editor_.nodes()).name() + "_1",
         dice_.Among(editor_.nodes()).name() + "/done"});
    ForEachUseOf(node.name(), [&](std::string& use) {
      use.replace(SourceOf(use).second, node.name().size(), name);
    });
    node.set_name(name);
  }

  // Callers that do not set it get `value`.
  void DeclareAttr(const std::string& name, const AttrValue& value) {
    auto& def = *editor_.function()->mutable_signature()->add_attr();
    def.set_name(name);
    def.set_type(std::string(AttrKindName(value.kind())));
    AttrToProto(value, *def.mutable_default_value());
  }

  void ChangeResults() {
    proto::FunctionDef& function = *editor_.function();
    editor_.StayBefore("");
    if (function.ret().empty() || dice_.OneIn(8)) {
      const Value value = editor_.Pick();
      auto& arg = *function.mutable_signature()->add_output_arg();
      arg.set_name(editor_.FreeName());
      arg.set_type(DTypeToProto(value.dtype));
      function.add_ret()->set_key(arg.name());
      function.mutable_ret()->rbegin()->set_value(value.spelling);
    } else if (dice_.OneIn(6)) {
      EraseOne(*function.mutable_control_ret(), dice_);
      Keep(editor_.Pick().node);
    } else {
      auto& entry = dice_.Among(*function.mutable_ret());
      const Value old = editor_.Find(entry.value());
      const std::vector<Value> made =
          dice_.OneIn(2) ? AddSomething(old) : std::vector{editor_.Pick(old)};
      if (!made.empty()) entry.set_value(dice_.Among(made).spelling);
    }
  }

  void ChangeArgument(proto::OpDef::ArgDef& arg) {
    const DType dtype = DTypeFromProto(arg.type());
    const std::string attr = editor_.FreeName();
    switch (dice_.Below(5)) {
      case 0:
        return arg.set_type(DTypeToProto(AnyDType(dice_)));
      case 1:
        return arg.set_is_ref(!arg.is_ref());
      case 2:
        arg.set_number_attr(attr);
        return DeclareAttr(attr, dice_.OneOf({0, 1, 1, 1, 2}));
      case 3:
        arg.set_type_attr(attr);
        return DeclareAttr(attr, dtype);
      default:
        arg.set_type_list_attr(attr);
        return DeclareAttr(attr, std::vector(dice_.OneOf({0, 1, 1, 2}), dtype));
    }
  }

  void ChangeSignature() {
    proto::FunctionDef& function = *editor_.function();
    proto::OpDef& signature = *function.mutable_signature();
    auto& args = dice_.OneIn(3) ? *signature.mutable_output_arg()
                                : *signature.mutable_input_arg();
    const int choice = dice_.Below(12);
    if (choice < 4 && !args.empty()) {
      ChangeArgument(dice_.Among(args));
    } else if (choice < 7) {
      auto& entry = *function.add_arg_attr();
      entry.set_key(dice_.Below(signature.input_arg_size() + 1));
      AddNote(*entry.mutable_value()->mutable_attr());
    } else if (choice == 7) {
      AddNote(*function.mutable_attr());
    } else if (choice == 8) {
      signature.set_is_stateful(!signature.is_stateful());
    } else if (choice == 9) {
      EraseOne(args, dice_);
    } else if (choice == 10) {
      auto& gradient = *graph_.mutable_library()->add_gradient();
      gradient.set_function_name(signature.name());
      gradient.set_gradient_func(dice_.Among(editor_.function_names()));
    } else {
      proto::FunctionDef copy = function;
      copy.mutable_signature()->set_name(dice_.OneOf<std::string>(
          {signature.name(), editor_.FreeName(), AnyOp().name}));
      *graph_.mutable_library()->add_function() = std::move(copy);
    }
  }

  proto::GraphDef& graph_;
  GraphEditor editor_;
  Dice& dice_;
};

void RenameFunctions(proto::NodeDef& node, const std::set<std::string>& names,
                     const std::string& prefix) {
  const auto rename = [&](std::string& name) {
    if (names.contains(name)) name.insert(0, prefix);
  };
  rename(*node.mutable_op());
  for (proto::AttrEntry& entry : *node.mutable_attr()) {
    proto::AttrValue& value = *entry.mutable_value();
    if (value.has_func()) rename(*value.mutable_func()->mutable_name());
    if (!value.has_list()) continue;
    for (auto& function : *value.mutable_list()->mutable_func()) {
      rename(*function.mutable_name());
    }
  }
}

}  // namespace

void MutateGraph(proto::GraphDef& graph, Dice& dice) {
  const LimitsScope limits(SmallLimits());
  const int functions = graph.library().function_size();
  Mutator mutator(graph,
                  functions > 0 && !dice.OneIn(3) ? dice.Below(functions) : -1,
                  dice);
  for (int count = dice.OneOf({1, 1, 1, 2, 2, 3}); count > 0; --count) {
    // An edit may draw a tensor or a list that cannot be.
    Try([&] { mutator.Mutate(); }).IgnoreError();
  }
}

void CrossGraphs(proto::GraphDef& graph, proto::GraphDef other, Dice& dice) {
  const LimitsScope limits(SmallLimits());
  GraphEditor editor(graph, -1, dice);
  const std::string prefix = editor.FreeName();
  std::set<std::string> names;
  for (const auto& function : other.library().function()) {
    names.insert(function.signature().name());
  }
  for (auto& function : *other.mutable_library()->mutable_function()) {
    function.mutable_signature()->mutable_name()->insert(0, prefix);
    for (proto::NodeDef& node : *function.mutable_node_def()) {
      RenameFunctions(node, names, prefix);
    }
  }
  for (proto::NodeDef& node : *other.mutable_node()) {
    RenameFunctions(node, names, prefix);
    node.mutable_name()->insert(0, prefix);
    for (std::string& input : *node.mutable_input()) {
      input.insert(SourceOf(input).second, prefix);
    }
    if (node.op() != "Placeholder") continue;
    const AttrMap attrs = AttrsFromProto(node.attr());
    const DType* dtype = attrs.FindAs<DType>("dtype");
    if (dtype == nullptr) continue;
    node.set_op("Identity");
    node.clear_attr();
    node.add_input(editor.Pick({"", "", *dtype}).spelling);
  }
  other.clear_versions();
  graph.MergeFrom(other);
}

}  // namespace unified::fuzz
