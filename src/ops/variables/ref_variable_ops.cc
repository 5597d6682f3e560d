// TensorFlow 1's variables, which ops pass on as references. The old forms of
// the optimisers' updates are beside the new ones.

#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/old_ops.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

// The oldest op cannot tell a scalar's shape from an unknown one.
absl::Status FirstVariableShape(ShapeContext& c) {
  return c.attr<Shape>("shape").rank() == 0 ? absl::OkStatus()
                                            : DeclaredShape(c);
}

absl::Status AssignShape(ShapeContext& c) {
  c.set_output(0, c.shape(1));
  if (!c.attr<bool>("validate_shape")) return absl::OkStatus();
  absl::StatusOr<Shape> shape = MergeShapes(c.shape(0), c.shape(1));
  if (!shape.ok()) {
    return InvalidArgument("the variable has shape ", c.shape(0),
                           ", but the value has shape ", c.shape(1));
  }
  c.set_output(0, *std::move(shape));
  return absl::OkStatus();
}

const OpFamily kVariables([](OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary) {
    return OldOp(ops.Add(name, summary), "VarHandleOp")
        .Attrs({"shape: shape", "dtype: type"})
        .Outputs({"ref: Ref(dtype)"})
        .Stateful()
        .Shapes(DeclaredShape);
  };
  const OpBuilder::Specs names = {"container: string = ''",
                                  "shared_name: string = ''"};
  add("VariableV2", "A reference to the variable with a given name.")
      .Attrs(names);
  add("Variable", "VariableV2, with an empty shape for any shape.")
      .Attrs(names)
      .Shapes(FirstVariableShape);
  add("TemporaryVariable", "A reference to a new variable.")
      .Attrs({"var_name: string = ''"});

  OldOp(ops.Add("DestroyTemporaryVariable",
                "The last value of a temporary variable."),
        "ReadVariableOp")
      .Attrs({"T: type", "var_name: string"})
      .Inputs({"ref: Ref(T)"})
      .Outputs({"value: T"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, c.shape(0));
        return absl::OkStatus();
      });
  OldOp(ops.Add("IsVariableInitialized",
                "Whether a reference variable has a value."),
        "VarIsInitializedOp")
      .Attrs({"dtype: type"})
      .Inputs({"ref: Ref(dtype)"})
      .Outputs({"is_initialized: bool"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return absl::OkStatus();
      });
  OldOp(ops.Add("CountUpTo", "ResourceCountUpTo for a reference variable."),
        "ResourceCountUpTo")
      .Attrs({"limit: int", "T: {int32, int64}"})
      .Inputs({"ref: Ref(T)"})
      .Outputs({"output: T"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return CheckScalar(c, 0, "the variable");
      });
  OldOp(ops.Add("Assign", "Gives a reference variable a new value."),
        "AssignVariableOp")
      .Attrs({"T: type", "validate_shape: bool = true",
              "use_locking: bool = true"})
      .Inputs({"ref: Ref(T)", "value: T"})
      .Outputs({"output_ref: Ref(T)"})
      .Shapes(AssignShape);
});

const OpFamily kUpdates([](OpRegistry& ops) {
  constexpr std::string_view kAnyType = "T: type";
  constexpr std::string_view kNumber = "T: {number}";
  constexpr std::string_view kOrdered = "T: {floating, int32, int64}";
  constexpr std::string_view kIndexType = "Tindices: {int32, int64}";
  constexpr std::string_view kLocks = "use_locking: bool = true";
  constexpr std::string_view kMayLock = "use_locking: bool = false";
  for (const auto& [name, twin] :
       {std::pair("AssignAdd", "AssignAddVariableOp"),
        {"AssignSub", "AssignSubVariableOp"}}) {
    AddRefUpdate(ops, name, twin, {kNumber, kMayLock},
                 {"ref: resource", "value: T"});
  }

  const OpBuilder::Specs inputs = {"ref: resource", "indices: Tindices",
                                   "updates: T"};
  const auto add_rows = [&](std::string_view twin, std::string_view type,
                            std::string_view locking) {
    AddRefUpdate(ops, twin.substr(twin.find("Scatter")), twin,
                 {type, kIndexType, locking}, inputs);
  };
  add_rows("ResourceScatterUpdate", kAnyType, kLocks);
  add_rows("ResourceScatterAdd", kNumber, kMayLock);
  add_rows("ResourceScatterSub", kNumber, kMayLock);
  add_rows("ResourceScatterMul", kNumber, kMayLock);
  add_rows("ResourceScatterDiv", kNumber, kMayLock);
  add_rows("ResourceScatterMin", kOrdered, kMayLock);
  add_rows("ResourceScatterMax", kOrdered, kMayLock);

  const auto add_slices = [&](std::string_view twin, std::string_view type,
                              std::string_view locking) {
    AddRefUpdate(ops, twin.substr(twin.find("Scatter")), twin,
                 {type, kIndexType, locking, "bad_indices_policy: string = ''"},
                 inputs);
  };
  add_slices("ResourceScatterNdUpdate", kAnyType, kLocks);
  add_slices("ResourceScatterNdAdd", kNumber, kMayLock);
  add_slices("ResourceScatterNdSub", kNumber, kMayLock);
  add_slices("ResourceScatterNdMin", "T: {real}", kMayLock);
  add_slices("ResourceScatterNdMax", "T: {real}", kMayLock);

  AddRefUpdate(ops, "StridedSliceAssign", "ResourceStridedSliceAssign",
               {kAnyType, "Index: {int32, int64}", "begin_mask: int = 0",
                "end_mask: int = 0", "ellipsis_mask: int = 0",
                "new_axis_mask: int = 0", "shrink_axis_mask: int = 0"},
               {"ref: resource", "begin: Index", "end: Index", "strides: Index",
                "value: T"});
});

}  // namespace
}  // namespace unified
