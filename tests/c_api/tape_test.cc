// The tape of our own C header.

#include <array>
#include <string>
#include <vector>

#include "tests/c_api/client.h"
#include "unified_api/c_tracing.h"

namespace unified::client {
namespace {

using testing::HasSubstr;

Owned<TF_AbstractTensor> Number(float value) {
  return Own(TFU_NewConstant(Floats({}, {value}), Status()));
}

Owned<TF_ExecutionContext> Watching(TF_ExecutionContext* context,
                                    TF_AbstractTensor* x,
                                    bool persistent = false) {
  auto tape = Own(TFU_NewTape(context, persistent, Status()));
  EXPECT_C_OK(TFU_TapeWatch(tape, x, Status()));
  return tape;
}

Owned<TF_AbstractTensor> Slope(TF_ExecutionContext* tape, TF_AbstractTensor* y,
                               TF_AbstractTensor* x,
                               TF_AbstractTensor* seed = nullptr) {
  TF_AbstractTensor* slope = nullptr;
  TFU_TapeGradients(tape, &y, seed == nullptr ? nullptr : &seed, 1, &x, 1,
                    &slope, Status());
  return Own(slope);
}

// Of the cube of `x`.
Owned<TF_AbstractTensor> Curvature(TF_ExecutionContext* context,
                                   TF_AbstractTensor* x) {
  const auto outer = Watching(context, x);
  const auto inner = Watching(outer, x);
  const auto square = NewOp(inner, "Square");
  EXPECT_C_OK(TFU_OpMaybeSetName(square, "chosen", Status()));
  const auto cube = Execute(NewOp(inner, "Mul"), {Execute(square, {x}), x});
  return Slope(outer, Slope(inner, cube, x), x);
}

class CTape : public testing::Test {
 protected:
  Owned<TF_AbstractTensor> Call(TF_ExecutionContext* context,
                                const TF_AbstractFunction* function) {
    const auto op = Own(TF_NewAbstractOp(context));
    EXPECT_C_OK(TFU_OpSetCallee(op, function, Status()));
    return Execute(op, {x_});
  }

  Owned<TF_ExecutionContext> eager_ =
      Own(TF_NewEagerExecutionContext(Own(TFE_NewContextOptions()), Status()));
  Owned<TF_AbstractTensor> x_ = Number(5);
};

TEST_F(CTape, NestsEagerlyAndInATrace) {
  EXPECT_EQ(Show(Curvature(eager_, x_)), "f32[] 30");
  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  const auto f = Finalize(trace, Curvature(trace, AddParameter(trace)));
  EXPECT_EQ(Show(Call(eager_, f)), "f32[] 30");
  const auto tape = Watching(eager_, x_);
  EXPECT_EQ(Show(Slope(tape, Call(tape, f), x_)), "f32[] 6");
}

TEST_F(CTape, TakesSeedsAndGivesNullForWhatIsAbsent) {
  const auto tape = Watching(eager_, x_, /*persistent=*/true);
  const auto unused = Number(1);
  EXPECT_C_OK(TFU_TapeWatch(tape, unused, Status()));
  const auto y = Execute(NewOp(tape, "Square"), {x_});
  EXPECT_EQ(Show(Slope(tape, y, x_, Number(3))), "f32[] 30");

  const std::array<TF_AbstractTensor*, 2> targets = {y, x_};
  const std::array<TF_AbstractTensor*, 2> seeds = {nullptr, y};
  const std::array<TF_AbstractTensor*, 2> sources = {x_, unused};
  std::array<TF_AbstractTensor*, 2> found = sources;
  EXPECT_C_OK(TFU_TapeGradients(tape, targets.data(), seeds.data(), 2,
                                sources.data(), 2, found.data(), Status()));
  EXPECT_EQ(Show(Own(found[0])), "f32[] 35");
  EXPECT_EQ(found[1], nullptr);
}

TEST_F(CTape, OtherFunctionsSeeThroughIt) {
  const auto around_eager = Watching(eager_, x_);
  EXPECT_EQ(TF_ExecutionContextGetTFEContext(around_eager, Status()),
            TF_ExecutionContextGetTFEContext(eager_, Status()));
  EXPECT_C_INVALID("eager", TF_AbstractOpSetOpName(NewOp(around_eager, "Neg"),
                                                   "name", Status()));
  EXPECT_C_OK(TF_ExecutionContextRegisterFunction(
      around_eager, TraceUnary("negate", "Neg"), Status()));
  eager_.reset();
  EXPECT_EQ(Show(Execute(NewOp(around_eager, "negate"), {x_})), "f32[] -5");

  TF_ExecutionContext* trace = TF_CreateFunction("f", Status());
  const auto tape = Own(TFU_NewTape(trace, false, Status()));
  const auto op = NewOp(tape, "Neg");
  EXPECT_C_OK(TF_AbstractOpSetOpName(op, "chosen", Status()));
  const auto y = Execute(op, {AddParameter(tape)});
  EXPECT_C_INVALID("a tape",
                   TFU_FinalizeFunction(tape, nullptr, nullptr, 0, Status()));
  const auto text = Own(TF_NewBuffer());
  TFU_FunctionToGraphDef(Finalize(trace, y), TFU_EXPORT_TEXT, text, Status());
  EXPECT_THAT(BytesOf(text), HasSubstr("\"chosen\""));
}

TEST_F(CTape, RefusesMisuse) {
  EXPECT_C_INVALID("null", TFU_NewTape(nullptr, false, Status()));
  EXPECT_C_INVALID("not a tape", TFU_TapeWatch(eager_, x_, Status()));
  EXPECT_C_INVALID("not a tape", Slope(eager_, x_, x_));
  const auto tape = Watching(eager_, x_);
  const auto whole = Own(TFU_NewConstant(Ints({}, {1}), Status()));
  EXPECT_C_INVALID("int32", TFU_TapeWatch(tape, whole, Status()));
  EXPECT_C_INVALID("null", TFU_TapeWatch(tape, nullptr, Status()));
  EXPECT_C_INVALID("null", Slope(tape, nullptr, x_));
  EXPECT_C_INVALID("seed 0", Slope(tape, x_, x_, whole));
  const auto y = Execute(NewOp(tape, "PreventGradient"), {x_});
  EXPECT_C_FAILS(TF_NOT_FOUND, "PreventGradient", Slope(tape, y, x_));
  EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "persistent", Slope(tape, y, x_));
}

}  // namespace
}  // namespace unified::client
