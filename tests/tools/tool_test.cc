// Runs the built tool as a user would.

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kForeignGraph = R"pb(
  node {
    name: "x"
    op: "Placeholder"
    attr {
      key: "dtype"
      value { type: DT_FLOAT }
    }
  }
  node {
    name: "minus"
    op: "Neg"
    input: "x"
    attr {
      key: "T"
      value { type: DT_FLOAT }
    }
  }
  node { name: "odd" op: "Frobnicate" input: "minus" }
  node {
    name: "y"
    op: "Identity"
    input: "odd"
    attr {
      key: "T"
      value { type: DT_FLOAT }
    }
  }
)pb";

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

constexpr std::string_view kResults = "y: float32[2] [4, 7]\nnext: int32[] 5\n";

TEST_F(Tool, GivesHelpAndItsVersion) {
  EXPECT_THAT(Prints("--help"), AllOf(HasSubstr("export"), HasSubstr("run"),
                                      HasSubstr("inspect")));
  EXPECT_THAT(Prints("run --help"), HasSubstr("NAME=FILE.npy"));
  EXPECT_EQ(Prints("--version"), "unified " + std::string(Version()) + "\n");
}

TEST_F(Tool, RefusesBadUsage) {
  EXPECT_THAT(Complains("", 2), HasSubstr("Usage"));
  EXPECT_THAT(Complains("fly", 2), HasSubstr("fly"));
  EXPECT_THAT(Complains("export m.pb", 2), HasSubstr("--out is required"));
  EXPECT_THAT(Complains("inspect absent.pb"),
              HasSubstr("'absent.pb': no such file"));
  EXPECT_THAT(Complains("inspect m.pb >/dev/full"), HasSubstr("cannot write"));
}

TEST_F(Tool, ListsAndDescribesOps) {
  EXPECT_THAT(Prints("ops"),
              ::testing::ContainsRegex("\n  Pack +Joins tensors of one shape"));
  EXPECT_EQ(Prints("ops ConcatV2"),
            "ConcatV2(values: N * T, axis: Tidx) -> (output: T)\n"
            "Joins tensors along one of their axes.\n\n"
            "Attributes\n"
            "  N     int >= 2\n"
            "  T     type\n"
            "  Tidx  {int32, int64} = int32\n");
  EXPECT_THAT(Prints("ops Softmax"), HasSubstr("bfloat16, float32, float64}"));
  EXPECT_THAT(Complains("ops Sofmax"), HasSubstr("'Softmax'"));
  EXPECT_THAT(Complains("ops Pack --markdown", 2), HasSubstr("excludes"));
}

TEST_F(Tool, TheOpReferenceIsCurrent) {
  std::filesystem::create_symlink(OP_REFERENCE, scratch.Path("ops.md"));
  EXPECT_TRUE(Prints("ops --markdown") == scratch.Read("ops.md"))
      << "docs/ops.md is stale. Regenerate it with:\n  " TOOL
         " ops --markdown > " OP_REFERENCE;
}

TEST_F(Tool, RunsAGraphWithItsVariables) {
  const Variable total("total", 40);
  Trace("add", [&](const Tensor& n) { return Tensor(total += n); },
        {{kInt32, {}, "n"}})
      .Save(scratch.Path("add.pb"));
  EXPECT_THAT(Prints("run add.pb --input n=n.npy"), HasSubstr("44"));
}

TEST_F(Tool, ExportsALibrarysFunctionAndRunsIt) {
  for (const std::string file : {"a.pb", "a.pbtxt"}) {
    EXPECT_EQ(Prints("export models.so --function affine -o " + file), "");
    EXPECT_EQ(Prints("run " + file + " --input x=x.npy --input n=n.npy"),
              kResults);
    EXPECT_EQ(err, "");
  }
  EXPECT_EQ(Prints("run models.so -f scale -i x.npy"),
            "output: float32[2] [3, 7.5]\n");
}

TEST_F(Tool, ExportsDrawingsAndInlinesOnRequest) {
  Prints("export models.so -f affine -o a.pbtxt");
  EXPECT_THAT(scratch.Read("a.pbtxt"), HasSubstr("signature"));
  Prints("export a.pbtxt --inline -o b.pbtxt");
  EXPECT_THAT(scratch.Read("b.pbtxt"), Not(HasSubstr("signature")));
  EXPECT_EQ(Prints("run b.pbtxt -i x=x.npy n=n.npy"), kResults);
  Prints("export a.pbtxt -o 'a;b $(c).svg'");
  EXPECT_THAT(scratch.Read("a;b $(c).svg"), HasSubstr(">twice<"));
  EXPECT_THAT(Complains("export m.pb -o m.png"), HasSubstr(".dot or .svg"));
}

TEST_F(Tool, PicksAmongFunctionsAndListsThem) {
  EXPECT_THAT(
      Complains("export models.so -o a.pb"),
      AllOf(HasSubstr("--function"), HasSubstr("'affine', 'faulty', 'scale'")));
  EXPECT_THAT(
      Complains("export models.so -f afine -o a.pb"),
      AllOf(HasSubstr("'afine'"), HasSubstr("'affine', 'faulty', 'scale'")));
  EXPECT_THAT(Complains("export models.so -f faulty -o a.pb"),
              AllOf(HasSubstr("'faulty'"), HasSubstr("no weights")));

  Prints("export models.so -f affine -o a.pb");
  EXPECT_EQ(Prints("run a.pb -f twice -i t=x.npy"),
            "output: float32[2] [2, 5]\n");
  EXPECT_THAT(Complains("run a.pb -f thrice"), HasSubstr("'twice'"));
  EXPECT_THAT(Complains("run m.pb -f twice"), HasSubstr("has none"));
}

TEST_F(Tool, LoadsCodeOnlyFromFilesNamedAsLibraries) {
  EXPECT_THAT(Complains("inspect '" PLAIN_LIBRARY "'"),
              HasSubstr("UNIFIED_TRACEABLE"));
  scratch.Write("text.so", "This is no library.");
  EXPECT_THAT(Complains("inspect text.so"), HasSubstr("cannot read 'text.so'"));
  scratch.Write("code.pb", scratch.Read("models.so"));
  EXPECT_THAT(Complains("inspect code.pb"),
              HasSubstr("it is a program or a shared library"));
}

TEST_F(Tool, SavesResultsUnderTheNamesAskedFor) {
  EXPECT_EQ(Prints("run m.pb -i x:0=x.npy -i n=n.npy --save r.npz"), "");
  NamedArrays saved = OrThrow(LoadNpz(scratch.Path("r.npz")));
  ASSERT_EQ(saved.size(), 2);
  EXPECT_EQ(saved[0].first, "y");
  EXPECT_IDENTICAL(Tensor(saved[0].second), Constant({4.0, 7.0}));
  EXPECT_EQ(saved[1].first, "next");

  Prints("run m.pb -i x=x.npy --output a/shifted:0 --output y y --save r.npz");
  saved = OrThrow(LoadNpz(scratch.Path("r.npz")));
  ASSERT_EQ(saved.size(), 2);
  EXPECT_EQ(saved[0].first, "a/shifted:0");
  EXPECT_IDENTICAL(Tensor(saved[0].second), Constant({2.0, 3.5}));
  EXPECT_THAT(Complains("run m.pb -i x=x.npy --save r.npy"), HasSubstr(".npz"));
}

TEST_F(Tool, FeedsInnerTensorsAndArchives) {
  EXPECT_EQ(Prints("run m.pb -i a/shifted=x.npy --output y"),
            "y: float32[2] [2, 5]\n");
  OrThrow(SaveNpz(
      scratch.Path("in.npz"),
      {{"n", Constant(4).array()}, {"x", Constant({1.0, 2.5}).array()}}));
  EXPECT_EQ(Prints("run --threads 1 m.pb --input in.npz"), kResults);
}

TEST_F(Tool, ConvertsWideInputsAndSaysSo) {
  Input("x.npy", Constant({1.0, 2.5}, kDouble));
  Input("n.npy", Constant(4, kInt64));
  EXPECT_EQ(Prints("run m.pb -i x=x.npy -i n=n.npy"), kResults);
  EXPECT_EQ(err,
            "unified: note: converted the input 'x' from float64 to float32\n"
            "unified: note: converted the input 'n' from int64 to int32\n");
  Input("n.npy", Constant(5000000000));
  EXPECT_THAT(Complains("run m.pb -i x=x.npy -i n=n.npy"),
              AllOf(HasSubstr("'n'"), HasSubstr("5000000000")));
}

TEST_F(Tool, WrongNamesListTheValidOnes) {
  const auto lists_inputs = HasSubstr("'x' (float32[?]), 'n' (int32[])");
  EXPECT_THAT(Complains("run m.pb -i z=x.npy"),
              AllOf(HasSubstr("'z'"), HasSubstr("'x', 'n'")));
  EXPECT_THAT(Complains("run m.pb -i x.npy"),
              AllOf(HasSubstr("NAME="), lists_inputs));
  EXPECT_THAT(Complains("run m.pb -i x=x.npy"),
              AllOf(HasSubstr("no value was given for 'n'"), lists_inputs));
  EXPECT_THAT(Complains("run m.pb -i x=x.npy --output nxt"),
              AllOf(HasSubstr("'nxt'"), HasSubstr("'y', 'next'")));
  EXPECT_THAT(Complains("run m.pb -i x=x.npy --output y:1"),
              HasSubstr("1 output"));
  EXPECT_THAT(Complains("run m.pb -i x=x.npy -i x:0=x.npy"),
              HasSubstr("more than once"));
  EXPECT_THAT(Complains("run m.pb -i x=n.npy --output y"),
              AllOf(HasSubstr("'x'"), HasSubstr("[?]"), HasSubstr("[]")));
}

TEST_F(Tool, InspectsInputsOutputsFunctionsAndOps) {
  EXPECT_EQ(Prints("inspect models.so -f affine"),
            R"(The function 'affine' of 'models.so'

Inputs
  x  float32[?]
  n  int32[]

Outputs
  y     float32[?]
  next  int32[]

Functions
  twice  (t: float32[?]) -> (output: float32[?])

Ops
  AddV2            3
  Const            2
  Identity         2
  Placeholder      2
  PartitionedCall  1
)");
}

TEST_F(Tool, NamesUnsupportedOpsAndRunsWhatAvoidsThem) {
  scratch.Write("f.pbtxt", kForeignGraph);
  EXPECT_THAT(Prints("inspect f.pbtxt"),
              HasSubstr("Unsupported ops\n  Frobnicate  1\n"));
  EXPECT_THAT(Complains("run f.pbtxt -i x=x.npy"), HasSubstr("Frobnicate"));
  EXPECT_EQ(Prints("run f.pbtxt -i x=x.npy --output minus"),
            "minus: float32[2] [-1, -2.5]\n");
  EXPECT_EQ(Prints("run f.pbtxt -i odd=x.npy"), "y: float32[2] [1, 2.5]\n");
}

}  // namespace
}  // namespace unified
