#include "unified_api/tensor.h"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <utility>

#include "core/shapes.h"
#include "core/status.h"
#include "unified_api/casting.h"
#include "unified_api/custom_device.h"

namespace unified {
namespace {

const AbstractTensorHandle& Dereference(const Handle& handle) {
  if (!handle)
    internal::Throw(FailedPrecondition("the Tensor refers to nothing"));
  return *handle;
}

}  // namespace

Tensor::Tensor(Array array) {
  if (!array.has_value())
    internal::Throw(InvalidArgument("the Array has no value"));
  handle_ = MakeRef<EagerTensor>(std::move(array));
}

DType Tensor::dtype() const { return Dereference(handle_).dtype(); }

const Shape& Tensor::shape() const { return Dereference(handle_).shape(); }

int Tensor::rank() const {
  if (!shape().has_rank()) {
    internal::Throw(
        FailedPrecondition("the rank of this traced tensor is unknown; give "
                           "the trace's inputs a rank, or use Rank(x)"));
  }
  return shape().rank();
}

int64_t Tensor::size(int axis) const {
  const int64_t size = shape()[OrThrow(NormalizeAxis(axis, rank()))];
  if (size == kAny) {
    internal::Throw(FailedPrecondition(
        "the size of axis ", axis, " of ", dtype(), shape(),
        " is unknown while tracing; Dim(x, ", axis, ") gives it as a tensor"));
  }
  return size;
}

const Array& Tensor::array() const {
  const auto* eager = dyn_cast<EagerTensor>(&Dereference(handle_));
  if (isa<CustomDeviceTensor>(*handle_)) {
    internal::Throw(FailedPrecondition(
        "this ", dtype(), shape(), " is on the custom device ",
        handle_->device_name(),
        ", so its value cannot be read here; copy it to a built-in device, or "
        "unpack it if the device is a parallel one"));
  }
  if (eager == nullptr) {
    internal::Throw(FailedPrecondition(
        "this ", dtype(), shape(),
        " belongs to a trace, so it has no value to read or "
        "branch on; return it from the traced function, or use Cond or While"));
  }
  return eager->array();
}

const Array& Tensor::ArrayOf(DType dtype) const {
  const Array& value = array();
  if (value.dtype() != dtype) {
    internal::Throw(InvalidArgument("a ", value.dtype(),
                                    " tensor cannot be read as ", dtype));
  }
  return value;
}

void Tensor::CheckOneElement() const {
  if (array().num_elements() != 1) {
    internal::Throw(InvalidArgument(
        "item() needs one element, but the shape is ", shape()));
  }
}

size_t Tensor::FlatIndex(std::initializer_list<int64_t> indices) const {
  const Dims& dims = array().shape().dims();
  bool valid = indices.size() == dims.size();
  size_t flat = 0;
  for (size_t axis = 0; valid && axis < dims.size(); ++axis) {
    const int64_t index = indices.begin()[axis];
    valid = index >= -dims[axis] && index < dims[axis];
    flat = flat * dims[axis] + (index < 0 ? index + dims[axis] : index);
  }
  if (!valid) {
    internal::Throw(InvalidArgument("there is no element (", Join(indices),
                                    ") in the shape ", shape()));
  }
  return flat;
}

Tensor Constant(const Literal& literal, DType dtype) {
  return Tensor(OrThrow(literal.ToArray(dtype)));
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  if (!tensor.handle()) return out << "(no tensor)";
  if (isa<EagerTensor>(*tensor.handle())) return out << tensor.array();
  if (const auto* custom = dyn_cast<CustomDeviceTensor>(tensor.handle().get()))
    return out << custom->Summary();
  return out << tensor.dtype() << tensor.shape() << " (traced)";
}

}  // namespace unified
