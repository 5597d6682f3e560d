#include "ops/old_ops.h"

#include <memory>
#include <string>
#include <vector>

#include "core/shape_inference.h"
#include "core/status.h"

namespace unified {
namespace {

// The kernel of every old op, by which they are known.
struct Refusal {
  absl::Status operator()(KernelContext& /*c*/) const {
    return Unimplemented(
        "this op of TensorFlow 1 runs only as a part of a graph or a function");
  }

  std::string_view twin;
};

// Asks the twin, as if the references were handles.
absl::Status RefUpdateShapes(ShapeContext& c, const OpRecord& twin) {
  std::vector<TensorInfo> inputs(c.num_inputs());
  std::vector<const TensorInfo*> pointers;
  DTypeList dtypes;
  for (int i = 0; i < c.num_inputs(); ++i) {
    inputs[i] = c.input(i);
    if (twin.signature.inputs[i].dtype == kResource) {
      inputs[i] = {.dtype = kResource,
                   .shape = Shape(),
                   .contents = std::make_shared<const Spec>(
                       Spec{c.attr<DType>("T"), c.shape(i)})};
    }
    pointers.push_back(&inputs[i]);
    dtypes.push_back(inputs[i].dtype);
  }
  AttrMap attrs = TwinAttrs(twin, c.attrs());
  UNIFIED_RETURN_IF_ERROR(CompleteAttrs(twin.signature, dtypes, {}, attrs));
  TensorInfos outputs;
  c.set_output(0, c.shape(0));
  return InferOutputs(twin, attrs, pointers, outputs);
}

}  // namespace

OpBuilder OldOp(OpBuilder op, std::string_view twin) {
  return op.Kernel(Refusal{twin});
}

bool IsOldOp(const OpRecord& record) {
  return record.kernel.target<Refusal>() != nullptr;
}

const OpRecord* TwinOf(const OpRecord& record) {
  const auto* refusal = record.kernel.target<Refusal>();
  return refusal == nullptr ? nullptr
                            : OpRegistry::Global().Find(refusal->twin);
}

AttrMap TwinAttrs(const OpRecord& twin, const AttrMap& attrs) {
  AttrMap kept;
  for (const AttrSpec& spec : twin.signature.attrs) {
    const AttrValue* value = attrs.Find(spec.name);
    if (spec.name == "dtype" && attrs.Find("T") != nullptr) {
      value = attrs.Find("T");
    }
    if (value != nullptr) kept.Set(spec.name, *value);
  }
  return kept;
}

void AddRefUpdate(OpRegistry& ops, std::string_view name, std::string_view twin,
                  OpBuilder::Specs attrs, OpBuilder::Specs inputs,
                  std::string_view output) {
  OpBuilder op = OldOp(
      ops.Add(name, "The same update as its twin's, of a reference variable."),
      twin);
  op.Attrs(attrs);
  for (const std::string_view input : inputs) {
    const size_t handle = input.find(": resource");
    op.Inputs({handle == std::string_view::npos
                   ? std::string(input)
                   : Cat(input.substr(0, handle), ": Ref(T)")});
  }
  op.Outputs({output}).Shapes([twin](ShapeContext& c) {
    return RefUpdateShapes(c, *OpRegistry::Global().Find(twin));
  });
}

}  // namespace unified
