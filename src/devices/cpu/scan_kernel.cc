#include "devices/cpu/scan_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/ranges.h"
#include "devices/cpu/scan_loops.h"

namespace unified {
namespace {

// Threads share strips of neighbouring scans; one scan is never split.
class ScanKernel final : public Kernel {
 public:
  ScanKernel(const ScanPrimitive& scan, const Dims& dims, DType dtype,
             ScanLoop loop)
      : scan_(scan),
        outer_(dims[0]),
        n_(dims[1]),
        inner_(dims[2]),
        element_size_(static_cast<int64_t>(ElementSize(dtype))),
        loop_(loop) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const int64_t width = StripWidth(CpuDevice::Of(device).threads());
    const int64_t strips = DivideRoundingUp(inner_, width);
    const int64_t first_row = scan_.reverse ? n_ - 1 : 0;
    const auto scan_strips = [&](int64_t begin, int64_t end) {
      int64_t matrix = begin / strips;
      int64_t column = begin % strips * width;
      for (int64_t i = begin; i < end; ++i) {
        const int64_t offset =
            ((((matrix * n_) + first_row) * inner_) + column) * element_size_;
        loop_({.input = static_cast<const std::byte*>(operands[0]) + offset,
               .output = static_cast<std::byte*>(operands[1]) + offset,
               .n = n_,
               .columns = std::min(width, inner_ - column),
               .stride = scan_.reverse ? -inner_ : inner_,
               .exclusive = scan_.exclusive});
        column += width;
        if (column >= inner_) {
          column = 0;
          ++matrix;
        }
      }
    };
    ForEachRange(device, outer_ * strips, 2 * n_ * width * element_size_,
                 scan_strips);
    return absl::OkStatus();
  }

 private:
  // As wide as leaves a strip for each thread, in multiples of a few cache
  // lines. The bits do not depend on it.
  int64_t StripWidth(int threads) const {
    constexpr int64_t kMinStripBytes = 256;
    const int64_t share = DivideRoundingUp(inner_ * element_size_,
                                           DivideRoundingUp(threads, outer_));
    const int64_t bytes = RoundUp(share, kMinStripBytes);
    return std::min(inner_, std::min(bytes, kMaxStripBytes) / element_size_);
  }

  const ScanPrimitive scan_;
  const int64_t outer_;
  const int64_t n_;
  const int64_t inner_;
  const int64_t element_size_;
  const ScanLoop loop_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompileScan(const ScanPrimitive& scan,
                                                    const Step& step,
                                                    SimdTarget target) {
  Dims dims = step.inputs[0].dims;
  DType dtype = step.inputs[0].dtype;
  // The two parts of a complex sum are neighbouring real sums.
  if (scan.op == ReduceOp::kSum && IsComplex(dtype)) {
    dims[2] *= 2;
    dtype = dtype == kComplex64 ? kFloat : kDouble;
  }
  const ScanLoop loop = ScanLoopFor(scan.op, dtype, target);
  if (loop == nullptr) return Internal("no scan of ", dtype);
  return std::make_unique<ScanKernel>(scan, dims, dtype, loop);
}

}  // namespace unified
