// The likeliest wrong calls, each beside the right one. As it is, this file
// compiles. With MISTAKES defined, check_mistakes.cmake requires the compiler
// to refuse the line below each "Says" comment, in those words.

#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "unified_api/autodiff.h"
#include "unified_api/control_flow.h"
#include "unified_api/numpy.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/scopes.h"
#include "unified_api/testing.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified::mistakes {

// Each has a function of its own, so that one error cannot hide the next.
// clang-format off

bool BranchOnTensor(const Tensor& x) {
#ifdef MISTAKES
  // Says: (not convert|not contextually convertible).* to .bool.
  if (x > 0) return true;
#endif
  return (x > 0).item<bool>();
}

void AssignToSlice(Tensor& x, const Tensor& y) {
#ifdef MISTAKES
  // Says: Immutable: use UpdateSlice
  x[0] = y;
#endif
  x = UpdateSlice(x, {0}, y);
}

void IgnoreFailure(const Tensor& x) {
#ifdef MISTAKES
  // Says: ignoring return value
  SaveNpy("x.npy", x.array());
  // Says: ignoring return value
  CheckClose(x, x);
#endif
  OrThrow(SaveNpy("x.npy", x.array()));
  OrThrow(CheckClose(x, x));
}

void AssignToVariable(Variable& w, const Variable& other, const Tensor& x) {
#ifdef MISTAKES
  // Says: Use Assign
  w = x;
#endif
  w.Assign(x);
  w = other;
}

void StringOperand(const Tensor& x, const std::string& text) {
#ifdef MISTAKES
  // Says: Operand.* from .*string|from .*string.* to .*Operand
  Add(x, text);
#endif
  Add(x, Constant(text));
}

void VectorOperand(const Tensor& x, const std::vector<float>& values) {
#ifdef MISTAKES
  // Says: Operand.* from .*vector<float>|from .*vector<float>.* to .*Operand
  Mul(x, values);
#endif
  Mul(x, FromSpan(values));
}

void ArrayOperand(const Array& array) {
#ifdef MISTAKES
  // Says: Operand.* from .*Array|from .*Array.* to .*Operand
  Neg(array);
#endif
  Neg(Tensor(array));
}

// A deleted constructor of Operand would have a better message, but would make
// these calls of a user's own functions ambiguous.
int Log(std::string_view line);
int Abs(std::span<const float> values);
int OwnOverloads(const std::vector<float>& values) {
  using mistakes::Abs, mistakes::Log, unified::Abs, unified::Log;
  return Log("text") + Abs(values);
}

void ConstantOfVector(const std::vector<int>& values) {
#ifdef MISTAKES
  // Says: Use FromSpan\.
  Constant(values);
#endif
  FromSpan(values);
}

void DanglingValues(const Tensor& x) {
#ifdef MISTAKES
  // Says: Name the tensor, or use ToVector
  (-x).values<float>();
#endif
  (-x).ToVector<float>();
}

void UnnamedScope() {
#ifdef MISTAKES
  // Says: ignoring .*nodiscard
  DeviceScope("GPU:0");
#endif
  const DeviceScope gpu("GPU:0");
}

void TracedParameter(const Spec& spec) {
#ifdef MISTAKES
  // Says: A traced callable must take Tensors
  Trace("f", [](float x) { return Constant(x); }, {spec});
#endif
  Trace("f", [](const Tensor& x) { return x; }, {spec});
}

void TracedArity(const Spec& spec) {
  const auto negate = [](const Tensor& x) { return -x; };
#ifdef MISTAKES
  // Says: must take a parameter for each item of .inputs.
  Trace("f", negate, std::tuple(spec, spec));
#endif
  Trace("f", negate, std::tuple(spec));
}

void TracedResult() {
#ifdef MISTAKES
  // Says: Expected a Tensor, or tensors nested
  Trace("f", [] { return 1.5; });
#endif
  Trace("f", [] { return Constant(1.5); });
}

void CondOfTensors(const Tensor& x) {
#ifdef MISTAKES
  // Says: To choose between tensors, use Select
  Cond(x > 0, x, -x);
#endif
  Select(x > 0, x, -x);
}

void UnequalBranches(const Tensor& x) {
  const auto same = [&] { return x; };
#ifdef MISTAKES
  // Says: All branches must give the same structure
  Cond(x > 0, same, [&] { return std::pair(x, x); });
#endif
  Cond(x > 0, same, same);
}

void Loops() {
  const auto holds = [](const Tensor& n) { return n < 3; };
  const auto turn = [](const Tensor& n) { return n + 1; };
#ifdef MISTAKES
  // Says: body must give the structure of the initial state
  While(holds, [](const Tensor& n) { return std::pair(n, n); }, 0);
  // Says: condition must give a Tensor
  While([](const Tensor& n) { return n.item<int>() < 3; }, turn, 0);
  // Says: must take a parameter for each item of a tuple
  While(holds, turn, std::tuple(0, 1.0));
#endif
  While(holds, turn, 0);
}

void ScanResult(const Tensor& x) {
#ifdef MISTAKES
  // Says: body must give a pair
  Scan([](const Tensor& a, const Tensor& b) { return a + b; }, 0, x);
#endif
  Scan([](const Tensor& a, const Tensor& b) { return std::pair(a + b, a); }, 0, x);
}

void Gradients(const Tensor& x) {
  const auto square = [](const Tensor& y) { return y * y; };
#ifdef MISTAKES
  // Says: take a callable, not its result
  Grad(square(x));
  // Says: The callable to differentiate must give a Tensor
  Grad([](const Tensor& y) { return y.item<float>(); })(x);
#endif
  Grad(square)(x);
}

// clang-format on

}  // namespace unified::mistakes
