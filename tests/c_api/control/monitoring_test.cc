// Metrics, debug information and the log.

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "tensorflow/c/eager/c_api_experimental.h"
#include "tests/c_api/client.h"
#include "unified/proto/config.pb.h"
#include "unified/proto/run_metadata.pb.h"
#include "unified_api/c_monitoring.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// What `fill` writes into a new buffer.
template <typename Fill>
std::string Filled(Fill fill) {
  const auto buffer = Own(TF_NewBuffer());
  fill(buffer.get());
  return BytesOf(buffer);
}

std::string Dump() {
  return Filled([](TF_Buffer* buffer) {
    EXPECT_C_OK(TFU_MonitoringToPrometheusText(buffer, Status()));
  });
}

// Makes a metric "m" whose labels have themselves as values, lets `use` work on
// that cell, and expects `line` in the dump for as long as the metric lives.
#define EXPECT_METRIC(Type, use, line, ...)                              \
  do {                                                                   \
    auto* metric =                                                       \
        NewMetric(TFE_MonitoringNew##Type __VA_OPT__(, ) __VA_ARGS__);   \
    use(TFE_MonitoringGetCell##Type(metric __VA_OPT__(, ) __VA_ARGS__)); \
    EXPECT_THAT(Dump(), HasSubstr("\n" line "\n"));                      \
    TFE_MonitoringDelete##Type(metric);                                  \
    EXPECT_THAT(Dump(), Not(HasSubstr("# HELP m ")));                    \
  } while (false)

template <typename New, typename... Labels>
auto* NewMetric(New make, Labels... labels) {
  if constexpr (requires { make("", Status(), "", labels...); }) {
    return make("m", Status(), "Help.", labels...);
  } else {
    const Owned<TFE_MonitoringBuckets> buckets(
        TFE_MonitoringNewExponentialBuckets(1, 2, 4),
        TFE_MonitoringDeleteBuckets);
    return make("m", buckets, Status(), "Help.", labels...);
  }
}

TEST(CMonitoring, Counts) {
  const auto use = [](TFE_MonitoringCounterCell* cell) {
    for (const int amount : {2, -1, 3})
      TFE_MonitoringCounterCellIncrementBy(cell, amount);
    EXPECT_EQ(TFE_MonitoringCounterCellValue(cell), 5);
  };
  EXPECT_METRIC(Counter0, use, "m 5");
  EXPECT_METRIC(Counter1, use, R"(m{a="a"} 5)", "a");
  EXPECT_METRIC(Counter2, use, R"(m{a="a",b="b"} 5)", "a", "b");
}

TEST(CMonitoring, KeepsNumbersAndTruthValues) {
  const auto number = [](TFE_MonitoringIntGaugeCell* cell) {
    TFE_MonitoringIntGaugeCellSet(cell, -4);
    EXPECT_EQ(TFE_MonitoringIntGaugeCellValue(cell), -4);
  };
  EXPECT_METRIC(IntGauge0, number, "m -4");
  EXPECT_METRIC(IntGauge1, number, R"(m{a="a"} -4)", "a");
  EXPECT_METRIC(IntGauge2, number, R"(m{a="a",b="b"} -4)", "a", "b");
  const auto truth = [](TFE_MonitoringBoolGaugeCell* cell) {
    EXPECT_FALSE(TFE_MonitoringBoolGaugeCellValue(cell));
    TFE_MonitoringBoolGaugeCellSet(cell, true);
    EXPECT_TRUE(TFE_MonitoringBoolGaugeCellValue(cell));
  };
  EXPECT_METRIC(BoolGauge0, truth, "m 1");
  EXPECT_METRIC(BoolGauge1, truth, R"(m{a="a"} 1)", "a");
  EXPECT_METRIC(BoolGauge2, truth, R"(m{a="a",b="b"} 1)", "a", "b");
}

TEST(CMonitoring, KeepsTexts) {
  const auto use = [](TFE_MonitoringStringGaugeCell* cell) {
    TFE_MonitoringStringGaugeCellSet(cell, "v");
    EXPECT_EQ(Filled([&](TF_Buffer* buffer) {
                TFE_MonitoringStringGaugeCellValue(cell, buffer);
              }),
              "v");
  };
  EXPECT_METRIC(StringGauge0, use, R"(m{value="v"} 1)");
  EXPECT_METRIC(StringGauge1, use, R"(m{a="a",value="v"} 1)", "a");
  EXPECT_METRIC(StringGauge2, use, R"(m{a="a",b="b",value="v"} 1)", "a", "b");
  EXPECT_METRIC(StringGauge3, use, R"(m{a="a",b="b",c="c",value="v"} 1)", "a",
                "b", "c");
  EXPECT_METRIC(StringGauge4, use, R"(m{a="a",b="b",c="c",d="d",value="v"} 1)",
                "a", "b", "c", "d");
}

TEST(CMonitoring, WritesTheHistogramThatTensorFlowWrites) {
  const auto use = [](TFE_MonitoringSamplerCell* cell) {
    for (const double sample : {1, 2, 100, -3})
      TFE_MonitoringSamplerCellAdd(cell, sample);
    proto::HistogramProto histogram;
    EXPECT_TRUE(histogram.ParseFromString(Filled([&](TF_Buffer* buffer) {
      TFE_MonitoringSamplerCellValue(cell, buffer);
    })));
    EXPECT_THAT((std::vector{histogram.min(), histogram.max(), histogram.num(),
                             histogram.sum(), histogram.sum_squares()}),
                ElementsAre(-3, 100, 4, 100, 10014));
    EXPECT_THAT(histogram.bucket_limit(),
                ElementsAre(1, 2, 4, 8, std::numeric_limits<double>::max()));
    EXPECT_THAT(histogram.bucket(), ElementsAre(1, 1, 1, 0, 1));
  };
  EXPECT_METRIC(Sampler0, use, R"(m_bucket{le="1"} 2)");
  EXPECT_METRIC(Sampler1, use, R"(m_sum{a="a"} 100)", "a");
  EXPECT_METRIC(Sampler2, use, R"(m_count{a="a",b="b"} 4)", "a", "b");
}

TEST(CMonitoring, RefusesMisuse) {
  EXPECT_C_INVALID("label",
                   TFE_MonitoringNewCounter1("m", Status(), "", nullptr));
  EXPECT_C_INVALID("name", TFE_MonitoringNewCounter0(nullptr, Status(), ""));
  const Owned<TFE_MonitoringBuckets> shrinking(
      TFE_MonitoringNewExponentialBuckets(1, 0.5, 4),
      TFE_MonitoringDeleteBuckets);
  EXPECT_C_INVALID("increasing",
                   TFE_MonitoringNewSampler0("m", shrinking, Status(), ""));
  EXPECT_EQ(TFE_MonitoringGetCellCounter0(nullptr), nullptr);
  TFE_MonitoringCounterCellIncrementBy(nullptr, 1);
  EXPECT_EQ(TFE_MonitoringCounterCellValue(nullptr), 0);
}

TEST(CDebugInfo, GivesATensorsLayout) {
  const auto handle = HandleOf(Floats({1, 2}, {3, 4}));
  const Owned<TFE_TensorDebugInfo> info(
      TFE_TensorHandleTensorDebugInfo(handle, Status()),
      TFE_DeleteTensorDebugInfo);
  EXPECT_EQ(TFE_TensorDebugInfoOnDeviceNumDims(info), 2);
  EXPECT_EQ(TFE_TensorDebugInfoOnDeviceDim(info, 1), 2);
  EXPECT_EQ(TFE_TensorDebugInfoOnDeviceDim(info, 2), -1);
  EXPECT_C_INVALID("handle",
                   TFE_TensorHandleTensorDebugInfo(nullptr, Status()));
}

// A context whose function "outer" calls a Neg and takes the Abs of that.
class CRunMetadata : public ::testing::Test {
 protected:
  CRunMetadata() {
    TF_ExecutionContext* trace = TF_CreateFunction("outer", Status());
    const auto call = Own(TF_NewAbstractOp(trace));
    TFU_OpSetCallee(call, TraceUnary("inner", "Neg"), Status());
    const auto abs = NewOp(trace, "Abs");
    EXPECT_C_OK(TFU_OpSetLocation(abs, "model.c", 12, Status()));
    const auto result = Execute(abs, {Execute(call, {AddParameter(trace)})});
    TF_ExecutionContextRegisterFunction(eager_, Finalize(trace, result),
                                        Status());
  }

  void Call() const {
    Execute(NewOp(context_, "outer", {HandleOf(Floats({}, {2}))}));
  }

  proto::RunMetadata Export() const {
    proto::RunMetadata metadata;
    EXPECT_TRUE(metadata.ParseFromString(Filled([&](TF_Buffer* buffer) {
      EXPECT_C_OK(TFE_ContextExportRunMetadata(context_, buffer, Status()));
    })));
    return metadata;
  }

  const Owned<TF_ExecutionContext> eager_ =
      Own(TF_NewEagerExecutionContext(nullptr, Status()));
  TFE_Context* const context_ =
      TF_ExecutionContextGetTFEContext(eager_, Status());
};

bool HasOp(const proto::GraphDef& graph, const std::string& op) {
  return std::ranges::count(graph.node(), op, &proto::NodeDef::op) > 0;
}

TEST_F(CRunMetadata, HoldsTheGraphsOfTheFunctionsThatRan) {
  for (const auto& [enable, disable] :
       {std::make_pair(TFE_ContextEnableRunMetadata,
                       TFE_ContextDisableRunMetadata),
        std::make_pair(TFE_ContextEnableGraphCollection,
                       TFE_ContextDisableGraphCollection)}) {
    enable(context_);
    Call();
    Call();
    EXPECT_EQ(Filled([&](TF_Buffer* buffer) {
                TFE_GetExecutedOpNames(context_, buffer, Status());
              }),
              "Abs,Neg");
    const proto::RunMetadata metadata = Export();
    ASSERT_EQ(metadata.function_graphs_size(), 1);
    EXPECT_FALSE(
        HasOp(metadata.function_graphs(0).pre_optimization_graph(), "Neg"));
    EXPECT_TRUE(
        HasOp(metadata.function_graphs(0).post_optimization_graph(), "Neg"));
    EXPECT_TRUE(HasOp(metadata.partition_graphs(0), "Abs"));
    EXPECT_EQ(Export().function_graphs_size(), 0);
    disable(context_);
    Call();
    EXPECT_EQ(Export().function_graphs_size(), 0);
  }
}

TEST_F(CRunMetadata, SaysWhereNodesWereTraced) {
  proto::GraphDebugInfo info;
  EXPECT_TRUE(info.ParseFromString(Filled([&](TF_Buffer* buffer) {
    EXPECT_C_FAILS(
        TF_NOT_FOUND, "'absent'",
        TFE_ContextGetGraphDebugInfo(context_, "absent", buffer, Status()));
    EXPECT_C_OK(
        TFE_ContextGetGraphDebugInfo(context_, "outer", buffer, Status()));
  })));
  EXPECT_THAT(info.files(), ElementsAre("model.c"));
  ASSERT_EQ(info.name_to_trace_id_size(), 1);
  EXPECT_EQ(info.name_to_trace_id(0).key(), "Abs");
  EXPECT_EQ(info.name_to_trace_id(0).value(), info.traces_by_id(0).key());
  EXPECT_EQ(info.traces_by_id(0).value().frame_id(0),
            info.frames_by_id(0).key());
  EXPECT_EQ(info.frames_by_id(0).value().line(), 12);
}

// What has been logged since the last call.
std::string TakeLog() {
  static auto* const log = [] {
    static std::string text;
    TF_RegisterLogListener([](const char* more) { text += more; });
    return &text;
  }();
  return std::exchange(*log, "");
}

TEST(CLog, ReachesListeners) {
  TakeLog();
  proto::ConfigProto config;
  config.set_log_device_placement(true);
  const std::string bytes = config.SerializeAsString();
  const auto options = Own(TFE_NewContextOptions());
  TFE_ContextOptionsSetConfig(options, bytes.data(), bytes.size(), Status());
  const auto context = Own(TFE_NewContext(options, Status()));
  const auto x = HandleOf(Floats({}, {2}));
  Execute(NewOp(context, "Neg", {x}));
  EXPECT_EQ(TakeLog(),
            "Executing op Neg in device "
            "/job:localhost/replica:0/task:0/device:CPU:0\n");

  EXPECT_C_OK(TFE_ContextSetLogDevicePlacement(context, 0, Status()));
  const auto text =
      Execute(NewOp(context, "AsString", {HandleOf(Ints({}, {42}))}));
  EXPECT_THAT(TakeLog(), IsEmpty());
  int count = 0;
  TFE_Execute(NewOp(context, "PrintV2", {text}), nullptr, &count, Status());
  EXPECT_EQ(TakeLog(), "42\n");
}

}  // namespace
}  // namespace unified::client
