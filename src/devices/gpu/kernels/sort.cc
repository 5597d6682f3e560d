// Elements become entries: an unsigned key that ascends as they descend, and
// then their position. No two entries are equal, so any way to sort them is
// stable.
//
// Each pass cuts a row's entries into spans, and leaves the best k of each in
// order, until one span is left. The first pass sorts tiles in shared memory.
// If k is small so do the others, and else they merge pairs of spans.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/program/view.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

constexpr int64_t kTileBytes = 16 << 10;
// Tiles are sorted again as long as that shortens a row by this factor.
constexpr int64_t kLeastShrinkage = 8;
// The entries that a thread of a merge writes.
constexpr int64_t kMergedEntries = 8;

constexpr const char* kNarrowEntry = R"(
typedef u64 Entry;
INLINE Entry MakeEntry(u64 key, u64 position) { return key << 32 | position; }
INLINE idx PositionOf(Entry entry) { return (idx)(u32)entry; }
INLINE int Precedes(Entry a, Entry b) { return a < b; }
)";

constexpr const char* kWideEntry = R"(
typedef struct __attribute__((aligned(16))) { u64 key, position; } Entry;
INLINE Entry MakeEntry(u64 key, u64 position) {
  const Entry entry = {key, position};
  return entry;
}
INLINE idx PositionOf(Entry entry) { return (idx)entry.position; }
INLINE int Precedes(Entry a, Entry b) {
  return a.key < b.key || (a.key == b.key && a.position < b.position);
}
)";

// The last pass writes the results in place of entries.
constexpr const char* kSortDefinitions = R"(
#define WORST MakeEntry(~(u64)0, ~(u64)0)
#define WRITE(row, rank, entry) \
  if (is_last) { \
    const idx position = PositionOf(entry); \
    values[row * (idx)new_length + rank] = x[row * (idx)n + position]; \
    positions[row * (idx)new_length + rank] = position; \
  } else { \
    to[row * (idx)new_length + rank] = entry; \
  }
)";

// `infinity` is 0 for integers. Magnitudes below `least` count as zero.
constexpr const char* kKeyOf = R"(
INLINE Word KeyOf(Word bits, Word greatest, Word infinity, Word least) {
  if (infinity == 0) return bits ^ greatest;
  const Word zero = (Word)1 << (8 * sizeof(Word) - 1);
  const Word magnitude = bits & (zero - 1);
  if (magnitude > infinity) return 0;
  if (magnitude < least) return zero;
  return bits == magnitude ? zero - magnitude : zero + magnitude;
}
)";

// A bitonic network on the spans that share a tile. Each level joins pairs of
// sorted runs. Once those are as long as is kept, its first stage leaves the
// better half in the first run, and only that is put in order.
constexpr const char* kTileBody = R"(
SHARED Entry tile[TILE];
const int shift = (int)span_bits;
const idx first = (idx)GROUP_X * (TILE >> shift);
const int live = (int)MIN(TILE >> shift, (idx)all_spans - first) << shift;
for (int t = THREAD; t < live; t += THREADS) {
  idx row = first + (t >> shift);
  const idx at = (TakeRemainder(&row, spans) << shift) + (t & ((1 << shift) - 1));
  Entry entry = WORST;
  if (at < (idx)old_length) {
    const idx offset = row * (idx)old_length + at;
    entry = is_first ? MakeEntry(KeyOf(x[offset], (Word)greatest, (Word)infinity,
                                       (Word)least), at)
                     : from[offset];
  }
  tile[t] = entry;
}
BARRIER();
for (int level = 0, stage = 0; level < shift;) {
  const int run_bits = MIN(level, (int)kept_bits);
  const int bits = stage == 0 || level < (int)kept_bits ? run_bits : run_bits - 1;
  const int gap = 1 << (run_bits - stage);
  for (int t = THREAD; t < live >> (level + 1) << bits; t += THREADS) {
    const int start = t >> bits << (level + 1);
    const int i = t & ((1 << bits) - 1);
    const int low = start + i + (i & -gap);
    const int high = stage == 0 ? start + (1 << level) + gap - 1 - i : low + gap;
    const Entry a = tile[low], b = tile[high];
    if (Precedes(b, a)) {
      tile[low] = b;
      tile[high] = a;
    }
  }
  BARRIER();
  level += stage == run_bits;
  stage = stage == run_bits ? 0 : stage + 1;
}
for (int t = THREAD; t < live; t += THREADS) {
  idx row = first + (t >> shift);
  const int i = t & ((1 << shift) - 1);
  const idx rank = TakeRemainder(&row, spans) * (idx)kept + i;
  if (i < (int)kept && rank < (idx)new_length) {
    const Entry entry = tile[t];
    WRITE(row, rank, entry)
  }
}
)";

// A span is two sorted runs. A thread finds by bisection how many of each come
// before its own entries, and merges from there.
constexpr const char* kMergeBody = R"(
idx row = item;
const idx first = TakeRemainder(&row, chunks) * CHUNK;
const idx span = TakeRemainder(&row, spans);
const idx start = span * 2 * (idx)run;
const idx left_size = MIN((idx)run, (idx)old_length - start);
const idx right_size = MIN((idx)run, (idx)old_length - start - left_size);
const idx end = MIN(MIN(first + CHUNK, (idx)kept), left_size + right_size);
if (first >= end) return;
GLOBAL const Entry* left = from + (row * (idx)old_length + start);
GLOBAL const Entry* right = left + left_size;
idx i = MAX(first - right_size, 0);
for (idx high = MIN(first, left_size); i < high;) {
  const idx middle = (i + high) >> 1;
  if (Precedes(left[middle], right[first - 1 - middle])) {
    i = middle + 1;
  } else {
    high = middle;
  }
}
for (idx j = first - i; i + j < end;) {
  const Entry a = i < left_size ? left[i] : WORST;
  const Entry b = j < right_size ? right[j] : WORST;
  const int takes_left = Precedes(a, b);
  const Entry entry = takes_left ? a : b;
  const idx rank = span * (idx)kept + i + j;
  WRITE(row, rank, entry)
  i += takes_left;
  j += !takes_left;
}
)";

void AddKeyOf(DType dtype, LaunchSpec& spec) {
  const uint64_t ones = ~uint64_t{0} >> (64 - 8 * ElementSize(dtype));
  const int fraction_bits = dtype == kDouble  ? 52
                            : dtype == kFloat ? 23
                            : dtype == kHalf  ? 10
                                              : 7;
  const int64_t least_normal = int64_t{1} << fraction_bits;
  const auto largest = static_cast<int64_t>(ones >> 1);
  spec.source.definitions += kKeyOf;
  spec.AddInt("greatest",
              IsSignedInteger(dtype) ? largest : static_cast<int64_t>(ones));
  spec.AddInt("infinity", IsFloating(dtype) ? largest - least_normal + 1 : 0);
  // The denormals of a half are normal as floats.
  spec.AddInt("least", dtype == kHalf ? 1 : least_normal);
}

int Log2Ceiling(int64_t x) {
  return std::countr_zero(std::bit_ceil(static_cast<uint64_t>(x)));
}

struct SortPass {
  Launch launch;
  // Of the entries that it writes; 0 for the last.
  size_t bytes;
};

class SortKernel final : public Kernel {
 public:
  explicit SortKernel(std::vector<SortPass> passes)
      : passes_(std::move(passes)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    const auto address = [](const Array& entries) {
      return entries.has_value() ? GpuDevice::AddressOf(entries) : nullptr;
    };
    Array from;
    for (const SortPass& pass : passes_) {
      Array to;
      if (pass.bytes > 0) {
        UNIFIED_ASSIGN_OR_RETURN(to, gpu.Scratch(pass.bytes));
      }
      UNIFIED_RETURN_IF_ERROR(pass.launch.Run(
          gpu,
          {operands[0], operands[1], operands[2], address(from), address(to)}));
      from = std::move(to);
    }
    return absl::OkStatus();
  }

 private:
  const std::vector<SortPass> passes_;
};

class SortCompiler {
 public:
  explicit SortCompiler(const Step& step)
      : dtype_(step.inputs[0].dtype),
        rows_(step.inputs[0].dims[0]),
        n_(step.inputs[0].dims[1]),
        k_(step.outputs[0].dims[1]),
        is_wide_(ElementSize(dtype_) > 4 || n_ >= UINT32_MAX),
        entry_bytes_(is_wide_ ? 16 : 8),
        tile_(kTileBytes / entry_bytes_),
        // A row's last span may be padded to nearly twice the row.
        index_(2 * rows_ * n_) {}

  KernelOr Compile(GpuDevice& device) const {
    std::vector<SortPass> passes;
    int64_t length = n_;
    int64_t run = 0;
    for (bool is_last = false; !is_last;) {
      const bool merges = !passes.empty() && k_ * kLeastShrinkage > tile_;
      const int64_t span =
          merges ? 2 * run : std::min(tile_, int64_t{1} << Log2Ceiling(length));
      const int64_t spans = DivideRoundingUp(length, span);
      const int64_t kept = std::min(k_, span);
      const int64_t new_length =
          (spans - 1) * kept + std::min(kept, length - (spans - 1) * span);
      is_last = spans == 1;

      LaunchSpec spec = Begin();
      spec.AddInt("old_length", length);
      spec.AddInt("new_length", new_length);
      spec.AddInt("spans", index_.Divisor(spans));
      spec.AddInt("kept", kept);
      spec.AddInt("is_last", is_last ? 1 : 0);
      if (merges) {
        AddMerge(rows_ * spans, run, kept, spec);
      } else {
        spec.AddInt("is_first", passes.empty() ? 1 : 0);
        AddTiles(rows_ * spans, span, kept, spec);
      }
      UNIFIED_ASSIGN_OR_RETURN(Launch launch,
                               Launch::Prepare(device, std::move(spec)));
      const size_t bytes = is_last ? 0 : rows_ * new_length * entry_bytes_;
      passes.push_back({std::move(launch), bytes});
      length = new_length;
      run = kept;
    }
    return std::make_unique<SortKernel>(std::move(passes));
  }

 private:
  LaunchSpec Begin() const {
    LaunchSpec spec;
    spec.source.buffers = {{"const Word", "x"},
                           {"Word", "values"},
                           {"i64", "positions"},
                           {"const Entry", "from"},
                           {"Entry", "to"}};
    spec.source.definitions = absl::StrCat(
        index_.definitions(), "typedef ", WordType(ElementSize(dtype_)),
        " Word;", is_wide_ ? kWideEntry : kNarrowEntry, kSortDefinitions);
    spec.AddInt("n", n_);
    return spec;
  }

  void AddTiles(int64_t all_spans, int64_t span, int64_t kept,
                LaunchSpec& spec) const {
    spec.source.name = "sort_tiles";
    absl::StrAppend(&spec.source.definitions, "#define TILE ", tile_, "\n");
    AddKeyOf(dtype_, spec);
    spec.AddInt("all_spans", all_spans);
    spec.AddInt("span_bits", Log2Ceiling(span));
    spec.AddInt("kept_bits", Log2Ceiling(kept));
    spec.source.body = kTileBody;
    spec.grid[0] = DivideRoundingUp(all_spans, tile_ / span);
  }

  void AddMerge(int64_t all_spans, int64_t run, int64_t kept,
                LaunchSpec& spec) const {
    spec.source.name = "sort_merge";
    absl::StrAppend(&spec.source.definitions, "#define CHUNK ", kMergedEntries,
                    "\n");
    const int64_t chunks = DivideRoundingUp(kept, kMergedEntries);
    spec.AddInt("run", run);
    spec.AddInt("chunks", index_.Divisor(chunks));
    ForEachItem(all_spans * chunks, kMergeBody, spec);
  }

  const DType dtype_;
  const int64_t rows_;
  const int64_t n_;
  const int64_t k_;
  // Whether a key and a position need more than 64 bits.
  const bool is_wide_;
  const int64_t entry_bytes_;
  // In entries.
  const int64_t tile_;
  const IndexType index_;
};

}  // namespace

KernelOr Compile(const SortPrimitive& /*sort*/, const Step& step,
                 GpuDevice& device) {
  return SortCompiler(step).Compile(device);
}

}  // namespace unified::gpu
