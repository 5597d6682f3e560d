#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "tests/c_api/graph_fixture.h"
#include "unified_api/c_file_access.h"

namespace unified::client {
namespace {

using ::testing::ElementsAre;

// "save" writes the tensor "w" at the path that "prefix" gives.
class CheckpointTest : public GraphTest {
 protected:
  CheckpointTest() {
    EXPECT_NE(mkdtemp(folder.data()), nullptr);
    TF_OperationDescription* save = Describe(
        "SaveV2", "save",
        {Const("prefix", Path("default")), Const("names", Keep(Strings({"w"}))),
         Const("slices", Keep(Strings({""})))});
    const TF_Output w = Const("w", Floats({1, 2}, {2, 1}));
    TF_AddInputList(save, &w, 1);
    Finish(save);
  }
  ~CheckpointTest() override { std::filesystem::remove_all(folder); }

  TF_Tensor* Path(const std::string& name) {
    return Keep(Strings({folder + "/" + name}));
  }
  void Reimport() {
    const std::string bytes = GraphDef();
    graph = NewGraph();
    Import(bytes);
  }
  void Save(const std::vector<Feed>& feeds = {}) {
    Run(NewSession(), feeds, {}, {Find("save")});
  }

  std::string folder = ::testing::TempDir() + "unified-XXXXXX";
};

TEST_F(CheckpointTest, TheReaderListsAndReadsTensors) {
  EXPECT_C_FAILS(TF_NOT_FOUND, "no checkpoint",
                 TF_NewCheckpointReader(folder.c_str(), status));
  EXPECT_C_OK(Save());
  TF_CheckpointReader* reader =
      Keep(TF_NewCheckpointReader(folder.c_str(), status),
           TF_DeleteCheckpointReader);
  ASSERT_EQ(TF_CheckpointReaderSize(reader), 1);
  EXPECT_STREQ(TF_CheckpointReaderGetVariable(reader, 0), "w");
  EXPECT_TRUE(TF_CheckpointReaderHasTensor(reader, "w"));
  EXPECT_EQ(TF_CheckpointReaderGetVariableDataType(reader, "w"), TF_FLOAT);
  EXPECT_EQ(TF_CheckpointReaderGetVariableNumDims(reader, "w"), 2);
  std::array<int64_t, 2> dims = {};
  EXPECT_C_OK(
      TF_CheckpointReaderGetVariableShape(reader, "w", dims.data(), 2, status));
  EXPECT_THAT(dims, ElementsAre(2, 1));
  EXPECT_EQ(Show(Own(TF_CheckpointReaderGetTensor(reader, "w", status))),
            "f32[2,1] 1 2");

  EXPECT_EQ(TF_CheckpointReaderGetVariable(reader, 1), nullptr);
  EXPECT_FALSE(TF_CheckpointReaderHasTensor(nullptr, "w"));
  EXPECT_EQ(TF_CheckpointReaderGetVariableNumDims(reader, "v"), -1);
  EXPECT_C_INVALID("[2,1]", TF_CheckpointReaderGetVariableShape(
                                reader, "w", dims.data(), 1, status));
  EXPECT_C_FAILS(TF_NOT_FOUND, "it has 'w'",
                 TF_CheckpointReaderGetTensor(reader, "v", status));
}

TEST_F(CheckpointTest, AnImportedGraphSavesOnlyWhereItIsTold) {
  Reimport();
  EXPECT_C_FAILS(TF_PERMISSION_DENIED, "default", Save());
  EXPECT_C_OK(Save({{{Find("prefix"), 0}, Path("fed")}}));
  EXPECT_TRUE(std::filesystem::exists(folder + "/fed.index"));

  TFU_FileAccessGrant* grant =
      TFU_NewFileAccessGrant(folder.c_str(), /*may_write=*/true, status);
  EXPECT_C_OK(Save());
  TFU_DeleteFileAccessGrant(grant);
  EXPECT_C_FAILS(TF_PERMISSION_DENIED, "default", Save());
}

TEST_F(CheckpointTest, PartialRunsKeepTheRule) {
  Reimport();
  TF_Operation* const save = Find("save");
  const auto save_in_steps = [&](const char* fed, TF_Tensor* value) {
    const TF_Output port = {Find(fed), 0};
    TF_Session* session = NewSession();
    const char* handle = nullptr;
    TF_SessionPRunSetup(session, &port, 1, nullptr, 0, &save, 1, &handle,
                        status);
    Run(session, {{port, value}}, {}, {save},
        Keep(handle, TF_DeletePRunHandle));
  };
  EXPECT_C_OK(save_in_steps("prefix", Path("fed")));
  EXPECT_C_FAILS(TF_PERMISSION_DENIED, "default",
                 save_in_steps("w", Floats({3})));
}

}  // namespace
}  // namespace unified::client
