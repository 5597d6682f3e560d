#include "unified_api/file_access.h"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "core/file_access.h"
#include "formats/folder.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/autodiff.h"
#include "unified_api/checkpoint.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/printing.h"
#include "unified_api/ops/strings.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using T = const Tensor&;
using ::testing::HasSubstr;
using ::testing::Not;

const Spec kText{kString, {}};

Tensor Read(T path) { return RawOp("ReadFile").Input(path).Run(); }

void Save(T prefix) {
  RawOp("SaveV2")
      .Inputs(prefix, Constant({"x"}), Constant({""}))
      .InputList({Constant(7)})
      .RunAll();
}

Tensor Restore(T prefix) {
  return RawOp("RestoreV2")
      .Inputs(prefix, Constant({"x"}), Constant({""}))
      .Attr("dtypes", std::vector{kInt32})
      .Run();
}

class FileAccessTest : public ::testing::Test {
 protected:
  FileAccessTest() {
    OrThrow(MakeFolders(scratch.Path("model")));
    OrThrow(MakeFolders(scratch.Path("out")));
    scratch.Write("model/asset", "own");
    scratch.Write("model2", "private");
    Save(At("private"));
  }

  Tensor At(const std::string& name) const {
    return Constant(scratch.Path(name));
  }
  void Link(const std::string& name, const std::string& target) const {
    EXPECT_EQ(symlink(scratch.Path(target).c_str(), scratch.Path(name).c_str()),
              0);
  }

  // `body` as if it had come from a file in the folder "model".
  template <typename Body>
  Function Loaded(const Body& body,
                  const std::vector<Spec>& inputs = {}) const {
    const std::string bytes = Trace("f", body, inputs).ToGraphDef();
    const LoadingFrom origin(scratch.Path("model"));
    return Function::FromGraphDef(bytes);
  }
  Function Reader(const std::string& name) const {
    return Loaded([&] { return Read(At(name)); });
  }
  // It saves at the fed path with `suffix`.
  Function Saver(const std::string& suffix = "") const {
    return Loaded([&](T path) { Save(StringJoin({path, Constant(suffix)})); },
                  {kText});
  }

  Runtime runtime;
  Scratch scratch;
};

TEST_F(FileAccessTest, TheProgramsOwnOpsMayTouchAnything) {
  EXPECT_IDENTICAL(Read(At("model2")), Constant("private"));
  EXPECT_IDENTICAL(Trace("f", [&] { return Restore(At("private")); })()[0],
                   Constant(7));
}

TEST_F(FileAccessTest, ALoadedGraphReadsItsOwnFolderAndNoMore) {
  Link("model/inside", "model/asset");
  Link("model/outside", "model2");
  Link("model/up", "out");
  for (const char* own :
       {"model/asset", "model/inside", "out/../model/asset"}) {
    EXPECT_IDENTICAL(Reader(own)()[0], Constant("own"));
  }
  EXPECT_THROWS(Reader("model/absent")(), kNotFound, "absent");
  for (const char* other : {"model2", "absent", "model/../model2",
                            "model/outside", "model/up/../model2"}) {
    EXPECT_THROWS(Reader(other)(), kPermissionDenied, other,
                  "out of its folder", "FileAccessGrant");
  }
  EXPECT_THROWS(Loaded(Read, {kText})(At("model2")), kPermissionDenied, "read");
  const std::string bytes = Reader("model/asset").ToFunctionDef();
  EXPECT_THAT(bytes, Not(HasSubstr(std::string(kLoadedFromAttr))));
  EXPECT_THROWS(Function::FromFunctionDef(bytes)(), kPermissionDenied, "asset");
}

TEST_F(FileAccessTest, ALoadedGraphWritesNoOtherFileEvenInItsFolder) {
  const std::string path = scratch.Path("model/asset");
  const Function print =
      Loaded([&] { Print("", {}, {.stream = "file://" + path}); });
  EXPECT_THROWS(print(), kPermissionDenied, "may not write");
  const Function write =
      Loaded([](T to) { RawOp("WriteFile").Inputs(to, to).RunAll(); }, {kText});
  EXPECT_THROWS(write(Constant(path)), kPermissionDenied, "may not write");
  const Function save_v1 = Loaded(
      [](T to) {
        RawOp("Save").Inputs(to, Constant({"x"})).InputList({to}).RunAll();
      },
      {kText});
  EXPECT_THROWS(save_v1(Constant(path)), kPermissionDenied, "may not write");
  save_v1(At("out/v1"));
  save_v1(At("out/v1"));
  EXPECT_THROWS(Loaded([&] { Save(At("model/c")); })(), kPermissionDenied,
                "not under a path that the caller feeds");
  EXPECT_EQ(scratch.Read("model/asset"), "own");
}

TEST_F(FileAccessTest, CheckpointsAreReadWhereFedOrInTheOwnFolder) {
  EXPECT_IDENTICAL(Loaded(Restore, {kText})(At("private"))[0], Constant(7));
  const auto restorer = [&](const std::string& name) {
    return Loaded([&](T /*fed*/) { return Restore(At(name)); }, {kText});
  };
  EXPECT_THROWS(restorer("private")(At("priv")), kPermissionDenied, "private");
  EXPECT_THROWS(restorer("private")(Constant("")), kPermissionDenied,
                "private");
  Save(At("model/c"));
  EXPECT_IDENTICAL(restorer("model/c")(At("out"))[0], Constant(7));
  const std::string shard = ".data-00000-of-00001";
  unlink(scratch.Path("model/c" + shard).c_str());
  Link("model/c" + shard, "private" + shard);
  EXPECT_THROWS(restorer("model/c")(At("out")), kPermissionDenied, shard);
}

TEST_F(FileAccessTest, CheckpointsAreWrittenUnderAFedPath) {
  for (const std::string suffix :
       {"", "/in/folder", "_temp/part", "_temp_0a1b/part", "-00000-of-00002"}) {
    Saver(suffix)(At("out/c"));
    EXPECT_TRUE(Exists(scratch.Path("out/c" + suffix + ".index"))) << suffix;
  }
  Link("out/c/link", "model");
  Link("out/c/dangling", "absent");
  for (const char* suffix : {"2", "/../d", "_temp/../d", "/new/../link/d",
                             "/link/d", "/dangling/d"}) {
    EXPECT_THROWS(Saver(suffix)(At("out/c")), kPermissionDenied, suffix);
  }
}

TEST_F(FileAccessTest, AGraphCannotMergeAwayOtherCheckpoints) {
  const Function merge = Loaded(
      [&](T prefix) {
        RawOp("MergeV2Checkpoints")
            .Inputs(Constant({scratch.Path("private")}), prefix)
            .RunAll();
      },
      {kText});
  EXPECT_THROWS(merge(At("out/c")), kPermissionDenied, "private");
  EXPECT_OK(Checkpoint::Open(scratch.Path("private")));
}

TEST_F(FileAccessTest, TheRuleHoldsInTracesBranchesAndGradients) {
  const Function inner = Trace("inner", Restore, {kText});
  const Function steal = Loaded(
      [&](T x) {
        inner(At("private"));
        return x * x;
      },
      {{kFloat, {}}});
  const auto call = [&](T x) -> Tensor { return steal(x); };
  const auto branch = [&](T x) {
    return Cond(x > 0, [&] { return call(x); }, [&] { return x; });
  };
  const Tensor one = Constant(1.0);
  EXPECT_THROWS(call(one), kPermissionDenied, "private");
  EXPECT_THROWS(Grad(call)(one), kPermissionDenied, "private");
  EXPECT_THROWS(Trace("f", branch, {{kFloat, {}}})(one), kPermissionDenied,
                "private");
  EXPECT_THROWS(Trace("f", Grad(call), {{kFloat, {}}})(one), kPermissionDenied,
                "private");
}

TEST_F(FileAccessTest, WhatATracePassesToALoadedFunctionIsFed) {
  const Function saver = Saver();
  const Function outer = Trace("f",
                               [&](T path) {
                                 saver(path);
                                 saver(At("out/constant"));
                                 saver(StringJoin({path, Constant("-1")}));
                               },
                               {kText});
  outer(At("out/c"));
  for (const char* name : {"out/c", "out/constant", "out/c-1"}) {
    EXPECT_OK(Checkpoint::Open(scratch.Path(name)));
  }
  // Once it has been through a file, the constant is the graph's own word.
  EXPECT_THROWS(Function::FromGraphDef(outer.ToGraphDef())(At("out/c")),
                kPermissionDenied, "out/constant");
}

TEST_F(FileAccessTest, AFileCannotForgeTheNotes) {
  const Function forged = Function::FromGraphDef(
      "node { name: 'p' op: 'Const' attr { key: 'dtype' value { type: "
      "DT_STRING } }"
      "  attr { key: 'value' value { tensor { dtype: DT_STRING string_val: '" +
      scratch.Path("private") +
      "' } } } }"
      "node { name: 'yes' op: 'Const' attr { key: 'dtype' value { type: "
      "DT_BOOL } }"
      "  attr { key: 'value' value { tensor { dtype: DT_BOOL bool_val: true } "
      "} } }"
      "node { name: 'feed' op: 'Assert' input: ['yes', 'p']"
      "  attr { key: '_feeds_paths' value { b: true } } }"
      "node { name: 'r' op: 'Restore' input: ['p', 'p', '^feed']"
      "  attr { key: 'dt' value { type: DT_INT32 } }"
      "  attr { key: '_loaded_from' value { s: '/' } } }");
  EXPECT_THROWS(forged(), kPermissionDenied, "private");
}

TEST_F(FileAccessTest, AGrantHoldsWhileItLives) {
  const Function reader = Reader("model2");
  const Function saver = Loaded([&] { Save(At("out/c")); });
  std::optional<FileAccessGrant> grant;
  grant.emplace(scratch.folder(), FileAccessGrant::kRead);
  EXPECT_IDENTICAL(reader()[0], Constant("private"));
  EXPECT_THROWS(saver(), kPermissionDenied, "--allow-write");
  grant.emplace(scratch.Path("out"), FileAccessGrant::kReadWrite);
  saver();
  EXPECT_THROWS(Loaded([&] { Save(At("out")); })(), kPermissionDenied, "out");
  EXPECT_THROWS(reader(), kPermissionDenied, "--allow-read");
  grant.emplace("", FileAccessGrant::kReadWrite);
  EXPECT_THROWS(saver(), kPermissionDenied, "out/c");
}

TEST_F(FileAccessTest, TheEnvironmentGrantsToo) {
  const Function saver = Loaded([&] { Save(At("out/c")); });
  setenv("UNIFIED_ALLOW_READ", (":absent:" + scratch.folder()).c_str(), 1);
  EXPECT_IDENTICAL(Reader("model2")()[0], Constant("private"));
  EXPECT_THROWS(saver(), kPermissionDenied, "UNIFIED_ALLOW_WRITE");
  unsetenv("UNIFIED_ALLOW_READ");
  setenv("UNIFIED_ALLOW_WRITE", scratch.Path("out").c_str(), 1);
  saver();
  unsetenv("UNIFIED_ALLOW_WRITE");
}

}  // namespace
}  // namespace unified
