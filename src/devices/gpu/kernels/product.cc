// A group computes a tile of the result. It passes slabs of both factors
// through shared memory, and each thread keeps a few rows and columns in
// registers.

#include "devices/gpu/kernels/product.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/program/primitives.h"
#include "core/program/view.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/gpu/kernels/elements.h"

namespace unified::gpu {
namespace {

struct Tile {
  int rows, columns, depth;
  // Of each thread: 2, 4 or 8.
  int own_rows, own_columns;
};

constexpr Tile kLargeTile = {128, 128, 8, 8, 8};
constexpr Tile kSquareTile = {64, 64, 16, 4, 4};
constexpr Tile kFewRowsTile = {16, 128, 16, 2, 4};
constexpr Tile kFewColumnsTile = {128, 16, 16, 4, 2};

// About what the largest GPUs run at once. It is fixed, as it shapes the sums.
constexpr int64_t kEnoughGroups = 512;
// A shorter part does not repay adding it to the others.
constexpr int64_t kLeastPartDepth = 256;

int64_t CountTiles(const Product& product, const Tile& tile) {
  return product.matrices * DivideRoundingUp(product.m, tile.rows) *
         DivideRoundingUp(product.n, tile.columns);
}

const Tile& ChooseTile(const Product& product) {
  if (std::min(product.m, product.n) <= kSquareTile.rows / 2) {
    return product.m < product.n ? kFewRowsTile : kFewColumnsTile;
  }
  // 64 sums of 8 bytes would leave too few registers.
  if (ElementSize(product.dtype) > 4 ||
      std::min(product.m, product.n) <= kSquareTile.rows) {
    return kSquareTile;
  }
  const int64_t long_parts = DivideRoundingUp(product.k, 4 * kLeastPartDepth);
  return CountTiles(product, kLargeTile) >=
                 DivideRoundingUp(kEnoughGroups / 4, long_parts)
             ? kLargeTile
             : kSquareTile;
}

// The depth of each part of the sums: a whole number of slabs.
int64_t PartDepth(const Product& product, const Tile& tile) {
  const int64_t parts = std::min(kEnoughGroups / CountTiles(product, tile),
                                 product.k / kLeastPartDepth);
  return DivideRoundingUp(product.k, std::max<int64_t>(parts, 1) * tile.depth) *
         tile.depth;
}

// Each thing that takes many registers leaves room for one group less.
int CountResidentGroups(const Product& product, const Tile& tile,
                        IndexType index) {
  if (index.is_wide()) return 1;
  int groups = 3;
  if (&tile == &kLargeTile || ElementSize(product.dtype) > 4) --groups;
  if (product.a.place != "idx") --groups;
  return groups;
}

// These stand in the text once for each factor: $x is its name, $LINES its side
// of the tile, and $OWN a thread's share of that.

// A thread's lines come in packs that are half a tile apart, so that a warp
// reads each without bank conflicts.
constexpr const char* kFactorDefinitions = R"(
#define $x_PACK MIN($OWN, 4)
#define $x_LOADS ($LINES / LANES)
#define $x_PITCH ($LINES + 4)
#define $x_OWN_LINE(i) ((i) / 4 * ($LINES / 2) + $x_thread * $x_PACK + (i) % 4)
typedef struct __attribute__((aligned(MIN($x_PACK * sizeof(T), 16)))) {
  T at[$x_PACK];
} $x_Pack;
)";

// A thread loads one depth of several lines. Neighbouring threads differ in
// whichever of the two is contiguous. Lines past the end repeat the last one.
constexpr const char* kLocateLines = R"(
const int $x_depth = $x_runs_along_depth ? THREAD % DEPTH : THREAD / LANES;
const int $x_lane = $x_runs_along_depth ? THREAD / DEPTH : THREAD % LANES;
$Place $x_lines[$x_LOADS];
T $x_next[$x_LOADS];
UNROLL_ON_GPU for (int i = 0; i < $x_LOADS; ++i) {
  const idx number = MIN($x_first + $x_lane + i * LANES, (idx)$x_count - 1);
  $Place place;
  $locate_line
  $x_lines[i] = place;
}
)";

constexpr const char* kFetch = R"({
    const idx number = MIN(slab + $x_depth, end - 1);
    $Place place;
    $locate_depth
    UNROLL_ON_GPU for (int i = 0; i < $x_LOADS; ++i) {
      const $Place line = $x_lines[i], depth = place;
      $x_next[i] = slab + $x_depth < end ? $element : 0;
    }
  }
)";

constexpr const char* kRead = R"(
      $x_Pack $x_own[$OWN / $x_PACK];
      UNROLL for (int i = 0; i < $OWN; i += $x_PACK) {
        $x_own[i / $x_PACK] =
            *(LOCAL const $x_Pack*)($x_slab + p * $x_PITCH + $x_OWN_LINE(i));
      }
)";

constexpr const char* kStage = R"(
  UNROLL_ON_GPU for (int i = 0; i < $x_LOADS; ++i) {
    $x_slab[$x_depth * $x_PITCH + $x_lane + i * LANES] = $x_next[i];
  }
)";

// Each turn multiplies the slab before, while its own is on the way from
// memory.
constexpr const char* kTiledBody = R"(
SHARED T a_slab[DEPTH * a_PITCH];
SHARED T b_slab[DEPTH * b_PITCH];
idx matrix = (idx)GROUP_X;
const idx b_first = TakeRemainder(&matrix, column_tiles) * COLUMNS;
const idx a_first = TakeRemainder(&matrix, row_tiles) * ROWS;
const idx begin = (idx)(GROUP_Y * part_depth);
const idx end = (idx)MIN(begin + part_depth, k);
const int a_thread = THREAD / (COLUMNS / OWN_COLUMNS);
const int b_thread = THREAD % (COLUMNS / OWN_COLUMNS);
$find_factors
$locate_lines
T sums[OWN_ROWS][OWN_COLUMNS];
UNROLL_ON_GPU for (int i = 0; i < OWN_ROWS; ++i) {
  UNROLL_ON_GPU for (int j = 0; j < OWN_COLUMNS; ++j) sums[i][j] = 0;
}
for (idx slab = begin; slab < end + DEPTH; slab += DEPTH) {
  $fetch
  if (slab > begin) {
    UNROLL_ON_GPU for (int p = 0; p < DEPTH; ++p) {
      $read
      UNROLL for (int i = 0; i < OWN_ROWS; ++i) {
        UNROLL for (int j = 0; j < OWN_COLUMNS; ++j) {
          sums[i][j] = MAD(a_own[i / a_PACK].at[i % a_PACK],
                           b_own[j / b_PACK].at[j % b_PACK], sums[i][j]);
        }
      }
    }
  }
  BARRIER();
  $stage
  BARRIER();
}
c += GROUP_Y * part_stride + matrix * matrix_stride;
UNROLL_ON_GPU for (int i = 0; i < OWN_ROWS; ++i) {
  const idx row = a_first + a_OWN_LINE(i);
  UNROLL_ON_GPU for (int j = 0; j < OWN_COLUMNS; j += b_PACK) {
    const idx column = b_first + b_OWN_LINE(j);
    if (row >= (idx)a_count || column >= (idx)b_count) continue;
    GLOBAL T* to = c + (row * (idx)row_stride + column);
    b_Pack pack;
    UNROLL_ON_GPU for (int l = 0; l < b_PACK; ++l) pack.at[l] = sums[i][j + l];
    if (column + b_PACK <= (idx)b_count && (u64)to % sizeof(b_Pack) == 0) {
      *(GLOBAL b_Pack*)to = pack;
    } else {
      UNROLL_ON_GPU for (int l = 0; l < b_PACK; ++l) {
        if (column + l < (idx)b_count) to[l] = pack.at[l];
      }
    }
  }
}
)";

std::string ForBothFactors(const Product& product, const char* text) {
  const auto fill = [text](const Factor& factor, const char* name,
                           const std::string& lines) {
    return absl::StrReplaceAll(text, {{"$x", name},
                                      {"$LINES", lines},
                                      {"$OWN", "OWN_" + lines},
                                      {"$Place", factor.place},
                                      {"$locate_line", factor.locate_line},
                                      {"$locate_depth", factor.locate_depth},
                                      {"$element", factor.element}});
  };
  return fill(product.a, "a", "ROWS") + fill(product.b, "b", "COLUMNS");
}

class SumsKernel final : public Kernel {
 public:
  SumsKernel(Launch launch, std::unique_ptr<Kernel> add_parts,
             int64_t parts_bytes)
      : launch_(std::move(launch)),
        add_parts_(std::move(add_parts)),
        parts_bytes_(parts_bytes) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    UNIFIED_ASSIGN_OR_RETURN(const Array parts, gpu.Scratch(parts_bytes_));
    const std::array<void*, 2> ends = {GpuDevice::AddressOf(parts),
                                       operands[2]};
    UNIFIED_RETURN_IF_ERROR(
        launch_.Run(gpu, {operands[0], operands[1], ends[0]}));
    return add_parts_->Run(device, ends.data());
  }

 private:
  const Launch launch_;
  const std::unique_ptr<Kernel> add_parts_;
  const int64_t parts_bytes_;
};

}  // namespace

LaunchSpec BeginProduct(std::string name, DType dtype, IndexType index) {
  // Unsigned integers wrap around, and give the same bits.
  const bool is_float = IsFloating(dtype);
  const std::string type =
      is_float ? StorageType(dtype) : WordType(ElementSize(dtype));
  return {
      .source = {.name = std::move(name),
                 .buffers = {{"const T", "a"}, {"const T", "b"}, {"T", "c"}},
                 .definitions = absl::StrCat(
                     index.definitions(), "typedef ", type, " T;\n",
                     "#define MAD(x, y, sum) ",
                     is_float ? "fma(x, y, sum)\n" : "((x) * (y) + (sum))\n")}};
}

KernelOr CompileSums(LaunchSpec spec, DType dtype, PartialSums sums,
                     GpuDevice& device) {
  if (sums.parts == 1) return CompileLaunch(std::move(spec), device);
  UNIFIED_ASSIGN_OR_RETURN(Launch launch,
                           Launch::Prepare(device, std::move(spec)));
  const View parts =
      View::Dense(0, dtype, {sums.outer, sums.parts, sums.inner});
  const ReducePrimitive sum = {ReduceOp::kSum};
  const Step step = {
      sum, {parts}, {View::Dense(1, dtype, {sums.outer, sums.inner})}};
  UNIFIED_ASSIGN_OR_RETURN(auto add_parts, Compile(sum, step, device));
  return std::make_unique<SumsKernel>(
      std::move(launch), std::move(add_parts),
      parts.num_elements() * ElementSize(dtype));
}

Factor MatrixFactor(const std::string& name, int64_t line_stride,
                    int64_t depth_stride, LaunchSpec& spec) {
  spec.AddInt(name + "_line_stride", line_stride);
  spec.AddInt(name + "_depth_stride", depth_stride);
  return {.place = "idx",
          .locate_line = "place = number * (idx)" + name + "_line_stride;",
          .locate_depth = "place = number * (idx)" + name + "_depth_stride;",
          .element = name + "[line + depth]",
          .runs_along_depth = std::abs(depth_stride) < std::abs(line_stride)};
}

KernelOr CompileTiled(const Product& product, IndexType index, LaunchSpec spec,
                      GpuDevice& device) {
  const Tile& tile = ChooseTile(product);
  const int64_t part_depth = PartDepth(product, tile);
  const PartialSums sums = {1, DivideRoundingUp(product.k, part_depth),
                            product.matrices * product.m * product.n};
  spec.source.resident_groups = CountResidentGroups(product, tile, index);
  spec.grid = {CountTiles(product, tile), sums.parts, 1};
  spec.AddInt("row_tiles",
              index.Divisor(DivideRoundingUp(product.m, tile.rows)));
  spec.AddInt("column_tiles",
              index.Divisor(DivideRoundingUp(product.n, tile.columns)));
  spec.AddInt("a_count", product.m);
  spec.AddInt("b_count", product.n);
  spec.AddInt("k", product.k);
  spec.AddInt("part_depth", part_depth);
  spec.AddInt("part_stride", sums.inner);
  spec.AddInt("matrix_stride", product.matrix_stride);
  spec.AddInt("row_stride", product.row_stride);
  spec.AddInt("a_runs_along_depth", product.a.runs_along_depth ? 1 : 0);
  spec.AddInt("b_runs_along_depth", product.b.runs_along_depth ? 1 : 0);
  absl::StrAppend(&spec.source.name, "_", tile.rows, "x", tile.columns);
  absl::StrAppend(&spec.source.definitions, "#define ROWS ", tile.rows,
                  "\n#define COLUMNS ", tile.columns, "\n#define DEPTH ",
                  tile.depth, "\n#define OWN_ROWS ", tile.own_rows,
                  "\n#define OWN_COLUMNS ", tile.own_columns,
                  "\n#define LANES (THREADS / DEPTH)",
                  ForBothFactors(product, kFactorDefinitions));
  spec.source.body = absl::StrReplaceAll(
      kTiledBody, {{"$find_factors", product.find_factors},
                   {"$locate_lines", ForBothFactors(product, kLocateLines)},
                   {"$fetch", ForBothFactors(product, kFetch)},
                   {"$read", ForBothFactors(product, kRead)},
                   {"$stage", ForBothFactors(product, kStage)}});
  return CompileSums(std::move(spec), product.dtype, sums, device);
}

}  // namespace unified::gpu
