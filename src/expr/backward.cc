#include "expr/backward.h"

#include <vector>

#include "core/object.h"
#include "core/status.h"
#include "expr/current_trace.h"
#include "unified_api/casting.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/identity.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

[[noreturn]] void NotKept(std::string_view what) {
  internal::Throw(Internal("the rule reads ", what,
                           " that its record does not list among its needs"));
}

}  // namespace

void SavedTensor::KeepShapeOf(const Tensor& tensor) {
  if (IsObjectType(dtype)) {
    value = tensor;
  } else if (!shape.is_full() && !value.handle()) {
    dynamic_shape = ShapeOf(tensor);
  }
}

Tensor SavedTensor::ShapeVector() const {
  if (dtype == kResource) {
    if (!value.handle()) NotKept("a variable");
    return RawOp("VariableShape").Input(value).Run();
  }
  if (dtype == kVariant) return Ints().ToTensor();
  // This is int64 if a size needs it, so rules must not take it for int32.
  if (shape.is_full()) return Ints(shape).ToTensor();
  if (dynamic_shape.handle()) return dynamic_shape;
  if (!value.handle()) NotKept("a shape");
  return ShapeOf(value);
}

Tensor SavedTensor::Zeros(DType variable_dtype) const {
  if (dtype != kVariant) {
    return unified::Zeros(ShapeVector(),
                          dtype == kResource ? variable_dtype : dtype);
  }
  if (!value.handle()) NotKept("a list");
  return ZerosLike(value);
}

const Tensor& Backward::Kept(const SavedTensor& saved) {
  if (!saved.value.handle()) NotKept("a tensor");
  return saved.value;
}

std::optional<Dims> Backward::known_ints(int i) const {
  const auto* eager = dyn_cast<EagerTensor>(input(i).handle().get());
  if (eager == nullptr) return std::nullopt;
  return IntsOf(eager->array());
}

Tensor Backward::dy(int i) const {
  const Gradient& gradient = output_gradients_[i];
  return gradient.has_value() ? gradient.Dense() : outputs_[i].Zeros();
}

void PassGradients(Backward& b) {
  for (int i = 0; i < b.num_outputs(); ++i) b.set(i, b.output_gradient(i));
}

Tensor InPlaceOfAnOp(const Tensor& x) {
  return CurrentTrace() != nullptr || IsTaping() ? Identity(x) : x;
}

// Every way sums over the same axes of a size above 1. One of size 1 may be
// among them or not, which changes no bit.
Tensor SumToInput(const Backward& b, int i, const Tensor& gradient) {
  const Shape& wanted = b.static_shape(i);
  const Shape& given = gradient.shape();
  if (wanted.is_full() && given == wanted) return InPlaceOfAnOp(gradient);
  if (wanted.is_full() && given.has_rank() && given.rank() >= wanted.rank()) {
    std::vector<int64_t> axes;
    const int extra = given.rank() - wanted.rank();
    for (int axis = 0; axis < given.rank(); ++axis) {
      if (axis < extra || wanted[axis - extra] == 1) axes.push_back(axis);
    }
    const Tensor sum = Sum(gradient, axes);
    return sum.shape() == wanted ? sum : Reshape(sum, wanted);
  }
  const Tensor shape = b.shape(i);
  const Outputs axes = RawOp("BroadcastGradientArgs")
                           .Inputs(shape, ShapeOf(gradient, shape.dtype()))
                           .RunAll();
  return Reshape(Sum(gradient, axes[0]), shape);
}

}  // namespace unified
