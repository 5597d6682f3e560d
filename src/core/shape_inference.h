// What is known about tensors before they are computed, and how shape rules
// pass that knowledge on.

#ifndef UNIFIED_API_SRC_CORE_SHAPE_INFERENCE_H_
#define UNIFIED_API_SRC_CORE_SHAPE_INFERENCE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "unified_api/array.h"
#include "unified_api/shape.h"

namespace unified {

// The elements of an integer tensor in row-major order, each known or not.
using PartialInts = std::vector<std::optional<int64_t>>;

// The sizes of `shape`; none if its rank is unknown.
PartialInts SizesAsInts(const Shape& shape);

// Shape rules follow the elements of integer tensors up to this size.
inline constexpr int64_t kMaxFollowedInts = 256;

struct TensorInfo {
  // The dtype and shape of `array`, and also its value.
  static TensorInfo OfConstant(Array array);

  // kInvalid for the output of an op that this library does not know.
  DType dtype = DType::kInvalid;
  Shape shape = Shape::Unknown();
  // The whole value, if it is a constant.
  std::shared_ptr<const Array> value = nullptr;
  // Otherwise, for a small int32 or int64 tensor: its elements as far as they
  // are known, or nothing.
  PartialInts ints = {};
  // For a resource or a variant, what it holds, if that is known; see
  // Object::contents. It may be unknown even just before execution.
  std::shared_ptr<const Spec> contents = nullptr;
};

using TensorInfos = absl::InlinedVector<TensorInfo, 1>;

// A shape rule's view of one op. Inputs and outputs are numbered with lists
// flattened. The outputs start with the signature's dtypes and unknown shapes.
//
// Before execution every input has a full shape, and those that the record
// lists as value inputs have values. A rule must then give full shapes, unless
// the op has a host kernel, which may size its outputs itself.
class ShapeContext : public OpContext {
 public:
  ShapeContext(const AttrMap& attrs, absl::Span<const TensorInfo* const> inputs,
               TensorInfos& outputs)
      : OpContext(attrs), inputs_(inputs), outputs_(outputs) {}

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  const TensorInfo& input(int i) const { return *inputs_[i]; }
  const Shape& shape(int i) const { return inputs_[i]->shape; }
  DType dtype(int i) const { return inputs_[i]->dtype; }

  // The elements of an int32 or int64 input, as far as they are known. Nothing
  // if even their number is unknown, or is large while their values are
  // unknown.
  std::optional<PartialInts> partial_ints(int i) const;
  // The elements of such an input, if they are all known.
  std::optional<Dims> ints(int i) const;

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  TensorInfo& output(int i) { return outputs_[i]; }
  void set_output(int i, Shape shape) { outputs_[i].shape = std::move(shape); }
  // Passes on the elements of an output whose shape has been set. Does nothing
  // unless it is a small int32 or int64 tensor with that many elements.
  void set_output_ints(int i, PartialInts ints);

 private:
  absl::Span<const TensorInfo* const> inputs_;
  TensorInfos& outputs_;
};

// Runs the record's shape rule under complete `attrs`, and checks the shapes
// that it gives. The message of a failure holds only the rule that was broken.
absl::Status InferOutputs(const OpRecord& record, const AttrMap& attrs,
                          absl::Span<const TensorInfo* const> inputs,
                          TensorInfos& outputs);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SHAPE_INFERENCE_H_
