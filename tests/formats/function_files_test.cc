#include <string>

#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::StartsWith;
using namespace std::string_literals;

class FunctionFiles : public ::testing::Test {
 protected:
  static Function Model() {
    const auto body = [](const Tensor& x) {
      const Tensor doubled = RawOp("Mul").Inputs(x, 2).Name("doubled").Run();
      return doubled + 1;
    };
    return Trace("model", body, {{kFloat, {kAny}, "x"}},
                 {.output_names = {"y"}});
  }

  Runtime runtime;
  Scratch scratch;
};

TEST_F(FunctionFiles, TheEndingPicksTheFormat) {
  const Function model = Model();
  for (const char* name : {"a.pb", "a.PBTXT", "a.dot", "a.svg"}) {
    model.Save(scratch.Path(name));
  }
  EXPECT_EQ(scratch.Read("a.pb"), model.ToGraphDef());
  EXPECT_EQ(scratch.Read("a.PBTXT"),
            model.ToGraphDef({.encoding = Encoding::kText}));
  EXPECT_EQ(scratch.Read("a.dot"), model.ToDot());
  EXPECT_THAT(scratch.Read("a.svg"), StartsWith("<?xml"));

  EXPECT_THROWS(model.Save(scratch.Path("a.png")), kInvalidArgument, "a.png",
                ".pb, .pbtxt, .dot or .svg");
  EXPECT_THROWS(model.SaveFunctionDef(scratch.Path("b.svg")), kInvalidArgument,
                ".pb or .pbtxt");
  EXPECT_EQ(scratch.CountFiles(), 4);
}

TEST_F(FunctionFiles, LoadTellsGraphsFromFunctionsByTheirContent) {
  for (const std::string ending : {".pb", ".pbtxt"}) {
    Model().Save(scratch.Path("graph" + ending));
    Model().SaveFunctionDef(scratch.Path("function" + ending));
    for (const std::string name : {"graph", "function"}) {
      const std::string path =
          scratch.Write("bare", scratch.Read(name + ending));
      const Function loaded = Function::Load(path);
      EXPECT_IDENTICAL(loaded.CallByName({{"x", Constant({1.0, 2.0})}})["y"],
                       Constant({3.0, 5.0}));
      const Function part = Function::Load(path, {.outputs = {"doubled"}});
      EXPECT_IDENTICAL(part(Constant({4.0})), Constant({8.0}));
    }
  }
}

TEST_F(FunctionFiles, LoadsFunctionsWithoutNodesAndTextWithComments) {
  const Function same =
      Trace("same", [](const Tensor& x) { return x; }, {{kInt32}});
  const std::string text = same.ToFunctionDef(Encoding::kText);
  for (const std::string& bytes :
       {same.ToFunctionDef(), "\xEF\xBB\xBF# node\r\n\r\n" + text}) {
    const Function loaded = Function::Load(scratch.Write("f", bytes));
    EXPECT_EQ(loaded.name(), "same");
    EXPECT_IDENTICAL(loaded(5), Constant(5));
  }
}

TEST_F(FunctionFiles, LoadNamesWhatAFileIsInstead) {
  const std::string graph = Model().ToGraphDef();
  const std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {graph.substr(0, graph.size() - 1), "truncated"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"\x89HDF\r\n\x1a\n", "HDF5"},
      {"\x1c\0\0\0TFL3"s, "TensorFlow Lite"},
      {"\x08\x07\x12\x07pytorch", "ONNX"},
      {"\x08\x01\x12\x00"s, "SavedModel"},
      {"PK\3\4", "zip archive"}};
  for (const auto& [bytes, cause] : cases) {
    EXPECT_THROWS(Function::Load(scratch.Write("m.pb", bytes)),
                  kInvalidArgument, "cannot read", "m.pb'", cause);
  }
}

}  // namespace
}  // namespace unified
