// A team of threads reduces one chunk of the axis. If there are several chunks,
// their results are reduced in turn. The teams and the chunks follow from n and
// `inner` alone, so a row has the same bits at any batch size and address.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/gpu/kernels/accumulator.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

// Changing either of these changes the bits of long sums. A thread takes up to
// kDepth packs, of which it loads kBatch at once.
constexpr int kDepth = 16;
constexpr int kBatch = 4;

// A pack is WIDTH neighbours in memory. Along ROWS they go into one result, and
// the threads of a team are neighbours too. Otherwise each is of another
// column, and neighbouring threads are of different teams. $0 stores a result.
constexpr const char* kReduceBody = R"(
SHARED Partial partials[KEPT * THREADS];
const int team = 1 << team_shift;
const int teams = THREADS >> team_shift;
const int part = ROWS ? THREAD & (team - 1) : THREAD / teams;
const int gap = ROWS ? 1 : teams;
const idx item =
    (idx)GROUP_X * teams + (ROWS ? THREAD >> team_shift : THREAD & (teams - 1));
const bool is_live = item < (idx)items;
idx slab = is_live ? item : 0;
const idx column = ROWS ? 0 : TakeRemainder(&slab, packs_across) * WIDTH;
const idx stride = ROWS ? 1 : (idx)inner;
const idx result = slab * stride + column;
const idx hop = ROWS ? team * WIDTH : team;
const idx begin = TakeRemainder(&slab, chunks) * hop * DEPTH;
const idx end = is_live ? MIN(begin + hop * DEPTH, (idx)n) : 0;
const idx start = slab * (idx)n * stride + column;
const bool is_aligned =
    (u64)x % sizeof(Pack) == 0 && (idx)(ROWS ? n : inner) % WIDTH == 0;

Partial mine[WIDTH];
UNROLL for (int lane = 0; lane < WIDTH; ++lane) mine[lane] = Start();
for (idx at = begin + (ROWS ? part * WIDTH : part); at < end;
     at += BATCH * hop) {
  T packs[BATCH][WIDTH];
  UNROLL for (int k = 0; k < BATCH; ++k) {
    const idx row = MIN(at + k * hop, end);
    const idx left = ROWS ? end - row : row < end ? stride - column : 0;
    if (is_aligned && left > 0) {
      Pack pack;
      pack.word = *(GLOBAL const Word*)(x + (start + row * stride));
      UNROLL for (int lane = 0; lane < WIDTH; ++lane) {
        packs[k][lane] = pack.at[lane];
      }
    } else {
      UNROLL for (int lane = 0; lane < WIDTH; ++lane) {
        packs[k][lane] =
            lane < left ? x[start + row * stride + lane] : IDENTITY;
      }
    }
  }
  UNROLL for (int k = 0; k < BATCH; ++k) {
    UNROLL for (int lane = 0; lane < WIDTH; ++lane) {
      mine[lane] = Take(mine[lane], packs[k][lane],
                        at + k * hop + (ROWS ? lane : 0));
    }
  }
}
UNROLL for (int lane = KEPT; lane < WIDTH; ++lane) {
  mine[0] = Join(mine[0], mine[lane]);
}

// Sixteen threads of a team join the others' results, and then one joins theirs.
UNROLL for (int lane = 0; lane < KEPT; ++lane) {
  partials[lane * THREADS + THREAD] = mine[lane];
}
BARRIER();
for (int k = 16; part < 16 && k < team; k += 16) {
  UNROLL for (int lane = 0; lane < KEPT; ++lane) {
    mine[lane] = Join(mine[lane], partials[lane * THREADS + THREAD + k * gap]);
    partials[lane * THREADS + THREAD] = mine[lane];
  }
}
BARRIER();
if (part != 0 || !is_live) return;
for (int k = 1; k < MIN(team, 16); ++k) {
  UNROLL for (int lane = 0; lane < KEPT; ++lane) {
    mine[lane] = Join(mine[lane], partials[lane * THREADS + THREAD + k * gap]);
  }
}
UNROLL for (int lane = 0; lane < KEPT; ++lane) {
  if (column + lane < stride) { $0 }
}
)";

constexpr const char* kStoreValue = "y[result + lane] = mine[lane];";

// After the first pass, the winner is a chunk, which has its own position.
constexpr const char* kStorePosition = R"(
    const idx winner = mine[lane].position;
    positions[result + lane] =
        is_first ? winner : found[start + winner * stride + lane];
    if (SizeOf(chunks) > 1) y[result + lane] = mine[lane].value;
)";

struct Extents {
  int64_t outer, n, inner;
};

// Reduces [outer, n, inner] to [outer, chunks, inner].
struct ReducePass {
  LaunchSpec spec;
  int64_t chunks;
};

ReducePass DescribePass(ReduceOp op, DType dtype, Extents extents,
                        bool is_first) {
  const auto [outer, n, inner] = extents;
  const bool along_rows = inner == 1;
  const int width = ElementSize(dtype) == 8 ? 2 : 4;
  const int64_t packs_along = along_rows ? DivideRoundingUp(n, width) : n;
  const int64_t packs_across = along_rows ? 1 : DivideRoundingUp(inner, width);
  const int team =
      TeamSize(DivideRoundingUp(packs_along, kBatch), packs_across);
  const int64_t chunks = std::max<int64_t>(
      DivideRoundingUp(packs_along, int64_t{team} * kDepth), 1);
  const int64_t items = outer * chunks * packs_across;
  const IndexType index(outer * std::max<int64_t>(n, 1) * inner);

  LaunchSpec spec = {{.name = along_rows ? "reduce_rows" : "reduce_columns",
                      .buffers = {{"const T", "x"}, {"T", "y"}}}};
  spec.source.definitions = absl::StrCat(
      index.definitions(), DefineAccumulator(op, dtype),
      DefinePack("Pack", dtype, width),
      absl::Substitute("typedef $0 Word;\n#define ROWS $1\n#define WIDTH $2\n"
                       "#define KEPT $3\n#define DEPTH $4\n#define BATCH $5\n",
                       WordType(width * ElementSize(dtype)), along_rows ? 1 : 0,
                       width, along_rows ? 1 : width, kDepth, kBatch));
  spec.source.body = absl::Substitute(
      kReduceBody, FindsPosition(op) ? kStorePosition : kStoreValue);
  spec.grid[0] = DivideRoundingUp(items, kGroupSize / team);
  spec.AddInt("n", n);
  spec.AddInt("inner", inner);
  spec.AddInt("items", items);
  spec.AddInt("chunks", index.Divisor(chunks));
  spec.AddInt("packs_across", index.Divisor(packs_across));
  spec.AddInt("team_shift", std::countr_zero(static_cast<unsigned>(team)));
  if (FindsPosition(op)) {
    spec.source.buffers.push_back({"const i64", "found"});
    spec.source.buffers.push_back({"i64", "positions"});
    spec.AddInt("is_first", is_first ? 1 : 0);
  }
  return {std::move(spec), chunks};
}

class ReduceKernel final : public Kernel {
 public:
  struct Stage {
    Launch launch;
    // How many results it leaves for the next one, if there is one.
    int64_t num_partials;
  };

  ReduceKernel(ReduceOp op, DType dtype, std::vector<Stage> stages)
      : finds_position_(FindsPosition(op)),
        element_size_(ElementSize(dtype)),
        stages_(std::move(stages)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    Results input = {operands[0], nullptr};
    Array held;
    for (size_t i = 0; i + 1 < stages_.size(); ++i) {
      const size_t count = stages_[i].num_partials;
      const size_t position_bytes =
          finds_position_ ? count * sizeof(int64_t) : 0;
      UNIFIED_ASSIGN_OR_RETURN(
          Array scratch, gpu.Scratch(position_bytes + count * element_size_));
      char* const address = static_cast<char*>(GpuDevice::AddressOf(scratch));
      const Results output = {address + position_bytes, address};
      UNIFIED_RETURN_IF_ERROR(RunStage(gpu, stages_[i], input, output));
      input = output;
      held = std::move(scratch);
    }
    return RunStage(gpu, stages_.back(), input,
                    finds_position_ ? Results{nullptr, operands[1]}
                                    : Results{operands[1], nullptr});
  }

 private:
  struct Results {
    const void* values;
    const void* positions;
  };

  absl::Status RunStage(GpuDevice& gpu, const Stage& stage, Results input,
                        Results output) const {
    const void* const buffers[] = {input.values, output.values, input.positions,
                                   output.positions};
    return stage.launch.Run(gpu, {buffers, finds_position_ ? 4U : 2U});
  }

  const bool finds_position_;
  const size_t element_size_;
  const std::vector<Stage> stages_;
};

}  // namespace

KernelOr Compile(const ReducePrimitive& reduce, const Step& step,
                 GpuDevice& device) {
  const View& input = step.inputs[0];
  const DType dtype = AccumulatedType(reduce.op, input.dtype);
  Extents extents = {input.dims[0], input.dims[1], input.dims[2]};
  std::vector<ReduceKernel::Stage> stages;
  do {
    ReducePass pass = DescribePass(reduce.op, dtype, extents, stages.empty());
    UNIFIED_ASSIGN_OR_RETURN(Launch launch,
                             Launch::Prepare(device, std::move(pass.spec)));
    extents.n = pass.chunks;
    stages.push_back(
        {std::move(launch), extents.outer * extents.n * extents.inner});
  } while (extents.n > 1);
  return std::make_unique<ReduceKernel>(reduce.op, dtype, std::move(stages));
}

}  // namespace unified::gpu
