// Running Map programs on arrays.

#ifndef UNIFIED_API_TESTS_DEVICES_CPU_MAP_RUNNER_H_
#define UNIFIED_API_TESTS_DEVICES_CPU_MAP_RUNNER_H_

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "core/program/primitives.h"
#include "core/status.h"
#include "devices/cpu/cpu_device.h"
#include "tests/support/matchers.h"

namespace unified {

// A view into memory that the caller keeps.
struct MapInput {
  const void* data;
  View view;
};

inline MapInput WholeOf(const Array& array) {
  return {array.data(), View::Dense(0, array.dtype(), array.shape().dims())};
}

// Writes to the caller's `outputs`.
inline absl::Status RunMapInto(CpuDevice& device, const MapPrimitive& map,
                               const std::vector<MapInput>& inputs,
                               const std::vector<void*>& outputs) {
  Step step{.primitive = map};
  std::vector<void*> operands;
  for (const auto& [data, view] : inputs) {
    step.inputs.push_back(view);
    operands.push_back(static_cast<char*>(const_cast<void*>(data)) +
                       view.offset * ElementSize(view.dtype));
  }
  for (const int result : map.results) {
    step.outputs.push_back(View::Dense(
        0, map.code[result - inputs.size()].dtype, inputs[0].view.dims));
  }
  operands.insert(operands.end(), outputs.begin(), outputs.end());
  UNIFIED_ASSIGN_OR_RETURN(const auto kernel, device.Compile(step, {}));
  const uint64_t token = device.Enter();
  absl::Status status = kernel->Run(device, operands.data());
  device.Leave(token);
  return status;
}

inline absl::StatusOr<std::vector<Array>> RunMap(
    CpuDevice& device, const MapPrimitive& map,
    const std::vector<MapInput>& inputs) {
  std::vector<Array> results;
  std::vector<void*> outputs;
  for (const int result : map.results) {
    const DType dtype = map.code[result - inputs.size()].dtype;
    results.push_back(
        OrThrow(Array::Allocate(dtype, Shape(inputs[0].view.dims))));
    outputs.push_back(results.back().mutable_data());
  }
  UNIFIED_RETURN_IF_ERROR(RunMapInto(device, map, inputs, outputs));
  return results;
}

// The program of one instruction, on its inputs in order.
inline MapPrimitive Lone(MapOp op, DType result, int arity) {
  return {{{op, result, {0, arity > 1 ? 1 : -1, arity > 2 ? 2 : -1}}}, {arity}};
}

// Throws if it fails.
inline Array Apply(CpuDevice& device, MapOp op, DType result,
                   const std::vector<MapInput>& inputs) {
  return OrThrow(RunMap(
      device, Lone(op, result, static_cast<int>(inputs.size())), inputs))[0];
}

// The same for vectors.
template <typename R, typename... T>
std::vector<R> ApplyTo(CpuDevice& device, MapOp op,
                       const std::vector<T>&... inputs) {
  const Array result = Apply(
      device, op, kDTypeOf<R>,
      {{inputs.data(), View::Dense(0, kDTypeOf<T>, {std::ssize(inputs)})}...});
  const absl::Span<const R> values = result.values<R>();
  return std::vector<R>(values.begin(), values.end());
}

// For checks in which threads play no part.
inline void ForEveryTarget(absl::FunctionRef<void(CpuDevice&)> check) {
  for (const SimdTarget target : SupportedSimdTargets()) {
    SCOPED_TRACE(SimdTargetName(target));
    CpuDevice device(target, 1);
    check(device);
  }
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_CPU_MAP_RUNNER_H_
