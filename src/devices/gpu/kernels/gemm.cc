// A view in a trace is a dense copy in eager code, and both must give the same
// bits. So the dtype and the dims alone choose among the ways to multiply.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/program/coalesce.h"
#include "core/program/view.h"
#include "core/status.h"
#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"
#include "devices/gpu/kernels/product.h"

namespace unified::gpu {
namespace {

// With no more rows or columns than this, a copy for the vendor's library would
// take longer than the product.
constexpr int64_t kMostLinesToKeep = 16;
// A result of no more elements would leave a tile nearly empty.
constexpr int64_t kMostDirectElements = 128;

// A thread sums every `parts`-th term of one element. So neighbouring threads
// read neighbouring terms even in a single dot product.
constexpr const char* kDirectBody = R"(
idx matrix = item;
const idx column = TakeRemainder(&matrix, n);
const idx row = TakeRemainder(&matrix, m);
const idx part = TakeRemainder(&matrix, parts);
$find_factors
a += row * (idx)a_line_stride;
b += column * (idx)b_line_stride;
T sum = 0;
for (idx p = part; p < (idx)k; p += SizeOf(parts)) {
  sum = MAD(a[p * (idx)a_depth_stride], b[p * (idx)b_depth_stride], sum);
}
c[item] = sum;
)";

class ZerosKernel final : public Kernel {
 public:
  explicit ZerosKernel(size_t bytes) : bytes_(bytes) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    return GpuDevice::Of(device).driver().Clear(operands[2], bytes_);
  }

 private:
  const size_t bytes_;
};

// A library picks the order of its sums by strides and alignment too. So a
// matrix that is not dense and aligned goes through a copy that is.
class LibraryKernel final : public Kernel {
 public:
  struct Matrix {
    // To scratch memory for a factor, and from it for the result.
    std::unique_ptr<Kernel> copy;
    size_t bytes = 0;
    bool is_dense = false;
  };
  using Matrices = std::array<Matrix, 3>;

  LibraryKernel(const GemmCall& call, Matrices matrices)
      : call_(call), matrices_(std::move(matrices)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    GpuDevice& gpu = GpuDevice::Of(device);
    const auto copy = [&](int i, void* from, void* to) {
      const std::array<void*, 2> ends = {from, to};
      return from == to ? absl::OkStatus()
                        : matrices_[i].copy->Run(device, ends.data());
    };
    std::array<void*, 3> used = {operands[0], operands[1], operands[2]};
    std::array<Array, 3> scratch;
    for (const int i : {0, 1, 2}) {
      if (matrices_[i].is_dense &&
          reinterpret_cast<uintptr_t>(used[i]) % GemmCall::kAlignment == 0) {
        continue;
      }
      UNIFIED_ASSIGN_OR_RETURN(scratch[i], gpu.Scratch(matrices_[i].bytes));
      used[i] = GpuDevice::AddressOf(scratch[i]);
    }
    UNIFIED_RETURN_IF_ERROR(copy(0, operands[0], used[0]));
    UNIFIED_RETURN_IF_ERROR(copy(1, operands[1], used[1]));
    GemmCall call = call_;
    call.a = used[0];
    call.b = used[1];
    call.c = used[2];
    UNIFIED_RETURN_IF_ERROR(gpu.Gemm(call));
    return copy(2, used[2], operands[2]);
  }

 private:
  const GemmCall call_;
  const Matrices matrices_;
};

bool SuitsLibrary(const Product& p, Driver& driver) {
  return std::min(p.m, p.n) > kMostLinesToKeep && driver.HasGemm(p.dtype);
}

KernelOr CompileForLibrary(const Product& p, const Step& step,
                           GpuDevice& device) {
  LibraryKernel::Matrices matrices;
  for (const int i : {0, 1, 2}) {
    const View& view = i < 2 ? step.inputs[i] : step.outputs[0];
    const Step copy = {
        CopyPrimitive{}, {view}, {View::Dense(0, p.dtype, view.dims)}};
    UNIFIED_ASSIGN_OR_RETURN(matrices[i].copy,
                             Compile(CopyPrimitive{}, copy, device));
    matrices[i].bytes = view.num_elements() * ElementSize(p.dtype);
    matrices[i].is_dense = view.is_dense();
  }
  const GemmCall call = {.dtype = p.dtype,
                         .batch = p.matrices,
                         .m = p.m,
                         .n = p.n,
                         .k = p.k,
                         .a = nullptr,
                         .b = nullptr,
                         .c = nullptr};
  return std::make_unique<LibraryKernel>(call, std::move(matrices));
}

std::string FindFactors(const Step& step, IndexType index, LaunchSpec& spec) {
  std::vector<View> batches = step.inputs;
  for (View& batch : batches) {
    batch.dims.resize(batch.dims.size() - 2);
    batch.strides.resize(batch.dims.size());
  }
  batches = Coalesce(std::move(batches));
  const Coordinates at(batches[0].dims, /*min_rank=*/2, index, spec);
  const std::string in_a = at.Offset("a", batches[0].strides, spec);
  const std::string in_b = at.Offset("b", batches[1].strides, spec);
  return absl::StrCat(at.Declare("matrix"), "a += ", in_a, ";\nb += ", in_b,
                      ";");
}

int64_t CountDirectParts(const Product& p) {
  constexpr int64_t kLeastDepthToSplit = 128;
  constexpr int64_t kLeastTerms = 16;
  constexpr int64_t kEnoughThreads = 1 << 17;
  constexpr int64_t kWarp = 32;
  if (p.k < kLeastDepthToSplit) return 1;
  const int64_t threads = std::max(kEnoughThreads / p.matrices, kWarp);
  return std::clamp<int64_t>(threads / (p.m * p.n), 1, p.k / kLeastTerms);
}

}  // namespace

KernelOr Compile(const GemmPrimitive& /*gemm*/, const Step& step,
                 GpuDevice& device) {
  const View& a = step.inputs[0];
  const View& b = step.inputs[1];
  const View& c = step.outputs[0];
  const int rows = c.rank() - 2;
  const int columns = c.rank() - 1;
  Product p = {};
  p.dtype = c.dtype;
  p.m = c.dims[rows];
  p.n = p.row_stride = c.dims[columns];
  p.k = a.dims[columns];
  p.matrix_stride = p.m * p.n;
  p.matrices = c.num_elements() / p.matrix_stride;
  if (p.k == 0) {
    return std::make_unique<ZerosKernel>(c.num_elements() *
                                         ElementSize(c.dtype));
  }
  if (SuitsLibrary(p, device.driver())) {
    return CompileForLibrary(p, step, device);
  }

  const bool is_direct = p.m * p.n <= kMostDirectElements;
  const int64_t parts = is_direct ? CountDirectParts(p) : 1;
  const int64_t items = c.num_elements() * parts;
  const IndexType index(std::max({ReachOf(a), ReachOf(b), items}));
  LaunchSpec spec = BeginProduct("gemm", p.dtype, index);
  p.find_factors = FindFactors(step, index, spec);
  p.a = MatrixFactor("a", a.strides[rows], a.strides[columns], spec);
  p.b = MatrixFactor("b", b.strides[columns], b.strides[rows], spec);
  if (!is_direct) return CompileTiled(p, index, std::move(spec), device);

  spec.AddInt("m", index.Divisor(p.m));
  spec.AddInt("n", index.Divisor(p.n));
  spec.AddInt("parts", index.Divisor(parts));
  spec.AddInt("k", p.k);
  ForEachItem(
      items,
      absl::StrReplaceAll(kDirectBody, {{"$find_factors", p.find_factors}}),
      spec);
  return CompileSums(std::move(spec), p.dtype, {p.matrices, parts, p.m * p.n},
                     device);
}

}  // namespace unified::gpu
