// Ops that make, read, assign and destroy whole variables.

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/program/lowering.h"
#include "core/resource_table.h"
#include "core/shapes.h"
#include "core/status.h"
#include "expr/backward.h"
#include "ops/variables/variable_access.h"
#include "ops/variants/variant.h"

namespace unified {
namespace {

Spec Declared(const OpContext& c) {
  const auto& label = c.attr<std::string>("debug_name");
  const auto& name = c.attr<std::string>("shared_name");
  const bool has_name = !name.empty() && name != kAnonymousName;
  const std::string fallback = has_name ? name : "variable";
  return {c.attr<DType>("dtype"), c.attr<Shape>("shape"),
          label.empty() ? fallback : label};
}

absl::Status HandleShapes(ShapeContext& c) {
  c.set_output(0, {});
  c.output(0).contents = std::make_shared<const Spec>(Declared(c));
  return CheckShape(c.attr<Shape>("shape"));
}

absl::Status FindVariable(KernelContext& c) {
  const auto make = [&] {
    // GCC 12 wrongly warns of moving the default value.
    static const Array* const kNoValue = new Array();
    return MakeRef<VariableState>(Declared(c), *kNoValue)->AsArray();
  };
  // As in TensorFlow, the empty name is a name like any other.
  const auto& name = c.attr<std::string>("shared_name");
  if (name == kAnonymousName) {
    c.set_output(0, make());
    return absl::OkStatus();
  }
  std::string container = c.attr<std::string>("container");
  if (container.empty()) container = "localhost";
  // A variable never changes its dtype, but once it has been destroyed its name
  // may serve for another.
  const std::string key =
      absl::StrCat("variable/", static_cast<int>(c.attr<DType>("dtype")), "/",
                   container.size(), "/", container, name);
  c.set_output(0, c.host().resources().FindOrAdd(key, make));
  return absl::OkStatus();
}

absl::Status CheckHandle(ShapeContext& c) { return HeldBy(c, 0).status(); }

absl::Status IsInitialized(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(VariableState * variable, VariableIn(c.input(0)));
  const std::lock_guard lock(variable->mutex());
  UNIFIED_ASSIGN_OR_RETURN(
      Array answer, Array::CopyOf<bool>({variable->value().has_value()}, {}));
  c.set_output(0, std::move(answer));
  return absl::OkStatus();
}

absl::StatusOr<Array> ValueOf(const KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const VariableState* variable,
                           VariableIn(c.input(0), c.attr<DType>("dtype")));
  return variable->Read();
}

absl::Status ReadShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(c.output(0), HeldBy(c, 0, c.attr<DType>("dtype")));
  return absl::OkStatus();
}

absl::Status Read(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(VariableState * variable,
                           VariableIn(c.input(0), c.attr<DType>("dtype")));
  const std::lock_guard lock(variable->mutex());
  UNIFIED_ASSIGN_OR_RETURN(Array value, ReadOnDevice(c, *variable));
  c.set_output(0, std::move(value));
  return absl::OkStatus();
}

absl::Status VariableShapeShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const TensorInfo held, HeldBy(c, 0));
  c.set_output(0, {held.shape.has_rank() ? held.shape.rank() : kAny});
  c.set_output_ints(0, SizesAsInts(held.shape));
  return absl::OkStatus();
}

absl::Status ReadShape(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Array value, ValueOf(c));
  const Shape& shape = value.shape();
  UNIFIED_ASSIGN_OR_RETURN(Array sizes, IntArray(c.attr<DType>("out_type"),
                                                 shape.dims(), {shape.rank()}));
  c.set_output(0, std::move(sizes));
  return absl::OkStatus();
}

absl::Status CheckSameShape(const Shape& variable, const Shape& value) {
  if (variable.IsCompatibleWith(value)) return absl::OkStatus();
  return InvalidArgument("the variable has shape ", variable,
                         ", but the value has shape ", value);
}

absl::Status AssignShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const TensorInfo held,
                           HeldBy(c, 0, c.attr<DType>("dtype")));
  if (!c.attr<bool>("validate_shape")) return absl::OkStatus();
  return CheckSameShape(held.shape, c.shape(1));
}

bool AssignMayReshape(const ShapeContext& c) {
  const Spec* contents = c.input(0).contents.get();
  return contents == nullptr || contents->shape != c.shape(1);
}

absl::Status Assign(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(VariableState * variable,
                           VariableIn(c.input(0), c.input(1).dtype()));
  if (IsObjectType(c.input(1).dtype())) {
    UNIFIED_RETURN_IF_ERROR(CheckHoldsNoResource("a variable", c.input(1)));
  }
  UNIFIED_ASSIGN_OR_RETURN(Array value, c.input(1).Snapshot());
  const std::lock_guard lock(variable->mutex());
  Array& held = variable->mutable_value();
  if (held.has_value() && held.shape() != value.shape() &&
      c.attr<bool>("validate_shape")) {
    return CheckSameShape(held.shape(), value.shape());
  }
  // The old value is freed after the lock has been released.
  std::swap(held, value);
  return absl::OkStatus();
}

absl::Status Destroy(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(VariableState * variable, VariableIn(c.input(0)));
  const std::lock_guard lock(variable->mutex());
  const bool had_value = variable->value().has_value();
  variable->mutable_value() = Array();
  if (had_value || c.attr<bool>("ignore_lookup_error")) return absl::OkStatus();
  return NotFound(variable->Uninitialised().message());
}

absl::Status CheckCounter(const Shape& shape) {
  if (shape.IsCompatibleWith({})) return absl::OkStatus();
  return InvalidArgument("the variable must be a scalar, but has shape ",
                         shape);
}

absl::Status CountShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const TensorInfo held,
                           HeldBy(c, 0, c.attr<DType>("T")));
  c.set_output(0, {});
  return CheckCounter(held.shape);
}

absl::Status CountUpTo(KernelContext& c) {
  LockedVariables variable;
  UNIFIED_RETURN_IF_ERROR(variable.Lock(c.inputs(), c.attr<DType>("T")));
  Array& held = *variable.values()[0];
  UNIFIED_RETURN_IF_ERROR(CheckCounter(held.shape()));
  const int64_t count = IntsOf(held)[0];
  if (const auto limit = c.attr<int64_t>("limit"); count >= limit) {
    return absl::OutOfRangeError(
        Cat("the count has reached its limit of ", limit));
  }
  UNIFIED_ASSIGN_OR_RETURN(Array next, IntArray(held.dtype(), {count + 1}, {}));
  c.set_output(0, std::exchange(held, std::move(next)));
  return absl::OkStatus();
}

void AddAccumulation(OpRegistry& ops, std::string_view name,
                     std::string_view summary, MapOp op) {
  AddVariableUpdate(ops, name, summary,
                    {.attrs = {"dtype: {number}"},
                     .inputs = {"resource: resource", "value: dtype"},
                     .shapes =
                         [](ShapeContext& c) {
                           return CheckSameShape(c.shape(0), c.shape(1));
                         },
                     .lowering =
                         [op](Lowering& c) {
                           return c.Return(c.Map(op, {c.input(0), c.input(1)}));
                         }});
}

const OpFamily kLifetime([](OpRegistry& ops) {
  ops.Add("VarHandleOp", "The handle of the variable with a given name.")
      .Attrs({"container: string = ''", "shared_name: string = ''",
              "debug_name: string = ''", "dtype: type", "shape: shape",
              "allowed_devices: list(string) = []"})
      .Outputs({"resource: resource"})
      .Stateful()
      .Shapes(HandleShapes)
      .Kernel(FindVariable);
  ops.Add("VarIsInitializedOp", "Whether a variable has a value.")
      .Inputs({"resource: resource"})
      .Outputs({"is_initialized: bool"})
      .Stateful()
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return CheckHandle(c);
      })
      .Kernel(IsInitialized);
  ops.Add("DestroyResourceOp", "Leaves a variable without a value.")
      .Attrs({"ignore_lookup_error: bool = true"})
      .Inputs({"resource: resource"})
      .Stateful()
      .ReshapesVariables([](const ShapeContext&) { return true; })
      .Shapes(CheckHandle)
      .Kernel(Destroy);
  ops.Add("DisableCopyOnRead",
          "Only checks that a variable has a value, since no read copies.")
      .Inputs({"resource: resource"})
      .Stateful()
      .Shapes(CheckHandle)
      .Kernel([](KernelContext& c) { return ValueOf(c).status(); });
});

const OpFamily kValues([](OpRegistry& ops) {
  ops.Add("ReadVariableOp", "The present value of a variable.")
      .Attrs({"dtype: type"})
      .Inputs({"resource: resource"})
      .Outputs({"value: dtype"})
      .Stateful()
      .Shapes(ReadShapes)
      .Kernel(Read)
      .Gradient({}, PassGradients);
  ops.Add("VariableShape", "The present shape of a variable.")
      .Attrs({"out_type: {int32, int64} = int32"})
      .Inputs({"input: resource"})
      .Outputs({"output: out_type"})
      .Stateful()
      .Shapes(VariableShapeShapes)
      .Kernel(ReadShape);
  ops.Add("AssignVariableOp", "Gives a variable a new value.")
      .Attrs({"dtype: type", "validate_shape: bool = false"})
      .Inputs({"resource: resource", "value: dtype"})
      .Stateful()
      .ReshapesVariables(AssignMayReshape)
      .Shapes(AssignShapes)
      .Kernel(Assign);
  ops.Add("ResourceCountUpTo",
          "Adds 1 to a variable below a limit, and gives its old value.")
      .Attrs({"limit: int", "T: {int32, int64}"})
      .Inputs({"resource: resource"})
      .Outputs({"output: T"})
      .Stateful()
      .Shapes(CountShapes)
      .Kernel(CountUpTo);
  AddAccumulation(ops, "AssignAddVariableOp", "Adds to a variable.",
                  MapOp::kAdd);
  AddAccumulation(ops, "AssignSubVariableOp", "Subtracts from a variable.",
                  MapOp::kSub);
});

}  // namespace
}  // namespace unified
