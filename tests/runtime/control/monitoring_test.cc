#include "unified_api/monitoring.h"

#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/matchers.h"
#include "unified_api/debugging.h"
#include "unified_api/unified_api.h"

namespace unified::monitoring {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The dump without the library's own metrics, which come first.
std::string UsersPart() {
  const std::string text = ToPrometheusText();
  return text.substr(text.find('\n', text.find("\nunified_peak_bytes ") + 1) +
                     1);
}

TEST(Metric, PrintsEveryKind) {
  Metric<Counter> requests("/a/requests", "Served.", {"route", "code"});
  requests.at({"predict", "200"}).Add(3);
  requests.at({"health", "200"}).Add();
  requests.at({"predict", "200"}).Add();
  Metric<Gauge<int64_t>> depth("b", "Queued.");
  depth.at().Set(-4);
  const Metric<Gauge<bool>> ready("c", "Ready.");
  Metric<Gauge<std::string>> model("d", "Loaded.");
  model.at().Set("v12");
  Metric<Sampler> latency("e", "Seconds.", Buckets({0.1, 2}), {"route"});
  for (const double sample : {0.1, 0.5, 2.0, 4.0})
    latency.at({"x"}).Add(sample);
  EXPECT_EQ(UsersPart(), R"(# HELP a_requests Served.
# TYPE a_requests counter
a_requests{route="health",code="200"} 1
a_requests{route="predict",code="200"} 4
# HELP b Queued.
# TYPE b gauge
b -4
# HELP c Ready.
# TYPE c gauge
c 0
# HELP d Loaded.
# TYPE d gauge
d{value="v12"} 1
# HELP e Seconds.
# TYPE e histogram
e_bucket{route="x",le="0.1"} 1
e_bucket{route="x",le="2"} 3
e_bucket{route="x",le="+Inf"} 4
e_sum{route="x"} 6.6
e_count{route="x"} 4
)");
}

TEST(Metric, KeepsUsersTextFromBreakingTheFormat) {
  Metric<Counter> odd("9 lives\n", "a \"b\" \\\nc 1", {"__x", "x", ""});
  odd.at({"\"} 1\n\\", "caf\xC3\xA9\r", "\xFF\xED\xA0\x80\xC3"}).Add();
  EXPECT_EQ(UsersPart(), R"(# HELP _9_lives_ a "b" \\\nc 1
# TYPE _9_lives_ counter
_9_lives_{x="\"} 1\n\\",x_2="café\\x0D",unnamed="\\xFF\\xED\\xA0\\x80\\xC3"} 1
)");
}

TEST(Metric, NumbersNamesThatWouldCollide) {
  const Metric<Counter> own("unified_ops_total", "");
  const Metric<Counter> sum("/h/sum", "");
  Metric<Sampler> histogram("h", "", Buckets({1}), {"le"});
  histogram.at({"x"}).Add(std::nan(""));
  EXPECT_THAT(UsersPart(), HasSubstr("\nunified_ops_total_2 0\n"));
  EXPECT_THAT(UsersPart(), HasSubstr("\nh_sum 0\n"));
  EXPECT_THAT(UsersPart(), HasSubstr(R"(h_2_bucket{le_2="x",le="1"} 0
h_2_bucket{le_2="x",le="+Inf"} 1
h_2_sum{le_2="x"} NaN
)"));
}

TEST(Metric, HidesAnOlderOneOfItsNameWhileItLives) {
  Metric<Counter> older("twin", "Older.");
  std::optional<Metric<Gauge<bool>>> newer(std::in_place, "twin", "Newer.");
  older.at().Add(7);
  EXPECT_EQ(UsersPart(), "# HELP twin Newer.\n# TYPE twin gauge\ntwin 0\n");
  newer.reset();
  EXPECT_EQ(UsersPart(), "# HELP twin Older.\n# TYPE twin counter\ntwin 7\n");
}

TEST(Metric, RefusesMisuse) {
  Metric<Counter> counter("count", "", {"route"});
  EXPECT_THROWS(counter.at(), kInvalidArgument, "'count' has 1 label",
                "0 values");
  EXPECT_THROWS(counter.at({"x"}).Add(-2), kInvalidArgument, "-2");
  EXPECT_THROWS(Buckets({1, 1}), kInvalidArgument, "limit 1 is 1, after 1");
  EXPECT_THROWS(Buckets::Exponential(1, 1e300, 3), kInvalidArgument, "inf");
  EXPECT_THROWS(Buckets::Exponential(1, 2, 1 << 30), kInvalidArgument, "65536");
}

TEST(RuntimeMetrics, CountOpsTracesAndPlans) {
  const Runtime runtime;
  const Tensor x = Constant(1.0);
  const RuntimeMetrics before = ReadRuntimeMetrics();
  const auto twice = [](const Tensor& value) { return value + value; };
  const Function traced = Trace("twice", twice, {Spec{kFloat, {}}});
  for (int i = 0; i < 3; ++i) traced(twice(x));
  const RuntimeMetrics after = ReadRuntimeMetrics();
  EXPECT_EQ(after.ops - before.ops, 6);
  EXPECT_EQ(after.traces - before.traces, 1);
  EXPECT_EQ(after.plan_misses - before.plan_misses, 2);
  EXPECT_EQ(after.plan_hits - before.plan_hits, 4);
  EXPECT_THAT(ToPrometheusText(), HasSubstr("\nunified_ops_total " +
                                            std::to_string(after.ops) + "\n"));
}

TEST(RuntimeMetrics, LoseNothingAmongManyThreads) {
  const Runtime runtime;
  const Tensor x = Constant(1.0);
  Metric<Counter> counter("count", "", {"label"});
  const int64_t before = ReadRuntimeMetrics().ops;
  std::vector<std::jthread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&] {
      const ContextScope scope(runtime.context());
      for (int i = 0; i < 500; ++i) {
        Identity(x);
        counter.at({"value"}).Add();
      }
      ToPrometheusText();
    });
  }
  threads.clear();
  EXPECT_EQ(ReadRuntimeMetrics().ops - before, 4000);
  EXPECT_EQ(counter.at({"value"}).value(), 4000);
}

TEST(RuntimeMetrics, FollowMemoryFromThreadToThread) {
  constexpr int64_t kSlack = 64 << 10;
  for (const int64_t size : {4096, 1 << 20}) {
    const RuntimeMetrics before = ReadRuntimeMetrics();
    std::vector<Array> arrays(100);
    std::jthread([&] {
      for (Array& array : arrays)
        array = OrThrow(Array::Allocate(kUInt8, {size}));
    }).join();
    const int64_t most = ReadRuntimeMetrics().live_bytes;
    EXPECT_NEAR(most - before.live_bytes, 100 * size, kSlack);
    arrays.clear();
    EXPECT_NEAR(ReadRuntimeMetrics().live_bytes, before.live_bytes, kSlack);
    EXPECT_GE(ReadRuntimeMetrics().peak_bytes, most);
  }
}

TEST(RuntimeMetrics, RememberAPeakThatNobodyRead) {
  const RuntimeMetrics before = ReadRuntimeMetrics();
  // Its pages are never touched.
  EXPECT_OK(Array::Allocate(kUInt8, {before.peak_bytes + (8 << 20)}));
  EXPECT_GE(ReadRuntimeMetrics().peak_bytes, before.peak_bytes + (4 << 20));
}

TEST(Debugging, CollectsEachFunctionOnce) {
  const Runtime runtime;
  const auto negate = [](const Tensor& x) { return -x; };
  const Function first = Trace("first", negate, {Spec{kFloat, {}}});
  const Function second = Trace("second", negate, {Spec{kFloat, {}}});
  const Tensor x = Constant(1.0);
  first(x);
  SetFunctionCollection(runtime.context(), true);
  for (const Function& function : {second, first, second}) function(x);
  EXPECT_THAT(CollectedFunctions(runtime.context()),
              ElementsAre(second.get(), first.get()));
  EXPECT_EQ(TakeCollectedFunctions(runtime.context()).size(), 2);
  first(x);
  EXPECT_THAT(CollectedFunctions(runtime.context()), ElementsAre(first.get()));
  SetFunctionCollection(runtime.context(), false);
  first(x);
  EXPECT_THAT(CollectedFunctions(runtime.context()), ElementsAre());
}

TEST(Debugging, LogsToTheStandardErrorWithoutListeners) {
  const Runtime runtime({.cpu_devices = 2});
  const Tensor x = Constant(1.0);
  SetPlacementLogging(runtime.context(), true);
  ::testing::internal::CaptureStderr();
  {
    const DeviceScope second("CPU:1");
    Abs(x);
  }
  SetPlacementLogging(runtime.context(), false);
  Abs(x);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "Executing op Abs in device "
            "/job:localhost/replica:0/task:0/device:CPU:1\n");
}

TEST(LogListenerTest, HearsWhileItLives) {
  const Runtime runtime;
  std::string heard;
  ::testing::internal::CaptureStderr();
  {
    const LogListener failing(
        [](std::string_view) { throw std::runtime_error("lost"); });
    const LogListener listener([&](std::string_view text) { heard += text; });
    Print("first");
  }
  const LogListener empty(nullptr);
  Print("second");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "second\n");
  EXPECT_EQ(heard, "first\n");
}

TEST(LogListenerTest, MayBeMadeWhileACallbackWaitsForThat) {
  const Runtime runtime;
  std::string heard;
  std::optional<LogListener> late;
  const LogListener early([&](std::string_view) {
    if (late) return;
    std::thread([&] {
      late.emplace([&](std::string_view text) { heard += text; });
    }).join();
  });
  Print("first");
  Print("second");
  EXPECT_EQ(heard, "second\n");
}

TEST(LogListenerTest, CallbacksMayLogOnSeveralThreads) {
  constexpr int kThreads = 4;
  constexpr int kCalls = 200;
  Runtime runtime;
  int echoes = 0;
  const auto echo = [&](std::string_view text) {
    if (text == "call\n") Print("echo");
    if (text == "echo\n") ++echoes;
  };
  const LogListener first(echo);
  const LogListener second(echo);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&] {
        const ContextScope scope(runtime.context());
        for (int call = 0; call < kCalls; ++call) Print("call");
      });
    }
  }
  // Each listener echoes, and hears both echoes.
  EXPECT_EQ(echoes, 4 * kThreads * kCalls);
}

}  // namespace
}  // namespace unified::monitoring
