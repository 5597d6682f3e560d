// Variables in traces, calls and files.

#include "unified_api/variable.h"

#include <optional>
#include <tuple>

#include "tests/support/all_modes.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;

class TracedVariables : public ::testing::Test {
  Runtime runtime_;
};

TEST_F(TracedVariables, AreCapturedByReferenceAndKeptAlive) {
  std::optional<Variable> v(std::in_place, "v", 1);
  const Function next = Trace("next", [&] { return Tensor(*v += 1); });
  EXPECT_IDENTICAL(v->Read(), Constant(1));
  v->Assign(5);
  EXPECT_IDENTICAL(next(), Constant(6));
  v.reset();
  EXPECT_IDENTICAL(next(), Constant(7));
}

TEST_F(TracedVariables, WithOneNameStayTwo) {
  const Variable a("w", 1);
  const Variable b("w", 2);
  const Variable odd("not a node's name!", 3);
  const auto model = [&] {
    a += 10;
    return std::tuple(a.Read(), b.Read(), odd.Read());
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model), {Constant(11), Constant(2), Constant(3)}));
}

TEST_F(TracedVariables, MadeInsideAreNewInEachCall) {
  const auto model = [](T x) {
    const Variable local("local", x);
    local += x;
    return local.Read();
  };
  EXPECT_TRUE(
      Are(RunInAllModes(model, {Constant({1, 2})}), {Constant({2, 4})}));
  const Function traced = Trace("f", model, {{kInt32}});
  traced(5);
  EXPECT_IDENTICAL(traced(1), Constant(2));
}

TEST_F(TracedVariables, MayBePassedTwiceAsParameters) {
  const auto body = [](T first, T second) {
    const Variable a = Variable::FromHandle(first, {kInt32});
    const Variable b = Variable::FromHandle(second, {kInt32});
    const Tensor before = b * 1;
    a.Assign(Concat({a, a}));
    return std::pair(before, b * 1);
  };
  const Function f = Trace("f", body, {{kResource, {}}, {kResource, {}}});
  const Variable v("v", Constant({1}), {.shape = Shape({kAny})});
  const Outputs results = f(v.handle(), v.handle());
  EXPECT_IDENTICAL(results[0], Constant({1}));
  EXPECT_IDENTICAL(results[1], Constant({1, 1}));
}

TEST_F(TracedVariables, KeepTheirDeclaredShapeAndDType) {
  const Variable v("v", Constant({1, 2}));
  const auto assign = [&](T x) { v.Assign(x); };
  EXPECT_TRUE(AlwaysFails(assign, {Constant({1, 2, 3})}, {"[2]", "[3]"}));
  EXPECT_TRUE(
      AlwaysFails(assign, {Constant({1.0, 2.0})}, {"int32", "float32"}));
  EXPECT_IDENTICAL(v.Read(), Constant({1, 2}));
  EXPECT_THROWS(Variable("w", 1, {.shape = Shape({2})}), kInvalidArgument,
                "'w'", "[2]");
}

TEST_F(TracedVariables, AreExportedWithTheirValuesAndImportedAfresh) {
  const Variable count("count", 0);
  const Function next = Trace("next", [&] { return Tensor(count += 1); });
  next();
  const std::string bytes = next.ToGraphDef();
  const Function first = Function::FromGraphDef(bytes);
  const Function second = Function::FromGraphDef(bytes);
  EXPECT_IDENTICAL(first(), Constant(2));
  EXPECT_IDENTICAL(first(), Constant(3));
  EXPECT_IDENTICAL(second(), Constant(2));
  EXPECT_IDENTICAL(Function::FromGraphDef(first.ToGraphDef())(), Constant(4));
  EXPECT_IDENTICAL(count.Read(), Constant(1));
  EXPECT_THROWS(next.ToFunctionDef(), kFailedPrecondition, "export a GraphDef");
}

TEST_F(TracedVariables, MadeInsideKeepAShapeThatTheTraceDoesNotKnow) {
  const auto model = [](T x, T y) {
    const Variable local("local", x);
    local.Assign(y);
    return local.Read();
  };
  EXPECT_TRUE(
      AlwaysFails(model, {Constant({1}), Constant({1, 2})}, {"[1]", "[2]"}));
  EXPECT_TRUE(Are(RunInAllModes(model, {Constant({1}), Constant({2})}),
                  {Constant({2})}));
}

TEST_F(TracedVariables, AreNotExportedUnderASharedNameThatIsInUse) {
  const Variable captured("w", 1);
  const Function f = Trace("f", [&] {
    const Tensor handle = RawOp("VarHandleOp")
                              .Attr("shared_name", "w")
                              .Attr("dtype", kInt32)
                              .Attr("shape", Shape())
                              .Run();
    Variable::FromHandle(handle, {kInt32, {}}).Assign(7);
    return captured.Read();
  });
  EXPECT_IDENTICAL(Function::FromGraphDef(f.ToGraphDef())(), Constant(1));
}

}  // namespace
}  // namespace unified
