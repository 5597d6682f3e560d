#include <string>
#include <vector>

#include "formats/folder.h"
#include "tests/formats/scratch.h"
#include "tests/ops/op_case.h"
#include "unified_api/file_access.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;

// One mode reads the function back from a GraphDef.
struct OpenScratch : Scratch {
  FileAccessGrant grant{folder(), FileAccessGrant::kReadWrite};
};

void Save(std::string_view op, T path, const Literal& names,
          const Literal& slices, const Tensors& values) {
  RawOp(op)
      .Input(path)
      .Input(Constant(names))
      .Input(Constant(slices))
      .InputList(values)
      .RunAll();
}

Tensor Restore(T prefix, const std::string& name, const std::string& slice = "",
               DType dtype = kInt32) {
  return RawOp("RestoreV2")
      .Inputs(prefix, Constant({name}), Constant({slice}))
      .Attr("dtypes", std::vector{dtype})
      .Run();
}

OP_CASE(SaveV2, WritesWhatRestoreV2Reads) {
  const OpenScratch scratch;
  const Tensors values = {Noise({2, 3}), Constant({"a", ""}), Counting({0})};
  Given({Constant(scratch.Path("new/ckpt")), values[0], values[1], values[2]},
        [](T prefix, T x, T words, T none) {
          Save("SaveV2", prefix, {"x", "words", "none"}, {"", "", ""},
               {x, words, none});
          return Tensors{Restore(prefix, "x", "", kFloat),
                         Restore(prefix, "words", "", kString),
                         Restore(prefix, "none")};
        })
      .GivesAll(values);
}

OP_CASE(SaveV2, RefusesWhatNoCheckpointHolds) {
  const OpenScratch scratch;
  const auto saving = [&](const Literal& names, const Literal& slices,
                          std::initializer_list<std::string_view> message) {
    Given({Constant({1, 2})}, [&](T x) {
      Save("SaveV2", Constant(scratch.Path("c")), names, slices, {x, x});
    }).Fails(message);
  };
  saving({"a"}, {"", ""}, {"the names must have 2 elements"});
  saving({"a", "a"}, {"", ""}, {"two tensors are named 'a'"});
  saving({"a", ""}, {"", ""}, {"cannot be named ''"});
  saving({"a", "b"}, {"", "4"}, {"START,LENGTH", "'4'"});
  saving({"a", "b"}, {"", "4 3,2"}, {"length 2 from 3", "[4]"});
  saving({"a", "b"}, {"", "4 0,3"}, {"[0:3]", "shape [2]"});
  saving({"a", "a"}, {"4 0,2", "4 0,2"}, {"given twice"});
  saving({"a", "a"}, {"4 0,2", "5 2,2"}, {"the slices of 'a' differ"});
  EXPECT_EQ(scratch.CountFiles(), 0);
}

OP_CASE(RestoreV2, CutsAndJoinsSlices) {
  for (const std::string_view save : {"SaveV2", "SaveSlices"}) {
    const OpenScratch scratch;
    const auto restoring = [&](const std::string& slice) {
      return [&, slice](T path) {
        Save(save, path, {"m", "m", "m"},
             {"3 3 0,2:0,1", "3 3 0,2:1,2", "3 3 2,1:-"},
             {Constant({{0}, {3}}), Constant({{1, 2}, {4, 5}}),
              Constant({{6, 7, 8}})});
        return Restore(path, "m", slice);
      };
    };
    const Tensor path = Constant(scratch.Path("c"));
    Given({path}, restoring("")).Gives(Counting({3, 3}));
    Given({path}, restoring("3 3 1,2:0,2")).Gives({{3, 4}, {6, 7}});
    Given({path}, restoring("3 4 -:-")).Fails({"int32[3,4]", "has int32[3,3]"});
  }
}

OP_CASE(RestoreV2, SaysWhatIsMissing) {
  const OpenScratch scratch;
  const auto restoring = [&](const std::string& prefix, const std::string& name,
                             DType dtype = kInt32) {
    return [&, prefix, name, dtype] {
      Save("SaveV2", Constant(scratch.Path("c")), {"weights", "half"},
           {"", "4 0,2"}, {Constant(1), Constant({1, 2})});
      return Restore(Constant(scratch.Path(prefix)), name, "", dtype);
    };
  };
  constexpr auto kNotFound = absl::StatusCode::kNotFound;
  Given({}, restoring("d", "weights")).Fails({"d.index", "/c'"}, kNotFound);
  Given({}, restoring("c", "weight"))
      .Fails({"no tensor 'weight'", "'half', 'weights'"}, kNotFound);
  Given({}, restoring("c", "half")).Fails({"only 2 of the 4"}, kNotFound);
  Given({}, restoring("c", "weights", kFloat))
      .Fails({"float32", "has int32[]"});
}

OP_CASE(Save, WritesShardsThatRestoreFindsByPattern) {
  const OpenScratch scratch;
  Given({Constant(scratch.Path("v1")), Constant({1, 2, 3})}, [](T base, T x) {
    for (const int shard : {0, 1}) {
      RawOp("Save")
          .Input(RawOp("ShardedFilename").Input(base).Inputs(shard, 2).Run())
          .Input(Constant({shard == 0 ? "x" : "word"}))
          .InputList({shard == 0 ? x : Constant("hi")})
          .RunAll();
    }
    const Tensor all = RawOp("ShardedFilespec").Input(base).Input(2).Run();
    return Tensors{RawOp("Restore")
                       .Inputs(all, Constant("word"))
                       .Attr("dt", kString)
                       .Run(),
                   RawOp("RestoreSlice")
                       .Inputs(all, Constant("x"), Constant("3 1,2"))
                       .Attr("dt", kInt32)
                       .Run()};
  }).GivesAll({Constant("hi"), Constant({2, 3})});
  EXPECT_TRUE(Exists(scratch.Path("v1-00001-of-00002")));
}

OP_CASE(MergeV2Checkpoints, MovesTheShardsAndRemovesTheirFolder) {
  const OpenScratch scratch;
  const auto merging = [&](bool allow_missing) {
    return [&, allow_missing](T prefix) {
      const std::string part = scratch.Path("c_temp/part");
      Save("SaveV2", Constant(part + "0"), {"v"}, {"3 0,1"}, {Constant({7})});
      Save("SaveV2", Constant(part + "1"), {"v"}, {"3 1,2"},
           {Constant({8, 9})});
      RawOp("MergeV2Checkpoints")
          .Inputs(Constant({part + "0", part + "1", part + "2"}), prefix)
          .Attr("allow_missing_files", allow_missing)
          .RunAll();
      return Restore(prefix, "v");
    };
  };
  const Tensor prefix = Constant(scratch.Path("c"));
  Given({prefix}, merging(false))
      .Fails({"part2.index"}, absl::StatusCode::kNotFound);
  Given({prefix}, merging(true)).Gives({7, 8, 9});
  EXPECT_EQ(OrThrow(ListFolder(scratch.folder())),
            (std::vector<std::string>{"c.data-00000-of-00002",
                                      "c.data-00001-of-00002", "c.index"}));
}

OP_CASE(ReadFile, SeesWhatWriteFileWroteBeforeIt) {
  const OpenScratch scratch;
  const auto read = [](T path) { return RawOp("ReadFile").Input(path).Run(); };
  Given({Constant(scratch.Path("new/file"))}, [&](T path) {
    Tensors seen;
    for (const char* text : {"one", "two"}) {
      RawOp("WriteFile").Inputs(path, Constant(text)).RunAll();
      seen.push_back(read(path));
    }
    return seen;
  }).GivesAll({Constant("one"), Constant("two")});
  Given({Constant(scratch.Path("absent"))}, read)
      .Fails({"absent", "no such file"}, absl::StatusCode::kNotFound);
  Given({Constant({"a", "b"})}, read).Fails({"filename must be a scalar"});
}

}  // namespace
}  // namespace unified
