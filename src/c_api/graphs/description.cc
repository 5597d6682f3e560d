// TF_OperationDescription: an operation on its way into a graph.

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "c_api/attr_values.h"
#include "c_api/graphs/graph.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "c_api/tensor.h"

struct TF_OperationDescription {
  unified::Ref<TF_Graph> graph;
  unified::NodeRequest request;
  // The value of kColocationAttr.
  std::set<std::string> colocation;
  // The first mistake of a call without a status, for TF_FinishOperation.
  absl::Status status;
};

namespace unified::c_api {
namespace {

using Description = TF_OperationDescription;

// The body of a function without a status.
template <typename Body>
void Record(Description* desc, Body body) {
  if (desc != nullptr) GuardInto(desc->status, body);
}

absl::Status SetColocation(Description& desc, const AttrValue& value) {
  const auto* groups = value.get_if<std::vector<std::string>>();
  if (groups == nullptr && value.list_size() != 0) {
    return InvalidArgument(Quoted(kColocationAttr),
                           " must be a list(string), not of kind ",
                           AttrKindName(value.kind()));
  }
  desc.colocation.clear();
  if (groups != nullptr) desc.colocation.insert(groups->begin(), groups->end());
  return absl::OkStatus();
}

absl::Status SetAttr(Description* desc, const char* attr_name, AttrOr value) {
  UNIFIED_REQUIRE_NON_NULL(desc, attr_name);
  if (!value.ok()) {
    return Annotate(value.status(), Cat("attribute ", Quoted(attr_name)));
  }
  if (attr_name == kColocationAttr) return SetColocation(*desc, *value);
  const AttrValue* earlier = desc->request.attrs.Find(attr_name);
  if (earlier != nullptr && *earlier != *value) {
    desc->status.Update(InvalidArgument("attribute ", Quoted(attr_name),
                                        " is set to ", *earlier,
                                        " and also to ", *value));
  }
  desc->request.attrs.Set(attr_name, *std::move(value));
  return absl::OkStatus();
}

// The body of a setter without a status; `make` gives the value.
template <typename Make>
void Set(Description* desc, const char* attr_name, Make make) {
  Record(desc, [&] { return SetAttr(desc, attr_name, make()); });
}

template <typename Make>
void Set(Description* desc, const char* attr_name, TF_Status* status,
         Make make) {
  Guard(status, [&] { return SetAttr(desc, attr_name, make()); });
}

}  // namespace

extern "C" {

Description* TF_NewOperation(TF_Graph* graph, const char* op_type,
                             const char* oper_name) {
  auto* desc = NewOrNull<Description>(Ref<TF_Graph>::Share(graph));
  Record(desc, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(graph, op_type, oper_name);
    desc->request.op = op_type;
    desc->request.name = oper_name;
    return absl::OkStatus();
  });
  return desc;
}

TF_Operation* TF_FinishOperation(Description* desc, TF_Status* status) {
  const std::unique_ptr<Description> owner(desc);
  return Guard(status, [&]() -> absl::StatusOr<TF_Operation*> {
    UNIFIED_REQUIRE_NON_NULL(desc);
    auto& [graph, request, colocation, mistake] = *desc;
    if (!mistake.ok()) {
      return Annotate(mistake, Cat("node ", Quoted(request.name)));
    }
    if (!colocation.empty()) {
      request.attrs.Set(kColocationAttr,
                        std::vector(colocation.begin(), colocation.end()));
    }
    const auto lock = graph->LockToWrite();
    const absl::StatusOr<Node*> node = graph->editable.Add(std::move(request));
    // TensorFlow has one code for all refusals, that of an unknown op too.
    if (!node.ok()) return absl::InvalidArgumentError(node.status().message());
    graph->AddOperations();
    return graph->OperationOf(*node);
  });
}

void TF_AddInput(Description* desc, TF_Output input) {
  Record(desc, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(desc->request.inputs.emplace_back(),
                             ToPort(desc->graph.get(), input));
    desc->request.groups.push_back(-1);
    return absl::OkStatus();
  });
}

void TF_AddInputList(Description* desc, const TF_Output* inputs,
                     int num_inputs) {
  Record(desc, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const std::vector<Port> ports,
                             ToPorts(desc->graph.get(), inputs, num_inputs));
    for (const Port& port : ports) desc->request.inputs.push_back(port);
    desc->request.groups.push_back(num_inputs);
    return absl::OkStatus();
  });
}

void TF_AddControlInput(Description* desc, TF_Operation* input) {
  Record(desc, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(desc->request.control_inputs.emplace_back(),
                             ToNode(desc->graph.get(), input));
    return absl::OkStatus();
  });
}

void TF_SetDevice(Description* desc, const char* device) {
  Record(desc, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(device);
    desc->request.device = device;
    return absl::OkStatus();
  });
}

void TF_ColocateWith(Description* desc, TF_Operation* op) {
  Record(desc, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const Node* peer, ToNode(desc->graph.get(), op));
    desc->colocation.insert(std::string(kColocationPrefix) + peer->name());
    return absl::OkStatus();
  });
}

void TF_SetAttrString(Description* desc, const char* attr_name,
                      const void* value, size_t length) {
  Set(desc, attr_name, [&] { return StringAttr(value, length); });
}

void TF_SetAttrStringList(Description* desc, const char* attr_name,
                          const void* const* values, const size_t* lengths,
                          int num_values) {
  Set(desc, attr_name,
      [&] { return StringListAttr(values, lengths, num_values); });
}

void TF_SetAttrInt(Description* desc, const char* attr_name, int64_t value) {
  Set(desc, attr_name, [&] { return AttrValue(value); });
}

void TF_SetAttrIntList(Description* desc, const char* attr_name,
                       const int64_t* values, int num_values) {
  Set(desc, attr_name, [&] { return IntListAttr(values, num_values); });
}

void TF_SetAttrFloat(Description* desc, const char* attr_name, float value) {
  Set(desc, attr_name, [&] { return AttrValue(value); });
}

void TF_SetAttrFloatList(Description* desc, const char* attr_name,
                         const float* values, int num_values) {
  Set(desc, attr_name, [&] { return FloatListAttr(values, num_values); });
}

void TF_SetAttrBool(Description* desc, const char* attr_name,
                    unsigned char value) {
  Set(desc, attr_name, [&] { return AttrValue(value != 0); });
}

void TF_SetAttrBoolList(Description* desc, const char* attr_name,
                        const unsigned char* values, int num_values) {
  Set(desc, attr_name, [&] { return BoolListAttr(values, num_values); });
}

void TF_SetAttrType(Description* desc, const char* attr_name,
                    TF_DataType value) {
  Set(desc, attr_name, [&] { return AttrValue(ToDType(value)); });
}

void TF_SetAttrTypeList(Description* desc, const char* attr_name,
                        const TF_DataType* values, int num_values) {
  Set(desc, attr_name, [&] { return TypeListAttr(values, num_values); });
}

void TF_SetAttrShape(Description* desc, const char* attr_name,
                     const int64_t* dims, int num_dims) {
  Set(desc, attr_name, [&] { return ShapeAttr(dims, num_dims); });
}

void TF_SetAttrShapeList(Description* desc, const char* attr_name,
                         const int64_t* const* dims, const int* num_dims,
                         int num_shapes) {
  Set(desc, attr_name,
      [&] { return ShapeListAttr(dims, num_dims, num_shapes); });
}

void TF_SetAttrFuncName(Description* desc, const char* attr_name,
                        const char* value, size_t length) {
  Set(desc, attr_name, [&] { return FunctionNameAttr(value, length); });
}

void TF_SetAttrPlaceholder(Description* desc, const char* attr_name,
                           const char* placeholder) {
  Set(desc, attr_name, [&]() -> AttrOr {
    UNIFIED_REQUIRE_NON_NULL(placeholder);
    return AttrValue(AttrPlaceholder{placeholder});
  });
}

void TF_SetAttrTensor(Description* desc, const char* attr_name,
                      TF_Tensor* value, TF_Status* status) {
  Set(desc, attr_name, status, [&] { return TensorAttr(value); });
}

void TF_SetAttrTensorList(Description* desc, const char* attr_name,
                          TF_Tensor* const* values, int num_values,
                          TF_Status* status) {
  Set(desc, attr_name, status,
      [&] { return TensorListAttr(values, num_values); });
}

void TF_SetAttrTensorShapeProto(Description* desc, const char* attr_name,
                                const void* proto, size_t proto_len,
                                TF_Status* status) {
  Set(desc, attr_name, status,
      [&]() -> AttrOr { return ReadShape(proto, proto_len); });
}

void TF_SetAttrTensorShapeProtoList(Description* desc, const char* attr_name,
                                    const void* const* protos,
                                    const size_t* proto_lens, int num_shapes,
                                    TF_Status* status) {
  Set(desc, attr_name, status, [&]() -> AttrOr {
    UNIFIED_REQUIRE_ARRAY(proto_lens, num_shapes);
    return ListAttr<Shape>(protos, num_shapes, [&](int i) {
      return ReadShape(protos[i], proto_lens[i]);
    });
  });
}

void TF_SetAttrValueProto(Description* desc, const char* attr_name,
                          const void* proto, size_t proto_len,
                          TF_Status* status) {
  Set(desc, attr_name, status, [&] { return ProtoAttr(proto, proto_len); });
}

}  // extern "C"
}  // namespace unified::c_api
