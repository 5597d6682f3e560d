// A thread folds a box of the source's pixels, for a pack of channels: in a
// pool a window, and in a gradient the windows that hold a pixel. So no two
// threads write to one place. Sums have the CPU's order.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "core/program/view.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"
#include "devices/gpu/kernels/windows.h"

namespace unified::gpu {
namespace {

constexpr int kPackBytes = 16;

// FIND_BOX sets the box's ends along an axis, for position `i` of the result.
constexpr const char* kWindowDefinitions = R"(
#define SOURCES(axis) SizeOf(axis##_size)
#define RESULTS(axis) axis##_windows
#define FIND_BOX(axis, i, begin, end) \
  begin = START(axis, i); \
  end = begin + SizeOf(axis##_taps);
)";

constexpr const char* kGradientDefinitions = R"(
#define SOURCES(axis) SizeOf(axis##_windows)
#define RESULTS(axis) axis##_size
#define STARTS_UP_TO(axis, position) \
  ((position) < 0 ? 0 : Quotient(position, axis##_stride) + 1)
#define FIND_BOX(axis, i, begin, end) \
  begin = STARTS_UP_TO(axis, i + (idx)axis##_padding - SizeOf(axis##_taps)); \
  end = STARTS_UP_TO(axis, i + (idx)axis##_padding);
)";

constexpr const char* kPoolDefinitions = R"(
#define BLOCK 256
#define EACH_LANE UNROLL for (int l = 0; l < LANES; ++l)
#define DECLARE_BOX(axis) \
  const idx axis##_own = TakeRemainder(&image, RESULTS(axis)); \
  idx axis##_begin, axis##_end; \
  FIND_BOX(axis, axis##_own, axis##_begin, axis##_end) \
  axis##_begin = MAX(axis##_begin, 0); \
  axis##_end = MAX(MIN(axis##_end, SOURCES(axis)), axis##_begin);
)";

constexpr const char* kPoolBody = R"(
idx image = item;
const idx channel = TakeRemainder(&image, packs);
DECLARE_BOX(x) DECLARE_BOX(y) DECLARE_BOX(z)
const idx first = image * SOURCES(z) * SOURCES(y) * SOURCES(x);
Pack total;
EACH_LANE total.at[l] = 0;
$start
for (idx z = z_begin; z < z_end; ++z) {
  for (idx y = y_begin; y < y_end; ++y) {
    for (idx block = x_begin; block < x_end; block += BLOCK) {
      Pack sum;
      EACH_LANE sum.at[l] = 0;
      for (idx x = block; x < MIN(block + BLOCK, x_end); ++x) {
        const idx pixel = (z * SOURCES(y) + y) * SOURCES(x) + x;
        const idx from = (first + pixel) * SizeOf(packs) + channel;
        Pack term;
        term.word = source[from];
        $take
      }
      $end_block
    }
  }
}
$finish
)";

// The statements that tell the ops apart.
struct Fold {
  const char* name;
  std::string start;
  std::string take;
  std::string end_block = "EACH_LANE total.at[l] += sum.at[l];";
  std::string finish = "result[item] = total.word;";
};

Fold FoldOf(PoolOp op, DType dtype) {
  constexpr const char* kAdd = "EACH_LANE sum.at[l] += term.at[l];";
  switch (op) {
    case PoolOp::kMax:
      return {"max_pool", "EACH_LANE total.at[l] = " + Lowest(dtype) + ";",
              R"(EACH_LANE {
          const T value = term.at[l];
          if (value > total.at[l] || value != value) total.at[l] = value;
        })",
              ""};
    case PoolOp::kArgMax:
      return {"arg_max_pool", "Positions best; EACH_LANE best.at[l] = -1;",
              R"(EACH_LANE if (best.at[l] < 0 || term.at[l] > total.at[l]) {
          total.at[l] = term.at[l];
          best.at[l] = pixel;
        })",
              "", "result[item] = best.word;"};
    case PoolOp::kMean:
      return {.name = "mean_pool", .start = "", .take = kAdd, .finish = R"(
const idx count = (z_end - z_begin) * (y_end - y_begin) * (x_end - x_begin);
EACH_LANE total.at[l] /= (T)count;
result[item] = total.word;)"};
    case PoolOp::kMaxGradient:
      return {"max_pool_gradient",
              "const idx own = (z_own * SizeOf(y_size) + y_own) * "
              "SizeOf(x_size) + x_own;",
              R"(Positions best;
        best.word = maxima[from];
        EACH_LANE if (best.at[l] == own) sum.at[l] += term.at[l];)"};
    case PoolOp::kTiesGradient:
      return {"ties_pool_gradient", "Pack own; own.word = pixels[item];",
              absl::StrFormat(R"(Pack best;
        best.word = maxima[from];
        EACH_LANE if (fabs(own.at[l] - best.at[l]) < %.16e%s) {
          sum.at[l] += term.at[l];
        })",
                              kPoolTieTolerance, dtype == kFloat ? "f" : "")};
    case PoolOp::kSum:
    case PoolOp::kSumGradient:
      break;
  }
  return {op == PoolOp::kSum ? "sum_pool" : "sum_pool_gradient", "", kAdd};
}

class PoolKernel final : public Kernel {
 public:
  PoolKernel(const PoolPrimitive& pool, const Step& step)
      : op_(pool.op),
        is_gradient_(op_ == PoolOp::kSumGradient ||
                     op_ == PoolOp::kMaxGradient ||
                     op_ == PoolOp::kTiesGradient),
        num_inputs_(step.inputs.size()),
        source_(step.inputs[0]),
        result_size_(step.outputs[0].num_elements()),
        element_size_(static_cast<int>(ElementSize(source_.dtype))),
        may_pack_(result_size_ >= kLeastElementsToPack &&
                  source_.dims.back() * element_size_ % kPackBytes == 0) {
    const Dims& image = is_gradient_ ? step.outputs[0].dims : source_.dims;
    const Dims& windows = is_gradient_ ? source_.dims : step.outputs[0].dims;
    const int rank = source_.rank() - 2;
    for (int i = 0; i < rank; ++i) {
      axes_[3 - rank + i] = {.size = image[i + 1],
                             .windows = windows[i + 1],
                             .taps = pool.taps[i],
                             .stride = pool.strides[i],
                             .padding = pool.padding[i]};
    }
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    const absl::Span<void* const> buffers(operands, num_inputs_ + 1);
    const bool packs =
        may_pack_ && std::ranges::all_of(buffers, [](const void* address) {
          return AlignmentOf(address) == kPackBytes;
        });
    const int lanes = packs ? kPackBytes / element_size_ : 1;
    return launches_.Run(GpuDevice::Of(device), lanes,
                         [&] { return Describe(lanes); },
                         {operands, buffers.size()});
  }

 private:
  LaunchSpec Describe(int lanes) const {
    const IndexType index(
        std::max({source_.num_elements(), result_size_, ReachOf(axes_)}));
    const DType dtype = source_.dtype;
    const Fold fold = FoldOf(op_, dtype);
    const std::string word = WordType(lanes * ElementSize(dtype));
    LaunchSpec spec = {.source = {.name = fold.name,
                                  .resident_groups = index.is_wide() ? 2 : 3}};
    constexpr std::array kInputs = {"source", "maxima", "pixels"};
    for (size_t i = 0; i < num_inputs_; ++i) {
      spec.source.buffers.push_back({"const " + word, kInputs[i]});
    }
    spec.source.buffers.push_back({word, "result"});
    spec.source.definitions = absl::StrCat(
        index.definitions(), "#define LANES ", lanes, "\ntypedef ",
        StorageType(dtype), " T;\n", DefinePack("Pack", dtype, lanes),
        DefinePack("Positions", dtype == kFloat ? kInt32 : kInt64, lanes),
        is_gradient_ ? kGradientDefinitions : kWindowDefinitions,
        kPoolDefinitions);
    AddWindows(axes_, index, spec);
    spec.AddInt("packs", index.Divisor(source_.dims.back() / lanes));
    ForEachItem(result_size_ / lanes,
                absl::StrReplaceAll(kPoolBody, {{"$start", fold.start},
                                                {"$take", fold.take},
                                                {"$end_block", fold.end_block},
                                                {"$finish", fold.finish}}),
                spec);
    return spec;
  }

  const PoolOp op_;
  const bool is_gradient_;
  const size_t num_inputs_;
  const View source_;
  const int64_t result_size_;
  const int element_size_;
  const bool may_pack_;
  SpatialAxes axes_ = {};
  LaunchVariants launches_;
};

}  // namespace

KernelOr Compile(const PoolPrimitive& pool, const Step& step,
                 GpuDevice& /*device*/) {
  return std::make_unique<PoolKernel>(pool, step);
}

}  // namespace unified::gpu
