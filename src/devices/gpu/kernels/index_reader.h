// How gathers and scatters read their indices, and report a bad one.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_KERNELS_INDEX_READER_H_
#define UNIFIED_API_SRC_DEVICES_GPU_KERNELS_INDEX_READER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "devices/gpu/gpu_device.h"
#include "devices/gpu/kernels/launch.h"
#include "unified_api/shape.h"

namespace unified::gpu {

class IndexReader {
 public:
  // The addresses for the buffers that Read adds. Each may be null.
  struct Buffers {
    const void* indices;
    // Its first word is not 0 once an index has failed.
    void* report;
    // Takes the numbers of that index.
    void* culprit;
  };

  // `step` is a gather or a scatter.
  IndexReader(const Step& step, OutOfRange out_of_range);

  const Dims& sizes() const { return sizes_; }
  // For IndexType.
  int64_t reach() const { return reach_; }
  bool can_fail() const { return out_of_range_ != OutOfRange::kSkip; }

  // Statements that read index number `idx tuple`. They declare `is_inside`,
  // and the `offset` that it then has under `strides`. If the expression
  // `reports` holds, as it must in just one thread per index, they report a
  // failure.
  std::string Read(absl::Span<const int64_t> strides, const char* reports,
                   LaunchSpec& spec) const;

  // For one launch.
  absl::StatusOr<Buffers> Begin(GpuDevice& device, const void* indices) const;

 private:
  Dims sizes_;
  int64_t reach_;
  bool is_wide_;
  OutOfRange out_of_range_;
  int origin_;
};

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_KERNELS_INDEX_READER_H_
