// Decoding the output of a network that was trained with connectionist temporal
// classification: each step gives a label or a blank.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

absl::Status GreedyShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape logits,
                           ExpectShape(c, 0, "inputs", Shape::OfRank(3)));
  UNIFIED_ASSIGN_OR_RETURN(const Shape batch,
                           ExpectShape(c, 1, "sequence_length", {logits[1]}));
  const int64_t blank = c.attr<int64_t>("blank_index");
  if (logits[2] != kAny && (blank < -logits[2] || blank >= logits[2])) {
    return InvalidArgument("blank_index is ", blank, ", but inputs has ",
                           Count(logits[2], "label"));
  }
  c.set_output(0, {kAny, 2});
  c.set_output(1, {kAny});
  c.set_output(2, {2});
  c.set_output(3, {batch[0], 1});
  return absl::OkStatus();
}

// The labels are a sparse matrix with a row for each sequence.
template <typename T>
absl::Status DecodeGreedily(KernelContext& c) {
  const Shape& shape = c.input(0).shape();
  const int64_t batch = shape[1];
  const int64_t blank = (c.attr<int64_t>("blank_index") + shape[2]) % shape[2];
  const bool merges = c.attr<bool>("merge_repeated");
  UNIFIED_ASSIGN_OR_RETURN(Array costs,
                           Array::Allocate(kDTypeOf<T>, {batch, 1}));
  WorkingVector<int64_t> indices;
  WorkingVector<int64_t> labels;
  int64_t longest = 0;
  for (int64_t row = 0; row < batch; ++row) {
    const int32_t steps = c.input(1).values<int32_t>()[row];
    if (steps > shape[0]) {
      return FailedPrecondition("sequence_length holds ", steps,
                                ", but inputs has ", Count(shape[0], "step"));
    }
    T cost = 0;
    int64_t length = 0;
    int64_t previous = blank;
    for (int64_t step = 0; step < steps; ++step) {
      const absl::Span<const T> logits = c.input(0).values<T>().subspan(
          ((step * batch) + row) * shape[2], shape[2]);
      const int64_t label = std::ranges::max_element(logits) - logits.begin();
      cost -= logits[label];
      if (label != blank && !(merges && label == previous)) {
        indices.insert(indices.end(), {row, length++});
        labels.push_back(label);
      }
      previous = label;
    }
    costs.mutable_values<T>()[row] = cost;
    longest = std::max(longest, length);
  }
  const int64_t count = std::ssize(labels);
  UNIFIED_ASSIGN_OR_RETURN(Array output, IntArray(kInt64, indices, {count, 2}));
  c.set_output(0, output);
  UNIFIED_ASSIGN_OR_RETURN(output, IntArray(kInt64, labels, {count}));
  c.set_output(1, output);
  UNIFIED_ASSIGN_OR_RETURN(output, IntArray(kInt64, {batch, longest}, {2}));
  c.set_output(2, output);
  c.set_output(3, std::move(costs));
  return absl::OkStatus();
}

const OpFamily kCtcOps([](OpRegistry& ops) {
  ops.Add("CTCGreedyDecoder",
          "The likeliest label of each step, without blanks.")
      .Attrs({"merge_repeated: bool = false", "blank_index: int = -1",
              "T: {float, double} = float"})
      .Inputs({"inputs: T", "sequence_length: int32"})
      .Outputs({"decoded_indices: int64", "decoded_values: int64",
                "decoded_shape: int64", "log_probability: T"})
      .Shapes(GreedyShapes)
      .Kernel([](KernelContext& c) {
        return c.input(0).dtype() == kFloat ? DecodeGreedily<float>(c)
                                            : DecodeGreedily<double>(c);
      })
      .StopsGradient();
});

}  // namespace
}  // namespace unified
