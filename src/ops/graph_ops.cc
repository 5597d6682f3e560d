// The ops that give a graph its structure: constants, inputs, calls.

#include <cstddef>
#include <vector>

#include "core/calls.h"
#include "core/lowering.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "unified_api/abstract_function.h"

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

absl::Status DeclaredShape(ShapeContext& c) {
  c.set_output(0, c.attr<Shape>("shape"));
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

absl::Status CallShape(ShapeContext& c) {
  const FunctionPtr& function = c.attr<FunctionAttr>("f").function;
  // What a function with attributes takes depends on their values.
  if (function == nullptr || HasOwnAttrs(*function)) return absl::OkStatus();
  return InferCall(*function, c);
}

const OpFamily kFamily([](OpRegistry& ops) {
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
    ops.Add(name, summary)
        .Attrs(attrs)
        .Inputs({"input: T"})
        .Outputs({"output: T"})
        .Shapes(SameAsInputs)
        .Lower(PassInputs);
  };
  add_identity("Identity", "Its input, unchanged.", {"T: type"});
  add_identity("Snapshot", "Its input, which as a value needs no copy.",
               {"T: type"});
  add_identity("PreventGradient",
               "Its input, which must not be differentiated.",
               {"T: type", "message: string = ''"});

  ops.Add("IdentityN", "Its inputs, unchanged.")
      .Attrs({"T: list(type) >= 1"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(SameAsInputs)
      .Lower(PassInputs);

  ops.Add("EnsureShape", "Its input, which must have the given shape.")
      .Attrs({"shape: shape", "T: type"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(EnsureShapeShape)
      .Lower(PassInputs);

  ops.Add("NoOp", "Does nothing; a place for control edges to meet.")
      .Lower(PassInputs);

  // The executor replaces these by the function's body, so they need no
  // lowering.
  const auto add_call = [&](std::string_view name, std::string_view summary) {
    return ops.Add(name, summary)
        .Attrs({"Tin: list(type) >= 0", "Tout: list(type) >= 0", "f: func",
                "config: string = ''", "config_proto: string = ''",
                "executor_type: string = ''"})
        .Inputs({"args: Tin"})
        .Outputs({"output: Tout"})
        .Shapes(CallShape);
  };
  add_call("PartitionedCall", "Calls a function.");
  add_call("StatefulPartitionedCall", "Calls a function that has effects.")
      .Stateful();
});

}  // namespace
}  // namespace unified
