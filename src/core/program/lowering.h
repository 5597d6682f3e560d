// How an op's record says what to compute: by emitting primitives.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_LOWERING_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_LOWERING_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/types/span.h"
#include "core/op_context.h"
#include "core/program/primitives.h"
#include "core/program/program.h"
#include "core/program/view.h"
#include "core/shape_inference.h"
#include "unified_api/literal.h"

namespace unified {

// Appends primitives to a program. Results are views that later steps may read;
// each Map is a single instruction, and the planner fuses them. Arguments must
// be valid. Steps whose results are empty are left out.
class ProgramBuilder {
 public:
  ProgramBuilder(Program& program, int origin)
      : program_(program), origin_(origin) {}

  View Constant(Array value) { return program_.AddConstant(std::move(value)); }
  // A constant of rank 0; `dtype` must be able to hold `value`.
  View Number(DType dtype, Scalar value);

  // Applies `op`, which is not a cast, to operands that broadcast together.
  View Map(MapOp op, std::initializer_list<View> operands);
  // Does nothing if `x` has that dtype already.
  View Cast(const View& x, DType dtype);
  // Reads the bits as another dtype. If that is smaller, the result has one
  // more axis at the end; if larger, `x` loses its last axis, which must fit.
  View Bitcast(const View& x, DType dtype);

  // Reduces the distinct, ascending `axes`, which stay in the result with size
  // 1. The arg ops take exactly one axis. See ReducePrimitive for the dtypes.
  View Reduce(ReduceOp op, const View& x, absl::Span<const int64_t> axes);
  // Multiplies matrices whose batch dims broadcast. See GemmPrimitive.
  View Gemm(const View& a, const View& b);
  // `blocks` rows of four random words. See PhiloxPrimitive.
  View Philox(const View& key, const View& counter, int64_t blocks);

  // Copy only where a view cannot serve.
  View Dense(const View& x);
  View Reshape(const View& x, absl::Span<const int64_t> dims);
  View Concat(absl::Span<const View> parts, int axis);

  // A view that is the whole of its storage, as arrays are.
  View Whole(const View& x);

  // New dense storage. CopyInto must fill all of it before it is read.
  View Allocate(DType dtype, Dims dims) {
    return program_.AddTemporary(dtype, std::move(dims));
  }
  void CopyInto(const View& source, const View& destination);

  void Emit(Primitive primitive, std::vector<View> inputs,
            std::vector<View> outputs);

 private:
  View EmitMap(MapOp op, DType dtype, std::initializer_list<View> operands);
  View Copy(const View& x);

  Program& program_;
  int origin_;
};

// A lowering's view of one op, whose shapes are all known and have been
// checked. Inputs and outputs are numbered with lists flattened. A lowering
// must set each output to a view of the dtype and shape that the shape rule
// gave.
class Lowering : public OpContext, public ProgramBuilder {
 public:
  Lowering(Program& program, int origin, const AttrMap& attrs,
           absl::Span<const View> inputs,
           absl::Span<const TensorInfo* const> input_infos,
           const TensorInfos& output_infos, absl::Span<View> outputs)
      : OpContext(attrs),
        ProgramBuilder(program, origin),
        inputs_(inputs),
        input_infos_(input_infos),
        output_infos_(output_infos),
        outputs_(outputs) {}

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  absl::Span<const View> inputs() const { return inputs_; }
  const View& input(int i) const { return inputs_[i]; }
  // Only for the inputs that the record lists with ReadsValuesOf.
  const Array& value(int i) const { return *input_infos_[i]->value; }
  Dims ints(int i) const { return IntsOf(value(i)); }

  // What the shape rule saw of an input. Under OpRecord::runs_without_values, a
  // value input may have only some of its `ints`, and no `value`.
  const TensorInfo& info(int i) const { return *input_infos_[i]; }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  DType output_dtype(int i = 0) const { return output_infos_[i].dtype; }
  const Dims& output_dims(int i = 0) const {
    return output_infos_[i].shape.dims();
  }
  void set_output(int i, View view) { outputs_[i] = std::move(view); }
  // Sets the only output, so that a lowering can end `return c.Return(y);`.
  absl::Status Return(View view) {
    set_output(0, std::move(view));
    return absl::OkStatus();
  }

 private:
  absl::Span<const View> inputs_;
  absl::Span<const TensorInfo* const> input_infos_;
  const TensorInfos& output_infos_;
  absl::Span<View> outputs_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_LOWERING_H_
