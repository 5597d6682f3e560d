#include "tests/ops/op_case.h"

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/object.h"
#include "core/op_record.h"
#include "core/status.h"
#include "devices/cpu/simd.h"
#include "runtime/captured_variables.h"
#include "tests/ops/graph_case.h"
#include "tests/support/matchers.h"
#include "unified_api/runtime.h"
#include "unified_api/scopes.h"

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

// The device that the cases also run on; empty if there is none.
std::string_view OtherDevice() {
  const char* name = std::getenv("UNIFIED_TEST_DEVICE");
  return name != nullptr ? name : "";
}

// Devices sum in other orders, and have other libraries of functions.
Tolerance ToleranceAcrossDevices(DType dtype) {
  if (dtype == kDouble || dtype == kComplex128) return {1e-9, 1e-10};
  return dtype == kHalf || dtype == kBFloat16 ? Tolerance{2e-2, 2e-2}
                                              : Tolerance{2e-4, 1e-4};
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
      // The other targets would only repeat it.
      if (HasFailure() || !OtherDevice().empty()) return;
    }
  }

 private:
  CaseBody body_;
};

std::vector<Spec> SpecsOf(const Tensors& inputs) {
  std::vector<Spec> specs;
  for (const Tensor& input : inputs) {
    specs.push_back({input.dtype(), input.shape()});
  }
  return specs;
}

void NoteOps(internal::FlatBody model, const Tensors& inputs,
             std::set<std::string, std::less<>>& ops) {
  const Function traced =
      internal::TraceFlat("case", model, SpecsOf(inputs), {});
  for (const NodeView& node : traced.nodes()) {
    ops.emplace(node.op());
  }
}

// Saves the first few small checks of each op as graphs, for the op fuzzer to
// start from, if UNIFIED_CASE_GRAPHS names a folder.
void SaveForFuzzer(internal::FlatBody model, const Tensors& inputs) {
  constexpr int kGraphsPerOp = 3;
  constexpr size_t kMostBytes = 8000;
  static const char* const kFolder = std::getenv("UNIFIED_CASE_GRAPHS");
  static auto& graphs_with_op = *new std::map<std::string, int>;
  static int saved = 0;
  if (kFolder == nullptr) return;
  // Not every trace can be exported.
  Try([&] {
    const Function closed = internal::TraceFlat(
        "case", [&](const Tensors&) { return model(inputs); }, {}, {});
    if (closed.ToGraphDef().size() > kMostBytes) return;
    bool is_wanted = false;
    for (const NodeView& node : closed.nodes()) {
      is_wanted |= ++graphs_with_op[std::string(node.op())] <= kGraphsPerOp;
    }
    if (is_wanted) closed.Save(Cat(kFolder, "/", saved++, ".pb"));
  }).IgnoreError();
}

// The results on the other device, with the variables left as they were.
absl::StatusOr<Tensors> RunOnOtherDevice(internal::FlatBody model,
                                         const Tensors& inputs, Needs needs) {
  CapturedVariables variables;
  Try([&] {
    variables = CapturedVariables(
        internal::TraceFlat("case", model, SpecsOf(inputs), {}));
  }).IgnoreError();
  const std::vector<Array> before = variables.Values();
  const DeviceScope scope(OtherDevice());
  absl::StatusOr<Tensors> results = RunInAllModes(model, inputs, needs);
  variables.Set(before);
  return results;
}

absl::Status CheckAgree(const Tensors& other, const Tensors& cpu) {
  for (size_t i = 0; i < cpu.size(); ++i) {
    if (IsObjectType(cpu[i].dtype())) continue;
    UNIFIED_RETURN_IF_ERROR(Annotate(
        CheckClose(other[i], cpu[i], ToleranceAcrossDevices(cpu[i].dtype())),
        Cat("output ", i, " on ", OtherDevice(), ", against the CPU's")));
  }
  return absl::OkStatus();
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

int NumTestedDevices() { return OtherDevice().empty() ? 1 : 2; }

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
  Tensors other;
  if (!OtherDevice().empty()) {
    UNIFIED_ASSIGN_OR_RETURN(other, RunOnOtherDevice(model, inputs_, needs_));
  }
  UNIFIED_ASSIGN_OR_RETURN(Tensors results,
                           RunInAllModes(model, inputs_, needs_));
  if (!OtherDevice().empty())
    UNIFIED_RETURN_IF_ERROR(CheckAgree(other, results));
  NoteOps(model, inputs_, TheRegistry().used_ops);
  SaveForFuzzer(model, inputs_);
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
  const DeviceScope scope(OtherDevice());
  for (const RunMode mode : ModesFor(needs_)) {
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
  const DeviceScope scope(OtherDevice());
  ASSERT_OK(CheckGradients(model, inputs_, options));
  NoteOps(model, inputs_, TheRegistry().differentiated_ops);
}

Tensors Given::Results() && {
  absl::StatusOr<Tensors> results = RunEverywhere();
  OrThrow(Annotate(results.status(), Cat(location_.file, ":", location_.line)));
  return *std::move(results);
}

}  // namespace unified
