// Each result is built outwards: its thread's run, the earlier runs of its set,
// the earlier sets of its tile, the earlier tiles of its chunk, and the earlier
// chunks. Every level is summed in order and added by itself, so the running
// sums of positive terms never fall. No group waits for another: the chunks'
// totals take a launch of their own.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/gpu/kernels/accumulator.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

// How many elements a thread takes at once.
constexpr int kRun = 8;

// An exclusive scan is the inclusive one of the elements `lag` places before.
constexpr const char* kLineFunctions = R"(
INLINE idx StartOf(idx line, i64 n, i64 inner, i64 stride) {
  const idx column = TakeRemainder(&line, inner);
  return (line * (idx)n + (stride < 0 ? (idx)n - 1 : 0)) * SizeOf(inner) + column;
}
#define ELEMENT(i) \
  ((i) >= (idx)lag && (i) < end ? x[start + ((i) - (idx)lag) * (idx)stride] \
                                : IDENTITY)
)";

// A thread for each line.
constexpr const char* kInOrderBody = R"(
const idx line = (idx)GROUP_X * THREADS + THREAD;
if (line >= SizeOf(lines)) return;
const idx start = StartOf(line, n, inner, stride);
const idx end = (idx)n;
Partial running = Start();
for (idx first = 0; first < end; first += RUN) {
  T run[RUN];
  UNROLL for (int k = 0; k < RUN; ++k) run[k] = ELEMENT(first + k);
  UNROLL for (int k = 0; k < RUN; ++k) {
    running = Take(running, run[k], 0);
    if (first + k < end) y[start + (first + k) * (idx)stride] = ValueOf(running);
  }
}
)";

// A team for each chunk of a line. Tiles go through shared memory, so that
// neighbouring threads move neighbouring elements but each sums a run.
constexpr const char* kTiledScanBody = R"(
#define TILE(i) tile[(i) + (i) / 32]
SHARED T tile[THREADS * RUN + THREADS * RUN / 32];
SHARED Partial runs[THREADS];
SHARED Partial sets[THREADS];
SHARED Partial heads[THREADS];
const int team = 1 << team_shift;
const int teams = THREADS >> team_shift;
const bool along_rows = SizeOf(inner) == 1;
const int part = along_rows ? THREAD & (team - 1) : THREAD / teams;
const int slot = along_rows ? THREAD >> team_shift : THREAD & (teams - 1);
const int leader = slot * team;
const idx item = (idx)GROUP_X * teams + slot;
const bool is_live = item < (idx)items;
idx chunk = is_live ? item : 0;
const idx line = TakeRemainder(&chunk, lines);
const idx start = StartOf(line, n, inner, stride);
const idx end = is_live ? (idx)n : 0;

if (part == 0) {
  Partial head = Start();
  for (idx k = 0; k < (is_totalling ? 0 : chunk); ++k) {
    head = Join(head, totals[k * SizeOf(lines) + line]);
  }
  heads[slot] = head;
}
Partial carry = Start();
for (idx turn = 0; turn < (idx)tiles; ++turn) {
  const idx first = (chunk * (idx)tiles + turn) * team * RUN + part;
  T moved[RUN];
  UNROLL for (int k = 0; k < RUN; ++k) moved[k] = ELEMENT(first + k * team);
  UNROLL for (int k = 0; k < RUN; ++k) {
    TILE(leader * RUN + k * team + part) = moved[k];
  }
  BARRIER();
  Partial run[RUN];
  Partial running = Start();
  UNROLL for (int k = 0; k < RUN; ++k) {
    running = Take(running, TILE((leader + part) * RUN + k), 0);
    run[k] = running;
  }
  runs[leader + part] = running;
  BARRIER();
  Partial in_set = Start();
  for (int k = part & ~15; k < part; ++k) in_set = Join(in_set, runs[leader + k]);
  if (part % 16 == 15 || part == team - 1) {
    sets[leader + part / 16] = Join(in_set, running);
  }
  BARRIER();
  Partial in_tile = Start();
  Partial total = Start();
  for (int k = 0; k * 16 < team; ++k) {
    if (k == part / 16) in_tile = total;
    total = Join(total, sets[leader + k]);
  }
  const Partial head = heads[slot];
  UNROLL for (int k = 0; k < RUN; ++k) {
    TILE((leader + part) * RUN + k) =
        ValueOf(Join(head, Join(carry, Join(in_tile, Join(in_set, run[k])))));
  }
  carry = Join(carry, total);
  BARRIER();
  UNROLL for (int k = 0; k < RUN; ++k) {
    if (!is_totalling && first + k * team < end) {
      y[start + (first + k * team) * (idx)stride] =
          TILE(leader * RUN + k * team + part);
    }
  }
}
if (is_totalling && is_live && part == 0) totals[item] = carry;
)";

bool IsFloatProduct(const ScanPrimitive& scan, DType dtype) {
  return scan.op == ReduceOp::kProd && IsFloating(dtype);
}

// Whether one thread takes each line, which gives the very results of the CPU.
bool RunsInOrder(const ScanPrimitive& scan, const View& input) {
  const int64_t n = input.dims[1];
  // A product that overflows stays infinite only in order, so those go further.
  if (IsFloatProduct(scan, input.dtype)) return n <= 4096;
  return n <= (input.dims[2] == 1 ? 16 : 256);
}

// What the two kernels share.
LaunchSpec NewSpec(std::string name, const ScanPrimitive& scan,
                   const View& input, const std::string& accumulator) {
  const int64_t inner = input.dims[2];
  const IndexType index(input.num_elements());
  LaunchSpec spec = {{.name = std::move(name),
                      .buffers = {{"const T", "x"}, {"T", "y"}},
                      .definitions = absl::StrCat(index.definitions(),
                                                  accumulator, kLineFunctions,
                                                  "#define RUN ", kRun, "\n")}};
  spec.AddInt("n", input.dims[1]);
  spec.AddInt("inner", index.Divisor(inner));
  spec.AddInt("lines", index.Divisor(input.dims[0] * inner));
  spec.AddInt("stride", scan.reverse ? -inner : inner);
  spec.AddInt("lag", scan.exclusive ? 1 : 0);
  return spec;
}

// Splitting a line costs a second reading of it. It is done to fill the card,
// and to keep the sum over the tiles of a chunk short.
int64_t TilesPerChunk(int64_t tiles, int64_t lines, int teams) {
  constexpr int64_t kEnoughGroups = 1024;
  constexpr int64_t kMaxChunks = 1024;
  constexpr int64_t kFewTiles = 4;
  constexpr int64_t kManyTiles = 256;
  const int64_t chunks = std::min(std::max(kEnoughGroups * teams / lines,
                                           DivideRoundingUp(tiles, kManyTiles)),
                                  kMaxChunks);
  return std::max(DivideRoundingUp(tiles, chunks), std::min(tiles, kFewTiles));
}

class TiledKernel final : public Kernel {
 public:
  // There is no `total` if each line is one chunk.
  TiledKernel(std::optional<Launch> total, Launch scan, int64_t num_totals)
      : total_(std::move(total)),
        scan_(std::move(scan)),
        num_totals_(num_totals) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    if (!total_) return scan_.Run(gpu, {operands[0], operands[1], nullptr});
    UNIFIED_ASSIGN_OR_RETURN(const Array totals,
                             gpu.Scratch(num_totals_ * kMaxPartialBytes));
    const void* const buffers[] = {operands[0], operands[1],
                                   GpuDevice::AddressOf(totals)};
    UNIFIED_RETURN_IF_ERROR(total_->Run(gpu, buffers));
    return scan_.Run(gpu, buffers);
  }

 private:
  const std::optional<Launch> total_;
  const Launch scan_;
  const size_t num_totals_;
};

}  // namespace

KernelOr Compile(const ScanPrimitive& scan, const Step& step,
                 GpuDevice& device) {
  const View& input = step.inputs[0];
  const DType dtype = AccumulatedType(scan.op, input.dtype);
  const int64_t n = input.dims[1];
  const int64_t lines = input.dims[0] * input.dims[2];
  if (RunsInOrder(scan, input)) {
    LaunchSpec spec = NewSpec("scan_in_order", scan, input,
                              DefineAccumulator(scan.op, dtype));
    spec.source.body = kInOrderBody;
    spec.grid[0] = DivideRoundingUp(lines, kGroupSize);
    return CompileLaunch(std::move(spec), device);
  }

  const int team = TeamSize(DivideRoundingUp(n, kRun), input.dims[2]);
  const int teams = kGroupSize / team;
  const int64_t tiles_per_line = DivideRoundingUp(n, int64_t{team} * kRun);
  const int64_t tiles = TilesPerChunk(tiles_per_line, lines, teams);
  const int64_t chunks = DivideRoundingUp(tiles_per_line, tiles);
  const auto prepare = [&](int64_t items, bool is_totalling) {
    LaunchSpec spec = NewSpec("scan_tiles", scan, input,
                              IsFloatProduct(scan, dtype)
                                  ? DefineScaledProduct(dtype)
                                  : DefineAccumulator(scan.op, dtype));
    spec.source.buffers.push_back({"Partial", "totals"});
    spec.source.body = kTiledScanBody;
    spec.grid[0] = DivideRoundingUp(items, teams);
    spec.AddInt("items", items);
    spec.AddInt("tiles", tiles);
    spec.AddInt("team_shift", std::countr_zero(static_cast<unsigned>(team)));
    spec.AddInt("is_totalling", is_totalling ? 1 : 0);
    return Launch::Prepare(device, std::move(spec));
  };
  // Nothing follows the last chunk.
  const int64_t num_totals = (chunks - 1) * lines;
  std::optional<Launch> total;
  if (num_totals > 0) {
    UNIFIED_ASSIGN_OR_RETURN(total, prepare(num_totals, true));
  }
  UNIFIED_ASSIGN_OR_RETURN(Launch launch, prepare(chunks * lines, false));
  return std::make_unique<TiledKernel>(std::move(total), std::move(launch),
                                       num_totals);
}

}  // namespace unified::gpu
