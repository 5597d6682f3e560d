#include <unistd.h>

#include <complex>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"
#include "unified_api/file_access.h"
#include "unified_api/ops/printing.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using T = const Tensor&;

auto Formatting(int64_t summarize = 3) {
  return [=](T x) { return StringFormat("<{}>", {x}, summarize); };
}

OP_CASE(StringFormat, WritesElementsAsTensorFlowDoes) {
  Given({Constant({1.0 / 3, 0.1, 1e10})}, Formatting())
      .Gives("<[0.333333343 0.1 1e+10]>");
  Given({Constant({true, false})}, Formatting()).Gives("<[1 0]>");
  Given({Constant(65, kInt8)}, Formatting()).Gives("<65>");
  Given({Constant("a\n")}, Formatting()).Gives(R"(<"a\n">)");
  Given({Constant(std::complex(1.5, -2.0))}, Formatting()).Gives("<(1.5,-2)>");
}

OP_CASE(StringFormat, LeavesOutTheMiddleOfLongAxes) {
  Given({Counting({3, 4})}, Formatting(1))
      .Gives("<[[0 ... 3]\n ...\n [8 ... 11]]>");
  Given({Counting({8})}, Formatting(-1)).Gives("<[0 1 2 3 4 5 6 7]>");
  Given({Counting({0})}, Formatting()).Gives("<[]>");
  Given({Constant(1)}, [](T x) {
    return StringFormat("{} {}", {x});
  }).Fails({"2 placeholders", "1 input"});
}

OP_CASE(PrintV2, AppendsToAFileInProgramOrder) {
  const std::string path =
      ::testing::TempDir() + "printed" + std::to_string(getpid());
  std::remove(path.c_str());
  // One mode reads the function back from a GraphDef.
  const FileAccessGrant grant(::testing::TempDir(),
                              FileAccessGrant::kReadWrite);
  Given({Constant(7)}, [&](T x) {
    Print("x is {}", {x}, {.stream = "file://" + path, .end = ", "});
    Print("done", {}, {.stream = "file://" + path});
  }).GivesAll({});
  std::string expected;
  const size_t runs = ModesFor(Needs::kNothing).size() * NumTestedDevices();
  for (size_t i = 0; i < runs; ++i) expected += "x is 7, done\n";
  std::ifstream file(path);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}), expected);
  Given({}, [&] {
    Print("", {}, {.stream = "file://" + path + ".missing/file"});
  }).Fails({"cannot append", ".missing"}, absl::StatusCode::kNotFound);
  Given({}, [] { Print("", {}, {.stream = "screen"}); }).Fails({"'screen'"});
  std::remove(path.c_str());
}

TEST(PrintV2, WritesOnEachCallAndNotWhileTracing) {
  const Runtime runtime;
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const Function f = Trace("f",
                           [](T x) {
                             Print("out {}", {x}, {.stream = "stdout"});
                             Print("err {}", {x});
                             Print("log", {}, {.stream = "log(info)"});
                           },
                           {{kInt32}});
  f(1);
  f(2);
  const std::string out = ::testing::internal::GetCapturedStdout();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "err 1\nlog\nerr 2\nlog\n");
  EXPECT_EQ(out, "out 1\nout 2\n");
}

}  // namespace
}  // namespace unified
