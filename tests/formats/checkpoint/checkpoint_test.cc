// The public interface, on files that the library wrote.

#include "unified_api/checkpoint.h"

#include <filesystem>
#include <string>

#include "formats/checkpoint/mount.h"
#include "formats/folder.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/file_access.h"
#include "unified_api/ops/operators.h"
#include "unified_api/optimizer.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

class CheckpointTest : public ::testing::Test {
 protected:
  void SaveNumber(const std::string& prefix, int x) {
    OrThrow(SaveCheckpoint(scratch.Path(prefix), {{"x", Constant(x).array()}}));
  }
  int NumberAt(const std::string& path) {
    const Checkpoint checkpoint = OrThrow(Checkpoint::Open(scratch.Path(path)));
    return Tensor(OrThrow(checkpoint.Read("x"))).item<int32_t>();
  }

  Runtime runtime;
  Scratch scratch;
};

TEST_F(CheckpointTest, EveryDTypeComesBackFromDiskAndFromMemory) {
  NamedArrays arrays = {{"large", Noise({300, 1000}).array()},
                        {"empty", Counting({2, 0}).array()},
                        {"\xff\0"s, Constant({"", "a\0b"s, "\xff"}).array()}};
  for (const DType dtype :
       {kBool, kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
        kHalf, kBFloat16, kFloat, kDouble, kComplex64, kComplex128}) {
    arrays.emplace_back(::testing::PrintToString(dtype),
                        Constant({{0, 1, 1}, {1, 0, 0}}, dtype).array());
  }
  ASSERT_OK(SaveCheckpoint(scratch.Path("c"), arrays));
  const std::string index = scratch.Read("c.index");
  const std::string data = scratch.Read("c.data-00000-of-00001");
  for (const Checkpoint& checkpoint :
       {OrThrow(Checkpoint::Open(scratch.Path("c"))),
        OrThrow(Checkpoint::FromBytes(index, {data}))}) {
    EXPECT_EQ(checkpoint.tensors().size(), arrays.size());
    EXPECT_TRUE(std::ranges::is_sorted(checkpoint.tensors(), {}, &Spec::name));
    EXPECT_EQ(*checkpoint.Find("large"), (Spec{kFloat, {300, 1000}, "large"}));
    EXPECT_EQ(checkpoint.Find("larg"), nullptr);
    for (const auto& [name, array] : arrays) {
      EXPECT_IDENTICAL(Tensor(OrThrow(checkpoint.Read(name))), Tensor(array));
    }
  }
  EXPECT_FAILS(OrThrow(Checkpoint::FromBytes(index)).Read("large"), kNotFound,
               "1 shard, but only 0");
}

TEST_F(CheckpointTest, AnyOfItsFilesOrItsFolderStandsForThePrefix) {
  SaveNumber("run[1]/m.ckpt-5", 5);
  for (const char* path :
       {"run[1]/m.ckpt-5", "run[1]/m.ckpt-5.index", "run[1]/m.ckpt-5.meta",
        "run[1]/m.ckpt-5.data-00000-of-00001", "run[1]", "run[1]/"}) {
    EXPECT_EQ(NumberAt(path), 5) << path;
  }
  SaveNumber("model/variables/variables", 6);
  EXPECT_EQ(NumberAt("model"), 6);
}

TEST_F(CheckpointTest, AStateFileTellsTheLatest) {
  SaveNumber("c-1", 1);
  SaveNumber("c-2", 2);
  EXPECT_THROWS(NumberAt(""), kInvalidArgument, "several", "c-1', ", "c-2'");
  for (const std::string latest :
       {"c-2", "/on/another/machine/c-2", "out/c-2", R"(C:\\run\\c-2)"}) {
    scratch.Write("checkpoint",
                  "\xef\xbb\xbfmodel_checkpoint_path: \"" + latest +
                      "\"\r\nall_model_checkpoint_paths: \"c-1\"\r\n");
    EXPECT_EQ(NumberAt(""), 2) << latest;
    EXPECT_EQ(NumberAt("checkpoint"), 2) << latest;
  }
  scratch.Write("checkpoint", "model_checkpoint_path: 'c-3'");
  EXPECT_THROWS(NumberAt(""), kNotFound, "names the checkpoint 'c-3'");
  EXPECT_THROWS(NumberAt("c"), kNotFound, "c.index", "its folder has", "c-2'");
}

TEST_F(CheckpointTest, AStateFileLeadsOutOfItsFolderOnlyWithAGrant) {
  SaveNumber("private/c", 1);
  SaveNumber("run/old/c", 2);
  std::filesystem::create_directory_symlink("../private",
                                            scratch.Path("run/link"));
  const auto follow = [&](const std::string& latest) {
    scratch.Write("run/checkpoint", "model_checkpoint_path: '" + latest + "'");
    return NumberAt("run");
  };
  EXPECT_EQ(follow("old/c"), 2);
  EXPECT_EQ(follow(scratch.Path("run/old/c")), 2);
  EXPECT_THROWS(follow("../private/none"), kPermissionDenied, "private/none");
  for (const std::string& latest :
       {scratch.Path("private/c"), "../private/c"s, "link/c"s}) {
    EXPECT_THROWS(follow(latest), kPermissionDenied, "not in its folder");
    const FileAccessGrant grant(scratch.Path("private"),
                                FileAccessGrant::kRead);
    EXPECT_EQ(follow(latest), 1) << latest;
  }
}

TEST_F(CheckpointTest, AnOpenOneKeepsItsValuesWhenItIsSavedAgain) {
  SaveNumber("c", 1);
  const Checkpoint first = OrThrow(Checkpoint::Open(scratch.Path("c")));
  SaveNumber("c", 2);
  EXPECT_IDENTICAL(Tensor(OrThrow(first.Read("x"))), Constant(1));
  EXPECT_EQ(NumberAt("c"), 2);
  EXPECT_THAT(OrThrow(ListFolder(scratch.folder())),
              ElementsAre("c.data-00000-of-00001", "c.index"));
}

TEST_F(CheckpointTest, RestoreReadsAMountedOneAndSharesEqualArrays) {
  const Array value = Noise({5}).array();
  ASSERT_OK(SaveCheckpoint(scratch.Path("c"), {{"a", value}, {"b", value}}));
  const auto restore = [] {
    return RawOp("RestoreV2")
        .Inputs(Constant("in memory"), Constant({"a", "b"}), Constant({"", ""}))
        .Attr("dtypes", std::vector{kFloat, kFloat})
        .RunAll();
  };
  {
    const MountedCheckpoint mount("in memory",
                                  OrThrow(Checkpoint::Open(scratch.Path("c"))));
    const Outputs both = restore();
    EXPECT_IDENTICAL(both[1], Tensor(value));
    EXPECT_EQ(both[0].array().data(), both[1].array().data());
  }
  EXPECT_THROWS(restore(), kNotFound, "'in memory'");
}

struct Training {
  void Step() const {
    adam.Minimize([&] { return a * a * b * b; });
  }

  Variable a{Constant(1.0)};
  Variable b{Constant(-2.0)};
  Adam adam{{a, b}, {.rate = 0.1}};
};

TEST_F(CheckpointTest, TrainingResumesWithTheSameBits) {
  const Training first;
  first.Step();
  SaveVariables(scratch.Path("c"), first.adam.variables(), first.adam.state());
  first.Step();

  const Training second;
  RestoreVariables(scratch.folder(), second.adam.variables(),
                   second.adam.state());
  second.Step();
  EXPECT_IDENTICAL(second.a.Read(), first.a.Read());
  EXPECT_IDENTICAL(second.b.Read(), first.b.Read());
  EXPECT_NE(OrThrow(Checkpoint::Open(scratch.folder())).Find("variable_1"),
            nullptr);
}

TEST_F(CheckpointTest, AFailedRestoreChangesNoVariable) {
  const std::string prefix = scratch.Path("c");
  SaveVariables(prefix, {Variable("a", 1), Variable("b", Constant({1, 2}))});
  const Variable a("a", 0);
  EXPECT_THROWS(RestoreVariables(prefix, {a, Variable("b", 0)}),
                kInvalidArgument, "'b' is int32[]", "has int32[2]");
  EXPECT_THROWS(RestoreVariables(prefix, {a, Variable("c", 0)}), kNotFound,
                "no tensor 'c'", "'a', 'b'");
  EXPECT_THROWS(Trace("f", [&] { RestoreVariables(prefix, {a}); }),
                kFailedPrecondition, "cannot be traced");
  EXPECT_IDENTICAL(a.Read(), Constant(0));
}

}  // namespace
}  // namespace unified
