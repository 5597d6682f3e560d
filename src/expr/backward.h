// How an op's record gives its gradient: as an expression.

#ifndef UNIFIED_API_SRC_EXPR_BACKWARD_H_
#define UNIFIED_API_SRC_EXPR_BACKWARD_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "unified_api/gradient.h"
#include "unified_api/tensor.h"

namespace unified {

// What a tape keeps of an op's input or output.
struct SavedTensor {
  // Keeps only its dtype and static shape.
  static SavedTensor Of(const Tensor& tensor) {
    return {tensor.dtype(), tensor.shape()};
  }

  // Keeps what `ShapeVector` and `Zeros` need. It may add an op to the context.
  void KeepShapeOf(const Tensor& tensor);
  Tensor ShapeVector() const;
  // Of a resource, with the shape that the variable has now.
  Tensor Zeros(DType variable_dtype = DType::kInvalid) const;

  DType dtype;
  Shape shape;
  // These two may refer to nothing.
  Tensor value = {};
  Tensor dynamic_shape = {};
  // Nonzero if the tape follows it.
  uint64_t id = 0;
};

// A gradient rule's view of one op; inputs and outputs are numbered with lists
// flattened. It runs when at least one output has a gradient and one input
// wants one.
//
// A rule must give the same bits whatever is known of the shapes, so it uses a
// static shape only to leave out what would change nothing. It should work with
// unknown ranks. It is made of differentiable ops, for higher derivatives. For
// complex numbers it multiplies by the conjugate derivative, as TensorFlow
// does. The gradient of a variable's handle is that of its value, and the
// gradient of a list is a list, in which an unset item stands for zeros.
class internal::Backward : public OpContext {
 public:
  Backward(const AttrMap& attrs, absl::Span<const SavedTensor> inputs,
           absl::Span<const SavedTensor> outputs, absl::Span<const bool> wanted,
           absl::Span<const Gradient> output_gradients,
           absl::Span<Gradient> input_gradients)
      : OpContext(attrs),
        inputs_(inputs),
        outputs_(outputs),
        wanted_(wanted),
        output_gradients_(output_gradients),
        input_gradients_(input_gradients) {}

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }

  // These throw unless the record lists the tensor among the rule's needs.
  const Tensor& input(int i) const { return Kept(inputs_[i]); }
  const Tensor& output(int i = 0) const { return Kept(outputs_[i]); }

  DType dtype(int i = 0) const { return inputs_[i].dtype; }
  const Shape& static_shape(int i) const { return inputs_[i].shape; }
  const Shape& static_output_shape(int i = 0) const {
    return outputs_[i].shape;
  }
  // Of input i, as an int32 vector, and zeros of that shape. The rule must need
  // "shapes", or the input itself.
  Tensor shape(int i) const { return inputs_[i].ShapeVector(); }
  Tensor zeros(int i) const { return inputs_[i].Zeros(); }
  // The elements of an integer input that is a constant.
  std::optional<Dims> known_ints(int i) const;

  // The gradient of an output: as a dense tensor, which is zeros if the output
  // is not used, or as it came.
  Tensor dy(int i = 0) const;
  const Gradient& output_gradient(int i = 0) const {
    return output_gradients_[i];
  }

  bool wants(int i) const { return wanted_[i]; }
  // Gives input i its gradient, which has its dtype and shape. An input that is
  // given none does not affect the outputs.
  void set(int i, Gradient gradient) {
    input_gradients_[i] = std::move(gradient);
  }
  // The same, but computes it only if it is wanted.
  template <typename Compute>
  void Give(int i, const Compute& compute) {
    if (wants(i)) set(i, compute());
  }

  const SavedTensor& saved_input(int i) const { return inputs_[i]; }

 private:
  static const Tensor& Kept(const SavedTensor& saved);

  absl::Span<const SavedTensor> inputs_;
  absl::Span<const SavedTensor> outputs_;
  absl::Span<const bool> wanted_;
  absl::Span<const Gradient> output_gradients_;
  absl::Span<Gradient> input_gradients_;
};

// Notes on an IdentityN whose inputs are some results, what they were computed
// from, and then captures. The function takes the gradients of the results and
// the captures, and gives those of the inputs between.
inline constexpr std::string_view kCustomGradientNote = "_custom_gradient";
inline constexpr std::string_view kCustomResultsNote =
    "_custom_gradient_results";

// Whether a tensor of this dtype can have a gradient.
constexpr bool IsDifferentiable(DType dtype) {
  return IsFloating(dtype) || IsComplex(dtype) || dtype == kResource ||
         dtype == kVariant;
}

// The rule of an op whose output i is its input i.
void PassGradients(Backward& b);

// `x`, where a static shape lets a rule leave an op out. A higher derivative
// sums over the uses of each tensor, so it must meet as many tensors in every
// mode.
Tensor InPlaceOfAnOp(const Tensor& x);

// Undoes the broadcasting of input i: sums `gradient` down to that input's
// shape. The rule must need "shapes", or the input itself.
Tensor SumToInput(const Backward& b, int i, const Tensor& gradient);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXPR_BACKWARD_H_
