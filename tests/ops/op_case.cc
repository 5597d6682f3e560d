#include "tests/ops/op_case.h"

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "devices/cpu/simd.h"
#include "tests/ops/graph_case.h"
#include "tests/support/matchers.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;
using CaseBody = void (*)();

struct Registry {
  std::vector<CaseBody> unfinished_cases;
  // The ops in the traces of the checks so far that expect a result.
  std::set<std::string, std::less<>> used_ops;
  // The same for the checks of gradients.
  std::set<std::string, std::less<>> differentiated_ops;
  int checks = 0;
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

void RunCase(CaseBody body, const std::string& simd) {
  SCOPED_TRACE("SIMD target " + simd);
  Registry& registry = TheRegistry();
  registry.checks = 0;
  EXPECT_OK(Try([&] {
    const Runtime runtime({.threads = 2, .simd = simd});
    body();
  }));
  EXPECT_GT(registry.checks, 0) << "the case checks nothing";
  std::erase(registry.unfinished_cases, body);
}

class CaseTest : public ::testing::Test {
 public:
  explicit CaseTest(CaseBody body) : body_(body) {}

  void TestBody() override {
    for (const SimdTarget simd : SupportedSimdTargets()) {
      RunCase(body_, std::string(SimdTargetName(simd)));
      if (HasFailure()) return;  // The other targets would only repeat it.
    }
  }

 private:
  CaseBody body_;
};

void NoteOps(internal::FlatBody model, const Tensors& inputs,
             std::set<std::string, std::less<>>& ops) {
  std::vector<Spec> specs;
  for (const Tensor& input : inputs) {
    specs.push_back({input.dtype(), input.shape()});
  }
  const Function traced = internal::TraceFlat("case", model, specs, {});
  for (const NodeView& node : traced.nodes()) {
    ops.emplace(node.op());
  }
}

TEST(OpCases, UseEveryOp) {
  Registry& registry = TheRegistry();
  while (!registry.unfinished_cases.empty()) {
    RunCase(registry.unfinished_cases.back(), "");
  }
  ASSERT_OK(OpRegistry::Global().status());
  for (const OpRecord* record : OpRegistry::Global().records()) {
    EXPECT_TRUE(registry.used_ops.contains(record->name()))
        << "no case gets a result from " << record->name();
    if (record->name() == "PreventGradient") continue;  // Its rule only throws.
    EXPECT_TRUE(!record->gradient ||
                registry.differentiated_ops.contains(record->name()))
        << "no case checks the gradient of " << record->name();
  }
}

}  // namespace

void NoteUsedOp(const std::string& op) { TheRegistry().used_ops.insert(op); }

OpCase::OpCase(const char* suite, const char* name, CaseBody body,
               SourceLocation location) noexcept {
  TheRegistry().unfinished_cases.push_back(body);
  // As a plain Test, a case may share its suite with TESTs.
  ::testing::RegisterTest(
      suite, name, nullptr, nullptr, location.file, location.line,
      [body]() -> ::testing::Test* { return new CaseTest(body); });
}

Given&& Given::Needing(Needs needs) && {
  needs_ = needs;
  return std::move(*this);
}

Given&& Given::Within(double relative, double absolute) && {
  tolerance_ = Tolerance{relative, absolute};
  return std::move(*this);
}

absl::StatusOr<Tensors> Given::RunEverywhere() const {
  ++TheRegistry().checks;
  const auto model = [&](const Tensors& x) { return invoke_(model_, x); };
  absl::StatusOr<Tensors> results = RunInAllModes(model, inputs_, needs_);
  if (results.ok()) NoteOps(model, inputs_, TheRegistry().used_ops);
  return results;
}

void Given::Gives(const Literal& expected, DType dtype) && {
  std::move(*this).GivesAll({Constant(expected, dtype)});
}

void Given::GivesAll(const Tensors& expected) && {
  const ::testing::ScopedTrace trace(location_.file, location_.line, "here");
  const absl::StatusOr<Tensors> results = RunEverywhere();
  ASSERT_OK(results);
  ASSERT_EQ(results->size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const Tensor& result = (*results)[i];
    EXPECT_OK(tolerance_ ? CheckClose(result, expected[i], *tolerance_)
                         : CheckIdentical(result, expected[i]))
        << "output " << i << " is " << result;
  }
}

void Given::Fails(std::initializer_list<std::string_view> parts,
                  absl::StatusCode code) && {
  const ::testing::ScopedTrace trace(location_.file, location_.line, "here");
  ++TheRegistry().checks;
  const auto model = [&](const Tensors& x) { return invoke_(model_, x); };
  for (const Mode mode : ModesFor(needs_)) {
    ASSERT_TRUE(
        FailsWith(RunInMode(mode, model, inputs_).status(), code, parts))
        << mode;
  }
}

void Given::HasGradients(GradientCheckOptions options) && {
  const ::testing::ScopedTrace trace(location_.file, location_.line, "here");
  ++TheRegistry().checks;
  const auto model = [&](const Tensors& x) { return invoke_(model_, x); };
  options.in_all_modes = needs_;
  ASSERT_OK(CheckGradients(model, inputs_, options));
  NoteOps(model, inputs_, TheRegistry().differentiated_ops);
}

Tensors Given::Results() && {
  absl::StatusOr<Tensors> results = RunEverywhere();
  OrThrow(Annotate(results.status(), Cat(location_.file, ":", location_.line)));
  return *std::move(results);
}

}  // namespace unified
