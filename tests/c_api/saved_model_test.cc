#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tests/c_api/graph_fixture.h"
#include "unified/proto/graph.pb.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// y = w * x. "start" sets w to x, and "train" adds x to it.
constexpr const char* kModel = R"(
meta_graphs {
  meta_info_def { tags: "serve" tags: "train" }
  graph_def {
    node { name: "x" op: "Placeholder"
           attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "w" op: "VariableV2"
           attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: 1 } } } } }
    node { name: "y" op: "Mul" input: ["w", "x"] }
    node { name: "start" op: "Assign" input: ["w", "x"] }
    node { name: "train" op: "AssignAdd" input: ["w", "x"] }
    node { name: "path" op: "Placeholder"
           attr { key: "dtype" value { type: DT_STRING } } }
    node { name: "keys" op: "Const"
           attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING
             tensor_shape { dim { size: 1 } } string_val: "w" } } } }
    node { name: "slices" op: "Const"
           attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING
             tensor_shape { dim { size: 1 } } } } } }
    node { name: "save" op: "SaveV2" input: ["path", "keys", "slices", "w"] }
    node { name: "values" op: "RestoreV2" input: ["path", "keys", "slices"]
           attr { key: "dtypes" value { list { type: DT_FLOAT } } } }
    node { name: "restore" op: "Assign" input: ["w", "values"] }
  }
  saver_def { filename_tensor_name: "path:0" restore_op_name: "restore" }
  signature_def { key: "scale" value { method_name: "the method" } }
})";

class SavedModelTest : public GraphTest {
 protected:
  SavedModelTest() {
    EXPECT_NE(mkdtemp(folder.data()), nullptr);
    std::ofstream(folder + "/saved_model.pbtxt") << kModel;
  }
  ~SavedModelTest() override { std::filesystem::remove_all(folder); }

  TF_Session* Load(const std::vector<const char*>& tags = {"train", "serve"},
                   TF_Buffer* meta_graph = nullptr) {
    TF_Session* session = TF_LoadSessionFromSavedModel(
        NewSessionOptions(), nullptr, folder.c_str(), tags.data(),
        static_cast<int>(tags.size()), graph, meta_graph, status);
    return Keep<TF_Session>(
        session, [](TF_Session* done) { TF_DeleteSession(done, nullptr); });
  }

  TF_Tensor* Path(const std::string& path) {
    TF_Tensor* tensor =
        Keep(Own(TF_AllocateTensor(TF_STRING, nullptr, 0, sizeof(TF_TString))));
    auto* text = static_cast<TF_TString*>(TF_TensorData(tensor));
    TF_StringInit(text);
    TF_StringCopy(text, path.data(), path.size());
    return tensor;
  }

  std::string folder = ::testing::TempDir() + "unified-XXXXXX";
};

TEST_F(SavedModelTest, LoadsTrainsAndSavesThroughItsOwnSaver) {
  TF_Session* session = nullptr;
  EXPECT_C_OK(session = Load());
  for (const char* target : {"start", "train"}) {
    EXPECT_C_OK(Run(session, {{{Find("x")}, Floats({2})}}, {}, {Find(target)}));
  }
  EXPECT_C_OK(Run(session,
                  {{{Find("path")}, Path(folder + "/variables/variables")}}, {},
                  {Find("save")}));
  graph = NewGraph();
  EXPECT_C_OK(session = Load());
  EXPECT_THAT(Fetch({Find("y")}, {{{Find("x")}, Floats({3})}}, session),
              ElementsAre(12));
}

TEST_F(SavedModelTest, GivesTheWholeMetaGraph) {
  TF_Buffer* meta_graph = NewBuffer();
  EXPECT_C_OK(Load({"serve", "train"}, meta_graph));
  for (const std::string& part : {Field(4, "serve"), Field(2, "RestoreV2"),
                                  Field(1, "path:0"), Field(3, "the method")}) {
    EXPECT_THAT(BytesOf(meta_graph), HasSubstr(part));
  }
  graph = NewGraph();
  EXPECT_C_INVALID("empty buffer", Load({"serve", "train"}, meta_graph));
}

TEST_F(SavedModelTest, AFailureLeavesTheGraphEmpty) {
  EXPECT_C_FAILS(TF_NOT_FOUND, "it has {'serve', 'train'}",
                 EXPECT_EQ(Load({"serve"}), nullptr));
  EXPECT_C_INVALID("tag", Load({nullptr}));
  std::filesystem::create_directory(folder + "/variables");
  std::ofstream(folder + "/variables/variables.index") << "damaged";
  EXPECT_EQ(Load(), nullptr);
  EXPECT_THAT(TF_Message(status), HasSubstr("variables.index"));
  EXPECT_THAT(Names(), ElementsAre());
  Input("there");
  EXPECT_C_INVALID("needs an empty graph", Load());
}

TEST_F(GraphTest, ImportsAGraphDefObject) {
  const auto import = [&](const google::protobuf::MessageLite& message) {
    const TF_Buffer buffer{&message, 0, nullptr};
    TF_DeleteImportGraphDefResults(
        TF_GraphImportGraphDefWithResultsNoSerialization(
            graph, &buffer,
            Keep(TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions),
            status));
  };
  proto::GraphDef message;
  ASSERT_TRUE(message.ParseFromString(NodeField("nothing", "NoOp")));
  EXPECT_C_OK(import(message));
  EXPECT_THAT(Names(), ElementsAre("nothing"));
  EXPECT_C_INVALID("NodeDef, not a GraphDef", import(message.node(0)));
}

}  // namespace
}  // namespace unified::client
