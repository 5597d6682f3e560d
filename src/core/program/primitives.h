// The few computations that devices implement, and that ops are lowered to.
//
// The bits of a primitive's result depend on its description, dtypes and dims
// alone: never on strides, alignment, constness or the number of threads.
// Outputs never are empty, and overlap inputs only where that is stated.

#ifndef UNIFIED_API_SRC_CORE_PROGRAM_PRIMITIVES_H_
#define UNIFIED_API_SRC_CORE_PROGRAM_PRIMITIVES_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/program/map_op.h"
#include "core/program/view.h"
#include "unified_api/attr.h"

namespace unified {

struct OpRecord;

// An elementwise program. All inputs and outputs have the same dims. Inputs
// have any strides; outputs are dense. Registers are written once: the first
// ones hold the inputs, and each instruction writes the next.
struct MapPrimitive {
  struct Instruction {
    MapOp op;
    DType dtype;  // Of the result.
    std::array<int, 3> operands = {-1, -1, -1};
  };

  std::vector<Instruction> code;
  // The register of each output: a different instruction's for each.
  std::vector<int> results;
  // Bit i is set if an output may be the very memory of the dense input i.
  uint64_t overwritten = 0;
};

// Copies one input to one output of the same dims and dtype, strings included.
// Both have any strides, but the output's elements do not overlap.
struct CopyPrimitive {};

enum class ReduceOp : uint8_t { kSum, kProd, kMax, kMin, kArgMax, kArgMin };

// Reduces a dense [outer, n, inner] to a dense [outer, inner]. For n = 0 it
// gives the op's identity. The dtype is bool (max, min and their args), an
// integer, float, double, or complex (sum and product). The arg ops give the
// first such index as int64, and need n > 0.
struct ReducePrimitive {
  ReduceOp op;
};

// The running sums or products of a dense [outer, n, inner] along n, with the
// same dims. The dtype is an integer, float, double or complex.
struct ScanPrimitive {
  ReduceOp op;  // kSum or kProd.
  // Whether each result leaves its own element out.
  bool exclusive;
  // Whether it starts from the end.
  bool reverse;
};

// [batch..., m, k] times [batch..., k, n], both with any strides and the same
// batch dims, to a dense [batch..., m, n]. k may be 0. The dtype is int32,
// int64, float, double or complex.
struct GemmPrimitive {};

// An input's gradient is made of ordinary convolutions, so it needs no kernel.
enum class ConvResult : uint8_t { kOutput, kFilterGradient };

// From an input [batch, sizes..., groups * m] and a filter [taps..., m,
// groups * n], gives an output [batch, windows..., groups * n]; or from the
// input and the output's gradient, gives the filter's. Along each of up to
// three spatial axes, tap t of window i meets the input at
// i * stride + t * dilation - padding, or zero if that is outside. The padding
// may be negative. All are dense and none is empty. The dtype is one of Gemm's.
struct ConvPrimitive {
  ConvResult result;
  Dims strides;
  Dims dilations;
  Dims padding;
};

enum class PoolOp : uint8_t {
  // From the image, a value for each window.
  kMax,  // NaN if there is one, and never below the lowest finite number.
  kSum,
  kMean,
  // The position, among the flattened sizes, of the first maximum, or -1 if the
  // window is empty: an int32 for float, and otherwise an int64. A NaN is
  // chosen only if it comes first.
  kArgMax,

  // From the windows' gradient, the image's: each element sums the gradients of
  // all the windows that hold it,
  kSumGradient,
  // or of those whose kArgMax, the second input, is its position,
  kMaxGradient,
  // or of those whose value, the second input, is less than kPoolTieTolerance
  // away from its own in the image, the third.
  kTiesGradient,
};
inline constexpr double kPoolTieTolerance = 1e-5;

// Relates an image [batch, sizes..., channels] to [batch, windows...,
// channels], each channel by itself. Along each of up to three spatial axes,
// window i holds those of the `taps` positions from i * stride - padding that
// lie in the image. All are dense and none is empty. The dtype is float or
// double, or for kMax, kArgMax and kMaxGradient also int64.
struct PoolPrimitive {
  PoolOp op;
  Dims taps;
  Dims strides;
  Dims padding;
};

// Philox4x32-10. From a dense uint32[2] key and a dense uint32[4] counter,
// gives a dense uint32[n, 4] whose row i is the block at counter + i.
struct PhiloxPrimitive {};

// What becomes of an index outside [0, size). A failure names the first such
// index and its bound.
enum class OutOfRange : uint8_t { kFail, kSkip, kSkipNegative, kSkipTooLarge };

// Picks slices of a [batch, outer, sizes..., inner] by dense int32 or int64
// indices [batch, m, depth], whose last axis holds a position along each of the
// `depth` sizes. Gives a dense [batch, outer, m, inner], with zeros for skipped
// indices. The source has any dtype, and any strides but along `inner`.
struct GatherPrimitive {
  OutOfRange out_of_range;
};

enum class ScatterOp : uint8_t { kAssign, kAdd, kMul, kMin, kMax };

// The reverse of Gather. From a base [batch, outer, sizes..., inner] with any
// strides, indices as Gather's, and updates [batch, outer, m, inner] with any
// strides but along `inner`, gives the base, dense, with the updates applied in
// the order of m. kAssign takes any dtype; the others act as their MapOps do.
//
// The output may be the very memory of a dense base. Only the indexed slices
// are touched then, and none if an index fails.
struct ScatterPrimitive {
  ScatterOp op;
  OutOfRange out_of_range;
};

// From a dense [rows, n] of real numbers, gives the k greatest of each row,
// greatest first, as a dense [rows, k], and their int64 positions likewise.
// Equal elements keep their order. NaN is the greatest, and the zeros are
// equal.
struct SortPrimitive {};

// Calls the record's host kernel. Its inputs and outputs are whole storages.
// The executor runs it itself, so no device meets one.
struct HostPrimitive {
  const OpRecord* record;
  AttrMap attrs;
  // See KernelContext::site.
  std::string site = {};
};

using Primitive = std::variant<MapPrimitive, CopyPrimitive, ReducePrimitive,
                               ScanPrimitive, GemmPrimitive, ConvPrimitive,
                               PoolPrimitive, PhiloxPrimitive, GatherPrimitive,
                               ScatterPrimitive, SortPrimitive, HostPrimitive>;

// One use of a primitive.
struct Step {
  Primitive primitive;
  std::vector<View> inputs;
  std::vector<View> outputs;
  // The planner's number for the op that it came from, for error messages.
  int origin = 0;
  // In a plan for a GPU, whether the host runs it instead.
  bool on_host = false;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_PROGRAM_PRIMITIVES_H_
