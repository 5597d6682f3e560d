#include "tests/fuzz/graph_editor.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/dtypes.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/argument_names.h"
#include "graph/proto/attr_proto.h"
#include "graph/proto/graph_proto.h"
#include "graph/proto/signature_proto.h"
#include "tests/fuzz/graph_values.h"
#include "unified_api/error.h"

namespace unified::fuzz {
namespace {

using Value = GraphEditor::Value;

bool Allows(const AttrSpec& spec, DType dtype) {
  return dtype != DType::kInvalid &&
         (spec.allowed_types.empty() ||
          std::ranges::count(spec.allowed_types, dtype) > 0);
}

std::vector<DType> FlatTypes(const std::vector<ArgSpec>& args,
                             const AttrMap& attrs) {
  const DTypeList dtypes = OrThrow(ArgTypes(args, attrs));
  return {dtypes.begin(), dtypes.end()};
}

}  // namespace

void SetAttr(google::protobuf::RepeatedPtrField<proto::AttrEntry>& attrs,
             std::string_view name, const AttrValue& value) {
  const auto old = std::find_if(attrs.begin(), attrs.end(),
                                [&](auto& e) { return e.key() == name; });
  proto::AttrEntry& entry = old == attrs.end() ? *attrs.Add() : *old;
  entry.set_key(std::string(name));
  entry.clear_value();
  AttrToProto(value, *entry.mutable_value());
}

GraphEditor::GraphEditor(proto::GraphDef& graph, int function, Dice& dice)
    : graph_(graph),
      function_(function < 0
                    ? nullptr
                    : graph.mutable_library()->mutable_function(function)),
      nodes_(function_ ? *function_->mutable_node_def()
                       : *graph.mutable_node()),
      dice_(dice) {
  for (const proto::FunctionDef& each : graph.library().function()) {
    names_.push_back(each.signature().name());
  }
  const absl::StatusOr<GraphFile> file = GraphFromProto(graph);
  if (!file.ok()) return;
  if (function_ == nullptr) {
    LearnValues(file->graph, false);
  } else if (function < std::ssize(file->functions)) {
    LearnValues(file->functions[function]->graph(), true);
  }
}

void GraphEditor::LearnValues(const Graph& graph, bool is_function) {
  for (const auto& node : graph.nodes()) {
    std::vector<std::string> spellings;
    std::string name = node->name();
    if (is_function && node->id() < function_->signature().input_arg_size()) {
      name = function_->signature().input_arg(node->id()).name();
      spellings = {name};
    } else if (is_function) {
      for (const auto& [arg, length] : OutputArguments(*node)) {
        for (int i = 0; i < std::min(length, 8); ++i) {
          spellings.push_back(Cat(name, ':', arg, ':', i));
        }
      }
    } else {
      for (int i = 0; i < std::clamp(node->num_outputs(), 0, 8); ++i) {
        spellings.push_back(Port{node.get(), i}.name());
      }
    }
    for (int i = 0; std::string & spelling : spellings) {
      const TensorInfo info =
          i < node->num_outputs() ? node->outputs()[i++] : TensorInfo();
      values_.push_back(
          {std::move(spelling), name, WithoutRef(info.dtype), info.shape});
    }
    // It can be waited for, and marks its place in the order.
    if (spellings.empty()) values_.push_back({"", name});
  }
}

Value GraphEditor::Find(const std::string& spelling) const {
  const auto found = std::ranges::find(values_, spelling, &Value::spelling);
  return found != values_.end() ? *found : Value{spelling, spelling};
}

void GraphEditor::StayBefore(std::string_view node) { horizon_ = node; }

Value GraphEditor::Pick(const Value& like) {
  const bool is_wild = dice_.OneIn(24);
  const bool minds_shape = !dice_.OneIn(3);
  std::vector<const Value*> choices;
  for (const Value& value : values_) {
    if (value.node == horizon_ && !is_wild) break;
    const bool fits =
        (like.dtype == DType::kInvalid || value.dtype == like.dtype) &&
        (!minds_shape || value.shape.IsCompatibleWith(like.shape));
    if (!value.spelling.empty() && (fits || is_wild)) choices.push_back(&value);
  }
  if (choices.empty() || (dice_.OneIn(6) && ElementSize(like.dtype) > 0)) {
    return AddConst(like);
  }
  return *dice_.Among(choices);
}

Value GraphEditor::AddConst(const Value& like) {
  const OpRegistry& ops = OpRegistry::Global();
  const bool keeps_shape = like.shape.is_full() && !dice_.OneIn(3);
  const Shape shape = keeps_shape ? like.shape : SmallShape(dice_);
  if (like.dtype == kResource) {
    return AddNode(ops.Find("VarHandleOp")->signature, {},
                   {{"dtype", AnyDType(dice_)}, {"shape", shape}})[0];
  }
  if (like.dtype == kVariant) {
    return AddNode(ops.Find("OptionalNone")->signature, {}, {})[0];
  }
  const Array value = SmallValues(like.dtype, shape, dice_);
  Value added = AddNode(ops.Find("Const")->signature, {},
                        {{"dtype", value.dtype()}, {"value", value}})[0];
  added.shape = shape;
  return added;
}

std::string GraphEditor::FreeName() { return Cat('n', dice_.Below(1 << 20)); }

std::vector<Value> GraphEditor::AddNode(const OpSignature& signature,
                                        const std::vector<Value>& inputs,
                                        const AttrMap& attrs) {
  const std::vector<DType> dtypes = FlatTypes(signature.outputs, attrs);
  proto::NodeDef& node = *nodes_.Add();
  node.set_name(FreeName());
  node.set_op(signature.name);
  for (const Value& input : inputs) node.add_input(input.spelling);
  AttrsToProto(attrs, *node.mutable_attr());

  std::vector<Value> outputs;
  for (const ArgSpec& arg : signature.outputs) {
    const int length = OrThrow(ArgLength(arg, attrs));
    for (int i = 0; i < length && outputs.size() < 8; ++i) {
      outputs.push_back({function_ ? Cat(node.name(), ':', arg.name, ':', i)
                                   : Cat(node.name(), ':', outputs.size()),
                         node.name(), WithoutRef(dtypes[outputs.size()])});
    }
  }
  values_.insert(std::ranges::find(values_, horizon_, &Value::node),
                 outputs.begin(), outputs.end());
  return outputs;
}

DType GraphEditor::ChooseType(const OpSignature& signature, const ArgSpec& arg,
                              const Value& first, const AttrMap& attrs) {
  if (arg.type_attr.empty()) return WithoutRef(arg.dtype);
  if (const DType* known = attrs.FindAs<DType>(arg.type_attr)) return *known;
  const AttrSpec& spec = *signature.FindAttr(arg.type_attr);
  for (const DType dtype : {first.dtype, kFloat, kInt32}) {
    if (Allows(spec, dtype)) return dtype;
  }
  return dice_.Among(spec.allowed_types);
}

std::vector<Value> GraphEditor::AddOp(const OpSignature& signature,
                                      const Value& first, AttrMap attrs) {
  std::vector<Value> inputs;
  bool has_first = false;
  for (const ArgSpec& arg : signature.inputs) {
    const DType dtype = ChooseType(signature, arg, first, attrs);
    if (!arg.type_attr.empty()) attrs.Set(arg.type_attr, dtype);
    const int length =
        std::min(ArgLength(arg, attrs).value_or(1 + dice_.Below(3)), 8);
    std::vector<DType> dtypes;
    if (const auto* list =
            attrs.FindAs<std::vector<DType>>(arg.type_list_attr)) {
      dtypes = *list;
    }
    dtypes.resize(length, dtype);
    for (DType& item : dtypes) {
      const bool is_alike = item == first.dtype || item == DType::kInvalid;
      if (is_alike && !std::exchange(has_first, true)) {
        inputs.push_back(first);
      } else {
        // The others are mostly axes, sizes and conditions.
        const Shape shape = dice_.OneOf({Shape(), Shape({1}), Shape({2})});
        inputs.push_back(Pick({"", "", item, is_alike ? first.shape : shape}));
      }
      if (item == DType::kInvalid) item = inputs.back().dtype;
    }
    if (!arg.number_attr.empty()) attrs.Set(arg.number_attr, length);
    if (!arg.type_list_attr.empty()) attrs.Set(arg.type_list_attr, dtypes);
  }
  for (const AttrSpec& spec : signature.attrs) {
    if (attrs.Find(spec.name) != nullptr) continue;
    if (spec.default_value && !dice_.OneIn(6)) {
      attrs.Set(spec.name, *spec.default_value);
    } else if (spec.kind == AttrValue::Kind::kType && Allows(spec, kFloat) &&
               !dice_.OneIn(3)) {
      attrs.Set(spec.name, kFloat);
    } else {
      attrs.Set(spec.name, AnyAttr(spec, names_, dice_));
    }
  }
  return AddNode(signature, inputs, attrs);
}

std::vector<Value> GraphEditor::AddCall(const Value& first) {
  if (names_.empty()) return {};
  const OpSignature callee = OrThrow(
      SignatureFromProto(dice_.Among(graph_.library().function()).signature()));
  if (dice_.OneIn(3)) return AddOp(callee, first);

  AttrMap own;
  for (const AttrSpec& spec : callee.attrs) {
    own.Set(spec.name, spec.kind == AttrValue::Kind::kType
                           ? first.dtype
                           : AnyAttr(spec, names_, dice_));
  }
  const FunctionAttr f{callee.name, nullptr, std::make_shared<AttrMap>(own)};
  const FunctionAttr other =
      dice_.OneIn(3) ? FunctionAttr{dice_.Among(names_)} : f;
  AttrMap attrs = {{"Tin", FlatTypes(callee.inputs, own)},
                   {"Tout", FlatTypes(callee.outputs, own)}};
  const std::string op =
      dice_.OneOf({"PartitionedCall", "If", "Case", "While"});
  if (op == "If") {
    attrs.Set("then_branch", f);
    attrs.Set("else_branch", other);
  } else if (op == "Case") {
    attrs.Set("branches", std::vector{other, f});
  } else if (op == "While") {
    attrs = {{"T", FlatTypes(callee.inputs, own)}, {"body", f}};
  } else {
    attrs.Set("f", f);
  }
  const std::string twin =
      (op == "PartitionedCall" ? "Stateful" : "Stateless") + op;
  return AddOp(OpRegistry::Global().Find(dice_.OneIn(2) ? op : twin)->signature,
               first, std::move(attrs));
}

}  // namespace unified::fuzz
