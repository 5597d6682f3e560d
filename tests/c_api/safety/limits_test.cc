// The limits, as a C program meets them.

#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "tests/c_api/client.h"
#include "tests/safety/greedy_graphs.h"

namespace unified::client {
namespace {

// Imports the graph, and gives its "y" for `x`. The status has the outcome.
std::string ResultOfGraph(const std::string& text, float x = 1) {
  const Owned<TF_Graph> graph(TF_NewGraph(), TF_DeleteGraph);
  const Owned<TF_ImportGraphDefOptions> import(TF_NewImportGraphDefOptions(),
                                               TF_DeleteImportGraphDefOptions);
  TF_GraphImportGraphDef(graph,
                         Own(TF_NewBufferFromString(text.data(), text.size())),
                         import, Status());
  if (TF_GetCode(Status()) != TF_OK) return "";
  const Owned<TF_SessionOptions> options(TF_NewSessionOptions(),
                                         TF_DeleteSessionOptions);
  const Owned<TF_Session> session(
      TF_NewSession(graph, options, Status()), [](TF_Session* ended) {
        const Owned<TF_Status> ignored(TF_NewStatus(), TF_DeleteStatus);
        TF_DeleteSession(ended, ignored);
      });
  const TF_Output input = {TF_GraphOperationByName(graph, "x"), 0};
  const TF_Output output = {TF_GraphOperationByName(graph, "y"), 0};
  const Owned<TF_Tensor> value = Floats({}, {x});
  TF_Tensor* const fed = value;
  TF_Tensor* result = nullptr;
  TF_SessionRun(session, nullptr, &input, &fed, input.oper == nullptr ? 0 : 1,
                &output, &result, 1, nullptr, 0, nullptr, Status());
  return Show(Own(result));
}

TEST(CLimitsTest, GreedyGraphsAreRefused) {
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED,
                 "tensor_bytes=", ResultOfGraph(greedy::TerabyteConstant()));
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED,
                 "call_depth=", ResultOfGraph(greedy::EndlessRecursion()));
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED,
                 "nodes=", ResultOfGraph(greedy::Doubling(40)));
  EXPECT_C_FAILS(TF_RESOURCE_EXHAUSTED,
                 "nodes=", ResultOfGraph(greedy::Doubling(40, true)));
}

TEST(CLimitsTest, RecursionThatEndsRuns) {
  for (const bool is_direct : {false, true}) {
    EXPECT_EQ(ResultOfGraph(greedy::Triangle(is_direct, true), 4), "f32[] 10")
        << TF_Message(Status());
  }
}

TEST(CLimitsTest, TheEnvironmentSetsThoseOfNewSessions) {
  // The limits outside of sessions are read once, which must be before this.
  ResultOfGraph(greedy::EndlessLoop(), 0);
  setenv("UNIFIED_LIMITS", "run_time=50ms", 1);
  EXPECT_C_FAILS(TF_DEADLINE_EXCEEDED, "run_time=50ms",
                 ResultOfGraph(greedy::EndlessLoop()));
  unsetenv("UNIFIED_LIMITS");
}

TEST(CLimitsTest, AGraphOverTwoGigabytesIsNotExported) {
  constexpr int kCount = 1 << 20;
  std::vector<int32_t> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Owned<TF_Graph> body(TF_NewGraph(), TF_DeleteGraph);
  TF_OperationDescription* constant = TF_NewOperation(body, "Const", "c");
  TF_SetAttrType(constant, "dtype", TF_INT32);
  TF_SetAttrTensor(constant, "value", Ints({kCount}, numbers), Status());
  const TF_Output output = {TF_FinishOperation(constant, Status()), 0};
  // The functions share the constant, and each writes it.
  const Owned<TF_Graph> graph(TF_NewGraph(), TF_DeleteGraph);
  for (int i = 0; i < 520; ++i) {
    const Owned<TF_Function> function = Own(TF_GraphToFunction(
        body, ("f" + std::to_string(i)).c_str(), 0, -1, nullptr, 0, nullptr, 1,
        &output, nullptr, nullptr, nullptr, Status()));
    EXPECT_C_OK(TF_GraphCopyFunction(graph, function, nullptr, Status()));
  }
  EXPECT_C_INVALID("at most 2 GB",
                   TF_GraphToGraphDef(graph, Own(TF_NewBuffer()), Status()));
}

}  // namespace
}  // namespace unified::client
