#include "matmul_peers.h"

// The compiler has OpenMP's header, or this is not built; linters may lack it.
#if !__has_include(<omp.h>)
#define EIGEN_DONT_PARALLELIZE
#endif

#include <Eigen/Core>
#include <cstdint>

namespace unified {
namespace {

double RunChains() {
  constexpr int kBytes = EIGEN_MAX_ALIGN_BYTES;
  constexpr int kLanes = kBytes / sizeof(float);
  using Vector [[gnu::vector_size(kBytes)]] = float;
  // Enough to fill four pipelines of four stages, if there are the registers.
  constexpr int kChains = kBytes == 32 ? 12 : 16;
  constexpr int64_t kRounds = 1 << 18;
  // The compiler can neither foresee the values nor discard the results.
  volatile float opaque = 0.5F;
  const Vector half = Vector{} + opaque;
  Vector chains[kChains];
  for (Vector& chain : chains) chain = Vector{} + opaque;
  for (int64_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 16
    for (Vector& chain : chains) chain = (chain * half) + half;
  }
  for (const Vector chain : chains) {
    for (int lane = 0; lane < kLanes; ++lane) opaque = chain[lane];
  }
  return 2.0 * kLanes * kChains * kRounds;
}

}  // namespace

void MultiplyWithEigen(const ProductSizes& sizes, const float* a,
                       const float* b, float* c, int threads) {
  using Plain =
      Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Transposed = Eigen::MatrixXf;
  Eigen::setNbThreads(threads);
  Eigen::Map<Plain> product(c, sizes.m, sizes.n);
  const auto times_b = [&](const auto& left) {
    if (sizes.transpose_b) {
      product.noalias() = left * Transposed::Map(b, sizes.k, sizes.n);
    } else {
      product.noalias() = left * Plain::Map(b, sizes.k, sizes.n);
    }
  };
  if (sizes.transpose_a) {
    times_b(Transposed::Map(a, sizes.m, sizes.k));
  } else {
    times_b(Plain::Map(a, sizes.m, sizes.k));
  }
}

double RunMultiplyAdds(int threads) {
  double operations = 0;
#pragma omp parallel num_threads(threads) reduction(+ : operations)
  operations += RunChains();
  return operations;
}

}  // namespace unified
