#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "tests/formats/scratch.h"
#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "tests/ops/raw_model.h"
#include "unified_api/file_access.h"
#include "unified_api/lookup_table.h"
#include "unified_api/runtime.h"
#include "unified_api/trace.h"

namespace unified {
namespace {

using In = const Tensor&;
using Tensors = std::vector<Tensor>;

constexpr absl::StatusCode kFailedPrecondition =
    absl::StatusCode::kFailedPrecondition;

constexpr auto kLookUp = [](In keys, In values, In wanted, In fallback) {
  return LookupTable("table", keys, values).Find(wanted, fallback);
};

OP_CASE(LookupTable, HoldsEveryDType) {
  for (const DType key : {kInt32, kInt64, kString}) {
    for (const DType value :
         key == kString ? std::vector(kEveryDType.begin(), kEveryDType.end())
                        : std::vector{kString}) {
      Given({Labels({4, 5, 4}, key), Labels({1, 3, 1}, value),
             Labels({{5, 6, 4}}, key), Labels(0, value)},
            kLookUp)
          .Gives(Labels({{3, 0, 1}}, value));
    }
  }
}

OP_CASE(LookupTable, RefusesWhatDoesNotFit) {
  const Tensor keys = Constant({"a", "a"});
  Given({keys, Constant({1, 2}), keys, Constant(0)}, kLookUp)
      .Fails({"key 'a' has different values"}, kFailedPrecondition);
  Given({keys, Constant({1}), keys, Constant(0)}, kLookUp)
      .Fails({"values must have shape [2]"});
  Given({keys, Constant({1, 1}), Constant(1), Constant(0)}, kLookUp)
      .Fails({"from string to int32", "keys of int32"});
  Given({keys, Constant({1, 1}), keys, Constant({0})}, kLookUp)
      .Fails({"default value", "[1]"});
  Given({Constant({0.5}), Constant({1}), keys, Constant(0)}, kLookUp)
      .Fails({"keys must be", "float32"});
  Given({Constant({1})}, [](In x) {
    const LookupTable table("table", x, x);
    table.Insert(x, x);
    return x;
  }).Fails({"is immutable"}, absl::StatusCode::kUnimplemented);
}

OP_CASE(LookupTable, InsertsRemovesAndReusesRows) {
  for (const Shape& shape : {Shape(), Shape{1}}) {
    const auto values = [&](const Literal& numbers) {
      const Array flat = Constant(numbers).array();
      return Tensor(shape.rank() == 0 ? flat
                                      : OrThrow(flat.Reinterpreted(
                                            kInt32, {flat.num_elements(), 1})));
    };
    Given({values({1, 2, 3}), values({4, 5})},
          [&](In first, In second) {
            const LookupTable table =
                LookupTable::Mutable("table", kInt64, kInt32, shape);
            table.Insert(Longs({10, 20, 30}), first);
            table.Remove(Longs({10, 99}));
            table.Insert(Longs({30, 40}), second);
            const auto [keys, all] = table.Export();
            return Tensors{table.Size(), keys, all,
                           table.Find(Longs({10, 40}), second)};
          })
        .GivesAll(
            {Longs(3), Longs({40, 20, 30}), values({5, 2, 4}), values({4, 5})});
  }
}

Tensors Apply(const std::string& op, const Tensors& inputs,
              const AttrMap& attrs = {}) {
  return RawModel{op, attrs}(inputs);
}

// From int64 to int32. A dense one has four buckets, and -1 and -2 as marks.
Tensor NewTable(const std::string& op, const std::string& name) {
  AttrMap attrs = {{"key_dtype", kInt64}, {"value_dtype", kInt32}};
  if (!op.starts_with("Anonymous")) attrs.Set("shared_name", name);
  if (op.find("OfTensors") != std::string::npos)
    attrs.Set("value_shape", Shape{1});
  if (op.find("Dense") == std::string::npos) return Apply(op, {}, attrs)[0];
  attrs.Set("initial_num_buckets", 4);
  if (op == "MutableDenseHashTable") return Apply(op, {Longs(-1)}, attrs)[0];
  return Apply(op, {Longs(-1), Longs(-2)}, attrs)[0];
}

Tensors Export(const std::string& version, In table) {
  return Apply("LookupTableExport" + version, {table},
               {{"Tkeys", kInt64}, {"Tvalues", kInt32}});
}

OP_CASE(TableOps, FindTablesByNameInBothVersions) {
  for (const std::string version : {"", "V2"}) {
    Given({Longs({7, 8}), Constant({1, 2})}, [&](In keys, In values) {
      Apply("InitializeTable" + version,
            {NewTable("HashTable" + version, "shared"), keys, values});
      const Tensor table = NewTable("HashTable" + version, "shared");
      return Tensors{Apply("LookupTableFind" + version,
                           {table, Longs({8, 9}), Constant(-1)})[0],
                     Apply("LookupTableSize" + version, {table})[0]};
    }).GivesAll({Constant({2, -1}), Longs(2)});
    for (const bool has_vectors : {false, true}) {
      const std::string op =
          (has_vectors ? "MutableHashTableOfTensors" : "MutableHashTable") +
          version;
      Given({has_vectors ? Constant({{5}}) : Constant({5})},
            [&](In value) {
              const Tensor table = NewTable(op, op);
              Apply("LookupTableImport" + version, {table, Longs({1}), value});
              Apply("LookupTableInsert" + version, {table, Longs({2}), value});
              return Export(version, table);
            })
          .GivesAll({Longs({1, 2}),
                     has_vectors ? Constant({{5}, {5}}) : Constant({5, 5})});
    }
  }
}

OP_CASE(TableOps, SayWhatIsWrongWithAHandle) {
  Given({Longs(1)}, [](In key) {
    return Apply("LookupTableFindV2",
                 {NewTable("HashTableV2", "empty"), key, Constant(0)});
  }).Fails({"'empty'", "has not been initialised"}, kFailedPrecondition);
  Given({Constant({"localhost", "absent"})}, RawModel{"LookupTableSize"})
      .Fails({"no table 'absent'"}, absl::StatusCode::kNotFound);
  Given({Longs(1)}, [](In) {
    NewTable("MutableHashTableOfTensorsV2", "taken");
    return Apply("LookupTableSizeV2", {NewTable("HashTableV2", "taken")});
  }).Fails({"name is taken"});
}

OP_CASE(MutableDenseHashTable, ExportsItsBuckets) {
  for (const std::string op :
       {"MutableDenseHashTable", "MutableDenseHashTableV2",
        "AnonymousMutableDenseHashTable"}) {
    const std::string version = op == "MutableDenseHashTable" ? "" : "V2";
    // 5 collides with 1, and so moves on by one bucket.
    Given({Longs({{-1}, {1}, {-1}, {-1}}), Constant({{0}, {7}, {0}, {0}})},
          [&](In keys, In values) {
            const Tensor table = NewTable(op, op);
            Apply("LookupTableImport" + version, {table, keys, values});
            Apply("LookupTableInsert" + version,
                  {table, Longs({5}), Constant({8})});
            return Export(version, table);
          })
        .GivesAll(
            {Longs({{-1}, {1}, {5}, {-1}}), Constant({{0}, {7}, {8}, {0}})});
  }
}

OP_CASE(MutableDenseHashTable, KeepsOneEntryBehindARemovedKey) {
  const auto model = [](In key) {
    const Tensor table = NewTable("AnonymousMutableDenseHashTable", "");
    Apply("LookupTableInsertV2", {table, Longs({1, 5}), Constant({7, 8})});
    Apply("LookupTableRemoveV2", {table, Longs({1})});
    Apply("LookupTableInsertV2", {table, key, Constant({9})});
    return Apply("LookupTableSizeV2", {table});
  };
  Given({Longs({5})}, model).Gives(Longs(1));
  Given({Longs({-2})}, model)
      .Fails({"-2 is the table's empty_key or deleted_key"});
}

// A table from the second column of a file to the numbers of its lines.
Tensor FindInFile(const std::string& version, const std::string& name,
                  const std::string& path, In keys) {
  const Tensor table = Apply("HashTable" + version, {},
                             {{"shared_name", name},
                              {"key_dtype", kString},
                              {"value_dtype", kInt64}})[0];
  Apply("InitializeTableFromTextFile" + version, {table, Constant(path)},
        {{"key_index", 1}, {"value_index", -1}, {"offset", 2}});
  return Apply("LookupTableFind" + version, {table, keys, Longs(-1)})[0];
}

OP_CASE(InitializeTableFromTextFile, ReadsColumnsAndNamesBadLines) {
  const Scratch scratch;
  const std::string path = scratch.Write("vocabulary", "x\ta\r\ny\tb\tz");
  const FileAccessGrant grant(path, FileAccessGrant::kRead);
  const Tensor keys = Constant({"b", "x", "a"});
  for (const std::string version : {"", "V2"}) {
    Given({keys}, [&](In keys) {
      return FindInFile(version, "good" + version, path, keys);
    }).Gives(Longs({3, -1, 2}));
  }
  const auto bad = [&](In keys) { return FindInFile("V2", "bad", path, keys); };
  scratch.Write("vocabulary", "x\ta\ny\n");
  Given({keys}, bad).Fails({path, "line 2", "1 column"});
  scratch.Write("vocabulary", "x\ta\n\n");
  Given({keys}, bad).Fails({"line 2 is empty"});
  std::filesystem::remove(path);
  Given({keys}, bad).Fails({path}, absl::StatusCode::kNotFound);
}

TEST(LookupTables, InALoadedGraphNeedLeaveToReadAFile) {
  const Scratch scratch;
  const std::string path = scratch.Write("vocabulary", "x\ta\n");
  const Runtime runtime;
  const Function traced = Trace(
      "find", [&](In keys) { return FindInFile("V2", "words", path, keys); },
      {Spec{kString}});
  const Function loaded = Function::FromGraphDef(traced.ToGraphDef());
  EXPECT_TRUE(absl::IsPermissionDenied(Try([&] { loaded(Constant("a")); })));
  const FileAccessGrant grant(path, FileAccessGrant::kRead);
  EXPECT_TRUE(CheckIdentical(loaded(Constant("a")), Longs(2)).ok());
}

TEST(LookupTables, AreCapturedByReferenceWithTheirShapes) {
  const LookupTable table = LookupTable::Mutable("ids", kString, kInt32);
  const Runtime runtime;
  const Function find =
      Trace("find", [&](In words) { return table.Find(words, -1); },
            {Spec{kString, {kAny}}});
  EXPECT_EQ(find.outputs()[0].shape, Shape{kAny});
  table.Insert(Constant("b"), 4);
  EXPECT_TRUE(
      CheckIdentical(find(Constant({"a", "b"})), Constant({-1, 4})).ok());
}

TEST(LookupTables, ShowThreadsWholeInserts) {
  const LookupTable table = LookupTable::Mutable("pairs", kInt32, kInt32);
  const auto work = [&](int first) {
    const Runtime runtime({.threads = 1});
    for (int i = first; i < first + 400; i += 2) {
      table.Insert(Constant({i, i + 1}), Constant({i, i}));
      const Tensor size = table.Size();
      EXPECT_EQ(size.values<int64_t>()[0] % 2, 0);
    }
  };
  std::thread other(work, 400);
  work(0);
  other.join();
  const Runtime runtime;
  EXPECT_TRUE(CheckIdentical(table.Size(), Longs(800)).ok());
}

}  // namespace
}  // namespace unified
