#include "unified_api/tensor_list.h"

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/object.h"
#include "core/op_context.h"
#include "core/status.h"
#include "expr/custom_tensors.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

// As the list ops take a shape: -1 alone stands for an unknown rank.
Tensor ShapeTensor(const Shape& shape) {
  if (!shape.has_rank()) return Constant(-1);
  return Tensor(OrThrow(IntArray(kInt32, shape.dims(), {shape.rank()})));
}

Shape RowShape(const Shape& shape) {
  if (shape.rank() <= 0) return shape;
  return Shape(absl::MakeSpan(shape.dims()).subspan(1));
}

// The same as it runs, so that a list is the same whatever its trace knew.
Tensor RowShapeOf(const Operand& x) {
  return ShapeOf(x)[Slice(1, kOpen, 1, x.location())];
}

RawOp OpOn(const TensorList& list, std::string_view type,
           SourceLocation location) {
  RawOp op(type);
  op.At(location).Input(list.handle());
  return op;
}

// Ends an op that gives items with what is known of them.
RawOp& Wanting(RawOp& op, const Spec& element) {
  return op.Input(ShapeTensor(element.shape))
      .Attr("element_dtype", element.dtype);
}

}  // namespace

TensorList TensorList::Empty(DType dtype, const Shape& element_shape,
                             SourceLocation location) {
  const Spec element{dtype, element_shape};
  RawOp op("EmptyTensorList");
  return {Wanting(op.At(location), element).Input(-1).Run(), element};
}

TensorList TensorList::Reserve(const Operand& size, DType dtype,
                               const Shape& element_shape) {
  const Spec element{dtype, element_shape};
  RawOp op("TensorListReserve");
  return {Wanting(op.At(size.location()), element).Input(size, kInt32).Run(),
          element};
}

TensorList TensorList::Unstack(const Operand& x) {
  return {RawOp("TensorListFromTensor").Input(x).Input(RowShapeOf(x)).Run(),
          {x.dtype(), RowShape(x.ToTensor().shape())}};
}

TensorList TensorList::Split(const Operand& x, const Ints& lengths) {
  Shape shape = x.ToTensor().shape();
  if (shape.rank() > 0) {
    Dims dims = shape.dims();
    dims[0] = kAny;
    shape = Shape(std::move(dims));
  }
  return {RawOp("TensorListSplit")
              .Input(x)
              .Input(unified::Concat({Constant({-1}), RowShapeOf(x)}, 0,
                                     x.location()))
              .Input(Cast(Operand(lengths.ToTensor(), x.location()), kInt64))
              .Run(),
          {x.dtype(), std::move(shape)}};
}

Spec TensorList::element() const {
  if (element_.dtype != DType::kInvalid) return element_;
  // The list was read from a call's results, which come without a spec.
  if (handle_.dtype() == kVariant) {
    if (const Array* list = FirstValueIn(*handle_.handle()))
      return Object::In(*list)->contents();
  }
  internal::Throw(FailedPrecondition(
      "what the list holds is not known; say so with TensorList::FromHandle"));
}

Tensor TensorList::Size(SourceLocation location) const {
  return OpOn(*this, "TensorListLength", location).Run();
}

Tensor TensorList::Get(const Operand& index) const {
  RawOp op = OpOn(*this, "TensorListGetItem", index.location());
  return Wanting(op.Input(index, kInt32), element()).Run();
}

TensorList TensorList::Set(const Operand& index, const Operand& item) const {
  return {OpOn(*this, "TensorListSetItem", index.location())
              .Input(index, kInt32)
              .Input(item, element().dtype)
              .Run(),
          element_};
}

TensorList TensorList::Push(const Operand& item) const {
  return {OpOn(*this, "TensorListPushBack", item.location())
              .Input(item, element().dtype)
              .Run(),
          element_};
}

std::pair<TensorList, Tensor> TensorList::Pop(SourceLocation location) const {
  RawOp op = OpOn(*this, "TensorListPopBack", location);
  const Outputs outputs = Wanting(op, element()).RunAll();
  return {TensorList(outputs[0], element_), outputs[1]};
}

TensorList TensorList::Resize(const Operand& size) const {
  return {OpOn(*this, "TensorListResize", size.location())
              .Input(size, kInt32)
              .Run(),
          element_};
}

TensorList TensorList::Scatter(const Ints& indices, const Operand& rows) const {
  return {OpOn(*this, "TensorListScatterIntoExistingList", indices.location())
              .Input(rows)
              .IntsInput(indices)
              .Run(),
          element_};
}

Tensor TensorList::Stack(SourceLocation location) const {
  RawOp op = OpOn(*this, "TensorListStack", location);
  return Wanting(op, element()).Run();
}

Tensor TensorList::Gather(const Ints& indices) const {
  RawOp op = OpOn(*this, "TensorListGather", indices.location());
  return Wanting(op.IntsInput(indices), element()).Run();
}

Tensor TensorList::Concat(SourceLocation location) const {
  RawOp op = OpOn(*this, "TensorListConcatV2", location);
  return Wanting(op, element())
      .Input(FromSpan(std::vector<int64_t>()))
      .RunAll()[0];
}

}  // namespace unified
