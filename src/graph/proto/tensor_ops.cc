// The ops that go between tensors and serialized TensorProto messages.

#include <string>
#include <utility>

#include "core/op_record.h"
#include "core/status.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

// Writes every element, as TensorFlow does, so that the bytes are the same.
absl::Status Serialize(KernelContext& c) {
  const Array& array = c.input(0);
  proto::TensorProto message;
  message.set_dtype(DTypeToProto(array.dtype()));
  ShapeToProto(array.shape(), *message.mutable_tensor_shape());
  if (array.dtype() == kString) {
    for (const std::string& text : array.values<std::string>())
      message.add_string_val(text);
  } else {
    message.set_tensor_content(array.data(), array.byte_size());
  }
  UNIFIED_ASSIGN_OR_RETURN(Array result, Array::Allocate(kString, {}));
  UNIFIED_ASSIGN_OR_RETURN(result.mutable_values<std::string>()[0],
                           SerializeMessage(message));
  return SetOutputs(c, {result});
}

absl::Status Parse(KernelContext& c) {
  proto::TensorProto message;
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(StringIn(c.input(0)), message));
  const DType dtype = DTypeFromProto(message.dtype());
  if (dtype != c.attr<DType>("out_type")) {
    return InvalidArgument("the serialized tensor is ", dtype,
                           ", but out_type is ", c.attr<DType>("out_type"));
  }
  return SetOutputs(c, {ArrayFromProto(message)});
}

const OpFamily kTensorOps([](OpRegistry& ops) {
  ops.Add("SerializeTensor", "A tensor as a serialized TensorProto.")
      .Attrs({"T: {number, bool, string}"})
      .Inputs({"tensor: T"})
      .Outputs({"serialized: string"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return absl::OkStatus();
      })
      .Kernel(Serialize);
  ops.Add("ParseTensor", "The tensor in a serialized TensorProto.")
      .Attrs({"out_type: {number, bool, string}"})
      .Inputs({"serialized: string"})
      .Outputs({"output: out_type"})
      .Shapes([](ShapeContext& c) { return CheckScalar(c, 0, "serialized"); })
      .Kernel(Parse);
});

}  // namespace
}  // namespace unified
