#include "formats/array_text.h"

#include <cmath>
#include <string>

#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace unified {
namespace {

Tensor ParsedText(std::string_view text, DType dtype) {
  return Tensor(OrThrow(ParseArray(text, dtype)));
}

TEST(ArrayText, ReadsWhatJsonPythonAndNumPyPrint) {
  for (const char* text :
       {"[[1.0,-0.5],[1e3,4]]", " [[1., -.5,], [1000, +4],] ",
        "[[ 1.  -0.5]\r\n [1e+03 4.]]"}) {
    EXPECT_IDENTICAL(ParsedText(text, kFloat),
                     Constant({{1.0, -0.5}, {1000.0, 4.0}}));
  }
  EXPECT_IDENTICAL(ParsedText("[NaN, -inf]", kFloat),
                   Constant({NAN, -INFINITY}));
  EXPECT_IDENTICAL(ParsedText("[True, false, 1]", kBool),
                   Constant({true, false, true}));
  EXPECT_IDENTICAL(ParsedText("9007199254740993", kInt64),
                   Constant(9007199254740993));
  EXPECT_IDENTICAL(ParsedText("[[], []]", kInt32), Counting({2, 0}));
  EXPECT_IDENTICAL(ParsedText(R"(["a,]", 'b\'\n', c, ""])", kString),
                   Constant({"a,]", "b'\n", "c", ""}));
}

TEST(ArrayText, SaysWhatIsWrong) {
  for (const char* text : {"[[1],[2,3]]", "[1,[2]]", "[[1],2]", "[[],1]",
                           "[[],[[]]]", "[[[]],[]]"}) {
    EXPECT_FAILS(ParseArray(text, kFloat), kInvalidArgument,
                 "differ in length");
  }
  EXPECT_FAILS(ParseArray("", kFloat), kInvalidArgument, "empty");
  EXPECT_FAILS(ParseArray("[1", kFloat), kInvalidArgument, "']' is missing");
  EXPECT_FAILS(ParseArray("]", kFloat), kInvalidArgument, "'[' is missing");
  EXPECT_FAILS(ParseArray("[1,,2]", kFloat), kInvalidArgument,
               "element is missing");
  EXPECT_FAILS(ParseArray("[1;2]", kFloat), kInvalidArgument,
               "'1;2' is not a number");
  EXPECT_FAILS(ParseArray("300", kUInt8), kInvalidArgument, "300");
  EXPECT_FAILS(ParseArray("'a\\", kString), kInvalidArgument, "closing quote");
  EXPECT_FAILS(ParseArray(std::string(100000, '['), kFloat), kInvalidArgument,
               "axes");
}

}  // namespace
}  // namespace unified
