#include "devices/cpu/index_kernels.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/interruption.h"
#include "core/program/index_error.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/copy_kernel.h"
#include "devices/cpu/index_loops.h"
#include "devices/cpu/ranges.h"

namespace unified {
namespace {

constexpr int64_t kCacheLineBytes = 64;

// Indices become offsets this many at a time.
constexpr int64_t kChunk = 512;
using Offsets = std::array<int64_t, kChunk>;

int64_t ByteStride(const View& view, int axis) {
  return view.strides[axis] * static_cast<int64_t>(ElementSize(view.dtype));
}

int64_t RowBytes(const View& rows) {
  return rows.dims.back() * static_cast<int64_t>(ElementSize(rows.dtype));
}

bool IsWithin(int64_t index, int64_t size) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(size);
}

// Reads a step's indices. They are numbered through all the batches.
class IndexReader {
 public:
  IndexReader(const View& tensor, const View& indices, OutOfRange out_of_range)
      : sizes_(tensor.dims.begin() + 2, tensor.dims.end() - 1),
        count_(indices.dims[0] * indices.dims[1]),
        wide_(indices.dtype == kInt64),
        out_of_range_(out_of_range) {
    for (int axis = 2; axis < tensor.rank() - 1; ++axis) {
      strides_.push_back(ByteStride(tensor, axis));
    }
  }

  absl::Status Check(const void* indices) const {
    if (out_of_range_ == OutOfRange::kSkip) return absl::OkStatus();
    return wide_ ? CheckAs(static_cast<const int64_t*>(indices))
                 : CheckAs(static_cast<const int32_t*>(indices));
  }

  // Gives where the slices of `count` indices, from number `first`, start.
  // Returns whether all are in range.
  bool Locate(const void* indices, int64_t first, int64_t count,
              int64_t* offsets) const {
    const int64_t start = first * std::ssize(sizes_);
    return wide_ ? LocateAs(static_cast<const int64_t*>(indices) + start, count,
                            offsets)
                 : LocateAs(static_cast<const int32_t*>(indices) + start, count,
                            offsets);
  }

 private:
  bool IsSkipped(int64_t outside) const {
    return out_of_range_ == (outside < 0 ? OutOfRange::kSkipNegative
                                         : OutOfRange::kSkipTooLarge);
  }

  template <typename Int>
  absl::Status CheckAs(const Int* indices) const {
    const int64_t depth = std::ssize(sizes_);
    int64_t first_bad = count_;
    for (int64_t axis = 0; axis < depth; ++axis) {
      const int64_t size = sizes_[axis];
      for (int64_t i = 0; i < first_bad; ++i) {
        const int64_t index = indices[i * depth + axis];
        if (!IsWithin(index, size) && !IsSkipped(index)) [[unlikely]] {
          first_bad = i;
          break;
        }
      }
    }
    if (first_bad == count_) return absl::OkStatus();
    const Int* bad = indices + first_bad * depth;
    return IndexError(Dims(bad, bad + depth), first_bad, sizes_);
  }

  template <typename Int>
  bool LocateAs(const Int* indices, int64_t count, int64_t* offsets) const {
    const int64_t depth = std::ssize(sizes_);
    if (depth == 0) {
      std::fill_n(offsets, count, 0);
      return true;
    }
    bool in_range = AddAxis<true>(indices, 0, count, offsets);
    for (int64_t axis = 1; axis < depth; ++axis) {
      if (!AddAxis<false>(indices, axis, count, offsets)) in_range = false;
    }
    return in_range;
  }

  template <bool kIsFirst, typename Int>
  bool AddAxis(const Int* indices, int64_t axis, int64_t count,
               int64_t* offsets) const {
    const int64_t depth = std::ssize(sizes_);
    const int64_t size = sizes_[axis];
    const int64_t stride = strides_[axis];
    bool in_range = true;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = indices[i * depth + axis];
      const int64_t before = kIsFirst ? 0 : offsets[i];
      if (IsWithin(index, size) && before != kSkippedSlice) [[likely]] {
        offsets[i] = before + index * stride;
      } else {
        offsets[i] = kSkippedSlice;
        in_range = false;
      }
    }
    return in_range;
  }

  Dims sizes_;
  Dims strides_;
  int64_t count_;
  bool wide_;
  OutOfRange out_of_range_;
};

// What Gather and Scatter share: pairing the indexed slices of a tensor
// [batch, outer, sizes..., inner] with rows [batch, outer, m, inner]. A plane
// is one position along the first two axes.
class SliceKernel : public Kernel {
 protected:
  struct Operands {
    void* tensor;
    const void* indices;
    void* rows;
    // Set if an index was out of range, so that only then need all be checked.
    mutable std::atomic<bool> has_skipped = false;
  };
  // The offsets of the slices that one call of the loop may touch.
  struct Share {
    int64_t begin;
    int64_t end;
  };

  SliceKernel(const View& tensor, const View& indices, const View& rows,
              OutOfRange out_of_range, SliceLoop loop)
      : reader_(tensor, indices, out_of_range),
        loop_(loop),
        strings_(rows.dtype == kString),
        batch_(rows.dims[0]),
        outer_(rows.dims[1]),
        m_(rows.dims[2]),
        row_bytes_(RowBytes(rows)),
        tensor_strides_{ByteStride(tensor, 0), ByteStride(tensor, 1)},
        row_strides_{ByteStride(rows, 0), ByteStride(rows, 1),
                     ByteStride(rows, 2)} {}

  const IndexReader& reader() const { return reader_; }
  int64_t planes() const { return batch_ * outer_; }
  int64_t rows_per_plane() const { return m_; }
  int64_t row_bytes() const { return row_bytes_; }
  int64_t plane_bytes() const { return tensor_strides_[1]; }

  // As ForEachRange, but strings stay on one thread, since they allocate. Fails
  // if the work has skipped an index that it may not.
  absl::Status Divide(Device& device, const Operands& operands, int64_t count,
                      int64_t rows_per_item,
                      absl::FunctionRef<void(int64_t, int64_t)> work) const {
    if (strings_) {
      try {
        work(0, count);
      } catch (const std::bad_alloc&) {
        return ResourceExhausted("out of memory while copying strings");
      }
    } else {
      ForEachRange(device, count,
                   rows_per_item * (2 * row_bytes_ + int64_t{sizeof(int64_t)}),
                   work);
    }
    return operands.has_skipped ? reader_.Check(operands.indices)
                                : absl::OkStatus();
  }

  // Runs the loop on the rows [begin, end), counted through all the planes, or
  // on those of them whose slices are in `share`.
  void PairRows(const Operands& operands, int64_t begin, int64_t end,
                const Share* share = nullptr) const {
    Offsets offsets;
    // The indices that `offsets` holds, which the next plane may use again.
    std::pair<int64_t, int64_t> located = {0, 0};
    int64_t b = begin / m_ / outer_;
    int64_t o = begin / m_ % outer_;
    for (int64_t i = begin % m_; begin < end && !Interruption::IsRequested();) {
      const int64_t count = std::min({kChunk, m_ - i, end - begin});
      if (const std::pair wanted(b * m_ + i, count); wanted != located) {
        if (!reader_.Locate(operands.indices, wanted.first, count,
                            offsets.data())) {
          operands.has_skipped = true;
        }
        if (share != nullptr) KeepShare(*share, count, offsets);
        located = wanted;
      }
      loop_({.tensor = static_cast<std::byte*>(operands.tensor) +
                       b * tensor_strides_[0] + o * tensor_strides_[1],
             .offsets = offsets.data(),
             .rows = static_cast<std::byte*>(operands.rows) +
                     b * row_strides_[0] + o * row_strides_[1] +
                     i * row_strides_[2],
             .row_stride = row_strides_[2],
             .count = count,
             .row_bytes = row_bytes_});
      begin += count;
      i += count;
      if (i < m_) continue;
      i = 0;
      if (++o < outer_) continue;
      o = 0;
      ++b;
    }
  }

 private:
  static void KeepShare(Share share, int64_t count, Offsets& offsets) {
    for (int64_t i = 0; i < count; ++i) {
      const bool is_kept = offsets[i] >= share.begin && offsets[i] < share.end;
      offsets[i] = is_kept ? offsets[i] : kSkippedSlice;
    }
  }

  IndexReader reader_;
  SliceLoop loop_;
  bool strings_;
  int64_t batch_;
  int64_t outer_;
  int64_t m_;
  int64_t row_bytes_;
  std::array<int64_t, 2> tensor_strides_;
  std::array<int64_t, 3> row_strides_;
};

// An empty tensor has no address to count from.
View WithoutStridesIfEmpty(View view) {
  if (view.num_elements() == 0) std::ranges::fill(view.strides, 0);
  return view;
}

class GatherKernel final : public SliceKernel {
 public:
  GatherKernel(const Step& step, OutOfRange out_of_range, SliceLoop loop)
      : SliceKernel(WithoutStridesIfEmpty(step.inputs[0]), step.inputs[1],
                    step.outputs[0], out_of_range, loop) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const Operands all{operands[0], operands[1], operands[2]};
    return Divide(
        device, all, planes() * rows_per_plane(), 1,
        [&](int64_t begin, int64_t end) { PairRows(all, begin, end); });
  }
};

// Each slice belongs to one thread, which applies its updates in order. Threads
// take whole planes if there are enough, and otherwise shares of a plane.
class ScatterKernel final : public SliceKernel {
 public:
  ScatterKernel(const Step& step, OutOfRange out_of_range, SliceLoop loop,
                SimdTarget target)
      : SliceKernel(step.outputs[0], step.inputs[1], step.inputs[2],
                    out_of_range, loop),
        copy_base_(CompileCopy(
            {CopyPrimitive{}, {step.inputs[0]}, step.outputs}, target)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    const Operands all{operands[3], operands[1], operands[2]};
    if (operands[0] == all.tensor) {
      UNIFIED_RETURN_IF_ERROR(reader().Check(all.indices));
    } else {
      const std::array<void*, 2> ends = {operands[0], all.tensor};
      UNIFIED_RETURN_IF_ERROR(copy_base_->Run(device, ends.data()));
    }
    const int64_t m = rows_per_plane();
    if (m == 0) return absl::OkStatus();

    // Every share reads all the indices, which short rows do not repay.
    const int64_t shares =
        row_bytes() < kCacheLineBytes
            ? 1
            : DivideRoundingUp(CpuDevice::Of(device).threads(), planes());
    return Divide(device, all, planes() * shares, DivideRoundingUp(m, shares),
                  [&](int64_t begin, int64_t end) {
                    if (shares == 1) {
                      PairRows(all, begin * m, end * m);
                    } else {
                      PairShares(all, begin, end, shares);
                    }
                  });
  }

 private:
  // Does the shares [begin, end), counted through all the planes.
  void PairShares(const Operands& all, int64_t begin, int64_t end,
                  int64_t shares) const {
    const int64_t width = DivideRoundingUp(plane_bytes(), shares);
    for (int64_t plane = begin / shares; plane * shares < end; ++plane) {
      const Share share{std::max<int64_t>(begin - plane * shares, 0) * width,
                        std::min(end - plane * shares, shares) * width};
      PairRows(all, plane * rows_per_plane(), (plane + 1) * rows_per_plane(),
               &share);
    }
  }

  std::unique_ptr<Kernel> copy_base_;
};

}  // namespace

std::unique_ptr<Kernel> CompileGather(const GatherPrimitive& gather,
                                      const Step& step) {
  const View& rows = step.outputs[0];
  return std::make_unique<GatherKernel>(
      step, gather.out_of_range, ChooseGatherLoop(rows.dtype, RowBytes(rows)));
}

absl::StatusOr<std::unique_ptr<Kernel>> CompileScatter(
    const ScatterPrimitive& scatter, const Step& step, SimdTarget target) {
  const View& rows = step.inputs[2];
  const SliceLoop loop =
      ChooseScatterLoop(scatter.op, rows.dtype, RowBytes(rows));
  if (loop == nullptr) {
    return Internal("Scatter cannot combine elements of dtype ", rows.dtype);
  }
  return std::make_unique<ScatterKernel>(step, scatter.out_of_range, loop,
                                         target);
}

}  // namespace unified
