// Runs the built tool as a user would.

#ifndef UNIFIED_API_TESTS_TOOLS_TOOL_FIXTURE_H_
#define UNIFIED_API_TESTS_TOOLS_TOOL_FIXTURE_H_

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Its folder has models.so, the graph m.pb, and the inputs x.npy and n.npy.
class Tool : public ::testing::Test {
 protected:
  Tool() {
    std::filesystem::create_symlink(TEST_MODELS, scratch.Path("models.so"));
    Input("x.npy", Constant({1.0, 2.5}));
    Input("n.npy", Constant(4));
    Trace("graph", Body, {{kFloat, {kAny}, "x"}, {kInt32, {}, "n"}},
          {.output_names = {"y", "next"}})
        .Save(scratch.Path("m.pb"));
  }

  static std::pair<Tensor, Tensor> Body(const Tensor& x, const Tensor& n) {
    return {RawOp("AddV2").Inputs(x, 1).Name("a/shifted").Run() * 2, n + 1};
  }

  void Input(const std::string& name, const Tensor& tensor) {
    OrThrow(SaveNpy(scratch.Path(name), tensor.array()));
  }

  // Runs the tool in the scratch folder, and keeps its streams in `out`, `err`.
  int Status(const std::string& arguments) {
    const int status = std::system(
        ("cd '" + scratch.folder() + "' && '" TOOL "' >out 2>err " + arguments)
            .c_str());
    out = scratch.Read("out");
    err = scratch.Read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  std::string Prints(const std::string& arguments) {
    EXPECT_EQ(Status(arguments), 0) << err;
    return out;
  }
  std::string Complains(const std::string& arguments, int status = 1) {
    EXPECT_EQ(Status(arguments), status) << err;
    EXPECT_EQ(out, "");
    return err;
  }

  Scratch scratch;
  std::string out;
  std::string err;
};

inline constexpr std::string_view kResults =
    "y: float32[2] [4, 7]\nnext: int32[] 5\n";

}  // namespace unified

#endif  // UNIFIED_API_TESTS_TOOLS_TOOL_FIXTURE_H_
