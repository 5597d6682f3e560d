#include <array>
#include <string>
#include <thread>
#include <vector>

#include "tests/c_api/graph_fixture.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;

// square = (a + b)^2
class SessionTest : public GraphTest {
 protected:
  const char* SetUpPartialRun(const std::vector<TF_Output>& fetches,
                              const std::vector<TF_Operation*>& targets = {}) {
    const char* handle = nullptr;
    TF_SessionPRunSetup(session, std::array{a, b}.data(), 2, fetches.data(),
                        static_cast<int>(fetches.size()), targets.data(),
                        static_cast<int>(targets.size()), &handle, status);
    return Keep(handle, TF_DeletePRunHandle);
  }

  const TF_Output a = Input("a", {1});
  const TF_Output b = Input("b", {1});
  const TF_Output sum = Op("AddV2", "sum", {a, b});
  const TF_Output square = Op("Mul", "square", {sum, sum});
  const Feed a_is_1 = {a, Floats({1})};
  const Feed b_is_2 = {b, Floats({2})};
  TF_Session* const session = NewSession();
};

TEST_F(SessionTest, FetchesComeInTheOrderAskedFor) {
  const auto values = Run(session, {b_is_2, a_is_1}, {square, sum, square});
  ASSERT_TRUE(StatusIs(TF_OK));
  EXPECT_THAT(FloatsIn(values[0]), ElementsAre(9));
  EXPECT_THAT(FloatsIn(values[1]), ElementsAre(3));
  EXPECT_THAT(FloatsIn(values[2]), ElementsAre(9));
}

// TensorFlow refuses this.
TEST_F(SessionTest, AFeedCanBeFetched) {
  EXPECT_THAT(Fetch(a, {a_is_1}, session), ElementsAre(1));
}

TEST_F(SessionTest, AnyTensorCanBeFedWithAnyShape) {
  EXPECT_THAT(Fetch(square, {{sum, Floats({4, 5})}}, session),
              ElementsAre(16, 25));
  const TF_Output c = Const("c", Floats({1}));
  const TF_Output negated = Op("Neg", "negated", {c});
  EXPECT_THAT(Fetch(negated, {}, session), ElementsAre(-1));
  EXPECT_THAT(Fetch(negated, {{c, Floats({7})}}, session), ElementsAre(-7));
}

TEST_F(SessionTest, AFeedMayBeRefilledBetweenRuns) {
  EXPECT_THAT(Fetch(square, {a_is_1, b_is_2}, session), ElementsAre(9));
  *static_cast<float*>(TF_TensorData(a_is_1.value)) = 3;
  EXPECT_THAT(Fetch(square, {a_is_1, b_is_2}, session), ElementsAre(25));
  EXPECT_THAT(FloatsIn(b_is_2.value), ElementsAre(2));
}

TEST_F(SessionTest, TargetsRunWithWhatTheyWaitFor) {
  TF_OperationDescription* description = Describe("NoOp", "done");
  TF_AddControlInput(description, a.oper);
  TF_Operation* done = Finish(description).oper;
  EXPECT_C_OK(Run(session, {a_is_1}, {}, {done}));
  EXPECT_C_INVALID("'a'", Run(session, {}, {}, {done}));
}

TEST_F(SessionTest, AFailedRunGivesNoTensors) {
  EXPECT_C_INVALID("'b'", EXPECT_THAT(Run(session, {a_is_1}, {a, sum}),
                                      ElementsAre(nullptr, nullptr)));
  EXPECT_C_INVALID("'b' is float32",
                   Run(session, {a_is_1, {b, Int(2)}}, {sum}));
  EXPECT_C_INVALID("'a'", Run(session, {a_is_1, a_is_1}, {a}));
  EXPECT_C_INVALID("fetch", Run(session, {a_is_1}, {}));
  EXPECT_C_INVALID(
      "'sum'",
      Run(session, {{a, Floats({1, 2})}, {b, Floats({1, 2, 3})}}, {sum}));
  EXPECT_THAT(Fetch(sum, {a_is_1, b_is_2}, session), ElementsAre(3));
}

TEST_F(SessionTest, StringsGoInAndOut) {
  TF_OperationDescription* description = Describe("Placeholder", "text");
  TF_SetAttrType(description, "dtype", TF_STRING);
  const TF_Output text = Finish(description);
  const std::string words(100, 'w');
  const auto results = Run(session, {{text, Strings({words, "x"})}},
                           {Op("Identity", "same", {text})});
  EXPECT_EQ(Show(results[0]), "str[2] " + words + " x");
}

TEST_F(SessionTest, ASessionKeepsItsGraphAlive) {
  graph = TF_NewGraph();
  const TF_Output c = Const("c", Floats({6}));
  TF_Session* heir = NewSession();
  TF_DeleteGraph(graph);
  EXPECT_THAT(Fetch(c, {}, heir), ElementsAre(6));
}

TEST_F(SessionTest, AClosedSessionRefusesToRun) {
  EXPECT_C_OK(TF_CloseSession(session, status));
  EXPECT_C_FAILS(TF_CANCELLED, "closed", Run(session, {a_is_1}, {a}));
  EXPECT_C_OK(TF_CloseSession(session, status));
  EXPECT_C_OK(TF_DeleteSession(nullptr, status));
}

TEST_F(SessionTest, Options) {
  TF_SessionOptions* options = NewSessionOptions();
  const std::string one_thread = Field(2, 1) + Field(5, 1);
  EXPECT_C_INVALID("", TF_SetConfig(options, "\xff", 1, status));
  EXPECT_C_OK(
      TF_SetConfig(options, one_thread.data(), one_thread.size(), status));
  TF_SetTarget(options, "");
  EXPECT_THAT(Fetch(sum, {a_is_1, b_is_2}, NewSession(options)),
              ElementsAre(3));
  TF_SetTarget(options, "elsewhere");
  EXPECT_C_FAILS(TF_NOT_FOUND, "target",
                 EXPECT_EQ(NewSession(options), nullptr));

  const TF_DeviceList* devices =
      Keep(TF_SessionListDevices(session, status), TF_DeleteDeviceList);
  EXPECT_STREQ(TF_DeviceListType(devices, 0, status), "CPU");
}

TEST_F(SessionTest, TheThreadCountOfTheConfigIsHonoured) {
  constexpr int64_t kSize = 512;
  const TF_Output x = Input("x");
  const TF_Output product = Op("MatMul", "product", {x, x});
  TF_Tensor* zeros = Floats(std::vector<float>(kSize * kSize), {kSize, kSize});
  const auto threads_added_by = [&](int intra_op_threads) {
    TF_SessionOptions* options = NewSessionOptions();
    const std::string config = Field(2, intra_op_threads);
    TF_SetConfig(options, config.data(), config.size(), status);
    const int before = CountThreads();
    Fetch(product, {{x, zeros}}, NewSession(options));
    return CountThreads() - before;
  };
  EXPECT_LE(threads_added_by(1), 0);
  threads_added_by(2);  // A sanitizer may start a thread with the first one.
  EXPECT_EQ(threads_added_by(3), 2);
}

TEST_F(SessionTest, RunOptionsAndMetadata) {
  const TF_Operation* target = Op("NoOp", "target").oper;
  const auto run = [&](const TF_Buffer* options, TF_Buffer* metadata) {
    TF_SessionRun(session, options, nullptr, nullptr, 0, nullptr, nullptr, 0,
                  &target, 1, metadata, status);
  };
  const TF_Buffer* full_trace = Keep(TF_CreateRunOptions(1), TF_DeleteBuffer);
  EXPECT_EQ(BytesOf(full_trace), Field(1, 3));
  EXPECT_C_OK(run(full_trace, NewBuffer()));
  EXPECT_C_INVALID("RunOptions", run(NewBuffer("\xff"), nullptr));
  EXPECT_C_INVALID("run_metadata", run(nullptr, NewBuffer("full")));
}

TEST_F(SessionTest, ThreadsRunWhileTheGraphGrows) {
  const auto work = [&](TF_Tensor* value, int thread) {
    const float given = FloatsIn(value)[0];
    for (int i = 0; i < 40; ++i) {
      const std::string name = std::to_string(thread * 100 + i);
      const TF_Output negated = {
          TF_FinishOperation(Describe("Neg", name.c_str(), {sum}), Status()),
          0};
      for (const auto& [fetch, wanted] :
           {std::pair(negated, -given), {square, given * given}}) {
        TF_Tensor* result = nullptr;
        TF_SessionRun(session, nullptr, &sum, &value, 1, &fetch, &result, 1,
                      nullptr, 0, nullptr, Status());
        EXPECT_THAT(FloatsIn(result), ElementsAre(wanted))
            << TF_Message(Status());
        TF_DeleteTensor(result);
      }
    }
  };
  std::array<std::jthread, 4> threads;
  for (int i = 0; i < 4; ++i) {
    threads[i] = std::jthread(work, Floats({static_cast<float>(i + 2)}), i);
  }
}

TEST_F(SessionTest, APartialRunKeepsItsFeeds) {
  const TF_Output negated = Op("Neg", "negated", {a});
  const TF_Output total = Op("AddV2", "total", {negated, square});
  const char* handle = SetUpPartialRun({negated, total});
  ASSERT_TRUE(StatusIs(TF_OK));

  EXPECT_THAT(FloatsIn(Run(session, {a_is_1}, {negated}, {}, handle)[0]),
              ElementsAre(-1));
  EXPECT_C_INVALID("'b'", Run(session, {}, {total}, {}, handle));
  EXPECT_C_INVALID("'a'", Run(session, {a_is_1}, {}, {}, handle));
  EXPECT_C_INVALID("sum", Run(session, {b_is_2}, {sum}, {}, handle));
  const std::string copy = handle;
  EXPECT_THAT(FloatsIn(Run(session, {b_is_2}, {total}, {}, copy.c_str())[0]),
              ElementsAre(8));
  EXPECT_C_INVALID("handle", Run(session, {}, {total}, {}, handle));
}

TEST_F(SessionTest, APartialRunRunsTargets) {
  const char* handle = SetUpPartialRun({}, {sum.oper});
  EXPECT_C_OK(Run(session, {a_is_1, b_is_2}, {}, {sum.oper}, handle));
  EXPECT_C_INVALID("", EXPECT_EQ(SetUpPartialRun({}), nullptr));
}

// TensorFlow leaves these undefined.
using SessionMisuseTest = SessionTest;

TEST_F(SessionMisuseTest, NullsGiveAStatus) {
  EXPECT_C_INVALID("session", Run(nullptr, {}, {a}));
  EXPECT_C_INVALID("tensor", Run(session, {{a, nullptr}}, {a}));
  EXPECT_C_INVALID("null", Run(session, {}, {}, {nullptr}));
  EXPECT_C_INVALID("output_values",
                   TF_SessionRun(session, nullptr, nullptr, nullptr, 0, &a,
                                 nullptr, 1, nullptr, 0, nullptr, status));
  EXPECT_C_INVALID("graph",
                   TF_NewSession(nullptr, NewSessionOptions(), status));
  EXPECT_C_INVALID("", TF_CloseSession(nullptr, status));
}

}  // namespace
}  // namespace unified::client
