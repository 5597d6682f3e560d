// A thread moves one unit of a slice: as many bytes, up to 16, as the addresses
// and strides allow.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/program/view.h"
#include "core/status.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/index_reader.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

constexpr const char* kGatherBody = R"(
idx batch = item;
const idx unit = TakeRemainder(&batch, units);
const idx row = TakeRemainder(&batch, m);
const idx plane = TakeRemainder(&batch, outer);
const idx tuple = batch * SizeOf(m) + row;
$read_index
Word word;
$zero_word
if (is_inside) {
  word = source[batch * (idx)batch_stride + plane * (idx)outer_stride + offset +
                unit];
}
rows[item] = word;
)";

class GatherKernel final : public Kernel {
 public:
  GatherKernel(const Step& step, OutOfRange out_of_range)
      : reader_(step, out_of_range),
        source_(step.inputs[0]),
        rows_(step.outputs[0]),
        is_empty_(source_.num_elements() == 0),
        widest_unit_(RowUnit(source_)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    const void* source = is_empty_ ? nullptr : operands[0];
    const int64_t unit = std::min<int64_t>(
        widest_unit_, std::min(AlignmentOf(source), AlignmentOf(operands[2])));
    UNIFIED_ASSIGN_OR_RETURN(const IndexReader::Buffers read,
                             reader_.Begin(gpu, operands[1]));
    return launches_.Run(
        gpu, unit, [&] { return Describe(unit); },
        {source, operands[2], read.indices, read.report, read.culprit});
  }

 private:
  LaunchSpec Describe(int64_t unit) const {
    const auto size = static_cast<int64_t>(ElementSize(rows_.dtype));
    const int64_t items = rows_.num_elements() * size / unit;
    const int64_t reach = is_empty_ ? 0 : ReachOf(source_) * size / unit;
    const IndexType index(std::max({items, reach, reader_.reach()}));
    LaunchSpec spec = {
        .source = {.name = "gather",
                   .resident_groups = index.is_wide() ? 4 : 0,
                   .buffers = {{"const Word", "source"}, {"Word", "rows"}},
                   .definitions = absl::StrCat(index.definitions(), "typedef ",
                                               WordType(unit), " Word;\n")}};
    spec.AddInt("units", index.Divisor(rows_.dims[3] * size / unit));
    spec.AddInt("m", index.Divisor(rows_.dims[2]));
    spec.AddInt("outer", index.Divisor(rows_.dims[1]));
    spec.AddInt("batch_stride", StrideIn(unit, source_, 0));
    spec.AddInt("outer_stride", StrideIn(unit, source_, 1));
    Dims strides;
    for (int axis = 2; axis + 1 < source_.rank(); ++axis) {
      strides.push_back(StrideIn(unit, source_, axis));
    }
    const std::string read =
        reader_.Read(strides, "unit == 0 && plane == 0", spec);
    const char* zero =
        unit == 16 ? "word.x = word.y = word.z = word.w = 0;" : "word = 0;";
    ForEachItem(items,
                absl::StrReplaceAll(
                    kGatherBody, {{"$read_index", read}, {"$zero_word", zero}}),
                spec);
    return spec;
  }

  const IndexReader reader_;
  const View source_;
  const View rows_;
  const bool is_empty_;
  const int64_t widest_unit_;
  LaunchVariants launches_;
};

}  // namespace

KernelOr Compile(const GatherPrimitive& gather, const Step& step,
                 GpuDevice& /*device*/) {
  return std::make_unique<GatherKernel>(step, gather.out_of_range);
}

}  // namespace unified::gpu
