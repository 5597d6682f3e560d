// SavedModels that no saver would write, and graphs that reach for files.

#include <string>
#include <vector>

#include "core/status.h"
#include "formats/model.h"
#include "formats/model_run.h"
#include "gtest/gtest.h"
#include "tests/formats/saved_model/model_text.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified::model_text {
namespace {

class HostileModel : public ModelTest {
 protected:
  static Tensor SaveAt(const Tensor& prefix) {
    RawOp("SaveV2")
        .Inputs(prefix, Constant({"x"}), Constant({""}))
        .InputList({Constant(7)})
        .RunAll();
    return prefix;
  }

  const Scratch elsewhere;
  const std::string target = elsewhere.Path("target");
};

TEST_F(HostileModel, ADefaultIsNotAFedPath) {
  const std::string one = "tensor_shape { dim { size: 1 } } string_val: ";
  const std::string path = Write(
      Input("p", "DT_STRING") + Const("keys", "DT_STRING", one + "'w'") +
          Const("slices", "DT_STRING", one + "''") +
          Op("save", "SaveV2", {"p", "keys", "slices", "keys"}) +
          Op("y", "Identity", {"p", "^save"}),
      SignatureDef("serving_default",
                   Port("inputs", "in", "p") + Port("outputs", "out", "y") +
                       Cat("defaults { key: 'in' value { dtype: DT_STRING "
                           "string_val: '",
                           target, "' } }")));
  const Function signature = Load(path).signature();
  const auto call = [&] { return signature({}, SourceLocation()); };
  EXPECT_THROWS(call(), kPermissionDenied, target);
  EXPECT_THROWS(Trace("f", call)(), kPermissionDenied, target);
  EXPECT_THROWS(
      BindCall(Model::Open({path}), {}, [](std::string_view) {}).Run(),
      kPermissionDenied, target);
  EXPECT_EQ(elsewhere.CountFiles(), 0);

  signature({{"in", Constant(target)}});
  EXPECT_OK(Checkpoint::Open(target));
}

TEST_F(HostileModel, ACustomGradientIsFedNoPath) {
  const auto body = [&](const Tensor& x) {
    const Tensor prefix = StringJoin({Constant(target), Constant("")});
    return CustomGradient(x, x * x, [&](const Tensor& dy) {
      SaveAt(prefix);
      return dy;
    });
  };
  const Function loaded =
      Function::FromGraphDef(Trace("f", body, {{kFloat, {}}}).ToGraphDef());
  const auto gradient =
      Grad([&](const Tensor& x) -> Tensor { return loaded(x); });
  EXPECT_THROWS(gradient(Constant(1.0)), kPermissionDenied, target);
  EXPECT_THROWS(Trace("g", gradient, {{kFloat, {}}})(1.0), kPermissionDenied,
                target);
  EXPECT_EQ(elsewhere.CountFiles(), 0);
}

TEST_F(HostileModel, ARefusedReaderOfAnAssetIsNotSaved) {
  WriteAsset("words.txt", "a");
  const std::string path = Write(
      Input("file", "DT_STRING") +
          Op("v", "VarHandleOp", {},
             Attr("dtype", "type: DT_STRING") + Attr("shape", "shape {}")) +
          Op("init", "AssignVariableOp", {"v", "file"}) +
          Op("read", "ReadVariableOp", {"v"}) +
          Op("y", "Neg", {"read:5"}, Attr("T", "type: DT_FLOAT")),
      SignatureDef("serving_default", Port("outputs", "out", "y")) +
          Collection("legacy_init_op", "node_list { value: 'init' }") +
          "asset_file_def { tensor_info { name: 'file' } filename: 'words.txt' "
          "}");
  OrThrow(SaveCheckpoint(scratch.Path("variables/variables"), {}));
  EXPECT_THROWS(Save(target, Load(path).signatures()), kInvalidArgument,
                "'dtype'");
}

}  // namespace
}  // namespace unified::model_text
