// The yardsticks of matmul_benchmark.

#ifndef UNIFIED_API_BENCHMARKS_MATMUL_PEERS_H_
#define UNIFIED_API_BENCHMARKS_MATMUL_PEERS_H_

#include <cstdint>

namespace unified {

// c[m, n] = a[m, k] * b[k, n], all row-major. A transposed factor is stored
// with its two sizes swapped.
struct ProductSizes {
  int64_t m;
  int64_t k;
  int64_t n;
  bool transpose_a = false;
  bool transpose_b = false;
};

void MultiplyWithEigen(const ProductSizes& sizes, const float* a,
                       const float* b, float* c, int threads);

// Does nothing but independent multiply-adds on the widest registers, for about
// a millisecond. Returns the number of floating-point operations.
double RunMultiplyAdds(int threads);

}  // namespace unified

#endif  // UNIFIED_API_BENCHMARKS_MATMUL_PEERS_H_
