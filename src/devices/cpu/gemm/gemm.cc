#include "devices/cpu/gemm/gemm.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/interruption.h"
#include "core/memory/steady_value.h"
#include "core/rounding.h"
#include "core/status.h"
#include "devices/cpu/cpu_device.h"
#include "devices/cpu/gemm/blocking.h"
#include "devices/cpu/gemm/partition.h"
#include "devices/cpu/gemm/routines.h"
#include "devices/cpu/scratch.h"
#include "exec/plan/packed_constants.h"

namespace unified {
namespace gemm {
namespace {

struct BatchAxis {
  int64_t size;
  int64_t a_stride;
  int64_t b_stride;
};

// A step in the form that runs fastest, without its operands' addresses.
struct Problem {
  int64_t num_matrices() const {
    int64_t count = 1;
    for (const BatchAxis& axis : batch) count *= axis.size;
    return count;
  }

  Product product;
  // The innermost first; none has size 1.
  absl::InlinedVector<BatchAxis, 2> batch = {};
  // Which of the step's inputs is the right factor.
  int b_input = 1;
};

// Matrices that share their right factor and follow each other evenly are the
// rows of one taller matrix.
void FoldBatchIntoRows(Problem& problem) {
  Product& product = problem.product;
  while (!problem.batch.empty() && problem.batch.front().b_stride == 0) {
    const BatchAxis axis = problem.batch.front();
    if (product.m == 1) product.a.row_stride = axis.a_stride;
    if (axis.a_stride != product.m * product.a.row_stride) return;
    product.m *= axis.size;
    problem.batch.erase(problem.batch.begin());
  }
}

// Vectors run along n. A single column lies in memory as a single row does, so
// it can be computed as the product of the transposes in the other order.
void TurnColumnIntoRow(Problem& problem) {
  Product& product = problem.product;
  product = {1,
             product.m,
             product.k,
             product.b.Transposed(),
             product.a.Transposed(),
             nullptr};
  for (BatchAxis& axis : problem.batch) std::swap(axis.a_stride, axis.b_stride);
  problem.b_input = 0;
}

Problem Simplify(const View& a, const View& b, int64_t element_size) {
  // The stride of an axis of size 1 is arbitrary, and may be huge.
  const auto stride = [&](const View& view, int axis) {
    return view.dims[axis] > 1 ? view.strides[axis] * element_size : 0;
  };
  const int rows = a.rank() - 2;
  const int columns = rows + 1;
  Problem problem = {{.m = a.dims[rows],
                      .n = b.dims[columns],
                      .k = a.dims[columns],
                      .a = {nullptr, stride(a, rows), stride(a, columns)},
                      .b = {nullptr, stride(b, rows), stride(b, columns)},
                      .c = nullptr}};
  for (int axis = rows - 1; axis >= 0; --axis) {
    if (a.dims[axis] == 1) continue;
    problem.batch.push_back({a.dims[axis], stride(a, axis), stride(b, axis)});
  }
  FoldBatchIntoRows(problem);
  if (problem.product.n == 1 && problem.product.m > 1) {
    TurnColumnIntoRow(problem);
    FoldBatchIntoRows(problem);
  }
  return problem;
}

// Null if the right factor is not one constant matrix that is worth packing.
absl::StatusOr<std::shared_ptr<const Array>> PackConstant(
    const Routines& routines, const Problem& problem, const Step& step,
    const CompileContext& context) {
  const Array* constant =
      context.packed != nullptr ? context.constants[problem.b_input] : nullptr;
  const Product& product = problem.product;
  const int64_t size = routines.element_size;
  if (!IsWorthPacking(routines, constant, product.n) ||
      std::ranges::any_of(problem.batch, &BatchAxis::b_stride)) {
    return nullptr;
  }
  View matrix = step.inputs[problem.b_input];
  matrix.dims = {product.k, product.n};
  matrix.strides = {product.b.row_stride / size,
                    product.b.column_stride / size};
  const auto pack = [&]() -> absl::StatusOr<Array> {
    UNIFIED_ASSIGN_OR_RETURN(
        Array packed,
        Array::Allocate(kUInt8,
                        {product.k, PackedSize(routines, 1, product.n)}));
    Matrix b = product.b;
    b.data = static_cast<const std::byte*>(constant->data()) +
             (matrix.offset * size);
    PackWhole(routines, b, product.k, product.n,
              static_cast<std::byte*>(packed.mutable_data()));
    return packed;
  };
  return context.packed->GetOrPack(*constant, matrix, routines.panel_width,
                                   pack);
}

// Whether the right factor is one matrix that a variable might keep packed.
bool MayBeSteady(const Routines& routines, const Problem& problem) {
  const Product& product = problem.product;
  const int64_t least = SteadyValue::kLeastBytes / routines.element_size;
  return product.k >= DivideRoundingUp(least, product.n) &&
         IsWorthPacking(routines, product.n) &&
         std::ranges::none_of(problem.batch, &BatchAxis::b_stride);
}

// Empty unless a variable has the right factor, at `address`, packed.
Array FindSteady(const Routines& routines, const Product& product,
                 const void* address) {
  Matrix b = product.b;
  b.data = static_cast<const std::byte*>(address);
  return SteadyValue::FindPacked(
      address,
      {product.k, product.n, b.row_stride, b.column_stride,
       routines.element_size, routines.panel_width},
      PackedSize(routines, product.k, product.n), [&](std::byte* packed) {
        PackWhole(routines, b, product.k, product.n, packed);
      });
}

class GemmKernel final : public Kernel {
 public:
  GemmKernel(const Routines& routines, Problem problem,
             std::shared_ptr<const Array> packed_b, EpilogueCode epilogue)
      : routines_(routines),
        epilogue_(std::move(epilogue)),
        problem_(std::move(problem)),
        packed_b_(std::move(packed_b)),
        blocking_(routines, problem_.product,
                  packed_b_ ? static_cast<const std::byte*>(packed_b_->data())
                            : nullptr),
        matrices_(problem_.num_matrices()),
        is_small_(
            Partition::UsefulTasks(routines, problem_.product, matrices_) == 1),
        may_be_steady_(!packed_b_ && MayBeSteady(routines, problem_)) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    CpuDevice& cpu = CpuDevice::Of(device);
    if (may_be_steady_) {
      const Array packed =
          FindSteady(routines_, problem_.product, operands[problem_.b_input]);
      if (packed.has_value()) {
        const auto* data = static_cast<const std::byte*>(packed.data());
        return RunWith({routines_, problem_.product, data}, cpu, operands);
      }
    }
    return RunWith(blocking_, cpu, operands);
  }

 private:
  absl::Status RunWith(const Blocking& blocking, CpuDevice& cpu,
                       void* const* operands) const {
    if (!is_small_ && cpu.threads() > 1) {
      return RunInParallel(blocking, cpu, operands);
    }
    const Product& product = problem_.product;
    const Partition::Task all = {0, matrices_, {0, product.m, 0, product.n}};
    return WithScratch(blocking.scratch_size(), [&](std::byte* scratch) {
      RunTask(blocking, all, operands, scratch);
    });
  }

  absl::Status RunInParallel(const Blocking& blocking, CpuDevice& cpu,
                             void* const* operands) const {
    const Partition partition(routines_, problem_.product, matrices_,
                              cpu.threads());
    const int64_t tasks = partition.num_tasks();
    const int64_t share = blocking.scratch_size();
    const int64_t threads = std::min<int64_t>(tasks, cpu.threads());
    return WithScratch(threads * share, [&](std::byte* scratch) {
      cpu.ParallelFor(tasks, [&](int64_t task, int thread) {
        RunTask(blocking, partition.task(task), operands,
                scratch + (thread * share));
      });
    });
  }

  void RunTask(const Blocking& blocking, const Partition::Task& task,
               void* const* operands, std::byte* scratch) const {
    Epilogue epilogue(epilogue_, operands);
    for (int64_t i = task.first_matrix; i < task.end_matrix; ++i) {
      if (Interruption::IsRequested()) return;
      blocking.Multiply(ProductAt(i, operands), task.region,
                        {scratch, epilogue, i * problem_.product.m});
    }
  }

  Product ProductAt(int64_t index, void* const* operands) const {
    Product product = problem_.product;
    product.a.data = static_cast<std::byte*>(operands[1 - problem_.b_input]);
    product.b.data = static_cast<std::byte*>(operands[problem_.b_input]);
    product.c = static_cast<std::byte*>(operands[2]) +
                (index * product.m * product.n * routines_.element_size);
    for (const BatchAxis& axis : problem_.batch) {
      product.a.data += index % axis.size * axis.a_stride;
      product.b.data += index % axis.size * axis.b_stride;
      index /= axis.size;
    }
    return product;
  }

  const Routines& routines_;
  const EpilogueCode epilogue_;
  const Problem problem_;
  const std::shared_ptr<const Array> packed_b_;
  const Blocking blocking_;
  const int64_t matrices_;
  const bool is_small_;
  const bool may_be_steady_;
};

// For k = 0, where every element is a sum of nothing.
class ZeroKernel final : public Kernel {
 public:
  explicit ZeroKernel(size_t bytes) : bytes_(bytes) {}

  absl::Status Run(Device& /*device*/, void* const* operands) const override {
    std::memset(operands[2], 0, bytes_);
    return absl::OkStatus();
  }

 private:
  size_t bytes_;
};

}  // namespace
}  // namespace gemm

absl::StatusOr<std::unique_ptr<Kernel>> CompileGemm(
    const Step& step, const CompileContext& context, SimdTarget target,
    EpilogueOffer& offer) {
  const View& result = step.outputs[0];
  const gemm::Routines* routines = gemm::VectorRoutines(result.dtype, target);
  if (routines == nullptr) routines = gemm::PlainRoutines(result.dtype);
  if (routines == nullptr) {
    return Internal("a matrix product of ", result.dtype, " was planned");
  }
  if (step.inputs[0].dims.back() == 0) {
    return std::make_unique<gemm::ZeroKernel>(result.num_elements() *
                                              routines->element_size);
  }
  gemm::Problem problem =
      gemm::Simplify(step.inputs[0], step.inputs[1], routines->element_size);
  UNIFIED_ASSIGN_OR_RETURN(
      std::shared_ptr<const Array> packed_b,
      gemm::PackConstant(*routines, problem, step, context));
  EpilogueCode epilogue = offer.Take(problem.product.n);
  return std::make_unique<gemm::GemmKernel>(
      *routines, std::move(problem), std::move(packed_b), std::move(epilogue));
}

}  // namespace unified
