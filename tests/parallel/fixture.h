// A runtime with a parallel device of two CPUs.

#ifndef UNIFIED_API_TESTS_PARALLEL_FIXTURE_H_
#define UNIFIED_API_TESTS_PARALLEL_FIXTURE_H_

#include <vector>

#include "tests/support/matchers.h"
#include "unified_api/parallel_device.h"
#include "unified_api/unified_api.h"

namespace unified {

class ParallelFixture : public ::testing::Test {
 protected:
  Tensor Both(const Literal& first, const Literal& second) const {
    return parallel.Pack({Constant(first), Constant(second)});
  }

  ::testing::AssertionResult Holds(const Tensor& x, const Literal& first,
                                   const Literal& second) const {
    const std::vector<Tensor> parts = parallel.Unpack(x);
    return Identical(parts[0], Constant(first)) &&
                   Identical(parts[1], Constant(second))
               ? ::testing::AssertionSuccess()
               : ::testing::AssertionFailure() << "got " << x;
  }

  // A loop that never ends, unless `x` is negative.
  static Tensor Spin(const Tensor& x) {
    return While([](const Tensor& y) { return Sum(y) >= 0; },
                 [](const Tensor& y) { return y * 1; }, x);
  }

  const Runtime runtime{{.threads = 3, .cpu_devices = 4}};
  const ParallelDevice parallel{runtime.context(), {"CPU:0", "CPU:1"}};
  const ReplicaGroup& group = parallel.replicas();
};

}  // namespace unified

#endif  // UNIFIED_API_TESTS_PARALLEL_FIXTURE_H_
