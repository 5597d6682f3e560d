#include <filesystem>
#include <string>
#include <vector>

#include "formats/model_export.h"
#include "formats/saved_model/freeze.h"
#include "tests/formats/saved_model/model_text.h"
#include "tests/support/tensors.h"

namespace unified::model_text {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> NamesOf(const std::vector<Variable>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const Variable& variable : variables) names.push_back(variable.name());
  return names;
}

// A table from strings to int64.
Tensor NewTable(std::string_view op) {
  const Tensor table = RawOp(op)
                           .Attr("shared_name", op)
                           .Attr("key_dtype", kString)
                           .Attr("value_dtype", kInt64)
                           .Run();
  RawOp("LookupTableImportV2")
      .Inputs(table, Constant({"a", "b"}), Constant({1, 2}, kInt64))
      .RunAll();
  return table;
}

Function Finder(const Tensor& table) {
  const auto find = [&](const Tensor& words) -> Tensor {
    return RawOp("LookupTableFindV2")
        .Inputs(table, words, Constant(0, kInt64))
        .Run();
  };
  return Trace("find", find, {{kString, {kAny}, "words"}});
}

class Saving : public ModelTest {
 protected:
  SavedModel Reloaded(const NamedFunctions& signatures,
                      const SaveOptions& options = {}) {
    Save(folder, signatures, options);
    return Load(folder);
  }

  const std::string folder = scratch.Path("saved");
  const Variable w{"dense/w", Noise({3, 2})};
  const Variable calls{"calls", 0};
  const Tensor x = Noise({4, 3}, kFloat, 1);
  const Function serve =
      Trace("serve",
            [&](const Tensor& input) {
              calls += 1;
              return Tanh(MatMul(input, w));
            },
            {{kFloat, {kAny, 3}, "x"}}, {.output_names = {"y"}});
  const Function count = Trace("count", [&] { return calls.Read(); });
};

TEST_F(Saving, SignaturesComeBackWithTheirSharedVariables) {
  const Tensor y = serve(x);
  const SavedModel model =
      Reloaded({{"serving_default", serve}, {"count", count}});
  EXPECT_IDENTICAL(model.signature()({{"x", x}})["y"], y);
  EXPECT_IDENTICAL(model.signature("count")(), Constant(2));
  EXPECT_IDENTICAL(calls.Read(), Constant(1));
  EXPECT_EQ(Join(model.signature().outputs()), "y: float32[?,2]");
  EXPECT_THAT(NamesOf(model.variables()), ElementsAre("calls", "dense/w"));
  EXPECT_THAT(NamesOf(model.trainable_variables()), ElementsAre("dense/w"));
}

TEST_F(Saving, AFineTunedModelIsSavedOverItself) {
  const SavedModel base = Reloaded({{"serving_default", serve}});
  const Variable bias("dense/w", Zeros({2}));
  const auto wrapped = [&](const Tensor& input) {
    return base.signature()({{"x", input}})["y"] + bias;
  };
  const auto loss = [&] { return Mean(Square(wrapped(x) - 0.5)); };
  const Function step = Trace("step", [&] {
    const auto [value, gradients] =
        ValueAndGrad(loss, {base.variable("dense/w"), bias});
    for (const auto& [variable, gradient] : gradients) {
      variable -= 0.5 * Tensor(gradient);
    }
    return value;
  });
  const auto before = Tensor(step()).item<float>();
  for (int i = 0; i < 50; ++i) step();
  EXPECT_LT(loss().item<float>(), before / 20);

  const SavedModel tuned =
      Reloaded({{"tuned", Trace("tuned", wrapped, {{kFloat, {kAny, 3}}})}},
               {.tags = {"a", "b"}, .trainable = std::vector{bias}});
  EXPECT_IDENTICAL(tuned.signature()(x), wrapped(x));
  EXPECT_THAT(NamesOf(tuned.variables()),
              ElementsAre("calls", "dense/w", "dense/w_1"));
  ASSERT_EQ(tuned.trainable_variables().size(), 1);
  EXPECT_IDENTICAL(tuned.trainable_variables()[0].Read(), bias.Read());
}

TEST_F(Saving, RoundTripsSettleOnTheSameGraph) {
  SavedModel model = Reloaded({{"a", serve}});
  const size_t size = model.signature().nodes().size();
  for (int i = 0; i < 4; ++i) model = Reloaded(model.signatures());
  EXPECT_EQ(model.signature().nodes().size(), size);
}

TEST_F(Saving, TheSameModelGivesTheSameBytes) {
  Save(folder, {{"a", serve}});
  const std::string first = scratch.Read("saved/saved_model.pb");
  Save(folder, {{"a", serve}});
  EXPECT_EQ(scratch.Read("saved/saved_model.pb"), first);
}

TEST_F(Saving, NeedsNoVariables) {
  const auto pair = [](const Tensor& b, const Tensor& a) {
    return std::vector{b, a - b};
  };
  const Function f = Trace("f", pair, {{kFloat, {}, "b"}, {kFloat, {}, "a"}},
                           {.output_names = {"same", "difference"}});
  const Outputs outputs =
      Reloaded({{"f", f}})
          .signature()({{"a", Constant(5.0)}, {"b", Constant(2.0)}});
  EXPECT_IDENTICAL(outputs["same"], Constant(2.0));
  EXPECT_IDENTICAL(outputs["difference"], Constant(3.0));
}

TEST_F(Saving, TablesKeepTheirEntries) {
  for (const char* op : {"HashTableV2", "MutableHashTableV2"}) {
    const Function find = Finder(NewTable(op));
    const SavedModel model = Reloaded(Reloaded({{"f", find}}).signatures());
    EXPECT_IDENTICAL(model.signature()(Constant({"b", "c"})),
                     Constant({2, 0}, kInt64));
  }
}

TEST_F(Saving, AssetsThatSignaturesReadAreCopied) {
  WriteAsset("note.txt", "hello");
  const std::string source =
      Write(Const("file", "DT_STRING", "") + Op("y", "ReadFile", {"file"}),
            SignatureDef("read", Port("outputs", "text", "y")) +
                "asset_file_def { tensor_info { name: 'file' } filename: "
                "'note.txt'}");
  const SavedModel first = Reloaded(Load(source).signatures());
  std::filesystem::remove_all(scratch.Path("assets"));
  Save(scratch.Path("again"), first.signatures());
  std::filesystem::remove_all(folder);
  EXPECT_IDENTICAL(Load(scratch.Path("again")).signature()(),
                   Constant("hello"));
}

class SavingDefaults : public Saving {
 protected:
  // y = x + bias, where `b` has the node "b" of the bias.
  std::string WriteSum(
      const std::string& b,
      std::string_view fallback = "dtype: DT_FLOAT float_val: 10") {
    return Write(Input("x") + b + Op("y", "Add", {"x", "b"}),
                 SignatureDef("sum", Port("inputs", "x", "x:0") +
                                         Port("inputs", "bias", "b:0") +
                                         Port("outputs", "y", "y:0") +
                                         Cat("defaults { key: 'bias' value { ",
                                             fallback, " } }")));
  }

  void ExpectDefaultOfTen(const Function& sum) const {
    EXPECT_IDENTICAL(sum({{"x", one}}), Constant(11.0));
    EXPECT_IDENTICAL(sum({{"x", one}, {"bias", one}}), Constant(2.0));
    EXPECT_THROWS(sum({{"bias", one}}), kInvalidArgument, "no value for 'x'");
  }

  const Tensor one = Constant(1.0);
};

TEST_F(SavingDefaults, TheyComeBackInTheSignatureAndInTheGraph) {
  const SavedModel model = Reloaded(Load(WriteSum(Input("b"))).signatures());
  ExpectDefaultOfTen(model.signature());
  EXPECT_IDENTICAL(model.function({.outputs = {"sum_bias"}})(), Constant(10.0));
}

TEST_F(SavingDefaults, EveryExportOfASavedModelKeepsThem) {
  const std::string with_another_default =
      Const("five", "DT_FLOAT", "float_val: 5") +
      Op("b", "PlaceholderWithDefault", {"five"},
         Attr("dtype", "type: DT_FLOAT") + Attr("shape", "shape {}"));
  for (const std::string& b : {Input("b"), with_another_default}) {
    for (ExportRequest request :
         std::vector<ExportRequest>{{},
                                    {.inline_calls = true},
                                    {.freeze = true},
                                    {.part = {.inputs = {"x"}}},
                                    {.part = {.outputs = {"y"}}}}) {
      request.destination = folder + "/";
      ExportModel({WriteSum(b)}, request);
      ExpectDefaultOfTen(Load(folder).signature());
    }
  }
}

TEST_F(SavingDefaults, OneThatDoesNotFitItsInputIsRefused) {
  const SavedModel model =
      Load(WriteSum(Input("b"), "dtype: DT_INT32 int_val: 10"));
  EXPECT_THROWS(Save(folder, model.signatures()), kInvalidArgument, "'sum'",
                "bias", "default of int32[]");
}

TEST_F(Saving, ARefusalLeavesTheOldModelWhole) {
  Save(folder, {{"old", count}});
  const Function nothing = Trace("nothing", [&] { calls += 1; });
  EXPECT_THROWS(Save(folder, {}), kInvalidArgument, "at least one");
  EXPECT_THROWS(Save(folder, {{"a", nothing}}), kInvalidArgument, "'a'",
                "needs an output");
  EXPECT_THROWS(Save(folder, {{"a", count}, {"a", serve}}), kInvalidArgument,
                "twice");
  EXPECT_THROWS(Save(folder, {{"", count}}), kInvalidArgument, "name");
  EXPECT_THROWS(Save(folder, {{"a", count}}, {.tags = {}}), kInvalidArgument,
                "tag");
  RawOp("DestroyResourceOp").Input(w.handle()).RunAll();
  EXPECT_THROWS(Save(folder, {{"a", serve}}), kFailedPrecondition, "dense/w");
  EXPECT_IDENTICAL(Load(folder).signature("old")(), Constant(0));
  EXPECT_EQ(scratch.CountFiles(), 1);
}

using Freezing = Saving;

TEST_F(Freezing, ReadsBecomeConstantsAlsoInBranchesAndLoops) {
  const Variable rows("rows", Noise({5, 2}));
  const auto body = [&](const Tensor& input, const Tensor& turns) {
    const auto turn = [&](const Tensor& i, const Tensor& sum) {
      const Tensor term = Cond(
          i < 2, [&] { return MatMul(input, w); },
          [&] { return sum * SparseRead(rows, i); });
      return std::tuple(i + 1, sum + term);
    };
    return std::get<1>(
        While([&](const Tensor& i, const Tensor&) { return i < turns; }, turn,
              std::tuple(0, MatMul(input, w))));
  };
  const Function f =
      Trace("f", body, {{kFloat, {kAny, 3}, "x"}, {kInt32, {}, "turns"}},
            {.output_names = {"y"}});
  const Function frozen = OrThrow(Freeze(Reloaded({{"f", f}}).signature()));
  const std::string text = frozen.ToGraphDef({.encoding = Encoding::kText});
  EXPECT_THAT(text, Not(AnyOf(HasSubstr("DT_RESOURCE"), HasSubstr("\"^"))));
  const Function read = Function::FromGraphDef(text);
  EXPECT_IDENTICAL(read.CallByName({{"x", x}, {"turns", Constant(4)}})["y"],
                   f(x, 4));
}

TEST_F(Freezing, AVariableThatChangesStaysOne) {
  const Function frozen = OrThrow(Freeze(serve));
  const Tensor y = serve(x);
  w.Assign(ZerosLike(w));
  EXPECT_IDENTICAL(frozen(x), y);
  EXPECT_IDENTICAL(calls.Read(), Constant(2));

  const Function loop = Trace("loop", [&] {
    While([&](const Tensor& i) { return i < 3; },
          [&](const Tensor& i) {
            Cond(i > 0, [&] { calls += 1; });
            return i + 1;
          },
          0);
    return calls.Read();
  });
  EXPECT_IDENTICAL(OrThrow(Freeze(loop))(), Constant(4));
}

TEST_F(Freezing, AGraphDefHoldsAssetsAndNotTheirPaths) {
  WriteAsset("note.txt", "hello");
  const SavedModel source =
      Load(Write(Const("file", "DT_STRING", "") + Op("y", "ReadFile", {"file"}),
                 SignatureDef("read", Port("outputs", "text", "y")) +
                     SignatureDef("tell", Port("outputs", "path", "file")) +
                     "asset_file_def { tensor_info { name: 'file' } filename: "
                     "'note.txt'}"));
  // A model that was saved here keeps the path in a variable.
  for (const SavedModel& model : {source, Reloaded(source.signatures())}) {
    const auto embedded = [&](std::string_view signature) {
      return EmbedAssets(OrThrow(Freeze(model.signature(signature))));
    };
    const std::string bytes = OrThrow(embedded("read")).ToGraphDef();
    EXPECT_EQ(bytes.find("note.txt"), std::string::npos);
    EXPECT_IDENTICAL(Function::FromGraphDef(bytes)(), Constant("hello"));
    EXPECT_FAILS(embedded("tell"), kFailedPrecondition, "'note.txt'",
                 "SavedModel");
  }
}

TEST_F(Freezing, TheGraphFillsItsOwnTables) {
  const Tensor table = NewTable("MutableHashTableV2");
  const std::string before = OrThrow(Freeze(Finder(table))).ToGraphDef();
  RawOp("LookupTableInsertV2")
      .Inputs(table, Constant({"c"}), Constant({3}, kInt64))
      .RunAll();
  const std::string after = OrThrow(Freeze(Finder(table))).ToGraphDef();
  const Tensor words = Constant({"b", "c"});
  EXPECT_IDENTICAL(Function::FromGraphDef(before)(words),
                   Constant({2, 0}, kInt64));
  EXPECT_IDENTICAL(Function::FromGraphDef(after)(words),
                   Constant({2, 3}, kInt64));
}

}  // namespace
}  // namespace unified::model_text
