#include "tests/fuzz/c_api/attributes.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <iterator>
#include <map>
#include <string>
#include <string_view>

#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/fuzzer.h"
#include "unified/proto/graph.pb.h"

namespace unified::fuzz {
namespace {

using enum Attribute::Kind;

const proto::OpDef* FindOp(const char* type) {
  static const auto* const ops = [] {
    const OwnedBuffer bytes(TF_GetAllOpList(), TF_DeleteBuffer);
    proto::OpList list;
    if (!list.ParseFromArray(bytes->data, static_cast<int>(bytes->length))) {
      Fail("the list of ops is malformed");
    }
    auto* by_name = new std::map<std::string, proto::OpDef, std::less<>>;
    for (const proto::OpDef& op : list.op()) (*by_name)[op.name()] = op;
    return by_name;
  }();
  const auto found = ops->find(std::string_view(type == nullptr ? "" : type));
  return found == ops->end() ? nullptr : &found->second;
}

Attribute::Kind KindOf(std::string_view type) {
  constexpr std::string_view kNames[] = {"string", "int",   "float",  "bool",
                                         "type",   "shape", "tensor", "func"};
  const bool is_list = type.starts_with("list(");
  if (is_list) type = type.substr(5, type.size() - 6);
  return static_cast<Attribute::Kind>(std::ranges::find(kNames, type) - kNames +
                                      (is_list ? kStrings : 0));
}

// The attribute's value as each kind. One that is no list is the first item.
struct Items {
  static constexpr int kMost = 3;

  Items(World& w, const Attribute& attribute)
      : message(w.Message(attribute.value)) {
    const bool is_list =
        attribute.kind >= kStrings && attribute.kind <= kFunctions;
    const uint8_t value = attribute.value;
    count = CountOf(value, kMost);
    for (int i = 0; i < kMost; ++i) {
      // From 128 on, the items of a list differ, and may be odd.
      const auto item = static_cast<uint8_t>(!is_list      ? value
                                             : value < 128 ? value / 4
                                                           : value + i);
      const auto function = static_cast<uint8_t>(item + i);
      strings[i] = NameOf(item);
      lengths[i] = strings[i] == nullptr ? 1 : std::strlen(NameOf(item));
      ints[i] = NumberOf(item);
      floats[i] = static_cast<float>(ints[i]) / 2;
      bools[i] = item % 3;
      types[i] = DTypeOf(item);
      shapes[i] = ShapeOf(item);
      sizes[i] = shapes[i].dim_sizes;
      ranks[i] = shapes[i].num_dims;
      tensors[i] = w.values[item];
      functions[i] = w.functions[function];
      callees[i] = w.eager_ops[function].op;
    }
    function_name = NameOf(value % 4);
  }

  std::string message;
  const char* function_name;
  int count;
  const void* strings[kMost];
  size_t lengths[kMost];
  int64_t ints[kMost];
  float floats[kMost];
  unsigned char bools[kMost];
  TF_DataType types[kMost];
  TF_Shape shapes[kMost];
  const int64_t* sizes[kMost];
  int ranks[kMost];
  TF_Tensor* tensors[kMost];
  TF_AbstractFunction* functions[kMost];
  const TFE_Op* callees[kMost];
};

}  // namespace

Attribute PickAttribute(const char* type, uint8_t which, uint8_t value) {
  const auto any_kind = static_cast<Attribute::Kind>(which % kNumKinds);
  const proto::OpDef* op = FindOp(type);
  if (op == nullptr || op->attr().empty() || which >= 192) {
    return {NameOf(which ^ value), any_kind, value};
  }
  const auto& attr = op->attr(which % op->attr_size());
  return {attr.name().c_str(), which < 128 ? KindOf(attr.type()) : any_kind,
          value};
}

Recipe RecipeOf(const char* type, int length, uint8_t value) {
  const proto::OpDef* op = FindOp(type);
  if (op == nullptr) return {std::vector<int>(length, -1), {}};
  Recipe recipe;
  std::vector<std::string_view> inferred;
  for (const auto& arg : op->input_arg()) {
    const bool is_list =
        !arg.number_attr().empty() || !arg.type_list_attr().empty();
    recipe.inputs.push_back(is_list ? length : -1);
    inferred.insert(inferred.end(),
                    {arg.type_attr(), arg.number_attr(), arg.type_list_attr()});
  }
  uint8_t function = value / 4;
  for (const auto& attr : op->attr()) {
    if (attr.has_default_value() ||
        std::ranges::count(inferred, attr.name()) > 0)
      continue;
    const Attribute::Kind kind = KindOf(attr.type());
    recipe.attributes.push_back(
        {attr.name().c_str(), kind, kind == kFunction ? function++ : value});
  }
  return recipe;
}

void SetAttribute(World& w, TF_AbstractOp* op, const Attribute& attribute) {
  Items v(w, attribute);
  const char* const name = attribute.name;
  TF_Status* const s = w.status();
  switch (attribute.kind) {
    case kString:
      return TFU_OpSetAttrString(op, name, v.strings[0], v.lengths[0], s);
    case kInt:
      return TFU_OpSetAttrInt(op, name, v.ints[0], s);
    case kFloat:
      return TFU_OpSetAttrFloat(op, name, v.floats[0], s);
    case kBool:
      return TFU_OpSetAttrBool(op, name, v.bools[0] != 0, s);
    case kType:
      return TF_AbstractOpSetAttrType(op, name, v.types[0], s);
    case kShape:
      return TFU_OpSetAttrShape(op, name, v.shapes[0], s);
    case kTensor:
      return TFU_OpSetAttrTensor(op, name, v.tensors[0], s);
    case kFunction:
      return TFU_OpSetAttrFunction(op, name, v.functions[0], s);
    case kStrings:
      return TFU_OpSetAttrStringList(op, name, v.strings, v.lengths, v.count,
                                     s);
    case kInts:
      return TFU_OpSetAttrIntList(op, name, v.ints, v.count, s);
    case kFloats:
      return TFU_OpSetAttrFloatList(op, name, v.floats, v.count, s);
    case kBools:
      return TFU_OpSetAttrBoolList(op, name, v.bools, v.count, s);
    case kTypes:
      return TFU_OpSetAttrTypeList(op, name, v.types, v.count, s);
    case kShapes:
      return TFU_OpSetAttrShapeList(op, name, v.shapes, v.count, s);
    case kTensors:
      return TFU_OpSetAttrTensorList(op, name, v.tensors, v.count, s);
    case kFunctions:
      return TFU_OpSetAttrFunctionList(op, name, v.functions, v.count, s);
    case kMessage:
      return TFU_OpSetAttrIntList(op, name, nullptr, v.count, s);
    default:
      return TFU_OpSetAttrType(op, name, v.types[0], s);
  }
}

void SetAttribute(World& w, TFE_Op* op, const Attribute& attribute) {
  Items v(w, attribute);
  const char* const name = attribute.name;
  switch (attribute.kind) {
    case kString:
      return TFE_OpSetAttrString(op, name, v.strings[0], v.lengths[0]);
    case kInt:
      return TFE_OpSetAttrInt(op, name, v.ints[0]);
    case kFloat:
      return TFE_OpSetAttrFloat(op, name, v.floats[0]);
    case kBool:
      return TFE_OpSetAttrBool(op, name, v.bools[0]);
    case kType:
      return TFE_OpSetAttrType(op, name, v.types[0]);
    case kShape:
      return TFE_OpSetAttrShape(op, name, v.sizes[0], v.ranks[0], w.status());
    case kTensor:
      return TFE_OpSetAttrTensor(op, name, v.tensors[0], w.status());
    case kFunction:
      if (attribute.value >= 32)
        return TFE_OpSetAttrFunction(op, name, v.callees[0]);
      return TFE_OpSetAttrFunctionName(op, name, v.function_name, 1);
    case kStrings:
      return TFE_OpSetAttrStringList(op, name, v.strings, v.lengths, v.count);
    case kInts:
      return TFE_OpSetAttrIntList(op, name, v.ints, v.count);
    case kFloats:
      return TFE_OpSetAttrFloatList(op, name, v.floats, v.count);
    case kBools:
      return TFE_OpSetAttrBoolList(op, name, v.bools, v.count);
    case kTypes:
      return TFE_OpSetAttrTypeList(op, name, v.types, v.count);
    case kShapes:
      return TFE_OpSetAttrShapeList(op, name, v.sizes, v.ranks, v.count,
                                    w.status());
    case kFunctions:
      return TFE_OpSetAttrFunctionList(op, name, v.callees, v.count);
    case kOther:
      return TFE_OpAddAttrs(op, TFE_OpGetAttrs(v.callees[0]));
    default:
      return TFE_OpSetAttrValueProto(op, name, v.message.data(),
                                     v.message.size(), w.status());
  }
}

void SetAttribute(World& w, TF_OperationDescription* op,
                  const Attribute& attribute) {
  Items v(w, attribute);
  const char* const name = attribute.name;
  switch (attribute.kind) {
    case kString:
      return TF_SetAttrString(op, name, v.strings[0], v.lengths[0]);
    case kInt:
      return TF_SetAttrInt(op, name, v.ints[0]);
    case kFloat:
      return TF_SetAttrFloat(op, name, v.floats[0]);
    case kBool:
      return TF_SetAttrBool(op, name, v.bools[0]);
    case kType:
      return TF_SetAttrType(op, name, v.types[0]);
    case kShape:
      return TF_SetAttrShape(op, name, v.sizes[0], v.ranks[0]);
    case kTensor:
      return TF_SetAttrTensor(op, name, v.tensors[0], w.status());
    case kFunction:
      return TF_SetAttrFuncName(op, name, v.function_name, 1);
    case kStrings:
      return TF_SetAttrStringList(op, name, v.strings, v.lengths, v.count);
    case kInts:
      return TF_SetAttrIntList(op, name, v.ints, v.count);
    case kFloats:
      return TF_SetAttrFloatList(op, name, v.floats, v.count);
    case kBools:
      return TF_SetAttrBoolList(op, name, v.bools, v.count);
    case kTypes:
      return TF_SetAttrTypeList(op, name, v.types, v.count);
    case kShapes:
      return TF_SetAttrShapeList(op, name, v.sizes, v.ranks, v.count);
    case kTensors:
      return TF_SetAttrTensorList(op, name, v.tensors, v.count, w.status());
    case kFunctions:
      return TF_SetAttrTensorShapeProto(op, name, v.message.data(),
                                        v.message.size(), w.status());
    case kMessage:
      return TF_SetAttrValueProto(op, name, v.message.data(), v.message.size(),
                                  w.status());
    default:
      return TF_SetAttrPlaceholder(op, name, NameOf(attribute.value));
  }
}

}  // namespace unified::fuzz
