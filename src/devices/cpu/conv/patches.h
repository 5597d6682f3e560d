// The input of a convolution as a matrix that is never written out. It has a
// row for each window, and a column for each tap and channel of one group.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_CONV_PATCHES_H_
#define UNIFIED_API_SRC_DEVICES_CPU_CONV_PATCHES_H_

#include <cstddef>
#include <cstdint>

#include "devices/cpu/conv/geometry.h"
#include "devices/cpu/gemm/routines.h"

namespace unified::conv {

class Patches {
 public:
  // `input` is the address of the group's first channel. `scratch` has
  // ScratchSize bytes for the largest block that will be asked for, neither
  // side of which may be longer than gemm::kDepthBlock.
  Patches(const Geometry& geometry, const std::byte* input, std::byte* scratch);

  // A whole number of cache lines.
  static int64_t ScratchSize(const Geometry& geometry, int64_t rows,
                             int64_t columns);

  // Says where a block lies. That holds until the next call.
  gemm::Runs Locate(Range rows, Range columns) const;
  // Writes a block out as a dense matrix.
  void Copy(Range rows, Range columns, std::byte* matrix) const;

 private:
  struct Run;

  void LocateRun(const Run& run, Line line, int64_t window, int64_t count,
                 const std::byte** starts, std::byte* spare) const;
  const std::byte* LocateAtEdge(const Run& run, const std::byte* row,
                                int64_t window, std::byte* spare) const;

  const Geometry& geometry_;
  const std::byte* input_;
  std::byte* scratch_;
  int64_t run_taps_;
};

}  // namespace unified::conv

#endif  // UNIFIED_API_SRC_DEVICES_CPU_CONV_PATCHES_H_
