#include <string>
#include <string_view>

#include "tests/safety/greedy_graphs.h"
#include "tests/tools/tool_fixture.h"

namespace unified {
namespace {

TEST_F(Tool, EachLimitHasAFlag) {
  scratch.Write("sum.pbtxt", greedy::RepeatedConstants(1 << 20, 2));
  scratch.Write("nested.pbtxt", greedy::NestedBranches(5));
  scratch.Write("loop.pbtxt", greedy::EndlessLoop());
  EXPECT_THAT(Complains("run nested.pbtxt -i x=[[1]] --max-rank 1"),
              HasSubstr("rank=1"));
  EXPECT_THAT(Complains("run sum.pbtxt --max-tensor-bytes 1M"),
              HasSubstr("tensor_bytes=1048576"));
  EXPECT_THAT(Complains("bench sum.pbtxt --max-memory-bytes 5M"),
              HasSubstr("memory_bytes=5242880"));
  EXPECT_THAT(Complains("inspect sum.pbtxt --max-nodes 2"),
              HasSubstr("nodes=2"));
  EXPECT_THAT(Complains("check nested.pbtxt --max-nesting 4"),
              HasSubstr("nesting=4"));
  EXPECT_THAT(
      Complains("export nested.pbtxt --inline -o n.pb --max-call-depth 3"),
      HasSubstr("call_depth=3"));
  EXPECT_THAT(Complains("run loop.pbtxt -i x=1 --max-run-time 50ms"),
              HasSubstr("run_time=50ms"));
  EXPECT_THAT(Complains("run m.pb --max-nodes many", 2),
              AllOf(HasSubstr("--max-nodes"), HasSubstr("'many'")));
}

TEST_F(Tool, InspectsWhatItWouldNotRun) {
  scratch.Write("huge.pbtxt", greedy::TerabyteConstant());
  scratch.Write("large.pbtxt", greedy::RepeatedConstants(475'000'000));
  scratch.Write("doubling.pbtxt", greedy::Doubling(40));
  scratch.Write("endless.pbtxt", greedy::EndlessRecursion());
  EXPECT_THAT(Complains("inspect huge.pbtxt"), HasSubstr("tensor_bytes="));
  EXPECT_THAT(Prints("inspect large.pbtxt --max-memory-bytes 10M"),
              HasSubstr("float32[475000000]"));
  EXPECT_THAT(Prints("inspect doubling.pbtxt"), HasSubstr("f40"));
  EXPECT_THAT(Prints("inspect endless.pbtxt"), Not(HasSubstr("Unsupported")));
  EXPECT_THAT(Complains("run doubling.pbtxt -i x=1"), HasSubstr("--max-nodes"));
  EXPECT_THAT(Complains("run endless.pbtxt -i x=1"), HasSubstr("call_depth="));
}

TEST_F(Tool, RunsRecursionThatEnds) {
  scratch.Write("sum.pbtxt", greedy::Triangle(true, true));
  EXPECT_EQ(Prints("run sum.pbtxt -i x=4"), "y: float32[] 10\n");
  // It runs one node at a time, for which it must unfold all calls.
  EXPECT_THAT(Complains("check sum.pbtxt -i x=4"), HasSubstr("calls itself"));
}

TEST_F(Tool, RunsAFunctionThatIsPickedFromACycle) {
  constexpr std::string_view kTen = "r: float32[] 10\n";
  for (const bool starts_with_branch : {false, true}) {
    scratch.Write("sum.pbtxt", greedy::Triangle(true, starts_with_branch));
    EXPECT_EQ(Prints("run sum.pbtxt -f sum -i x=4"), kTen);
    for (const std::string how : {"", "--inline ", "--freeze "}) {
      for (const std::string path : {"picked.pb", "picked/"}) {
        Prints("export sum.pbtxt -f sum " + how + "-o " + path);
        EXPECT_EQ(Prints("run " + path + " -i x=4"), kTen) << how << path;
      }
    }
  }
}

}  // namespace
}  // namespace unified
