// The tool on SavedModels and checkpoints.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/tools/tool_fixture.h"
#include "unified_api/checkpoint.h"
#include "unified_api/saved_model.h"

namespace unified {
namespace {

constexpr std::string_view kScores = "scores: float32[2] [3, 8]\n";

// Has the SavedModel "net" too.
class SavedTool : public Tool {
 protected:
  SavedTool() {
    const Variable gain("gain", Constant({3.0, 4.0}));
    const Variable calls("calls", 0);
    const Function serve =
        Trace("serve", [&](const Tensor& x) { return x * gain; },
              {{kFloat, {2}, "pixels"}}, {.output_names = {"scores"}});
    const Function count =
        Trace("count", [&](const Tensor& n) { return Tensor(calls += n); },
              {{kInt32, {}, "step"}}, {.output_names = {"total"}});
    Save(scratch.Path("net"), {{"serving_default", serve}, {"count", count}});
  }

  nlohmann::json Inspected(const std::string& path) {
    return nlohmann::json::parse(Prints("inspect --json " + path));
  }
};

TEST_F(SavedTool, RunsSignaturesByTheirKeys) {
  for (const std::string path :
       {"net", "net/", "net/saved_model.pb", "net --tags serve"}) {
    EXPECT_EQ(Prints("run " + path + " --input pixels=[1,2]"), kScores);
  }
  EXPECT_EQ(Prints("run net -i pixels:0=[1,2] --output scores"), kScores);
  EXPECT_EQ(Prints("run net --signature count -i step=7"),
            "total: int32[] 7\n");
  const auto input = Inspected(
      "net -s serving_default")["graphs"][0]["signatures"][0]["inputs"][0];
  EXPECT_EQ(
      Prints("run net -i " + input["tensor"].get<std::string>() + "=[1,2]"),
      kScores);
}

TEST_F(SavedTool, FreezesNothingThatAnotherSignatureChanges) {
  const Variable total("total", 1);
  Save(scratch.Path("shared"),
       {{"read", Trace("read", [&] { return total * 2; }, {})},
        {"add", Trace("add", [&] { return Tensor(total += 3); }, {})}});
  Prints("export shared --freeze -o frozen/");
  const Runtime runtime;
  const SavedModel frozen = Load(scratch.Path("frozen"));
  frozen.signature("add")();
  EXPECT_EQ(frozen.signature("read")()[0].item<int32_t>(), 8);
}

TEST_F(SavedTool, ReplacesOnlyTheModelsOwnFiles) {
  scratch.Write("net/variables/best.index", "mine");
  scratch.Write("net/variables/variables.data-00001-of-00002", "stale");
  scratch.Write("net/fingerprint.pb", "stale");
  Prints("export net -o net/");
  EXPECT_EQ(scratch.Read("net/variables/best.index"), "mine");
  EXPECT_FALSE(std::filesystem::exists(
      scratch.Path("net/variables/variables.data-00001-of-00002")));
  EXPECT_FALSE(std::filesystem::exists(scratch.Path("net/fingerprint.pb")));
  EXPECT_THAT(Complains("export net -o net/saved_model.pb"),
              HasSubstr("name its folder"));
  EXPECT_EQ(Prints("run net --input pixels=[1,2]"), kScores);
}

TEST_F(SavedTool, TakesTheFileThatWasNamed) {
  scratch.Write("m.pb.meta", "fileFormatVersion: 2");
  EXPECT_EQ(Prints("run m.pb -i x=x.npy -i n=n.npy"), kResults);
  Prints("export m.pb -o plain/");
  EXPECT_THAT(Complains("run plain --random-inputs --checkpoint absent"),
              HasSubstr("absent"));
}

TEST_F(SavedTool, ListsTheValidNames) {
  EXPECT_THAT(Complains("run net --tags train,gpu"),
              AllOf(HasSubstr("gpu"), HasSubstr("serve")));
  EXPECT_THAT(
      Complains("run net -s predict"),
      AllOf(HasSubstr("'predict'"), HasSubstr("'count', 'serving_default'")));
  const auto lists_inputs = HasSubstr("'pixels' (float32[2])");
  EXPECT_THAT(Complains("run net -i pixel=[1,2]"),
              AllOf(HasSubstr("'pixel'"), lists_inputs));
  EXPECT_THAT(Complains("run net"), lists_inputs);
  EXPECT_THAT(Complains("run net --output scores"), lists_inputs);
  EXPECT_THAT(Complains("run net -i pixels=[1]"), HasSubstr("[2], not [1]"));
  EXPECT_THAT(Complains("run net --output y"),
              HasSubstr("'scores' (float32[2])"));
  EXPECT_THAT(Complains("run ."),
              AllOf(HasSubstr("saved_model.pb"), HasSubstr("net")));
}

TEST_F(Tool, SaysThatAMetaGraphHasNoCheckpoint) {
  scratch.Write("m.meta", R"(
      graph_def { node { name: 'w' op: 'VariableV2'
                         attr { key: 'dtype' value { type: DT_FLOAT } }
                         attr { key: 'shape' value { shape {} } } }
                  node { name: 'y' op: 'Neg' input: 'w' } }
      saver_def { restore_op_name: 'restore' })");
  EXPECT_THAT(Complains("run m.meta --output y"),
              AllOf(HasSubstr("no .index file"), HasSubstr("--checkpoint")));
}

TEST_F(SavedTool, FreezesASignatureIntoAGraphDef) {
  Prints("export net -o net.pbtxt");
  EXPECT_THAT(scratch.Read("net.pbtxt"), Not(HasSubstr("VarHandleOp")));
  EXPECT_EQ(Prints("run net.pbtxt -i pixels=[1,2]"), kScores);
  Prints("export net --output scores -o part.pb");
  EXPECT_EQ(Prints("run part.pb -i pixels=[1,2]"), kScores);
  Prints("export net -s count -o count.pb");
  EXPECT_EQ(Prints("run count.pb -i step=2"), "total: int32[] 2\n");
  Prints("export net -o net.svg");
  EXPECT_THAT(scratch.Read("net.svg"),
              AllOf(HasSubstr(">pixels<"), HasSubstr(">gain<")));
}

TEST_F(SavedTool, WritesSavedModelsOfEverySource) {
  Prints("export net -o copy/");
  EXPECT_EQ(Inspected("copy")["graphs"][0]["signatures"].size(), 2);
  EXPECT_EQ(Prints("run copy -i pixels=[1,2]"), kScores);
  Prints("export net -s serving_default --freeze -o copy/");
  const auto frozen = Inspected("copy")["graphs"][0];
  EXPECT_EQ(frozen["signatures"].size(), 1);
  EXPECT_EQ(frozen["variables"].size(), 0);
  EXPECT_EQ(Prints("run copy -i pixels=[1,2]"), kScores);

  const auto has_results =
      AllOf(HasSubstr("y: float32[2] [4, 7]"), HasSubstr("next: int32[] 5"));
  Prints("export m.pb -o of_graph/");
  EXPECT_THAT(Prints("run of_graph -s serving_default -i x=x.npy n=4"),
              has_results);
  Prints("export models.so -f affine --signature predict -o of_code/");
  EXPECT_THAT(Prints("run of_code -s predict -i x=x.npy n=4"), has_results);
  EXPECT_THAT(Complains("export m.pb -o folder"),
              HasSubstr("/ for a SavedModel"));
}

TEST_F(SavedTool, ChecksFromTheSameValuesOfVariables) {
  EXPECT_THAT(Prints("check net -s count -i step=3"),
              HasSubstr("the same bits"));
  EXPECT_EQ(err, "");
}

TEST_F(SavedTool, InspectsSignaturesAndVariables) {
  EXPECT_THAT(Prints("inspect net"),
              AllOf(HasSubstr("The SavedModel 'net', tagged serve"),
                    HasSubstr("Signature 'serving_default'\n"
                              "  input  pixels  float32[2]\n"
                              "  output scores  float32[2]\n"),
                    HasSubstr("Variables (2, with 3 elements)\n"
                              "  calls  int32[]\n"
                              "  gain   float32[2]\n")));
  const auto json = Inspected("net");
  EXPECT_EQ(json["format"], "SavedModel");
  EXPECT_EQ(json["graphs"][0]["variables"][1].dump(),
            R"({"dtype":"float32","name":"gain","shape":[2]})");
}

TEST_F(SavedTool, PrintsValidJsonForAnyName) {
  scratch.Write("odd.pbtxt", R"(node { name: "a" op: "\"\\\n\xff" })");
  EXPECT_EQ(
      Inspected("odd.pbtxt")["graphs"][0]["unsupported_ops"]["\"\\\n\uFFFD"],
      1);
  EXPECT_EQ(Inspected("m.pb")["graphs"][0]["inputs"][0]["shape"].dump(),
            "[null]");
}

TEST_F(SavedTool, InspectsCheckpointsButCannotRunThem) {
  OrThrow(
      SaveCheckpoint(scratch.Path("ckpt"), {{"w", Constant({1, 2}).array()}}));
  for (const std::string path : {"ckpt", "ckpt.index"}) {
    EXPECT_THAT(Prints("inspect " + path), HasSubstr("  w  int32[2]\n"));
    EXPECT_THAT(Complains("run " + path), HasSubstr("checkpoint"));
  }
}

TEST_F(SavedTool, NamesTheDamage) {
  const std::string data = "net/variables/variables.data-00000-of-00001";
  std::string bytes = scratch.Read(data);
  for (char& byte : bytes) byte ^= 1;
  scratch.Write(data, bytes);
  EXPECT_THAT(Complains("run net -i pixels=[1,2]"), HasSubstr("checksum"));
  scratch.Write(data, bytes.substr(0, 2));
  EXPECT_THAT(Complains("run net -i pixels=[1,2]"), HasSubstr("truncated"));
  scratch.Write("net/saved_model.pb",
                scratch.Read("net/saved_model.pb").substr(0, 200));
  EXPECT_THAT(Complains("inspect net"), HasSubstr("truncated"));
  scratch.Write("net/saved_model.pb",
                "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(Complains("inspect net"), HasSubstr("Git LFS"));
}

// As TensorFlow 1 writes it beside a checkpoint.
constexpr std::string_view kMetaGraph = R"(
graph_def {
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
  node { name: "w" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape {} } } }
  node { name: "y" op: "Mul" input: ["x", "w"] attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "gradients/y" op: "Neg" input: "y" }
  node { name: "save/Const" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
  node { name: "save/name" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
         attr { key: "value" value { tensor { dtype: DT_STRING string_val: "w"
                                              tensor_shape { dim { size: 1 } } } } } }
  node { name: "save/slice" op: "ZerosLike" input: "save/name" }
  node { name: "save/read" op: "RestoreV2" input: ["save/Const", "save/name", "save/slice"]
         attr { key: "dtypes" value { list { type: DT_FLOAT } } } }
  node { name: "save/restore" op: "Assign" input: ["w", "save/read"]
         attr { key: "T" value { type: DT_FLOAT } } }
}
saver_def { filename_tensor_name: "save/Const:0" restore_op_name: "save/restore" }
)";

TEST_F(SavedTool, RunsAMetaGraphWithItsCheckpoint) {
  scratch.Write("old.meta", kMetaGraph);
  OrThrow(SaveCheckpoint(scratch.Path("old"), {{"w", Constant(3.0).array()}}));
  OrThrow(SaveCheckpoint(scratch.Path("new"), {{"w", Constant(5.0).array()}}));
  for (const std::string path : {"old.meta", "old", "old.index"}) {
    EXPECT_EQ(Prints("run " + path + " -i x=2"), "y: float32[] 6\n");
  }
  EXPECT_EQ(Prints("run old --checkpoint new.index --output w"),
            "w: float32[] 5\n");
  Prints("export old.meta -o old.pb");
  EXPECT_EQ(Prints("run old.pb -i x=2"), "y: float32[] 6\n");
  Prints("export old.meta -o served/");
  EXPECT_EQ(Prints("run served -i x=2"), "y: float32[] 6\n");
}

}  // namespace
}  // namespace unified
