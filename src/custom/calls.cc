// What users' callbacks are given: the library's contexts, with every argument
// checked.

#include <optional>
#include <string_view>
#include <utility>

#include "core/object.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "custom/kernel_run.h"
#include "expr/backward.h"
#include "unified_api/custom_op.h"
#include "unified_api/error.h"

namespace unified {
namespace {

int InputAt(int i, const auto& call) {
  OrThrow(CheckPosition(i, call.num_inputs(), "input"));
  return i;
}

int OutputAt(int i, const auto& call) {
  OrThrow(CheckPosition(i, call.num_outputs(), "output"));
  return i;
}

}  // namespace

const AttrValue& OpCall::AttrLike(std::string_view name,
                                  const AttrValue& like) const {
  const AttrValue* value = attrs_.Find(name);
  if (value == nullptr) {
    internal::Throw(NotFound("the op has no attribute ", Quoted(name)));
  }
  if (value->kind() != like.kind() &&
      (value->list_size() != 0 || like.list_size() != 0)) {
    internal::Throw(InvalidArgument("attribute ", Quoted(name), " is of kind ",
                                    AttrKindName(value->kind()), ", not ",
                                    AttrKindName(like.kind())));
  }
  return *value;
}

ShapeCall::ShapeCall(ShapeContext& context)
    : OpCall(context.attrs()), context_(context) {}

int ShapeCall::num_inputs() const { return context_.num_inputs(); }
int ShapeCall::num_outputs() const { return context_.num_outputs(); }

const Shape& ShapeCall::input(int i) const {
  return context_.shape(InputAt(i, *this));
}

Shape ShapeCall::Expect(int i, const Shape& wanted) const {
  OrThrow(CheckShape(wanted));
  if (!input(i).IsCompatibleWith(wanted)) {
    internal::Throw(InvalidArgument("input ", i, " must have the shape ",
                                    wanted, ", not ", input(i)));
  }
  return OrThrow(MergeShapes(input(i), wanted));
}

void ShapeCall::set_output(int i, Shape shape) {
  context_.set_output(OutputAt(i, *this), std::move(shape));
}

KernelCall::KernelCall(KernelRun& run)
    : OpCall(run.context().attrs()), run_(run) {}

int KernelCall::num_inputs() const {
  return static_cast<int>(run_.context().inputs().size());
}
int KernelCall::num_outputs() const { return run_.context().num_outputs(); }

const Array& KernelCall::input(int i) const {
  return run_.context().input(InputAt(i, *this));
}

void KernelCall::set_output(int i, Array value) {
  OrThrow(run_.SetOutput(i, std::move(value)));
}

const Array& KernelCall::InputOf(int i, DType dtype) const {
  const Array& array = input(i);
  if (array.dtype() != dtype) {
    internal::Throw(InvalidArgument("its kernel reads input ", i, " as ", dtype,
                                    ", but that is ", array.dtype()));
  }
  return array;
}

Array KernelCall::NewOutput(int i, DType dtype,
                            const std::optional<Shape>& shape) {
  const Shape& full =
      shape ? *shape : run_.expected()[OutputAt(i, *this)].shape;
  if (!full.is_full()) {
    internal::Throw(InvalidArgument("its kernel must give output ", i,
                                    " a full shape, in place of ", full));
  }
  OrThrow(run_.CheckOutput(i, dtype, full));
  Array output = OrThrow(Array::Allocate(dtype, full));
  set_output(i, output);
  return output;
}

GradientCall::GradientCall(Backward& backward)
    : OpCall(backward.attrs()), backward_(backward) {}

int GradientCall::num_inputs() const { return backward_.num_inputs(); }
int GradientCall::num_outputs() const { return backward_.num_outputs(); }

const Tensor& GradientCall::input(int i) const {
  return backward_.input(InputAt(i, *this));
}

const Tensor& GradientCall::output(int i) const {
  return backward_.output(OutputAt(i, *this));
}

Tensor GradientCall::dy(int i) const {
  return backward_.dy(OutputAt(i, *this));
}

bool GradientCall::wants(int i) const {
  return backward_.wants(InputAt(i, *this));
}

void GradientCall::set_dx(int i, Tensor gradient) {
  const Tensor& x = input(i);
  // The gradient of a variable's handle is that of its value.
  if (!IsObjectType(x.dtype()) &&
      (gradient.dtype() != x.dtype() ||
       !gradient.shape().IsCompatibleWith(x.shape()))) {
    internal::Throw(InvalidArgument(
        "the gradient of input ", i, " is ", gradient.dtype(), gradient.shape(),
        ", but that input is ", x.dtype(), x.shape()));
  }
  backward_.set(i, std::move(gradient));
}

}  // namespace unified
