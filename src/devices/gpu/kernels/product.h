// What matrix products and convolutions share.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_PRODUCT_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_PRODUCT_H_

#include <cstdint>
#include <string>

#include "devices/gpu/gpu_device.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"
#include "unified_api/dtype.h"

namespace unified::gpu {

// Begins a kernel that reads the buffers `a` and `b` and writes `c`. It defines
// `idx`, the elements' type T, and MAD(x, y, sum).
LaunchSpec BeginProduct(std::string name, DType dtype, IndexType index);

// A long sum is cut into parts to keep a GPU busy. How many must follow from
// the dims alone, since it changes the bits.
struct PartialSums {
  int64_t outer;
  int64_t parts;
  int64_t inner;
};

// A kernel from `a` and `b` to a dense [outer, inner]. The launch writes a
// dense [outer, parts, inner], and a reduction adds the parts up.
KernelOr CompileSums(LaunchSpec spec, DType dtype, PartialSums sums,
                     GpuDevice& device);

// How a tiled product reads one factor. A line is a row of `a` or a column of
// `b`, and the depth is the axis that is summed over.
struct Factor {
  // A type that holds what follows from a line alone, or from a depth alone.
  std::string place;
  // Statements that set `place` from `idx number`.
  std::string locate_line;
  std::string locate_depth;
  // An expression of the element at the places `line` and `depth`.
  std::string element;
  // Whether neighbours in memory differ in depth. It changes only the speed.
  bool runs_along_depth;
};

// A strided matrix in the buffer `name`. Adds its strides to the arguments.
Factor MatrixFactor(const std::string& name, int64_t line_stride,
                    int64_t depth_stride, LaunchSpec& spec);

// `matrices` products of [m, k] and [k, n], with k > 0, that fill a dense
// result.
struct Product {
  DType dtype;
  int64_t matrices, m, n, k;
  // Statements that move `a` and `b` to the factors of product `idx matrix`.
  std::string find_factors;
  Factor a, b;
  // In the result.
  int64_t matrix_stride, row_stride;
};

// Completes what BeginProduct began. The order of the sums follows from the
// dtype and the four sizes.
KernelOr CompileTiled(const Product& product, IndexType index, LaunchSpec spec,
                      GpuDevice& device);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_PRODUCT_H_
