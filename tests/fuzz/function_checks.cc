#include "tests/fuzz/function_checks.h"

#include <zlib.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/limits.h"
#include "core/object.h"
#include "core/op_record.h"
#include "core/status.h"
#include "expr/backward.h"
#include "graph/graph_function.h"
#include "graph/proto/library_proto.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/graph_values.h"
#include "unified_api/autodiff.h"
#include "unified_api/debugging.h"
#include "unified_api/error.h"
#include "unified_api/tensor_list.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified::fuzz {
namespace {

using Tensors = std::vector<Tensor>;

template <typename T>
bool SameElement(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
    return a == b;
  } else if constexpr (IsComplex(kDTypeOf<T>)) {
    return SameElement(a.real(), b.real()) && SameElement(a.imag(), b.imag());
  } else {
    return std::memcmp(&a, &b, sizeof a) == 0 ||
           (std::isnan(static_cast<float>(a)) &&
            std::isnan(static_cast<float>(b)));
  }
}

bool SameValue(const Array& a, const Array& b) {
  bool same = a.dtype() == b.dtype() && a.shape() == b.shape();
  VisitDType(a.dtype(), [&]<typename T>(std::type_identity<T>) {
    same = same &&
           std::ranges::equal(a.values<T>(), b.values<T>(), SameElement<T>);
  });
  return same;
}

Tensors GradientsOf(const Function& function, const Tensors& arguments) {
  Tensors variables;
  for (const Handle& capture : function.get()->captures()) {
    variables.emplace_back(capture);
  }
  Tensors watched = arguments;
  std::erase_if(watched,
                [](const Tensor& x) { return !IsDifferentiable(x.dtype()); });
  const auto call = [&](const Tensors& stand_ins) -> Tensors {
    Tensors inputs = arguments;
    auto next = stand_ins.begin();
    for (Tensor& input : inputs) {
      if (IsDifferentiable(input.dtype())) input = *next++;
    }
    return function.Call(inputs, {});
  };
  Tensors gradients;
  for (const Gradient& gradient :
       internal::Recording(call, watched, variables).Gradients()) {
    if (gradient.has_value()) gradients.push_back(gradient.Dense());
  }
  return gradients;
}

}  // namespace

const Limits& SmallLimits() {
  static const Limits* const limits =
      OrThrow(ResolveLimits({.tensor_bytes = 1 << 18,
                             .memory_bytes = 64 << 20,
                             .nodes = 2000,
                             .nesting = 16,
                             .call_depth = 32,
                             .run_time = std::chrono::milliseconds(200)}));
  return *limits;
}

RuntimeOptions SmallRuntime(bool optimize) {
  static const LogListener kSilencer([](std::string_view /*text*/) {});
  return {.threads = 1,
          .optimize = optimize,
          .gpu = "off",
          .cpu_devices = 2,
          .limits = SmallLimits()};
}

uint64_t SeedOf(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

bool Accepts(std::string_view what, absl::FunctionRef<void()> step) {
  static const bool logs = std::getenv("UNIFIED_FUZZ_LOG") != nullptr;
  const absl::Status status = Try(step);
  if (logs) std::cerr << "STEP " << what << ": " << status << '\n';
  if (absl::IsInternal(status) || absl::IsUnknown(status)) {
    Fail(Cat(what, ": ", status));
  }
  return status.ok();
}

Tensors DrawArguments(absl::Span<const Spec> inputs, uint64_t seed) {
  Dice dice(seed);
  // Unknown sizes are mostly one batch's.
  const int64_t batch = dice.OneOf({0, 1, 2, 2, 3, 3, 5});
  Tensors arguments;
  for (const Spec& input : inputs) {
    Dims dims = input.shape.dims();
    if (!input.shape.has_rank() && dice.OneIn(4)) dims = {batch};
    std::ranges::replace(dims, kAny, batch);
    const Tensor value(SmallValues(
        input.dtype, IsObjectType(input.dtype) ? Shape({2}) : Shape(dims),
        dice));
    arguments.push_back(input.dtype == kResource ? Variable(value).handle()
                        : input.dtype == kVariant
                            ? TensorList::Unstack(value).handle()
                            : value);
  }
  return arguments;
}

Results TryCall(const Function& function, uint64_t seed) {
  Results results;
  Accepts("call", [&] {
    results = function.Call(DrawArguments(function.inputs(), seed), {});
  });
  return results;
}

bool IsRepeatable(const Function& function) {
  FunctionClasses all;
  if (!all.Add(*OrThrow(AsGraphFunction(function.get()))).ok()) return false;
  for (const GraphFunction* each : all.representatives()) {
    for (const auto& node : each->graph().nodes()) {
      // Nodes are opaque until their function's attributes have values.
      const OpRecord* record = OpRegistry::Global().Find(node->op());
      if (record == nullptr || !record->signature.is_stateful) continue;
      if (record->signature.FindAttr("seed") != nullptr ||
          node->op() == "Timestamp") {
        return false;
      }
    }
  }
  return true;
}

void CheckSame(std::string_view what, const Results& a, const Results& b) {
  if (!a || !b) return;
  if (a->size() != b->size()) {
    Fail(Cat(what, " gives ", b->size(), " results instead of ", a->size()));
  }
  for (size_t i = 0; i < a->size(); ++i) {
    if (SameValue((*a)[i].array(), (*b)[i].array())) continue;
    Fail(Cat(what, " changes a result: number ", i, " was ", (*a)[i],
             ", and is ", (*b)[i]));
  }
}

void Differentiate(const Function& function, uint64_t seed, bool traced) {
  Results eager;
  Accepts("gradient", [&] {
    eager = GradientsOf(function, DrawArguments(function.inputs(), seed));
  });
  if (!traced) return;
  std::optional<Function> backward;
  Accepts("tracing the gradient", [&] {
    backward = Trace(
        "backward", [&](const Tensors& x) { return GradientsOf(function, x); },
        std::vector(function.inputs().begin(), function.inputs().end()));
  });
  if (!backward) return;
  const Results results = TryCall(*backward, seed);
  if (!function.get()->call_record()->signature.is_stateful) {
    CheckSame("tracing the gradient", eager, results);
  }
}

}  // namespace unified::fuzz
