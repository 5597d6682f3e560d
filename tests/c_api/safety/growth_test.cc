// Large graphs that are built through the C API need no deep stack.

#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tensorflow/c/c_api.h"
#include "tests/c_api/client.h"
#include "tests/safety/small_stack.h"

namespace unified::client {
namespace {

// A graph that starts from the scalar "x".
class GrowingGraph {
 public:
  GrowingGraph() {
    TF_OperationDescription* description =
        TF_NewOperation(graph_, "Placeholder", "x");
    TF_SetAttrType(description, "dtype", TF_FLOAT);
    TF_SetAttrShape(description, "shape", nullptr, 0);
    x_ = Finish(description);
  }

  TF_Graph* get() const { return graph_; }
  TF_Output x() const { return x_; }

  TF_Output Add(const std::string& op, const std::vector<TF_Output>& inputs) {
    const std::string name = "n" + std::to_string(count_++);
    TF_OperationDescription* description =
        TF_NewOperation(graph_, op.c_str(), name.c_str());
    for (const TF_Output input : inputs) TF_AddInput(description, input);
    return Finish(description);
  }

  Owned<TF_Function> ToFunction(const std::string& name, TF_Output y) const {
    auto function =
        Own(TF_GraphToFunction(graph_, name.c_str(), 0, -1, nullptr, 1, &x_, 1,
                               &y, nullptr, nullptr, nullptr, Status()));
    EXPECT_TRUE(StatusIs(TF_OK));
    return function;
  }

  // Imports `source` under names of its own, and gives the copy of `y`, which
  // is computed from this graph's "x".
  TF_Output Import(const GrowingGraph& source, TF_Output y) {
    const auto bytes = Own(TF_NewBuffer());
    TF_GraphToGraphDef(source.get(), bytes, Status());
    const Owned<TF_ImportGraphDefOptions> options(
        TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions);
    TF_ImportGraphDefOptionsSetUniquifyNames(options, 1);
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, x_);
    TF_ImportGraphDefOptionsAddReturnOutput(options, TF_OperationName(y.oper),
                                            0);
    TF_Output copy = {};
    TF_GraphImportGraphDefWithReturnOutputs(graph_, bytes, options, &copy, 1,
                                            Status());
    EXPECT_TRUE(StatusIs(TF_OK));
    return copy;
  }

  TF_Output Gradient(TF_Output y) {
    TF_Output gradient = {};
    TF_AddGradients(graph_, &y, 1, &x_, 1, nullptr, Status(), &gradient);
    EXPECT_TRUE(StatusIs(TF_OK));
    return gradient;
  }

  float AtOne(TF_Output y) const {
    const Owned<TF_SessionOptions> options(TF_NewSessionOptions(),
                                           TF_DeleteSessionOptions);
    TF_Session* session = TF_NewSession(graph_, options, Status());
    const auto one = Floats({}, {1});
    TF_Tensor* feed = one;
    TF_Tensor* result = nullptr;
    TF_SessionRun(session, nullptr, &x_, &feed, 1, &y, &result, 1, nullptr, 0,
                  nullptr, Status());
    EXPECT_TRUE(StatusIs(TF_OK));
    TF_DeleteSession(session, Status());
    if (result == nullptr) return 0;
    return *static_cast<float*>(TF_TensorData(Own(result)));
  }

 private:
  static TF_Output Finish(TF_OperationDescription* description) {
    TF_Operation* operation = TF_FinishOperation(description, Status());
    EXPECT_TRUE(StatusIs(TF_OK));
    return {operation, 0};
  }

  Owned<TF_Graph> graph_{TF_NewGraph(), TF_DeleteGraph};
  TF_Output x_ = {};
  int count_ = 0;
};

// These give `size` times x.

TF_Output BuildChain(GrowingGraph& graph, int size) {
  TF_Output y = graph.x();
  for (int i = 1; i < size; ++i) y = graph.Add("AddV2", {y, graph.x()});
  return y;
}

TF_Output BuildWideSum(GrowingGraph& graph, int size) {
  return graph.Add("AddN", std::vector<TF_Output>(size, graph.x()));
}

TF_Output BuildNestedCalls(GrowingGraph& graph, int size) {
  const GrowingGraph innermost;
  Owned<TF_Function> inner = innermost.ToFunction("f0", innermost.x());
  const auto call_in = [&](GrowingGraph& caller) {
    TF_GraphCopyFunction(caller.get(), inner, nullptr, Status());
    return caller.Add(TF_FunctionName(inner), {caller.x()});
  };
  for (int i = 1; i < size; ++i) {
    GrowingGraph level;
    inner = level.ToFunction("f" + std::to_string(i),
                             level.Add("AddV2", {call_in(level), level.x()}));
  }
  return call_in(graph);
}

void CheckGrowth(TF_Output (*build)(GrowingGraph&, int), int size) {
  RunOnSmallStack([&] {
    GrowingGraph graph;
    const TF_Output y = build(graph, size);
    EXPECT_NE(graph.ToFunction("whole", y).get(), nullptr);
    // The second import meets its own names and functions.
    GrowingGraph copy;
    copy.Import(graph, y);
    const TF_Output imported = copy.Import(graph, y);
    EXPECT_EQ(copy.AtOne(imported), size);
    EXPECT_EQ(copy.AtOne(copy.Gradient(imported)), size);
  });
}

TEST(GraphGrowth, Chain) { CheckGrowth(BuildChain, 2500); }
TEST(GraphGrowth, WideNode) { CheckGrowth(BuildWideSum, 200); }
TEST(GraphGrowth, NestedCalls) { CheckGrowth(BuildNestedCalls, 400); }

// `scripts/test --full` runs these three.
TEST(GraphGrowth, DISABLED_LongChain) { CheckGrowth(BuildChain, 1'000'000); }
TEST(GraphGrowth, DISABLED_LongWideNode) { CheckGrowth(BuildWideSum, 100'000); }
TEST(GraphGrowth, DISABLED_LongNestedCalls) {
  CheckGrowth(BuildNestedCalls, 10'000);
}

TEST(GraphGrowth, ANameMayHaveManyScopes) {
  std::string name = "a";
  for (int i = 0; i < 200'000; ++i) name += "/a";
  const GrowingGraph source;
  TF_OperationDescription* description =
      TF_NewOperation(source.get(), "Identity", name.c_str());
  TF_AddInput(description, source.x());
  const TF_Output y = {TF_FinishOperation(description, Status()), 0};
  GrowingGraph graph;
  graph.Import(source, y);
  EXPECT_TRUE(TF_OperationName(graph.Import(source, y).oper) == name + "_1");
}

}  // namespace
}  // namespace unified::client
