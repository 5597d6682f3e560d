// Op cases: each is written once, and runs in every RunMode of
// <unified_api/testing.h> on every SIMD target of this machine.
//
//   OP_CASE(Reshape, InfersOneSize) {
//     const auto halve = [](Tensor x) { return Reshape(x, {2, -1}); };
//     Given({Constant({1, 2, 3, 4})}, halve).Gives({{1, 2}, {3, 4}});
//     Given({Counting({0}, kFloat)}, halve).Gives(Counting({2, 0}, kFloat));
//     Given({Counting({3})}, halve).Fails({"Reshape", "3 elements"});
//   }
//   OP_CASE(Exp, MatchesTheCLibrary) {
//     Given({Constant({1.0}, kDouble)}, [](Tensor x) { return Exp(x); })
//         .Within(1e-15).Gives({std::exp(1.0)}, kDouble);
//   }
//
// A case is plain code, so it may loop over dtypes or sizes. It becomes the
// test Reshape.InfersOneSize. Every op in the registry must be used by a case.

#ifndef UNIFIED_API_TESTS_OPS_OP_CASE_H_
#define UNIFIED_API_TESTS_OPS_OP_CASE_H_

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tests/support/tensors.h"  // IWYU pragma: export
#include "unified_api/gradient_check.h"
#include "unified_api/raw_op.h"  // IWYU pragma: export
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"
#include "unified_api/testing.h"

namespace unified {

// A model with its inputs. Gives, GivesAll, Fails or Results runs it, in the
// same statement, since the model is not copied.
class [[nodiscard]] Given {
 public:
  // `model` is any callable that Trace takes.
  template <typename Model>
  Given(std::vector<Tensor> inputs, const Model& model,
        SourceLocation location = SourceLocation::Current())
      : inputs_(std::move(inputs)),
        model_(&model),
        invoke_(&InvokeAs<Model>),
        location_(location) {}

  // Leaves out the modes that hide what the model needs.
  Given&& Needing(Needs needs) &&;
  // Lets the results differ from the expected ones; see Tolerance. The modes
  // must agree exactly all the same.
  Given&& Within(double relative, double absolute = 0) &&;

  // The only result, as Constant takes it, or as a tensor.
  void Gives(const Literal& expected, DType dtype = DType::kInvalid) &&;
  template <std::same_as<Tensor> T>
  void Gives(const T& expected) && {
    std::move(*this).GivesAll({expected});
  }
  void GivesAll(const std::vector<Tensor>& expected) &&;
  // Every mode must fail with this code, while tracing or when run, and with
  // all of `parts` in the message.
  void Fails(std::initializer_list<std::string_view> parts,
             absl::StatusCode code = absl::StatusCode::kInvalidArgument) &&;
  // The results on which all modes agree, for checks of the case's own. Ends
  // the case if there are none.
  [[nodiscard]] std::vector<Tensor> Results() &&;

  // Checks the first and second derivatives with respect to each floating-point
  // or complex input; see CheckGradients. Use doubles, away from kinks and
  // ties. Every op that has a gradient must be used by such a check.
  void HasGradients(GradientCheckOptions options = {.order = 2}) &&;

 private:
  using Tensors = std::vector<Tensor>;

  template <typename Model>
  static Tensors InvokeAs(const void* model, const Tensors& arguments) {
    return internal::Invoke(*static_cast<const Model*>(model), arguments);
  }

  absl::StatusOr<Tensors> RunEverywhere() const;

  Tensors inputs_;
  const void* model_;
  Tensors (*invoke_)(const void*, const Tensors&);
  SourceLocation location_;
  Needs needs_ = Needs::kNothing;
  std::optional<Tolerance> tolerance_;
};

// How many devices each check runs on: 2 with UNIFIED_TEST_DEVICE, or else 1.
int NumTestedDevices();

// Adds a case to the registry, and to googletest's.
struct OpCase {
  OpCase(const char* suite, const char* name, void (*body)(),
         SourceLocation location = SourceLocation::Current()) noexcept;
};

}  // namespace unified

#define OP_CASE(suite, name)                                        \
  void suite##_##name##_Case();                                     \
  const ::unified::OpCase k##suite##_##name(#suite, #name,          \
                                            suite##_##name##_Case); \
  void suite##_##name##_Case()

#endif  // UNIFIED_API_TESTS_OPS_OP_CASE_H_
