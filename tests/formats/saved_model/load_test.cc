#include <string>
#include <thread>

#include "absl/strings/str_replace.h"
#include "formats/saved_model/meta_graph.h"
#include "tests/formats/saved_model/model_text.h"
#include "tests/graph/message_text.h"
#include "unified/proto/saved_model.pb.h"

namespace unified::model_text {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

using Loading = ModelTest;

std::string Scaling() { return Cat(kSaver, Serving()); }

Tensor Scale(const SavedModel& model, std::string_view signature = "") {
  return model.signature(signature)({{"in", Constant({1.0, 2.0})}})["out"];
}

TEST_F(Loading, EverySpellingOfAModelReadsTheSame) {
  WriteW(3);
  const std::string text =
      SavedModelOf({MetaGraphDef(ScalingNodes(), Scaling())});
  const std::string windows = "\xEF\xBB\xBF# It's [a/b] {\r\n" +
                              absl::StrReplaceAll(text, {{"\n", "\r\n"}}) +
                              "newer_field: 1";
  const Tensor wanted = Constant({3.0, 6.0});
  EXPECT_IDENTICAL(Scale(Load(scratch.Write("saved_model.pbtxt", text))),
                   wanted);
  EXPECT_IDENTICAL(Scale(Load(scratch.Write("saved_model.pbtxt", windows))),
                   wanted);
  const std::string bytes =
      Reprinted<proto::SavedModel>(text, Encoding::kBinary);
  scratch.Write("saved_model.pbtxt", "ignored beside a binary one");
  for (const std::string& path :
       {scratch.Write("saved_model.pb", bytes), scratch.folder() + "/",
        scratch.Write("renamed.bin", bytes)}) {
    EXPECT_TRUE(HoldsMetaGraph(path));
    EXPECT_IDENTICAL(Scale(Load(path)), wanted);
  }
}

TEST_F(Loading, TagsChooseTheGraph) {
  const auto graph = [](std::string_view op, std::string_view tags) {
    return MetaGraphDef(Input("x") + Op("y", op, {"x"}), Serving(), tags);
  };
  const std::string path = scratch.Write(
      "saved_model.pbtxt", SavedModelOf({graph("Neg", "'serve', 'gpu'"),
                                         graph("Square", "'serve'")}));
  EXPECT_IDENTICAL(Scale(Load(path)), Constant({1.0, 4.0}));
  EXPECT_IDENTICAL(Scale(Load(path, {.tags = Tags{"gpu", "serve"}})),
                   Constant({-1.0, -2.0}));
  EXPECT_THROWS(Load(path, {.tags = Tags{"gpu"}}), kNotFound,
                "{'gpu'}; it has {'serve', 'gpu'} and {'serve'}");
  EXPECT_THAT(OrThrow(ListTags(path)),
              ElementsAre(Tags{"serve", "gpu"}, Tags{"serve"}));
}

TEST_F(Loading, MistakesListWhatIsValid) {
  WriteW(3);
  const SavedModel model =
      Load(Write(ScalingNodes(), Cat(kSaver, Serving("a"), Serving("b"),
                                     Serving("broken", "nowhere:0"))));
  EXPECT_THROWS(model.signature(), kNotFound, "'serving_default'", "'a', 'b'");
  EXPECT_THROWS(model.signature("broken"), kNotFound, "'nowhere:0'");
  EXPECT_THROWS(model.variable("v"), kNotFound, "it has 'w'");
  const Function a = model.signature("a");
  EXPECT_THROWS(a({{"x", Constant({1.0})}}), kInvalidArgument, "'x'",
                "in: float32[?]");
  EXPECT_THROWS(a({{"in", Constant(1.0)}}), kInvalidArgument, "float32[?]",
                "float32[]");
  EXPECT_THROWS(a(Constant({1.0}))["y"], kNotFound, "out");
}

TEST_F(Loading, SignaturesShareVariablesButModelsDoNot) {
  WriteW(3);
  const std::string path = Write(
      ScalingNodes() + Op("add", "AssignAdd", {"w", "x"}),
      Cat(Scaling(), SignatureDef("add", Port("inputs", "step", "x") +
                                             Port("outputs", "sum", "add:0"))));
  const SavedModel model = Load(path);
  const SavedModel other = Load(path);
  EXPECT_IDENTICAL(model.signature("add")(2), Constant(5.0));
  EXPECT_IDENTICAL(Scale(model), Constant({5.0, 10.0}));
  EXPECT_IDENTICAL(Scale(other), Constant({3.0, 6.0}));
  other.variable("w:0").Assign(-1);
  EXPECT_IDENTICAL(Scale(other), Constant({-1.0, -2.0}));
}

TEST_F(Loading, ASignatureOutlivesItsModelAndServesAnyRuntime) {
  WriteW(3);
  const Function f = Load(Write(ScalingNodes(), Scaling())).signature();
  std::thread([&] {
    const Runtime other;
    EXPECT_IDENTICAL(f(Constant({2.0})), Constant({6.0}));
  }).join();
}

TEST_F(Loading, GradientsReachTheVariablesEagerAndTraced) {
  WriteW(3);
  const SavedModel model = Load(
      Write(ScalingNodes(),
            Scaling() + Collection("trainable_variables",
                                   R"(bytes_list { value: "\n\003w:0" })")));
  const auto gradient = [&](const Tensor& x) -> Tensor {
    const auto loss = [&] { return Square(model.signature()(x)[0]); };
    return ValueAndGrad(loss, model.trainable_variables()).second.at(0).second;
  };
  const Tensor x = Constant({1.0, 2.0});
  EXPECT_IDENTICAL(gradient(x), Constant(30.0));
  EXPECT_IDENTICAL(Trace("gradient", gradient, {{kFloat, {kAny}}})(x),
                   Constant(30.0));
}

TEST_F(Loading, RunsEachKindOfInitOpAfterRestoring) {
  WriteW(3);
  const std::string nodes =
      ScalingNodes() + Const("one", "DT_FLOAT", "float_val: 1") +
      Op("add", "AssignAdd", {"w", "one"}) + Op("init", "NoOp", {"^add"});
  for (const std::string& init :
       {Collection("legacy_init_op", "node_list { value: 'init' }"),
        Collection("saved_model_main_op", "node_list { value: 'init' }"),
        SignatureDef(kInitSignature,
                     Port("outputs", kInitSignature, "init"))}) {
    const SavedModel model = Load(Write(nodes, Scaling() + init));
    EXPECT_IDENTICAL(Scale(model), Constant({4.0, 8.0}));
    EXPECT_EQ(model.signatures().size(), 1);
  }
}

std::string AssetDef(std::string_view filename) {
  return Cat("tensor_info { name: 'file:0' } filename: '", filename, "'");
}

// Looks "in" up in the lines of the asset.
std::string VocabularyNodes(std::string_view suffix) {
  return Input("x", "DT_STRING") + Const("file", "DT_STRING", "") +
         Op("table", Cat("HashTable", suffix), {},
            Attr("key_dtype", "type: DT_STRING") +
                Attr("value_dtype", "type: DT_INT64")) +
         Op("init", Cat("InitializeTableFromTextFile", suffix),
            {"table", "file"},
            Attr("key_index", "i: -2") + Attr("value_index", "i: -1")) +
         Const("none", "DT_INT64", "int64_val: -1") +
         Op("y", Cat("LookupTableFind", suffix), {"table", "x", "none"});
}

std::string Vocabulary() {
  return Serving() +
         Collection("legacy_init_op", "node_list { value: 'init' }");
}

void ExpectVocabulary(const SavedModel& model) {
  EXPECT_IDENTICAL(model.signature()(Constant({"b", "c", "a"})),
                   Constant({1, -1, 0}, kInt64));
}

TEST_F(Loading, AssetsFillTablesOfBothAges) {
  WriteAsset("words.txt", "a\nb\n");
  const std::string listed =
      Cat("asset_file_def {", AssetDef("words.txt"), "}");
  const std::string collected = Collection(
      "saved_model_assets",
      Cat("any_list { value { [type.googleapis.com/tensorflow.AssetFileDef] {",
          AssetDef("words.txt"), "} } }"));
  const std::string unknown = Collection(
      "notes", "any_list { value { [example.com/some.Note] < text: '}' > } }");
  ExpectVocabulary(Load(Write(VocabularyNodes("V2"), Vocabulary() + listed)));
  ExpectVocabulary(
      Load(Write(VocabularyNodes(""), Vocabulary() + unknown + collected)));
}

TEST_F(Loading, RefusesAssetsOutsideTheFolder) {
  for (const char* name : {"../words.txt", "a/../../b", "/etc/hostname", ""}) {
    const std::string asset = Cat("asset_file_def {", AssetDef(name), "}");
    EXPECT_THROWS(Load(Write(VocabularyNodes("V2"), Vocabulary() + asset)),
                  kInvalidArgument, "not a path below");
  }
}

TEST_F(Loading, TakesFilesInMemory) {
  WriteW(3);
  std::string text = SavedModelOf({MetaGraphDef(ScalingNodes(), Scaling())});
  const std::string shard = "variables/variables.data-00000-of-00001";
  const SavedModel model = LoadFromMemory(
      {{"saved_model.pbtxt", text},
       {"variables/variables.index", scratch.Read("variables/variables.index")},
       {shard, scratch.Read(shard)}});
  text = SavedModelOf(
      {MetaGraphDef(VocabularyNodes("V2"), Cat(Vocabulary(), "asset_file_def {",
                                               AssetDef("words.txt"), "}"))});
  EXPECT_IDENTICAL(Scale(model), Constant({3.0, 6.0}));
  ExpectVocabulary(LoadFromMemory(
      {{"saved_model.pbtxt", text}, {"assets/words.txt", "a\nb\n"}}));
  EXPECT_THROWS(
      LoadFromMemory({{"saved_model.pbtxt", text}, {"assets/../../x", ""}}),
      kInvalidArgument, "not a path below");
  EXPECT_THROWS(LoadFromMemory({{"model.pb", text}}), kNotFound, "'model.pb'");
}

TEST_F(Loading, AMissingOpFailsOnlyWhereItWouldRun) {
  const std::string path =
      Write(Input("x") + Op("y", "Neg", {"x"}) + Op("a", "Novel", {"x"}) +
                Op("b", "Newer", {"a:1"}),
            Serving() + Serving("new", "b:0"));
  const SavedModel model = Load(path);
  EXPECT_IDENTICAL(Scale(model), Constant({-1.0, -2.0}));
  EXPECT_THROWS(Scale(model, "new"), kNotFound, "Novel", "Newer");
  const MetaGraph meta = OrThrow(ReadMetaGraph(path));
  EXPECT_THAT(OrThrow(UnsupportedOps(meta, OrThrow(meta.FindSignature("new")))),
              ElementsAre("Newer", "Novel"));
  EXPECT_THAT(OrThrow(UnsupportedOps(meta, OrThrow(meta.FindSignature("")))),
              IsEmpty());
}

TEST_F(Loading, SignaturesHaveDefaultsTwinsAndSparseTensors) {
  const std::string sparse =
      "inputs { key: 's' value { dtype: DT_FLOAT coo_sparse { "
      "values_tensor_name: 'x' indices_tensor_name: 'i' "
      "dense_shape_tensor_name: 'n' } } }";
  const SavedModel model = Load(Write(
      Input("x") + Input("b") + Input("i", "DT_INT64") +
          Input("n", "DT_INT64") + Op("y", "Add", {"x", "b"}),
      SignatureDef("sum", Port("inputs", "y", "x:0") +
                              Port("inputs", "z", "x:0") +
                              Port("inputs", "b:0", "b:0") +
                              Port("outputs", "y", "y:0") +
                              "defaults { key: 'b:0' value { dtype: DT_FLOAT "
                              "float_val: 10 } }") +
          SignatureDef("sparse", sparse + Port("outputs", "out", "x"))));
  const Function sum = model.signature("sum");
  const Tensor one = Constant(1.0);
  EXPECT_IDENTICAL(sum({{"y", one}, {"z", one}})["y"], Constant(11.0));
  EXPECT_IDENTICAL(sum.CallByName({{"y", one}, {"z", one}})["y"],
                   Constant(11.0));
  EXPECT_IDENTICAL(sum({{"y", one}, {"z", one}, {"b:0", one}}), Constant(2.0));
  EXPECT_IDENTICAL(model.signatures()[1].second({{"y", one}, {"z", one}}),
                   Constant(11.0));
  EXPECT_THROWS(sum({{"y", one}}), kInvalidArgument, "no value for 'z'");
  EXPECT_EQ(Join(model.signature("sparse").inputs()),
            "s/dense_shape: int64[?], s/indices: int64[?,?], "
            "s/values: float32[?]");
}

TEST_F(Loading, AMetaGraphFindsItsCheckpoint) {
  WriteW(3, "model.ckpt-7");
  WriteW(4, "other/later");
  const std::string text = MetaGraphDef(ScalingNodes(), kSaver, "");
  const auto scale = [](const SavedModel& model) -> Tensor {
    return model.function({.outputs = {"y:0"}})(2);
  };
  for (const Encoding encoding : {Encoding::kText, Encoding::kBinary}) {
    const std::string bytes = Reprinted<proto::MetaGraphDef>(text, encoding);
    const std::string meta = scratch.Write("model.ckpt-7.meta", bytes);
    for (const std::string& path :
         {meta, scratch.folder(), scratch.Path("model.ckpt-7"),
          scratch.Path("model.ckpt-7.index")}) {
      EXPECT_IDENTICAL(scale(Load(path)), Constant(6.0));
    }
    const std::string alone = scratch.Write("graph", bytes);
    EXPECT_TRUE(HoldsMetaGraph(alone));
    EXPECT_IDENTICAL(
        scale(Load(alone, {.checkpoint = scratch.Path("other/later")})),
        Constant(8.0));
    EXPECT_THROWS(scale(Load(alone)), kFailedPrecondition, "'w'");
  }
  const SavedModel model = Load(scratch.folder());
  EXPECT_THROWS(model.signature(), kNotFound, "it has none");
  EXPECT_THROWS(model.function({}), kInvalidArgument, "name the outputs");
  EXPECT_THROWS(model.function({.outputs = {"restor"}}), kNotFound,
                "did you mean 'restore'");
}

TEST_F(Loading, AMetaGraphWhoseIndexIsLostSaysSo) {
  WriteW(3, "m.ckpt");
  std::filesystem::remove(scratch.Path("m.ckpt.index"));
  const std::string meta =
      scratch.Write("m.ckpt.meta", MetaGraphDef(ScalingNodes(), kSaver));
  EXPECT_THROWS(Load(meta), kNotFound, "m.ckpt.index' does not exist");
}

TEST_F(Loading, ASessionBundleGetsSignatures) {
  WriteW(3, "export");
  const auto binding = [](std::string_view side, std::string_view key,
                          std::string_view tensor) {
    return Cat("named_signatures { key: '", side,
               "' value { generic_signature { map { key: '", key,
               "' value { tensor_name: '", tensor, "' } } } } }");
  };
  const std::string signatures = Cat(
      "any_list { value { [type.googleapis.com/tensorflow.serving.Signatures] {"
      "default_signature { regression_signature { input { tensor_name: 'x:0' }"
      " output { tensor_name: 'y:0' } } }",
      binding("inputs", "in", "x:0"), binding("outputs", "out", "y:0"), "}}}");
  scratch.Write(
      "export.meta",
      MetaGraphDef(ScalingNodes(),
                   Cat(kSaver, Collection("serving_signatures", signatures))));
  const SavedModel model = Load(scratch.folder());
  EXPECT_IDENTICAL(model.signature()({{"inputs", Constant(2.0)}})["outputs"],
                   Constant(6.0));
  EXPECT_IDENTICAL(Scale(model, "serving_default_from_named"),
                   Constant({3.0, 6.0}));
}

TEST_F(Loading, OtherFilesAreNamedForWhatTheyAre) {
  EXPECT_THROWS(Load(scratch.folder()), kNotFound, "no saved_model.pb");
  EXPECT_THROWS(Load(scratch.Path("absent")), kNotFound, "absent");
  const std::string graph = scratch.Path("graph.pb");
  Trace("f", [](const Tensor& x) { return -x; }, {{kFloat}}).Save(graph);
  EXPECT_FALSE(HoldsMetaGraph(graph));
  EXPECT_THROWS(Load(graph), kInvalidArgument, "Function::Load");
  EXPECT_THROWS(Load(scratch.Write("model.h5", "\x89HDF\r\n\x1a\n")),
                kInvalidArgument, "HDF5");
  EXPECT_THROWS(
      Load(scratch.Write("saved_model.pb",
                         "version https://git-lfs.github.com/spec/v1\n"
                         "oid sha256:00\nsize 1\n")),
      kInvalidArgument, "Git LFS");
}

TEST_F(Loading, ADamagedModelNamesTheCause) {
  const std::string path = Write(ScalingNodes(), Scaling());
  EXPECT_THROWS(Load(path), kNotFound, "'w'", "variables/variables.index");
  OrThrow(SaveCheckpoint(scratch.Path("variables/variables"),
                         {{"v", Constant(1.0).array()}}));
  EXPECT_THROWS(Load(path), kNotFound, "cannot restore", "'w'");
  const std::string bytes = Reprinted<proto::SavedModel>(
      scratch.Read("saved_model.pbtxt"), Encoding::kBinary);
  for (size_t size = 1; size < bytes.size(); size += 7) {
    EXPECT_THROWS(Load(scratch.Write("saved_model.pb", bytes.substr(0, size))),
                  kInvalidArgument, "truncated");
  }
}

}  // namespace
}  // namespace unified::model_text
