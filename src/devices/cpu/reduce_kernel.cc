// A long axis is cut into blocks of a fixed length, whose results are reduced
// in turn. That tree bounds the rounding error of sums, gives threads their
// work, and depends on the dims alone.

#include "devices/cpu/reduce_kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/interruption.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/ranges.h"
#include "devices/cpu/reduce_loops.h"

namespace unified {
namespace {

// Changing either of these changes the bits of long sums.
constexpr int64_t kRowBlock = 2048;
constexpr int64_t kColumnBlock = 128;
// Columns are taken in strips, whose running results stay in the cache.
constexpr int64_t kStripBytes = 4096;

// Where a pass leaves its values and, for the arg ops, their positions.
struct Results {
  std::byte* values;
  int64_t* positions;
};

// Memory for `count` results.
class Scratch {
 public:
  Scratch(int64_t count, int64_t element_size, bool with_positions)
      : position_bytes_(with_positions ? count * sizeof(int64_t) : 0),
        size_(position_bytes_ + count * element_size),
        block_(size_) {}

  absl::Status status() const {
    if (block_.data() != nullptr) return absl::OkStatus();
    return NoMemoryFor("a reduction's partial results", size_);
  }
  Results results() const {
    return {
        static_cast<std::byte*>(block_.data()) + position_bytes_,
        position_bytes_ > 0 ? static_cast<int64_t*>(block_.data()) : nullptr};
  }

 private:
  size_t position_bytes_;
  size_t size_;
  HostBlock block_;
};

class ReduceKernel final : public Kernel {
 public:
  ReduceKernel(ReduceOp op, DType dtype, const Dims& dims, ReduceLoops loops)
      : finds_position_(FindsPosition(op)),
        element_size_(static_cast<int64_t>(ElementSize(dtype))),
        outer_(dims[0]),
        n_(dims[1]),
        inner_(dims[2]),
        block_(inner_ == 1 ? kRowBlock : kColumnBlock),
        strip_(std::min(inner_, kStripBytes / element_size_)),
        num_strips_(DivideRoundingUp(inner_, strip_)),
        loop_(inner_ == 1 ? loops.rows : loops.columns) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const auto* input = static_cast<const std::byte*>(operands[0]);
    if (!finds_position_) {
      return Reduce(device, input, n_,
                    {static_cast<std::byte*>(operands[1]), nullptr});
    }
    const Scratch extremes(outer_ * inner_, element_size_, false);
    UNIFIED_RETURN_IF_ERROR(extremes.status());
    return Reduce(
        device, input, n_,
        {extremes.results().values, static_cast<int64_t*>(operands[1])});
  }

 private:
  // Reduces [outer, n, inner] to [outer, inner]. The depth is at most 9.
  // NOLINTNEXTLINE(misc-no-recursion)
  absl::Status Reduce(Device& device, const std::byte* input, int64_t n,
                      Results results) const {
    if (n <= block_) {
      if (inner_ == 1) {
        ReduceShortRows(device, input, n, results);
      } else {
        ReduceBlocks(device, input, n, 1, results);
      }
      return absl::OkStatus();
    }
    const int64_t blocks = DivideRoundingUp(n, block_);
    const Scratch scratch(outer_ * blocks * inner_, element_size_,
                          finds_position_);
    UNIFIED_RETURN_IF_ERROR(scratch.status());
    const Results partial = scratch.results();
    ReduceBlocks(device, input, n, blocks, partial);
    UNIFIED_RETURN_IF_ERROR(Reduce(device, partial.values, blocks, results));
    // Positions that were skipped would lead anywhere.
    if (finds_position_ && !Interruption::IsRequested()) {
      Locate(blocks, partial.positions, results.positions);
    }
    return absl::OkStatus();
  }

  // Runs the loop on the input from element `from`, for the results from `to`.
  void RunLoop(const std::byte* input, int64_t from, int64_t count, int64_t n,
               Results results, int64_t to) const {
    // An empty input may be null, which must not be offset.
    loop_({.input = n == 0 ? input : input + from * element_size_,
           .count = count,
           .n = n,
           .stride = inner_ == 1 ? n : inner_,
           .results = results.values + to * element_size_,
           .positions = finds_position_ ? results.positions + to : nullptr});
  }

  void ReduceShortRows(Device& device, const std::byte* input, int64_t n,
                       Results results) const {
    ForEachRange(device, outer_, (n + 1) * element_size_,
                 [&](int64_t begin, int64_t end) {
                   RunLoop(input, begin * n, end - begin, n, results, begin);
                 });
  }

  // Reduces [outer, n, inner] to [outer, blocks, inner], a strip of a block at
  // a time.
  void ReduceBlocks(Device& device, const std::byte* input, int64_t n,
                    int64_t blocks, Results results) const {
    const auto work = [&](int64_t begin, int64_t end) {
      int64_t strip = begin % num_strips_;
      int64_t block = begin / num_strips_ % blocks;
      int64_t slab = begin / num_strips_ / blocks;
      for (; begin < end; ++begin) {
        const int64_t row = block * block_;
        const int64_t column = strip * strip_;
        RunLoop(input, (slab * n + row) * inner_ + column,
                std::min(strip_, inner_ - column), std::min(block_, n - row),
                results, (slab * blocks + block) * inner_ + column);
        if (++strip < num_strips_) continue;
        strip = 0;
        if (++block < blocks) continue;
        block = 0;
        ++slab;
      }
    };
    ForEachRange(device, outer_ * blocks * num_strips_,
                 (std::min(n, block_) + 1) * strip_ * element_size_, work);
  }

  // Turns the numbers of the winning blocks into positions along the axis.
  void Locate(int64_t blocks, const int64_t* within, int64_t* positions) const {
    for (int64_t slab = 0; slab < outer_; ++slab) {
      for (int64_t column = 0; column < inner_; ++column) {
        int64_t& position = positions[slab * inner_ + column];
        position = position * block_ +
                   within[(slab * blocks + position) * inner_ + column];
      }
    }
  }

  bool finds_position_;
  int64_t element_size_;
  int64_t outer_;
  int64_t n_;
  int64_t inner_;
  int64_t block_;
  int64_t strip_;
  int64_t num_strips_;
  ReduceLoop loop_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompileReduce(ReduceOp op,
                                                      const Step& step,
                                                      SimdTarget target) {
  DType dtype = step.inputs[0].dtype;
  Dims dims = step.inputs[0].dims;
  if (op == ReduceOp::kSum && IsComplex(dtype)) {
    // The real and the imaginary parts are columns like any others.
    dtype = dtype == kComplex64 ? kFloat : kDouble;
    dims[2] *= 2;
  }
  const ReduceLoops loops = dtype == kFloat || dtype == kDouble
                                ? VectorReduceLoops(op, dtype, target)
                                : PlainReduceLoops(op, dtype);
  if (loops.rows == nullptr) {
    return Internal("the CPU has no such reduction of ", dtype);
  }
  return std::make_unique<ReduceKernel>(op, dtype, dims, loops);
}

}  // namespace unified
