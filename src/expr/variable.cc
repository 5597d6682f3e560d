#include "unified_api/variable.h"

#include <optional>

#include "core/describe.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "expr/current_trace.h"
#include "expr/custom_tensors.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

RawOp Update(std::string_view type, const Variable& variable,
             const Tensor& value, SourceLocation location) {
  RawOp op(type);
  op.At(location).Input(variable.handle()).Input(value);
  return op;
}

}  // namespace

Variable::Variable(std::string_view name, const Operand& initial,
                   const VariableOptions& options)
    : keeps_shape_(!options.shape) {
  const Tensor value = initial.ToTensor();
  spec_ = {value.dtype(), options.shape.value_or(value.shape()),
           std::string(name)};
  if (!value.shape().IsCompatibleWith(spec_.shape)) {
    internal::Throw(InvalidArgument(
        "the variable ", Quoted(name), DescribeLocation(initial.location()),
        " has the shape ", spec_.shape, ", but its initial value has ",
        value.shape()));
  }
  // It lives on the custom device of the scope, or else on that of the value.
  std::optional<DeviceScope> beside_value;
  if (CurrentTrace() == nullptr && IsOnCustomDevice(value) &&
      !IsInCustomDeviceScope()) {
    beside_value.emplace(value.handle()->device_name());
  }
  if (CurrentTrace() == nullptr && !IsInCustomDeviceScope()) {
    handle_ =
        Tensor(MakeRef<VariableState>(spec_, OrThrow(value.array().Snapshot()))
                   ->AsArray());
    return;
  }
  handle_ = RawOp("VarHandleOp")
                .At(initial.location())
                .Attr("shared_name", kAnonymousName)
                .Attr("debug_name", name)
                .Attr("dtype", spec_.dtype)
                .Attr("shape", spec_.shape)
                .Run();
  Assign({value, initial.location()});
}

Tensor Variable::Read(SourceLocation location) const {
  return RawOp("ReadVariableOp")
      .At(location)
      .Input(handle_)
      .Attr("dtype", spec_.dtype)
      .Run();
}

void Variable::Assign(const Operand& value) const {
  Tensor tensor = value.ToTensor(dtype());
  // Traces rely on the declared shape, which the op itself would let change.
  if (!tensor.shape().Refines(shape())) {
    tensor = RawOp("EnsureShape")
                 .At(value.location())
                 .Input(tensor)
                 .Attr("shape", shape())
                 .Run();
  }
  RawOp assign = Update("AssignVariableOp", *this, tensor, value.location());
  if (keeps_shape_ && !shape().is_full()) assign.Attr("validate_shape", true);
  assign.RunAll();
}

void Variable::AssignAdd(const Operand& delta) const {
  Update("AssignAddVariableOp", *this, delta.ToTensor(dtype()),
         delta.location())
      .RunAll();
}

void Variable::AssignSub(const Operand& delta) const {
  Update("AssignSubVariableOp", *this, delta.ToTensor(dtype()),
         delta.location())
      .RunAll();
}

Operand::Operand(const Variable& variable, SourceLocation location)
    : tensor_(variable.Read(location)), location_(location) {}

}  // namespace unified
