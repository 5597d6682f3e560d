// Running a primitive whose operands are dense on every device.

#ifndef UNIFIED_API_TESTS_DEVICES_CPU_DENSE_STEP_H_
#define UNIFIED_API_TESTS_DEVICES_CPU_DENSE_STEP_H_

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/program/primitives.h"
#include "core/program/view.h"
#include "tests/devices/cpu/every_device.h"
#include "unified_api/tensor.h"

namespace unified {

// The only result, of `dtype` and `shape`. Every device must give the same
// bits, and write nothing before or after them.
inline Tensor RunDenseStep(const Primitive& primitive,
                           const std::vector<Tensor>& inputs, DType dtype,
                           const Shape& shape) {
  Step step = {primitive, {}, {View::Dense(0, dtype, shape.dims())}};
  std::vector<void*> operands;
  for (const Tensor& input : inputs) {
    step.inputs.push_back(View::Dense(0, input.dtype(), input.shape().dims()));
    operands.push_back(const_cast<void*>(input.array().data()));
  }
  // It also leaves the result unaligned for wide vectors.
  constexpr size_t kGuard = 80;
  const size_t size = shape.num_elements() * ElementSize(dtype);
  std::vector<char> first;
  ForEveryDevice([&](CpuDevice& device) {
    std::vector<char> memory(kGuard + size + kGuard, 'g');
    operands.resize(inputs.size());
    operands.push_back(&memory[kGuard]);
    RunStep(device, step, operands);
    EXPECT_EQ(std::count(memory.begin(), memory.begin() + kGuard, 'g'), kGuard);
    EXPECT_EQ(std::count(memory.end() - kGuard, memory.end(), 'g'), kGuard);
    if (first.empty()) first = memory;
    EXPECT_TRUE(memory == first);
  });
  return Tensor(OrThrow(
      Array::CopyOf(dtype, &first[kGuard], shape.num_elements(), shape)));
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_CPU_DENSE_STEP_H_
