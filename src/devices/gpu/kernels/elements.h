// The text for single elements: their types, and the MapOps on them.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ELEMENTS_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ELEMENTS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/program/map_op.h"
#include "unified_api/dtype.h"

namespace unified::gpu {

// All dtypes here are bool, integers or real floats.

// The type in memory: "u8" for bool, and "u16" for the 16-bit floats.
std::string StorageType(DType dtype);
// The same, but "float" for the 16-bit floats.
std::string ComputeType(DType dtype);
// The type that moves 1, 2, 4, 8 or 16 bytes at an address aligned to as many.
std::string WordType(size_t bytes);

// From an expression of the storage type to one of the compute type. A bool
// becomes 0 or 1.
std::string Widened(DType dtype, std::string_view stored);
// The reverse, which rounds.
std::string Narrowed(DType dtype, std::string_view computed);
// An expression of the compute type, with zeros for denormals.
std::string Flushed(DType dtype, std::string_view computed);

// The limits of the compute type. Those of floats are finite.
std::string Lowest(DType dtype);
std::string Highest(DType dtype);

// Defines `name` as a union of `at`, an array of `count` elements, and of
// `word`, which loads and stores them at once. They take at most 16 bytes.
std::string DefinePack(std::string_view name, DType dtype, int count);

// An expression of its dtype's storage type.
struct Expression {
  std::string text;
  DType dtype;
  // Whether it is known to be no denormal.
  bool is_flushed = false;
};

// Writes MapOps as expressions, and collects the functions that those call.
class ElementFunctions {
 public:
  // Each operand is evaluated once. Where MapOpCanFail, the result for operands
  // that fail is arbitrary.
  Expression Apply(MapOp op, DType result,
                   absl::Span<const Expression> operands);
  // For an op whose two operands and result have one dtype.
  std::string Apply(MapOp op, DType dtype, std::string x, std::string y);

  // For KernelSource::definitions.
  const std::string& definitions() const { return definitions_; }

 private:
  // Returns the name of the function on compute types.
  std::string Define(MapOp op, DType operand, DType result, size_t arity);

  std::vector<std::string> names_;
  std::string definitions_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_ELEMENTS_H_
