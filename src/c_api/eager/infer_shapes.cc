// TFE_InferShapes and its lists of shapes.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "c_api/eager/op.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "tensorflow/c/c_api_experimental.h"

namespace unified::c_api {
namespace {

using ListPtr =
    std::unique_ptr<TF_ShapeAndTypeList, decltype(&TF_DeleteShapeAndTypeList)>;

ListPtr NewList(size_t size) {
  ListPtr list(new TF_ShapeAndTypeList{}, TF_DeleteShapeAndTypeList);
  list->items = new TF_ShapeAndType[size]();
  list->num_items = static_cast<int>(size);
  return list;
}

// Null if there is no such item.
TF_ShapeAndType* ItemOf(TF_ShapeAndTypeList* list, int index) {
  if (list == nullptr || list->items == nullptr) return nullptr;
  return index >= 0 && index < list->num_items ? &list->items[index] : nullptr;
}

void SetShape(TF_ShapeAndType& item, const int64_t* dims, int num_dims) {
  int64_t* copy = nullptr;
  // Sizes that are missing stay missing, for TFE_InferShapes to report.
  if (num_dims > 0 && dims != nullptr) {
    copy = new int64_t[num_dims];
    std::copy_n(dims, num_dims, copy);
  }
  delete[] std::exchange(item.dims, copy);
  item.num_dims = std::max(num_dims, -1);
}

// `value` and `elements` may be null.
absl::StatusOr<TensorInfo> InfoOf(const TF_ShapeAndType& item,
                                  const TF_Tensor* value,
                                  const TF_ShapeAndType* elements) {
  if (value != nullptr) {
    UNIFIED_ASSIGN_OR_RETURN(Array array, ShareValue(value));
    return TensorInfo::OfConstant(std::move(array));
  }
  TensorInfo info{.dtype = ToDType(item.dtype)};
  UNIFIED_ASSIGN_OR_RETURN(info.shape,
                           ToPartialShape(item.dims, item.num_dims));
  if (elements == nullptr || elements->num_dims <= 0) return info;
  UNIFIED_ASSIGN_OR_RETURN(const Shape sizes,
                           ToPartialShape(elements->dims, elements->num_dims));
  if (!info.shape.IsCompatibleWith({sizes.rank()})) return info;
  info.shape = {sizes.rank()};
  for (const int64_t size : sizes.dims()) {
    info.ints.push_back(size == kAny ? std::nullopt : std::optional(size));
  }
  return info;
}

// Completes `attrs` with some dtype that the op takes for each one that is
// open. Shapes do not depend on which.
absl::Status CompleteWithAnyTypes(OpSignature signature, DTypeList dtypes,
                                  AttrMap& attrs) {
  for (AttrSpec& spec : signature.attrs) {
    if (spec.kind == AttrValue::Kind::kType && !spec.default_value) {
      spec.default_value =
          spec.allowed_types.empty() ? kFloat : spec.allowed_types.front();
    }
  }
  if (std::ranges::any_of(signature.inputs, [&](const ArgSpec& arg) {
        return !arg.type_list_attr.empty() &&
               attrs.Find(arg.type_list_attr) == nullptr;
      })) {
    std::ranges::replace(dtypes, DType::kInvalid, kFloat);
  }
  return CompleteAttrs(signature, dtypes, {}, attrs);
}

absl::StatusOr<ListPtr> Infer(const AbstractOperation& operation,
                              std::vector<TensorInfo> inputs) {
  const OpRecord& record = *operation.record();
  DTypeList dtypes;
  for (const TensorInfo& input : inputs) dtypes.push_back(input.dtype);
  AttrMap attrs = operation.attrs();
  const bool knows_types =
      CompleteAttrs(record.signature, dtypes, {}, attrs).ok();
  if (!knows_types) {
    attrs = operation.attrs();
    UNIFIED_RETURN_IF_ERROR(
        CompleteWithAnyTypes(record.signature, dtypes, attrs));
  }
  UNIFIED_ASSIGN_OR_RETURN(dtypes, ArgTypes(record.signature.inputs, attrs));
  std::vector<const TensorInfo*> pointers;
  for (TensorInfo& input : inputs) {
    input.dtype = dtypes[pointers.size()];
    pointers.push_back(&input);
  }
  TensorInfos outputs;
  UNIFIED_RETURN_IF_ERROR(InferOutputs(record, attrs, pointers, outputs));

  ListPtr list = NewList(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Shape& shape = outputs[i].shape;
    SetShape(list->items[i], shape.dims().data(), shape.rank());
    if (knows_types) list->items[i].dtype = FromDType(outputs[i].dtype);
  }
  return list;
}

}  // namespace

extern "C" {

TF_ShapeAndTypeList* TF_NewShapeAndTypeList(int num_items) {
  if (num_items < 0 || num_items > kMostEmptySlots) return nullptr;
  return Guard(nullptr, [&]() -> absl::StatusOr<TF_ShapeAndTypeList*> {
    return NewList(num_items).release();
  });
}

void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList* list, int index,
                                 const int64_t* dims, int num_dims) {
  Guard(nullptr, [&] {
    if (auto* item = ItemOf(list, index)) SetShape(*item, dims, num_dims);
    return absl::OkStatus();
  });
}

void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList* list, int index) {
  TF_ShapeAndTypeListSetShape(list, index, nullptr, -1);
}

void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList* list, int index,
                                 TF_DataType dtype) {
  if (auto* item = ItemOf(list, index)) item->dtype = dtype;
}

void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList* list) {
  if (list == nullptr) return;
  for (int i = 0; i < list->num_items; ++i) delete[] list->items[i].dims;
  delete[] list->items;
  delete list;
}

void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList** lists,
                                    int num_lists) {
  if (lists == nullptr) return;
  for (int i = 0; i < num_lists; ++i) TF_DeleteShapeAndTypeList(lists[i]);
  delete[] lists;
}

void TFE_InferShapes(TFE_Op* op, TF_ShapeAndTypeList* input_shapes,
                     TF_Tensor** input_tensors,
                     TF_ShapeAndTypeList* input_tensors_as_shapes,
                     TF_ShapeAndTypeList** /*input_resource_shapes_and_types*/,
                     TF_ShapeAndTypeList** output_shapes,
                     TF_ShapeAndTypeList*** output_resource_shapes_and_types,
                     TF_Status* status) {
  if (output_shapes != nullptr) *output_shapes = nullptr;
  if (output_resource_shapes_and_types != nullptr) {
    *output_resource_shapes_and_types = nullptr;
  }
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op, input_shapes, output_shapes);
    UNIFIED_REQUIRE_ARRAY(input_shapes->items, input_shapes->num_items);
    UNIFIED_RETURN_IF_ERROR(op->setter_error);
    std::vector<TensorInfo> inputs(input_shapes->num_items);
    for (int i = 0; i < input_shapes->num_items; ++i) {
      UNIFIED_ASSIGN_OR_RETURN(
          inputs[i],
          InfoOf(input_shapes->items[i],
                 input_tensors == nullptr ? nullptr : input_tensors[i],
                 ItemOf(input_tensors_as_shapes, i)));
    }
    absl::StatusOr<ListPtr> list = Infer(*op->inner, std::move(inputs));
    if (!list.ok()) return Annotate(list.status(), op->inner->type());
    *output_shapes = list->release();
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
