// Convolutions as matrix products, one per group, with the input's patches on
// the left. They go through GEMM's micro-kernel, and sum in the same order.

#include "devices/cpu/conv/conv.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/interruption.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/conv/depthwise.h"
#include "devices/cpu/conv/geometry.h"
#include "devices/cpu/conv/patches.h"
#include "devices/cpu/conv/winograd.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/gemm/blocking.h"
#include "devices/cpu/gemm/partition.h"
#include "devices/cpu/gemm/routines.h"
#include "devices/cpu/scratch.h"
#include "exec/plan/packed_constants.h"

namespace unified {
namespace conv {
namespace {

using gemm::kDepthBlock;

// The patches are located for so many rows of the product at a time.
constexpr int64_t kStripRows = 8 * int64_t{gemm::kTileRows};
// So many rows are finished together, while their sums are in the cache.
constexpr int64_t kBandRows = 8 * kStripRows;

// The sizes of one group's product. The output is the patches times the filter.
// The filter's gradient is their transpose times the output's gradient.
gemm::Product SizesOf(const Geometry& g, ConvResult result) {
  gemm::Product product = {
      .m = g.windows(), .n = g.outputs, .k = g.taps() * g.inputs};
  if (result == ConvResult::kFilterGradient) std::swap(product.m, product.k);
  return product;
}

// A group's columns of a filter or an output.
gemm::Matrix GroupOf(const Geometry& g, const void* data, int64_t group) {
  const gemm::Matrix all = {static_cast<const std::byte*>(data),
                            g.output_pixel_bytes(), g.element_size};
  return all.From(0, group * g.outputs);
}

// Each group as PackWhole makes it; null if that is not possible or worthwhile.
absl::StatusOr<std::shared_ptr<const Array>> PackFilter(
    const gemm::Routines& routines, const Geometry& g, const View& filter,
    const CompileContext& context) {
  const Array* constant =
      context.packed != nullptr ? context.constants[1] : nullptr;
  if (!gemm::IsWorthPacking(routines, constant, g.outputs)) return nullptr;
  const int64_t depth = g.taps() * g.inputs;
  const int64_t group_size = gemm::PackedSize(routines, depth, g.outputs);
  const auto pack = [&]() -> absl::StatusOr<Array> {
    UNIFIED_ASSIGN_OR_RETURN(Array packed,
                             Array::Allocate(kUInt8, {g.groups, group_size}));
    const std::byte* source = static_cast<const std::byte*>(constant->data()) +
                              (filter.offset * g.element_size);
    auto* target = static_cast<std::byte*>(packed.mutable_data());
    for (int64_t group = 0; group < g.groups; ++group) {
      gemm::PackWhole(routines, GroupOf(g, source, group), depth, g.outputs,
                      target + (group * group_size));
    }
    return packed;
  };
  View matrices = filter;
  matrices.dims = {g.groups, depth, g.outputs};
  matrices.strides = {g.outputs, g.groups * g.outputs, 1};
  return context.packed->GetOrPack(*constant, matrices, routines.panel_width,
                                   pack);
}

class ConvKernel final : public Kernel {
 public:
  ConvKernel(const gemm::Routines& routines, const Geometry& geometry,
             ConvResult result, std::shared_ptr<const Array> packed_filter,
             EpilogueCode epilogue)
      : routines_(routines),
        epilogue_(std::move(epilogue)),
        geometry_(geometry),
        forward_(result == ConvResult::kOutput),
        sizes_(SizesOf(geometry, result)),
        packed_filter_(std::move(packed_filter)),
        block_columns_(
            std::min(sizes_.n, gemm::BlockColumns(routines, sizes_.k,
                                                  packed_filter_ != nullptr))) {
    const int64_t depth = std::min(sizes_.k, kDepthBlock);
    const int64_t rows = std::min(sizes_.m, kStripRows);
    const auto lines = [](int64_t bytes) {
      return RoundUp(bytes, Buffer::kAlignment);
    };
    panels_offset_ = forward_ ? Patches::ScratchSize(geometry, rows, depth)
                              : Patches::ScratchSize(geometry, depth, rows);
    strip_offset_ = panels_offset_;
    if (packed_filter_ == nullptr) {
      strip_offset_ += lines(gemm::PackedSize(routines, depth, block_columns_));
    }
    scratch_size_ = strip_offset_;
    if (!forward_) scratch_size_ += lines(depth * rows * geometry.element_size);
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    CpuDevice& cpu = CpuDevice::Of(device);
    const gemm::Partition partition(routines_, sizes_, geometry_.groups,
                                    cpu.threads());
    const int64_t tasks = cpu.threads() > 1 ? partition.num_tasks() : 1;
    const int64_t threads = std::min<int64_t>(tasks, cpu.threads());
    return WithScratch(threads * scratch_size_, [&](std::byte* scratch) {
      if (tasks == 1)
        return RunTask({0, geometry_.groups, {0, sizes_.m, 0, sizes_.n}},
                       operands, scratch);
      cpu.ParallelFor(tasks, [&](int64_t task, int thread) {
        RunTask(partition.task(task), operands,
                scratch + (thread * scratch_size_));
      });
    });
  }

 private:
  void RunTask(const gemm::Partition::Task& task, void* const* operands,
               std::byte* scratch) const {
    const gemm::Region& all = task.region;
    Epilogue epilogue(epilogue_, operands);
    for (int64_t row = 0; row < all.rows; row += kBandRows) {
      for (int64_t group = task.first_matrix; group < task.end_matrix;
           ++group) {
        for (int64_t done = 0; done < all.columns; done += block_columns_) {
          Finish(
              group,
              {all.row + row, std::min(kBandRows, all.rows - row),
               all.column + done, std::min(block_columns_, all.columns - done)},
              operands, scratch, epilogue);
        }
      }
    }
  }

  // Goes through the whole depth, so that the region holds finished sums
  // afterwards.
  void Finish(int64_t group, const gemm::Region& region, void* const* operands,
              std::byte* scratch, Epilogue& epilogue) const {
    const Geometry& g = geometry_;
    const Patches patches(g,
                          static_cast<const std::byte*>(operands[0]) +
                              (group * g.inputs * g.element_size),
                          scratch);
    std::byte* result =
        static_cast<std::byte*>(operands[2]) +
        (((group * g.outputs) + region.column) * g.element_size);
    const int64_t end = region.row + region.rows;
    for (int64_t k = 0; k < sizes_.k; k += kDepthBlock) {
      if (Interruption::IsRequested()) return;
      const Range depth = {k, std::min(sizes_.k, k + kDepthBlock)};
      gemm::BlockProduct block = {
          .depth = depth.size(),
          .columns = region.columns,
          .b = RightFactor(operands[1], group, depth, region, scratch),
          .c_row_stride = g.output_pixel_bytes(),
          .accumulate = k > 0};
      gemm::Lookahead ahead;
      if (packed_filter_ != nullptr) {
        ahead =
            gemm::BlockAfter(routines_, PackedGroup(group), sizes_, k, region);
        block.ahead = &ahead;
      }
      for (int64_t row = region.row; row < end; row += kStripRows) {
        block.rows = std::min(kStripRows, end - row);
        block.c = result + (row * block.c_row_stride);
        MultiplyStrip(block, patches, {row, row + block.rows}, depth, scratch);
        if (depth.end == sizes_.k) {
          epilogue.Apply(row, block.rows, (group * g.outputs) + region.column,
                         region.columns);
        }
      }
    }
  }

  gemm::Panels RightFactor(const void* data, int64_t group, Range depth,
                           const gemm::Region& region,
                           std::byte* scratch) const {
    if (packed_filter_ == nullptr) {
      return gemm::Pack(
          routines_,
          GroupOf(geometry_, data, group).From(depth.begin, region.column),
          depth.size(), region.columns, scratch + panels_offset_);
    }
    return gemm::BlockOfWhole(routines_, PackedGroup(group), sizes_,
                              depth.begin, region.column);
  }

  const std::byte* PackedGroup(int64_t group) const {
    return static_cast<const std::byte*>(packed_filter_->data()) +
           (group * gemm::PackedSize(routines_, sizes_.k, sizes_.n));
  }

  void MultiplyStrip(gemm::BlockProduct block, const Patches& patches,
                     Range rows, Range depth, std::byte* scratch) const {
    const int64_t size = geometry_.element_size;
    gemm::Runs runs = {};
    if (forward_) {
      runs = patches.Locate(rows, depth);
      block.a.column_stride = size;
      block.a_runs = &runs;
    } else {
      const Range windows = depth;
      const Range elements = rows;
      patches.Copy(windows, elements, scratch + strip_offset_);
      block.a = {scratch + strip_offset_, size, rows.size() * size};
    }
    routines_.multiply(block);
  }

  const gemm::Routines& routines_;
  const EpilogueCode epilogue_;
  const Geometry geometry_;
  const bool forward_;
  const gemm::Product sizes_;
  const std::shared_ptr<const Array> packed_filter_;
  const int64_t block_columns_;
  // A thread's scratch memory serves the patches, then the panels of the right
  // factor, then a copy of a strip.
  int64_t panels_offset_;
  int64_t strip_offset_;
  int64_t scratch_size_;
};

}  // namespace
}  // namespace conv

absl::StatusOr<std::unique_ptr<Kernel>> CompileConv(
    const ConvPrimitive& conv, const Step& step, const CompileContext& context,
    SimdTarget target, EpilogueOffer& offer) {
  const conv::Geometry geometry(conv, step);
  const bool forward = conv.result == ConvResult::kOutput;
  const DType dtype = step.outputs[0].dtype;
  const gemm::Routines* routines = gemm::VectorRoutines(dtype, target);
  if (routines != nullptr && geometry.groups > 1 && geometry.inputs == 1 &&
      geometry.outputs == 1) {
    return forward
               ? conv::CompileDepthwise(geometry, dtype, target, offer)
               : conv::CompileDepthwiseFilterGradient(geometry, dtype, target);
  }
  if (routines == nullptr) routines = gemm::PlainRoutines(dtype);
  if (routines == nullptr) {
    return Internal("a convolution of ", dtype, " was planned");
  }
  const EpilogueCode epilogue = offer.Take(geometry.groups * geometry.outputs);
  const auto direct = [&](std::shared_ptr<const Array> packed) {
    return std::make_unique<conv::ConvKernel>(*routines, geometry, conv.result,
                                              std::move(packed), epilogue);
  };
  if (!forward) return direct(nullptr);
  if (dtype == kFloat && conv::SuitsWinograd(geometry)) {
    return conv::CompileWinograd(geometry, step.inputs[1], context, target,
                                 epilogue, direct(nullptr));
  }
  UNIFIED_ASSIGN_OR_RETURN(
      std::shared_ptr<const Array> packed,
      conv::PackFilter(*routines, geometry, step.inputs[1], context));
  return direct(std::move(packed));
}

}  // namespace unified
