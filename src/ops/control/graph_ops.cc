// The ops that give a graph its structure: constants and inputs.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "core/calls.h"
#include "core/file_access.h"
#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/shape_rules.h"
#include "unified_api/abstract_function.h"
#include "unified_api/function.h"

namespace unified {
namespace {

absl::Status ConstShape(ShapeContext& c) {
  const auto& value = c.attr<Array>("value");
  if (value.dtype() != c.attr<DType>("dtype")) {
    return InvalidArgument("the value is ", value.dtype(), ", but dtype is ",
                           c.attr<DType>("dtype"));
  }
  c.output(0) = TensorInfo::OfConstant(value);
  return absl::OkStatus();
}

absl::Status SameAsInputs(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const DType dtype = c.output(i).dtype;
    c.output(i) = c.input(i);
    c.output(i).dtype = dtype;
  }
  return absl::OkStatus();
}

absl::Status PassInputs(Lowering& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.set_output(i, c.input(i));
  return absl::OkStatus();
}

absl::Status CheckFitsDeclaredShape(const ShapeContext& c) {
  if (c.shape(0).IsCompatibleWith(c.attr<Shape>("shape")))
    return absl::OkStatus();
  return InvalidArgument("the shape ", c.shape(0), " does not fit ",
                         c.attr<Shape>("shape"));
}

absl::Status EnsureShapeShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckFitsDeclaredShape(c));
  UNIFIED_RETURN_IF_ERROR(SameAsInputs(c));
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape,
                           MergeShapes(c.shape(0), c.attr<Shape>("shape")));
  return absl::OkStatus();
}

absl::Status DefaultedShape(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckFitsDeclaredShape(c));
  return DeclaredShape(c);
}

absl::Status RunFakeParam(KernelContext& c) {
  const auto& shape = c.attr<Shape>("shape");
  Dims dims = shape.dims();
  std::ranges::replace(dims, kAny, 0);
  UNIFIED_ASSIGN_OR_RETURN(
      Array value, Array::Allocate(c.attr<DType>("dtype"), Shape(dims)));
  if (value.dtype() != kString)
    std::memset(value.mutable_data(), 0, value.byte_size());
  c.set_output(0, std::move(value));
  return absl::OkStatus();
}

void IdentityNGradient(Backward& b) {
  const auto* note = b.attrs().FindAs<FunctionAttr>(kCustomGradientNote);
  const auto* count = b.attrs().FindAs<int64_t>(kCustomResultsNote);
  if (note == nullptr || count == nullptr) return PassGradients(b);
  const Function backward(note->function);
  const int64_t num_inputs = std::ssize(backward.outputs());
  if (*count < 0 || *count > b.num_inputs() - num_inputs) {
    internal::Throw(InvalidArgument("the function ", Quoted(note->name),
                                    " does not fit ", *count, " results of ",
                                    b.num_inputs(), " tensors"));
  }
  std::vector<Tensor> arguments;
  for (int i = 0; i < b.num_inputs(); ++i) {
    if (i < *count) {
      arguments.push_back(b.output_gradient(i).has_value() ? b.dy(i)
                                                           : b.zeros(i));
    } else if (i >= *count + num_inputs) {
      arguments.push_back(b.input(i));
    }
  }
  // The function and its arguments may both come from a file.
  const FedPaths nothing(absl::Span<const Handle>{});
  for (int i = static_cast<int>(*count);
       const Tensor& gradient : backward.Call(arguments, {})) {
    // The rules further on rely on it. That of a variable is like its value.
    if (b.dtype(i) != kResource &&
        (gradient.dtype() != b.dtype(i) ||
         !gradient.shape().IsCompatibleWith(b.static_shape(i)))) {
      internal::Throw(InvalidArgument("the function ", Quoted(note->name),
                                      " gives ", gradient.dtype(),
                                      gradient.shape(), " as the gradient of ",
                                      b.dtype(i), b.static_shape(i)));
    }
    b.set(i++, gradient);
  }
}

const OpFamily kGraphOps([](OpRegistry& ops) {
  ops.Add("Const", "A tensor that is fixed when the graph is built.")
      .Attrs({"value: tensor", "dtype: type"})
      .Outputs({"output: dtype"})
      .Shapes(ConstShape)
      .Lower([](Lowering& c) {
        return c.Return(c.Constant(c.attr<Array>("value")));
      });

  ops.Add("Placeholder", "A tensor that the caller feeds.")
      .Attrs({"dtype: type", "shape: shape = ?"})
      .Outputs({"output: dtype"})
      .Shapes(DeclaredShape)
      .Lower([](Lowering& c) {
        return InvalidArgument(
            "you must feed a value for this placeholder, of type ",
            c.attr<DType>("dtype"), c.attr<Shape>("shape"));
      });

  const auto add_identity = [&](std::string_view name, std::string_view summary,
                                OpBuilder::Specs attrs) {
    return ops.Add(name, summary)
        .Attrs(attrs)
        .Inputs({"input: T"})
        .Outputs({"output: T"})
        .Shapes(SameAsInputs)
        .Lower(PassInputs);
  };
  add_identity("Identity", "Its input, unchanged.", {"T: type"})
      .Gradient({}, PassGradients);
  add_identity("Snapshot", "Its input, which as a value needs no copy.",
               {"T: type"})
      .Gradient({}, PassGradients);
  add_identity("PreventGradient",
               "Its input, which must not be differentiated.",
               {"T: type", "message: string = ''"})
      .Gradient({}, [](Backward& b) {
        internal::Throw(NotFound("the op forbids its gradient: ",
                                 b.attr<std::string>("message")));
      });

  ops.Add("IdentityN", "Its inputs, unchanged.")
      .Attrs({"T: list(type) >= 1"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(SameAsInputs)
      .Lower(PassInputs)
      .Gradient({"input"}, IdentityNGradient);

  ops.Add("EnsureShape", "Its input, which must have the given shape.")
      .Attrs({"shape: shape", "T: type"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(EnsureShapeShape)
      .Lower(PassInputs)
      .AliasOnTapes()
      .Gradient({}, PassGradients);

  ops.Add("NoOp", "Does nothing; a place for control edges to meet.")
      .Lower(PassInputs);

  ops.Add("PlaceholderWithDefault", "Its input, unless the caller feeds it.")
      .Attrs({"dtype: type", "shape: shape"})
      .Inputs({"input: dtype"})
      .Outputs({"output: dtype"})
      .Shapes(DefaultedShape)
      .AliasOnTapes()
      .Gradient({}, PassGradients)
      .Kernel([](KernelContext& c) {
        c.set_output(0, c.input(0));
        return absl::OkStatus();
      });
  ops.Add("FakeParam",
          "Zeros, for a result that only another branch has a use for.")
      .Attrs({"dtype: type", "shape: shape"})
      .Outputs({"output: dtype"})
      .Shapes(DeclaredShape)
      .Kernel(RunFakeParam);
});

}  // namespace
}  // namespace unified
