// The lower level: a tape around an eager or a tracing context.

#include <memory>
#include <vector>

#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/casting.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/identity.h"
#include "unified_api/ops/math.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/special_math.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/scopes.h"
#include "unified_api/tape_context.h"
#include "unified_api/trace.h"
#include "unified_api/tracing_context.h"

namespace unified {
namespace {

class Tapes : public ::testing::Test {
 protected:
  Tapes() { OrThrow(tape_.Watch(x_.handle())); }

  template <typename Body>
  static Tensor Under(AbstractContext& context, const Body& body) {
    const ContextScope scope(context);
    return body();
  }
  static Gradient GradientOf(TapeContext& tape, const Tensor& y,
                             const Tensor& x) {
    return OrThrow(tape.Gradients({y.handle()}, {x.handle()}))[0];
  }

  Runtime runtime_;
  Tensor x_ = Constant({1.0, 3.0});
  TapeContext tape_{runtime_.context()};
};

TEST_F(Tapes, AMissingSeedIsOnes) {
  const Tensor y = Under(tape_, [&] { return x_ * x_; });
  const auto gradients =
      tape_.Gradients({y.handle(), y.handle()}, {x_.handle(), y.handle()},
                      {Handle(), Constant({10.0, 100.0}).handle()});
  ASSERT_OK(gradients);
  EXPECT_IDENTICAL((*gradients)[0], Constant({22.0, 606.0}));
  EXPECT_IDENTICAL((*gradients)[1], Constant({11.0, 101.0}));
}

TEST_F(Tapes, NestForHigherDerivatives) {
  TapeContext inner(tape_);
  ASSERT_OK(inner.Watch(x_.handle()));
  const Tensor slope =
      GradientOf(inner, Under(inner, [&] { return x_ * x_ * x_; }), x_);
  EXPECT_IDENTICAL(slope, Constant({3.0, 27.0}));
  EXPECT_IDENTICAL(GradientOf(tape_, slope, x_), Constant({6.0, 18.0}));
}

TEST_F(Tapes, WrapATraceAndLetItsOpsBeNamed) {
  const auto trace = OrThrow(CreateTracingContext("f"));
  const Handle x = OrThrow(trace->AddParameter({kFloat, {kAny}}));
  TapeContext tape(*trace);
  ASSERT_OK(tape.Watch(x));
  const auto op = tape.CreateOperation();
  EXPECT_TRUE(isa<TapeOperation>(*op) && isa<TapeContext>(tape));
  EXPECT_EQ(&tape.innermost(), trace.get());
  ASSERT_OK(op->Reset("Square"));
  ASSERT_OK(MaybeSetOpName(*op, "squared"));
  ASSERT_OK(op->AddInput(x));
  const Tensor slope =
      GradientOf(tape, Tensor(OrThrow(op->Execute())[0]), Tensor(x));
  EXPECT_FAILS(Finalize(tape, {}), kInvalidArgument, "a tape");
  const Function f(OrThrow(trace->Finalize({{slope.handle()}})));
  EXPECT_THAT(::testing::PrintToString(f), ::testing::HasSubstr("squared"));
  EXPECT_IDENTICAL(f(x_), Constant({2.0, 6.0}));
}

TEST_F(Tapes, ReportUnconnectedSourcesAsAbsent) {
  const Tensor unused = Constant(1.0);
  const Tensor stopped = Constant(2.0);
  const Tensor unwatched = Constant(3.0);
  ASSERT_OK(tape_.Watch(unused.handle()));
  ASSERT_OK(tape_.Watch(stopped.handle()));
  const Tensor y =
      Under(tape_, [&] { return x_ * StopGradient(stopped) * unwatched; });
  const auto gradients = OrThrow(tape_.Gradients(
      {y.handle()},
      {x_.handle(), unused.handle(), stopped.handle(), unwatched.handle()}));
  EXPECT_IDENTICAL(gradients[0], Constant({6.0, 6.0}));
  for (int i = 1; i < 4; ++i) EXPECT_FALSE(gradients[i].has_value()) << i;
  EXPECT_THROWS(gradients[1] + 1, kFailedPrecondition, "absent");
}

TEST_F(Tapes, NameAnOpWithoutAGradientOnlyWhereOneIsNeeded) {
  TapeContext tape(runtime_.context(), {.persistent = true});
  const Tensor z = Constant(2.0);
  ASSERT_OK(tape.Watch(x_.handle()));
  ASSERT_OK(tape.Watch(z.handle()));
  const Tensor y =
      Under(tape, [&] { return RawOp("RandomShuffle").Input(x_).Run() * z; });
  EXPECT_THROWS(GradientOf(tape, y, x_), kNotFound, "RandomShuffle",
                "tape_test.cc:", "no gradient");
  EXPECT_IDENTICAL(GradientOf(tape, y, z), Constant(4.0));
}

TEST_F(Tapes, RefuseMisuse) {
  EXPECT_FAILS(tape_.Watch(Constant(1).handle()), kInvalidArgument, "int32");
  EXPECT_FAILS(tape_.Watch(Handle()), kInvalidArgument, "null");
  const Handle y = Under(tape_, [&] { return -x_; }).handle();
  EXPECT_FAILS(tape_.Gradients({y}, {Handle()}), kInvalidArgument, "null");
  EXPECT_FAILS(tape_.Gradients({y}, {y}, {y, y}), kInvalidArgument, "2 seeds");
  EXPECT_FAILS(tape_.Gradients({y}, {y}, {Constant(1.0).handle()}),
               kInvalidArgument, "float32[]", "float32[2]");
  EXPECT_OK(tape_.Gradients({y}, {x_.handle()}));
  EXPECT_FAILS(tape_.Gradients({y}, {x_.handle()}), kFailedPrecondition,
               "persistent");
}

TEST_F(Tapes, KeepOnlyWhatGradientsNeedAndFreeItAsTheyGo) {
  // Each of these shares its memory with the tape, or else is its only owner.
  Array sum;
  Array scaled;
  Array power;
  const Tensor y = Under(tape_, [&] {
    const Tensor a = x_ + 1;
    const Tensor b = a * 2;
    const Tensor c = Exp(b);
    sum = a.array();
    scaled = b.array();
    power = c.array();
    return -c;
  });
  EXPECT_TRUE(sum.buffer()->is_unique());
  EXPECT_TRUE(scaled.buffer()->is_unique());
  EXPECT_FALSE(power.buffer()->is_unique());
  GradientOf(tape_, y, x_);
  EXPECT_TRUE(power.buffer()->is_unique());
}

TEST_F(Tapes, FollowAWatchedTensorIntoATrace) {
  const Function scale = [&] {
    const ContextScope scope(tape_);
    return Trace("scale", [&](const Tensor& k) { return x_ * k; }, {{kFloat}});
  }();
  EXPECT_IDENTICAL(
      GradientOf(tape_, Under(tape_, [&] { return scale(5); }), x_),
      Constant({5.0, 5.0}));
  EXPECT_IDENTICAL(Function::FromGraphDef(scale.ToGraphDef())(2),
                   Constant({2.0, 6.0}));
}

TEST_F(Tapes, ALongChainNeedsNoDeepStack) {
  const Tensor y = Under(tape_, [&] {
    Tensor value = x_;
    for (int i = 0; i < 100'000; ++i) value = -value;
    return value;
  });
  EXPECT_IDENTICAL(GradientOf(tape_, y, x_), Ones({2}));
}

}  // namespace
}  // namespace unified
