// Each index becomes a key, the number of its slice, and a stable sort brings
// the updates of each slice together as a run, in their order. Then one thread
// applies a run to each element, so the bits are those of the CPU, with no
// atomics.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/program/map_op.h"
#include "core/program/view.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/index_reader.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

// The sorted keys have a mark at every multiple of this. A run is long if it
// holds two marks.
constexpr int64_t kMarkGap = 64;
// The most elements of a row that one group takes in a long run.
constexpr int64_t kWidestStrip = 16;

constexpr const char* kLocateBody = R"(
const idx tuple = item;
$read_index
keys[tuple] = is_inside ? (Key)offset : -1;
)";

constexpr const char* kScatterDefinitions = R"(
#define HAS_FAILED (can_fail && report[0] != 0)
#define UPDATE(j, unit) \
  updates[batch * (idx)batch_stride + plane * (idx)outer_stride + \
          (idx)order[j] * (idx)row_stride + unit]
#define TARGET(key, unit) \
  result[((batch * SizeOf(outer) + plane) * (idx)slices + (idx)key) * \
             SizeOf(units) + unit]
)";

// A thread has one unit of one update, and acts if that stands for its run.
constexpr const char* kFindRun = R"(
idx batch = item;
const idx unit = TakeRemainder(&batch, units);
idx j = TakeRemainder(&batch, m);
const idx plane = TakeRemainder(&batch, outer);
keys += batch * SizeOf(m);
order += batch * SizeOf(m);
const Key key = keys[j];
if (key < 0 || HAS_FAILED) return;
)";

constexpr const char* kAssignLast = R"(
if (j + 1 < SizeOf(m) && keys[j + 1] == key) return;
TARGET(key, unit) = UPDATE(j, unit);
)";

constexpr const char* kCombineShortRun = R"(
if (j > 0 && keys[j - 1] == key) return;
const idx second_mark = ((j + GAP - 1) / GAP + 1) * GAP;
if (second_mark < SizeOf(m) && keys[second_mark] == key) return;
Pack total;
total.word = TARGET(key, unit);
for (; j < SizeOf(m) && keys[j] == key; ++j) {
  Pack term;
  term.word = UPDATE(j, unit);
  UNROLL for (int l = 0; l < LANES; ++l) {
    total.at[l] = COMBINE(total.at[l], term.at[l]);
  }
}
TARGET(key, unit) = total.word;
)";

constexpr const char* kLongRunDefinitions = R"(
#define STAGED 2048
INLINE idx FirstBelow(GLOBAL const Key* keys, idx low, idx high, i64 limit) {
  while (low < high) {
    const idx middle = low + (high - low) / 2;
    if (keys[middle] < limit) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}
)";

// One thread would wait for each update of a long run in turn. So the group of
// its first mark fetches many at once into shared memory, for a strip of the
// row.
constexpr const char* kCombineLongRun = R"(
SHARED T staged[STAGED];
idx batch = (idx)GROUP_X;
const int shift = (int)strip_bits;
const idx unit = (TakeRemainder(&batch, strips) << shift) +
                 (THREAD & ((1 << shift) - 1));
const idx mark = TakeRemainder(&batch, marks) * GAP;
const idx plane = TakeRemainder(&batch, outer);
keys += batch * SizeOf(m);
order += batch * SizeOf(m);
const Key key = keys[mark];
idx begin = 0, end = 0;
if (key >= 0 && keys[mark + GAP] == key &&
    (mark == 0 || keys[mark - GAP] != key) && !HAS_FAILED) {
  begin = FirstBelow(keys, MAX(mark - GAP, 0), mark, (i64)key + 1);
  end = FirstBelow(keys, mark + GAP, SizeOf(m), key);
}
const int is_in_row = unit < SizeOf(units);
const int combines = begin < end && is_in_row && THREAD >> shift == 0;
T total = combines ? TARGET(key, unit) : 0;
for (idx j = begin; j < end; j += STAGED >> shift) {
  const int count = (int)MIN(end - j, STAGED >> shift) << shift;
  T fetched[STAGED / THREADS];
  UNROLL_ON_GPU for (int i = 0; i < STAGED / THREADS; ++i) {
    const int t = i * THREADS + THREAD;
    fetched[i] = is_in_row && t < count ? UPDATE(j + (t >> shift), unit) : 0;
  }
  BARRIER();
  UNROLL_ON_GPU for (int i = 0; i < STAGED / THREADS; ++i) {
    staged[i * THREADS + THREAD] = fetched[i];
  }
  BARRIER();
  for (int t = THREAD; t < (combines ? count : 0); t += 1 << shift) {
    total = COMBINE(total, staged[t]);
  }
}
if (combines) TARGET(key, unit) = total;
)";

MapOp MapOpOf(ScatterOp op) {
  if (op == ScatterOp::kAdd) return MapOp::kAdd;
  if (op == ScatterOp::kMul) return MapOp::kMul;
  return op == ScatterOp::kMin ? MapOp::kMinimum : MapOp::kMaximum;
}

class ScatterKernel final : public Kernel {
 public:
  ScatterKernel(const ScatterPrimitive& scatter, const Step& step)
      : op_(scatter.op),
        reader_(step, scatter.out_of_range),
        updates_(step.inputs[2]),
        element_size_(static_cast<int64_t>(ElementSize(updates_.dtype))),
        widest_unit_(RowUnit(updates_)),
        batch_(updates_.dims[0]),
        outer_(updates_.dims[1]),
        m_(updates_.dims[2]),
        inner_(updates_.dims[3]),
        slices_(step.outputs[0].num_elements() / (batch_ * outer_ * inner_)),
        key_type_(slices_ > INT32_MAX ? kInt64 : kInt32),
        reach_(std::max(ReachOf(updates_), step.outputs[0].num_elements())) {}

  absl::Status Prepare(const Step& step, GpuDevice& device) {
    const Step copy = {CopyPrimitive{}, {step.inputs[0]}, step.outputs};
    UNIFIED_ASSIGN_OR_RETURN(copy_base_,
                             Compile(CopyPrimitive{}, copy, device));
    const View keys = View::Dense(0, key_type_, {batch_, m_});
    const Step sort = {
        SortPrimitive{}, {keys}, {keys, View::Dense(0, kInt64, keys.dims)}};
    UNIFIED_ASSIGN_OR_RETURN(sort_, Compile(SortPrimitive{}, sort, device));
    UNIFIED_ASSIGN_OR_RETURN(locate_,
                             Launch::Prepare(device, DescribeLocate()));
    if (op_ != ScatterOp::kAssign && m_ > kMarkGap) {
      UNIFIED_ASSIGN_OR_RETURN(long_runs_,
                               Launch::Prepare(device, DescribeLongRuns()));
    }
    return absl::OkStatus();
  }

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    void* const updates = operands[2];
    void* const result = operands[3];
    if (operands[0] != result) {
      const std::array<void*, 2> ends = {operands[0], result};
      UNIFIED_RETURN_IF_ERROR(copy_base_->Run(device, ends.data()));
    }

    const size_t order_bytes = batch_ * m_ * sizeof(int64_t);
    const size_t key_bytes = batch_ * m_ * ElementSize(key_type_);
    UNIFIED_ASSIGN_OR_RETURN(const Array scratch,
                             gpu.Scratch(order_bytes + 2 * key_bytes));
    auto* const order = static_cast<std::byte*>(GpuDevice::AddressOf(scratch));
    std::byte* const keys = order + order_bytes;
    std::byte* const sorted_keys = keys + key_bytes;
    UNIFIED_ASSIGN_OR_RETURN(const IndexReader::Buffers read,
                             reader_.Begin(gpu, operands[1]));
    UNIFIED_RETURN_IF_ERROR(
        locate_->Run(gpu, {keys, read.indices, read.report, read.culprit}));
    const std::array<void*, 3> sorted = {keys, sorted_keys, order};
    UNIFIED_RETURN_IF_ERROR(sort_->Run(device, sorted.data()));

    const std::array<const void*, 5> buffers = {sorted_keys, order, read.report,
                                                updates, result};
    const int64_t unit = ChooseUnit(updates, result);
    UNIFIED_RETURN_IF_ERROR(short_runs_.Run(
        gpu, unit, [&] { return DescribeShortRuns(unit); }, buffers));
    return long_runs_ ? long_runs_->Run(gpu, buffers) : absl::OkStatus();
  }

 private:
  int64_t ChooseUnit(const void* updates, const void* result) const {
    const int64_t unit = std::min<int64_t>(
        widest_unit_, std::min(AlignmentOf(updates), AlignmentOf(result)));
    if (op_ == ScatterOp::kAssign) return unit;
    return unit == 16 && updates_.num_elements() >= kLeastElementsToPack
               ? unit
               : element_size_;
  }

  std::string DefineKey() const {
    return absl::StrCat("typedef ", StorageType(key_type_), " Key;\n");
  }

  std::string DefineCombine() const {
    ElementFunctions functions;
    const std::string combined =
        functions.Apply(MapOpOf(op_), updates_.dtype, "x", "y");
    return absl::StrCat(functions.definitions(), "#define COMBINE(x, y) ",
                        combined, "\n#define GAP ", kMarkGap, "\n");
  }

  LaunchSpec DescribeLocate() const {
    const IndexType index(std::max({batch_ * m_, slices_, reader_.reach()}));
    LaunchSpec spec = {
        .source = {.name = "scatter_locate",
                   .buffers = {{"Key", "keys"}},
                   .definitions = index.definitions() + DefineKey()}};
    const std::string read = reader_.Read(
        View::Dense(0, key_type_, reader_.sizes()).strides, "1", spec);
    ForEachItem(batch_ * m_,
                absl::StrReplaceAll(kLocateBody, {{"$read_index", read}}),
                spec);
    return spec;
  }

  IndexType IndexFor(int64_t unit) const {
    return IndexType(reach_ * DivideRoundingUp(element_size_, unit));
  }

  // What the kernels that apply updates share. `type` has `unit` bytes.
  LaunchSpec BeginRuns(const char* name, const std::string& type,
                       int64_t unit) const {
    const IndexType index = IndexFor(unit);
    LaunchSpec spec = {
        .source = {.name = name,
                   .buffers = {{"const Key", "keys"},
                               {"const i64", "order"},
                               {"const i64", "report"},
                               {"const T", "updates"},
                               {"T", "result"}},
                   .definitions = absl::StrCat(index.definitions(), DefineKey(),
                                               "typedef ", type, " T;",
                                               kScatterDefinitions)}};
    spec.AddInt("can_fail", reader_.can_fail() ? 1 : 0);
    spec.AddInt("outer", index.Divisor(outer_));
    spec.AddInt("m", index.Divisor(m_));
    spec.AddInt("units", index.Divisor(inner_ * element_size_ / unit));
    spec.AddInt("slices", slices_);
    spec.AddInt("batch_stride", StrideIn(unit, updates_, 0));
    spec.AddInt("outer_stride", StrideIn(unit, updates_, 1));
    spec.AddInt("row_stride", StrideIn(unit, updates_, 2));
    return spec;
  }

  LaunchSpec DescribeShortRuns(int64_t unit) const {
    const bool assigns = op_ == ScatterOp::kAssign;
    LaunchSpec spec =
        BeginRuns(assigns ? "scatter_assign" : "scatter_short_runs",
                  WordType(unit), unit);
    if (!assigns) {
      const int lanes = static_cast<int>(unit / element_size_);
      absl::StrAppend(&spec.source.definitions, DefineCombine(),
                      DefinePack("Pack", updates_.dtype, lanes),
                      "#define LANES ", lanes, "\n");
    }
    ForEachItem(
        updates_.num_elements() * element_size_ / unit,
        absl::StrCat(kFindRun, assigns ? kAssignLast : kCombineShortRun), spec);
    return spec;
  }

  LaunchSpec DescribeLongRuns() const {
    LaunchSpec spec = BeginRuns("scatter_long_runs",
                                StorageType(updates_.dtype), element_size_);
    absl::StrAppend(&spec.source.definitions, DefineCombine(),
                    kLongRunDefinitions);
    spec.source.body = kCombineLongRun;
    const int strip_bits = std::countr_zero(
        std::bit_ceil(static_cast<uint64_t>(std::min(inner_, kWidestStrip))));
    const int64_t strips = DivideRoundingUp(inner_, int64_t{1} << strip_bits);
    // Those that have another after them.
    const int64_t marks = (m_ - 1) / kMarkGap;
    const IndexType index = IndexFor(element_size_);
    spec.AddInt("strip_bits", strip_bits);
    spec.AddInt("strips", index.Divisor(strips));
    spec.AddInt("marks", index.Divisor(marks));
    spec.grid[0] = batch_ * outer_ * marks * strips;
    return spec;
  }

  const ScatterOp op_;
  const IndexReader reader_;
  const View updates_;
  const int64_t element_size_;
  const int64_t widest_unit_;
  const int64_t batch_;
  const int64_t outer_;
  const int64_t m_;
  const int64_t inner_;
  // The product of the indexed sizes.
  const int64_t slices_;
  const DType key_type_;
  const int64_t reach_;
  std::unique_ptr<Kernel> copy_base_;
  std::optional<Launch> locate_;
  std::unique_ptr<Kernel> sort_;
  LaunchVariants short_runs_;
  // Absent if no run can be long, or only its last update counts.
  std::optional<Launch> long_runs_;
};

}  // namespace

KernelOr Compile(const ScatterPrimitive& scatter, const Step& step,
                 GpuDevice& device) {
  auto kernel = std::make_unique<ScatterKernel>(scatter, step);
  UNIFIED_RETURN_IF_ERROR(kernel->Prepare(step, device));
  return kernel;
}

}  // namespace unified::gpu
