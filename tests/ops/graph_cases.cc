#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops.h"

namespace unified {
namespace {

OP_CASE(Const, GivesItsValue) {
  const Tensor value = Constant({"a", ""});
  const auto as = [&](DType dtype) {
    return [=] {
      return RawOp("Const")
          .Attr("value", value.array())
          .Attr("dtype", dtype)
          .Run();
    };
  };
  Given({}, as(kString)).Gives({"a", ""});
  Given({}, as(kFloat)).Fails({"Const", "string", "float32"});
}

OP_CASE(Placeholder, MustBeFed) {
  Given({}, [] {
    return RawOp("Placeholder").Attr("dtype", kFloat).Run();
  }).Fails({"Placeholder"});
}

OP_CASE(Identity, PassesValuesOn) {
  Given({Constant({1.5, -2.0})}, [](const Tensor& x) {
    return Identity(x, "named");
  }).Gives({1.5, -2.0});
  Given({Constant({1, 2}), Constant("a")}, [](const Tensor& x,
                                              const Tensor& y) {
    return IdentityN({x, y});
  }).GivesAll({Constant({1, 2}), Constant("a")});
}

OP_CASE(EnsureShape, ChecksWhatIsKnownAndWhatComesLater) {
  const auto pairs = [](const Tensor& x) { return EnsureShape(x, {kAny, 2}); };
  Given({Constant({{1, 2}})}, pairs).Gives({{1, 2}});
  Given({Constant({{1, 2, 3}})}, pairs).Fails({"EnsureShape", "[?,2]"});
}

OP_CASE(NoOp, HasNoOutputs) {
  Given({Constant(3)}, [](const Tensor& x) {
    return x + RawOp("NoOp").RunAll().size();
  }).Gives(3);
}

OP_CASE(PartitionedCall, CallsItsFunction) {
  const Function twice =
      Trace("twice", [](const Tensor& x) { return x + x; }, {{kInt32}});
  const auto expecting = [&](DType result) {
    return [=](const Tensor& x) {
      return RawOp("PartitionedCall")
          .InputList({x})
          .Attr("f", twice.get())
          .Attr("Tout", std::vector{result})
          .Run();
    };
  };
  Given({Constant({1, 2})}, expecting(kInt32)).Gives({2, 4});
  Given({Constant({1, 2})}, expecting(kFloat))
      .Fails({"'twice' gives (int32)", "expects (float32)"});
  Given({Constant({1.0})}, expecting(kInt32))
      .Fails({"'twice' must be int32", "float32"});
}

OP_CASE(StatefulPartitionedCall, RunsEffectsThatNothingUses) {
  const Function check =
      Trace("check", [](const Tensor& x) { Assert(x > 0, "not positive"); },
            {{kInt32}});
  const auto checked = [&](const Tensor& x) {
    check(x);
    return -x;
  };
  Given({Constant(2)}, checked).Gives(-2);
  Given({Constant(0)}, checked).Fails({"not positive"});
}

}  // namespace
}  // namespace unified
