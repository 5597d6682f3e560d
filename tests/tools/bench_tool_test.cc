// The commands that look at plans.

#include <nlohmann/json.hpp>
#include <string>

#include "tests/tools/tool_fixture.h"

namespace unified {
namespace {

using ::testing::ContainsRegex;

class PlanTool : public Tool {
 protected:
  PlanTool() {
    const Runtime runtime;
    const Tensor weights = Ones({64, 32});
    const auto model = [&](const Tensor& x) {
      const Tensor y =
          Relu(RawOp("MatMul").Inputs(x, weights).Name("dense").Run() + 1);
      return While([](const Tensor& z) { return Max(z) < 1e3; },
                   [](const Tensor& z) { return z * 3; }, y);
    };
    Trace("net", model, {{kFloat, {kAny, 64}, "x"}})
        .Save(scratch.Path("net.pb"));
  }
};

TEST_F(PlanTool, ShowsWhatWasFusedAndThePeakMemory) {
  EXPECT_THAT(
      Prints("inspect net.pb --plan --random-inputs --shape x=1000,64"),
      AllOf(
          HasSubstr("3 plans"), HasSubstr("peak memory 128 kB"),
          ContainsRegex(
              R"(dense +Gemm float32\[1000,64\] by \[64,32\] \+ Map\(Add Maximum\))")));
  EXPECT_THAT(Complains("inspect net.pb --random-inputs", 2),
              HasSubstr("requires --plan"));
}

TEST_F(PlanTool, GivesPercentilesAndATableOfSteps) {
  EXPECT_THAT(Prints("bench net.pb --seconds 0"),
              AllOf(HasSubstr("Timed 1 call "),
                    ContainsRegex("\n  99% +[0-9.]+ [mu]?s\n"),
                    ContainsRegex("[0-9] GFLOP/s  Gemm [^\n]* for 'dense'"),
                    ContainsRegex(" 4 +[0-9.]+ GB/s  Map\\(Mul\\)"),
                    Not(HasSubstr("other step"))));
  EXPECT_THAT(Prints("bench net.pb --seconds 0 --steps 1"),
              HasSubstr("4 other steps"));
  EXPECT_THAT(Complains("bench net.pb --seconds -1", 2),
              HasSubstr("--seconds"));
}

TEST_F(PlanTool, WritesATimelineInWhichALoopHoldsItsTurns) {
  Prints("bench net.pb --seconds 0 --trace t.json");
  const nlohmann::json events =
      nlohmann::json::parse(scratch.Read("t.json")).at("traceEvents");
  ASSERT_EQ(events.size(), 2 + 4 + (2 * 5));
  EXPECT_EQ(events[0]["args"]["node"], "dense");
  EXPECT_EQ(events[1]["name"], "Host(StatelessWhile)");
  const auto end_of = [](const nlohmann::json& event) {
    return event["ts"].get<double>() + event["dur"].get<double>();
  };
  EXPECT_LE(end_of(events.back()), end_of(events[1]));
}

}  // namespace
}  // namespace unified
