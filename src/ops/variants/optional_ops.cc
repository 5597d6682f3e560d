// Optionals: variants that hold some tensors, or nothing.

#include <string>
#include <utility>
#include <vector>

#include "core/op_context.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/int_inputs.h"
#include "ops/variants/optional.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/optionals.h"

namespace unified {

std::string Optional::Describe() const {
  if (values_.empty()) return "optional without a value";
  std::vector<std::string> types;
  for (const Array& value : values_) {
    types.push_back(Cat(value.dtype(), value.shape()));
  }
  return Cat("optional of (", Join(types), ")");
}

namespace {

absl::StatusOr<const Optional*> InputOptional(const KernelContext& c) {
  if (const auto* optional = Object::In<Optional>(c.input(0))) return optional;
  return InvalidArgument("the input must be an optional, but is: ",
                         Object::In(c.input(0))->Describe());
}

absl::Status ScalarOutput(ShapeContext& c) {
  c.set_output(0, Shape());
  return absl::OkStatus();
}

absl::Status RunFromValue(KernelContext& c) {
  ArrayList values;
  for (const Array& input : c.inputs()) {
    UNIFIED_ASSIGN_OR_RETURN(values.emplace_back(), input.Snapshot());
  }
  c.set_output(0, MakeRef<Optional>(std::move(values))->AsArray());
  return absl::OkStatus();
}

absl::Status HasValueShapes(ShapeContext& c) {
  c.set_output(0, Shape());
  return CheckScalar(c, 0, "the optional");
}

absl::Status RunHasValue(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Optional* optional, InputOptional(c));
  const bool has_value = !optional->values().empty();
  UNIFIED_ASSIGN_OR_RETURN(Array answer,
                           Array::CopyOf(kBool, &has_value, 1, Shape()));
  c.set_output(0, std::move(answer));
  return absl::OkStatus();
}

absl::Status GetValueShapes(ShapeContext& c) {
  const auto& shapes = c.attr<std::vector<Shape>>("output_shapes");
  if (std::ssize(shapes) != c.num_outputs()) {
    return InvalidArgument("output_shapes has ", Count(shapes.size(), "item"),
                           " for ", Count(c.num_outputs(), "output"));
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shapes[i]);
  return CheckScalar(c, 0, "the optional");
}

absl::Status RunGetValue(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Optional* optional, InputOptional(c));
  const ArrayList& values = optional->values();
  if (std::ssize(values) != c.num_outputs()) {
    return InvalidArgument("an ", optional->Describe(), " cannot give ",
                           Count(c.num_outputs(), "tensor"));
  }
  const auto& dtypes = c.attr<std::vector<DType>>("output_types");
  const auto& shapes = c.attr<std::vector<Shape>>("output_shapes");
  for (int i = 0; i < c.num_outputs(); ++i) {
    if (values[i].dtype() != dtypes[i] ||
        !values[i].shape().Refines(shapes[i])) {
      return InvalidArgument("an ", optional->Describe(), " cannot give ",
                             dtypes[i], shapes[i], " as tensor ", i);
    }
    c.set_output(i, values[i]);
  }
  return absl::OkStatus();
}

// The gradient of an optional holds that of each tensor, as ZerosLike lays them
// out: zeros for those that can have none, and each handle as it is.
void FromValueGradient(Backward& b) {
  std::vector<Spec> specs;
  specs.reserve(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) {
    specs.push_back({b.dtype(i), b.static_shape(i)});
  }
  const std::vector<Tensor> gradients = OptionalGetValue(b.dy(), specs);
  for (int i = 0; i < b.num_inputs(); ++i) {
    if (b.dtype(i) != kResource) b.set(i, gradients[i]);
  }
}

void GetValueGradient(Backward& b) {
  std::vector<Tensor> gradients;
  for (int i = 0; i < b.num_outputs(); ++i) {
    const Tensor& value = b.output(i);
    const bool is_used = b.output_gradient(i).has_value();
    if (value.dtype() != kResource) {
      gradients.push_back(is_used ? b.dy(i) : ZerosLike(value));
    } else if (is_used) {
      internal::Throw(Unimplemented(
          "there is no gradient through an optional that holds a variable"));
    } else {
      gradients.push_back(value);
    }
  }
  b.set(0, OptionalFromValue(gradients));
}

const OpFamily kOptionalOps([](OpRegistry& ops) {
  ops.Add("OptionalNone", "An optional without a value.")
      .Outputs({"optional: variant"})
      .Shapes(ScalarOutput)
      .Kernel(RunFromValue);
  ops.Add("OptionalFromValue", "An optional that holds some tensors.")
      .Attrs({"Toutput_types: list(type) >= 1"})
      .Inputs({"components: Toutput_types"})
      .Outputs({"optional: variant"})
      .Shapes(ScalarOutput)
      .Kernel(RunFromValue)
      .Gradient({}, FromValueGradient);
  ops.Add("OptionalHasValue", "Whether an optional holds tensors.")
      .Inputs({"optional: variant"})
      .Outputs({"has_value: bool"})
      .Shapes(HasValueShapes)
      .Kernel(RunHasValue);
  ops.Add("OptionalGetValue", "The tensors that an optional holds.")
      .Attrs(
          {"output_types: list(type) >= 1", "output_shapes: list(shape) >= 1"})
      .Inputs({"optional: variant"})
      .Outputs({"components: output_types"})
      .Shapes(GetValueShapes)
      .Kernel(RunGetValue)
      .Gradient({"components"}, GetValueGradient);
});

}  // namespace
}  // namespace unified
