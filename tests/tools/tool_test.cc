// The tool on GraphDefs and libraries.

#include <string>

#include "absl/strings/str_replace.h"
#include "tests/tools/tool_fixture.h"

namespace unified {
namespace {

using namespace std::string_literals;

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

TEST_F(Tool, GivesHelpAndItsVersion) {
  EXPECT_THAT(Prints("--help"), AllOf(HasSubstr("export"), HasSubstr("run"),
                                      HasSubstr("inspect")));
  EXPECT_THAT(Prints("run --help"), HasSubstr("NAME=FILE.npy"));
  EXPECT_EQ(Prints("--version"), "unified " + std::string(Version()) + "\n");
}

TEST_F(Tool, RefusesBadUsage) {
  EXPECT_THAT(Complains("", 2), HasSubstr("unified [OPTIONS] [SUBCOMMAND]"));
  EXPECT_THAT(Complains("fly m.pb", 2),
              AllOf(HasSubstr("no command 'fly'"), HasSubstr("'export'")));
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
  EXPECT_THAT(Complains("run m.pb -i x=x.npy --save r.csv"), HasSubstr(".npz"));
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

TEST_F(Tool, TakesValuesOnTheCommandLine) {
  EXPECT_EQ(Prints("run m.pb --input x=[1,2.5] --input n=4"), kResults);
  EXPECT_EQ(Prints("run m.pb -i 'x:0=[1. 2.5]' -i n=4.0"), kResults);
  EXPECT_EQ(err, "");
  EXPECT_THAT(Complains("run m.pb -i x=[1] n=4.5"),
              AllOf(HasSubstr("'n' is int32"), HasSubstr("4.5")));
  EXPECT_THAT(Complains("run m.pb -i x=1,2 n=4"), HasSubstr("in brackets"));
  EXPECT_THAT(Complains("run m.pb -i x=[[1]] n=4"),
              HasSubstr("shape [?], not [1,1]"));
  EXPECT_THAT(Complains("run m.pb -i x=absent.npy n=4"),
              HasSubstr("'absent.npy': no such file"));
  EXPECT_THAT(Complains("run m.pb -i 7"), HasSubstr("NAME=VALUE"));
}

TEST_F(Tool, TakesStringsAndTheBytesOfFiles) {
  Trace("echo", [](const Tensor& s) { return Identity(s); },
        {{kString, {kAny}, "s"}})
      .Save(scratch.Path("echo.pb"));
  EXPECT_THAT(Prints(R"(run echo.pb -i 's=["a, b", c]')"),
              HasSubstr("['a, b', 'c']"));
  EXPECT_THAT(Prints("run echo.pb -i 's=one = text'"),
              HasSubstr("['one = text']"));
  scratch.Write("words", "of a file");
  EXPECT_THAT(Prints("run echo.pb -i s=@words"), HasSubstr("['of a file']"));
  EXPECT_THAT(Prints("run echo.pb -i s=words"), HasSubstr("['words']"));
}

TEST_F(Tool, PicksArraysOutOfArchives) {
  for (const std::string file : {"r.npz", "r.safetensors"}) {
    Prints("run m.pb -i x=[-0.5,0.25] n=3 --save " + file);
    EXPECT_EQ(Prints("run m.pb -i x=" + file + "[y] n=" + file + "[next]"),
              kResults);
    EXPECT_THAT(Complains("run m.pb -i n=4 x=" + file),
                AllOf(HasSubstr("'y'"), HasSubstr("'next'")));
    EXPECT_THAT(Prints("inspect " + file), HasSubstr("next  int32[]"));
  }
  scratch.Write("no_ending", scratch.Read("x.npy"));
  EXPECT_EQ(Prints("run m.pb -i x=no_ending n=4"), kResults);
}

TEST_F(Tool, DrawsTheInputsThatAreNotGiven) {
  const std::string first = Prints("run m.pb --random-inputs -i n=4");
  EXPECT_THAT(first,
              AllOf(HasSubstr("y: float32[1] ["), HasSubstr("int32[] 5")));
  EXPECT_EQ(err, "unified: note: drew the input 'x' as float32[1]\n");
  EXPECT_EQ(Prints("run m.pb --random-inputs -i n=4"), first);
  EXPECT_NE(Prints("run m.pb --random-inputs -i n=4 --seed 1"), first);
  EXPECT_THAT(Prints("run m.pb --random-inputs --shape x=3"),
              HasSubstr("float32[3]"));
  EXPECT_THAT(Complains("run m.pb --random-inputs --shape x=3,4"),
              HasSubstr("[?], not [3,4]"));
  EXPECT_THAT(Complains("run m.pb --random-inputs --shape x=-1"),
              HasSubstr("--shape takes"));
  Prints("check m.pb --shape x=3 --seed 1");
  EXPECT_THAT(err, HasSubstr("drew the input 'x' as float32[3]"));
}

TEST_F(Tool, ReadsOrdinaryVariationsAlike) {
  Prints("export m.pb -o m.pbtxt");
  scratch.Write("windows.txt", "\xEF\xBB\xBF# A comment\r\n" +
                                   absl::StrReplaceAll(scratch.Read("m.pbtxt"),
                                                       {{"\n", "\r\n"}}));
  const std::string header =
      "{'descr': '>f8', 'fortran_order': True, 'shape': (2,), }\n";
  scratch.Write("big.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) +
                               '\0' + header +
                               "\x3F\xF0\0\0\0\0\0\0\x40\4\0\0\0\0\0\0"s);
  EXPECT_EQ(Prints("run windows.txt -i x:0=big.npy n=4"), kResults);
  EXPECT_THAT(err, HasSubstr("from float64 to float32"));
}

TEST_F(Tool, NamesWhatAWrongFileIs) {
  const std::string graph = scratch.Read("m.pb");
  const std::pair<std::string, std::string> files[] = {
      {graph.substr(0, 30), "truncated"},
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
       "Git LFS"},
      {"\x89HDF\r\n\x1a\n", ".h5"},
      {"\x1c\0\0\0TFL3"s, "Lite"},
      {"\x08\x08\x12\x07tf2onnx", "ONNX"},
      {"PK\3\4"s + std::string(22, '\0') + "\x0d\0\0\0metadata.json"s,
       "keras"}};
  for (const auto& [bytes, cause] : files) {
    scratch.Write("model", bytes);
    for (const char* command : {"inspect model", "run model", "check model",
                                "export model -o out/"}) {
      EXPECT_THAT(Complains(command),
                  AllOf(HasSubstr("'model'"), HasSubstr(cause)))
          << command;
    }
  }
  EXPECT_THAT(Complains("run x.npy"), HasSubstr("NumPy"));
  EXPECT_THAT(Complains("run m.pb --signature a"),
              HasSubstr("is for a SavedModel"));
}

TEST_F(Tool, ChecksEveryNode) {
  EXPECT_THAT(Prints("check m.pb"), HasSubstr("the same bits"));
  const auto model = [](const Tensor& x) {
    return Exp(RawOp("Sqrt").Input(x - 1).Name("root").Run());
  };
  Trace("f", model, {{kFloat, {kAny}, "x"}}).Save(scratch.Path("f.pb"));
  Prints("check f.pb -i x=[2]");
  EXPECT_THAT(Complains("check f.pb -i x=[2,0]"),
              AllOf(HasSubstr("node 'root' (Sqrt) makes the first NaN"),
                    HasSubstr("[1, -1]")));
  scratch.Write("f.pbtxt", kForeignGraph);
  EXPECT_THAT(Complains("check f.pbtxt"), HasSubstr("Frobnicate"));
}

TEST_F(Tool, GivesLeaveToTouchFiles) {
  const auto copy = [](const Tensor& from, const Tensor& to) {
    const Tensor text = RawOp("ReadFile").Input(from).Run();
    RawOp("WriteFile").Inputs(to, text).RunAll();
    return text;
  };
  std::filesystem::create_directory(scratch.Path("model"));
  Trace("copy", [&] {
    return copy(Constant("from"), Constant("to"));
  }).Save(scratch.Path("model/copy.pb"));
  scratch.Write("from", "text");
  EXPECT_THAT(Complains("run model/copy.pb"), HasSubstr("--allow-read"));
  EXPECT_THAT(Complains("check --allow-read from model/copy.pb"),
              HasSubstr("--allow-write"));
  EXPECT_FALSE(std::filesystem::exists(scratch.Path("to")));
  Prints("run --allow-read from --allow-write to model/copy.pb");
  EXPECT_EQ(scratch.Read("to"), "text");
}

}  // namespace
}  // namespace unified
