// Divides a batch of matrix products among threads.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_GEMM_PARTITION_H_
#define UNIFIED_API_SRC_DEVICES_CPU_GEMM_PARTITION_H_

#include <cstdint>

#include "devices/cpu/gemm/blocking.h"
#include "devices/cpu/gemm/routines.h"

namespace unified::gemm {

// A task computes one region of each of a run of matrices. Sums over k are
// never divided, so every partition gives the same bits.
class Partition {
 public:
  struct Task {
    int64_t first_matrix;
    int64_t end_matrix;
    Region region;
  };

  // The most tasks that are each worth handing to another thread; at least 1.
  static int64_t UsefulTasks(const Routines& routines, const Product& product,
                             int64_t matrices);

  // Only the sizes of `product` count.
  Partition(const Routines& routines, const Product& product, int64_t matrices,
            int threads);

  int64_t num_tasks() const { return runs_ * row_parts_ * column_parts_; }
  Task task(int64_t index) const;

 private:
  int64_t matrices_;
  int64_t m_;
  int64_t n_;
  int64_t panel_width_;
  int64_t runs_;
  int64_t row_parts_ = 1;
  int64_t column_parts_ = 1;
};

}  // namespace unified::gemm

#endif  // UNIFIED_API_SRC_DEVICES_CPU_GEMM_PARTITION_H_
