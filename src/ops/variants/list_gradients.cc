#include "ops/variants/list_gradients.h"

#include <string_view>

#include "core/status.h"
#include "expr/backward.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"
#include "unified_api/tensor_list.h"

namespace unified {
namespace {

// The element shape of every list made here. It suits whatever the forward list
// held, so each read has to say what shape it wants.
constexpr int kAnyShape = -1;

DType ItemType(const Backward& b) {
  const DType dtype = b.attr<DType>("element_dtype");
  if (dtype == kResource) {
    internal::Throw(
        Unimplemented("there is no gradient through a list of variables"));
  }
  return dtype;
}

// For the methods that do not read items.
TensorList AsList(const Tensor& handle, DType dtype = DType::kInvalid) {
  return TensorList::FromHandle(handle, {dtype});
}

Tensor RowShape(const Backward& b, int input) {
  return b.shape(input)[Slice(1, kOpen)];
}

// Starts an op that reads the list `gradient`.
RawOp Reading(const Backward& b, std::string_view type,
              const Tensor& gradient) {
  RawOp op(type);
  op.Input(gradient).Attr("element_dtype", ItemType(b));
  return op;
}

// The gradient of the input list if nothing depended on it. An unset variant
// cannot be read, so those are spelled out.
TensorList NoGradient(const Backward& b) {
  const DType dtype = ItemType(b);
  return dtype == kVariant
             ? AsList(ZerosLike(b.input(0)), dtype)
             : TensorList::Reserve(AsList(b.input(0)).Size(), dtype);
}

Tensor ResizedToInput(const Backward& b, const TensorList& gradient) {
  return gradient.Resize(AsList(b.input(0)).Size()).handle();
}

// The gradient of the input `rows`, which were set at the indices after it.
Tensor ScatteredRows(const Backward& b, int rows) {
  const Tensor shape = RowShape(b, rows);
  return Reading(b, "TensorListGather", b.dy())
      .Input(b.input(rows + 1))
      .Input(shape)
      .Run();
}

}  // namespace

void ListPushBackGradient(Backward& b) {
  const Tensor shape = b.shape(1);
  const Outputs popped =
      Reading(b, "TensorListPopBack", b.dy()).Input(shape).RunAll();
  b.set(0, popped[0]);
  b.set(1, popped[1]);
}

void ListPopBackGradient(Backward& b) {
  const DType dtype = ItemType(b);
  const TensorList rest = AsList(b.dy(0), dtype);
  b.set(0, IsDifferentiable(dtype) ? rest.Push(b.dy(1)).handle()
                                   : rest.Resize(rest.Size() + 1).handle());
}

void ListResizeGradient(Backward& b) {
  b.set(0, ResizedToInput(b, AsList(b.dy())));
}

void ListGetItemGradient(Backward& b) {
  b.set(0, NoGradient(b).Set(b.input(1), b.dy()).handle());
}

// No op unsets an item, so the one that was overwritten gets zeros in the shape
// of the new one, as in TensorFlow.
void ListSetItemGradient(Backward& b) {
  const Tensor shape = b.shape(2);
  const Tensor item = Reading(b, "TensorListGetItem", b.dy())
                          .Input(b.input(1))
                          .Input(shape)
                          .Run();
  b.set(2, item);
  b.Give(0, [&] {
    const TensorList rest =
        AsList(b.dy(), item.dtype()).Set(b.input(1), ZerosLike(item));
    return b.attr<bool>("resize_if_index_out_of_bounds")
               ? ResizedToInput(b, rest)
               : rest.handle();
  });
}

void ListFromTensorGradient(Backward& b) {
  const Tensor shape = RowShape(b, 0);
  b.set(0, Reading(b, "TensorListStack", b.dy())
               .Input(shape)
               .Attr("num_elements", b.static_shape(0)[0])
               .Run());
}

void ListStackGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, RawOp("TensorListFromTensor").Input(dy).Input(kAnyShape).Run());
}

void ListSplitGradient(Backward& b) {
  const Tensor shape = Concat({Constant({-1}), RowShape(b, 0)});
  b.set(0, Reading(b, "TensorListConcatV2", b.dy())
               .Input(shape)
               .Input(b.input(2))
               .RunAll()[0]);
}

void ListConcatGradient(Backward& b) {
  const Tensor dy = b.dy();
  b.set(0, RawOp("TensorListSplit")
               .Input(dy)
               .Input(kAnyShape)
               .Input(b.output(1))
               .Run());
}

// An item that was read twice gets the sum of both gradients.
void ListGatherGradient(Backward& b) {
  const Tensor dy = b.dy();
  const auto [items, ids] = Unique(Reshape(b.input(1), {-1}));
  const Tensor rows = UnsortedSegmentSum(dy, ids, Size(items));
  b.set(0, NoGradient(b).Scatter(items, rows).handle());
}

void ListScatterGradient(Backward& b) { b.set(0, ScatteredRows(b, 0)); }

void ListScatterIntoGradient(Backward& b) {
  const Tensor rows = ScatteredRows(b, 1);
  b.set(1, rows);
  b.Give(0, [&] {
    return ResizedToInput(b,
                          AsList(b.dy()).Scatter(b.input(2), ZerosLike(rows)));
  });
}

}  // namespace unified
