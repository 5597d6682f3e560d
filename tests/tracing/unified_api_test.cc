// The lower level: contexts, operations and handles, in both modes.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "tests/support/matchers.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/function.h"
#include "unified_api/graph_context.h"

namespace unified {
namespace {

absl::StatusOr<Handle> Apply(AbstractContext& context, std::string_view type,
                             const std::vector<Handle>& inputs,
                             const AttrMap& attrs = {}) {
  const auto op = context.CreateOperation();
  UNIFIED_RETURN_IF_ERROR(op->Reset(type));
  UNIFIED_RETURN_IF_ERROR(MaybeSetOpName(*op, "step"));
  for (const Handle& input : inputs)
    UNIFIED_RETURN_IF_ERROR(op->AddInput(input));
  for (const auto& [name, value] : attrs)
    UNIFIED_RETURN_IF_ERROR(op->SetAttr(name, value));
  Handle output;
  UNIFIED_RETURN_IF_ERROR(op->Execute({&output, 1}));
  return output;
}

// Written once, for any context.
absl::StatusOr<Handle> Gram(AbstractContext& context, const Handle& x) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Handle product,
      Apply(context, "MatMul", {x, x}, {{"transpose_b", true}}));
  return Apply(context, "AddV2", {product, Constant(1.0).handle()});
}

class UnifiedApi : public ::testing::Test {
 protected:
  static FunctionPtr TraceUnary(std::string_view name, std::string_view op) {
    const auto context = *CreateTracingContext(name);
    return *context->Finalize({{*Apply(
        *context, op, {*context->AddParameter({kFloat, {kAny, 2}})})}});
  }

  std::vector<AbstractContext*> BothContexts() const {
    return {eager_.get(), trace_.get()};
  }

  std::unique_ptr<EagerContext> eager_ = *EagerContext::Create();
  std::unique_ptr<TracingContext> trace_ = *CreateTracingContext("f");
  Handle value_ = Constant({{1.0, 2.0}}).handle();
  Handle parameter_ = *trace_->AddParameter({kFloat, {kAny, 2}, "x"});
};

TEST_F(UnifiedApi, OneComputationRunsEagerlyAndTraced) {
  EXPECT_IDENTICAL(Tensor(*Gram(*eager_, value_)), Constant({{6.0}}));

  const Handle result = *Gram(*trace_, parameter_);
  EXPECT_EQ(result->shape(), Shape({kAny, kAny}));
  ASSERT_OK(eager_->RegisterFunction(*trace_->Finalize({{result}})));
  EXPECT_IDENTICAL(Tensor(*Apply(*eager_, "f", {value_})), Constant({{6.0}}));
}

TEST_F(UnifiedApi, CastsTellTheKindsApart) {
  AbstractContext* context = trace_.get();
  EXPECT_TRUE(isa<TracingContext>(context) && isa<GraphContext>(context));
  EXPECT_EQ(dyn_cast<EagerContext>(context), nullptr);
  EXPECT_TRUE(isa<GraphOperation>(*trace_->CreateOperation()));
  EXPECT_FALSE(isa<TracingOperation>(*eager_->CreateOperation()));
  EXPECT_TRUE(isa<GraphTensor>(*parameter_) &&
              isa<TracingTensorHandle>(*parameter_));
  EXPECT_TRUE(isa<EagerTensor>(*value_) && !isa<TracingTensorHandle>(*value_));
}

TEST_F(UnifiedApi, NodesKeepEveryKindOfAttribute) {
  const FunctionPtr function = TraceUnary("g", "Neg");
  const Array array = Constant({1, 2}).array();
  const AttrMap notes = {
      {"_string", "a"},
      {"_int", 1},
      {"_float", 0.5},
      {"_bool", true},
      {"_type", kHalf},
      {"_shape", Shape{kAny}},
      {"_tensor", array},
      {"_function", function},
      {"_strings", std::vector<std::string>{"a"}},
      {"_ints", std::vector<int64_t>{1}},
      {"_floats", std::vector{0.5F}},
      {"_bools", std::vector{true}},
      {"_types", std::vector{kHalf}},
      {"_shapes", std::vector{Shape()}},
      {"_tensors", std::vector{array}},
      {"_functions", std::vector{FunctionAttr{"g", function}}}};
  EXPECT_OK(Apply(*eager_, "Neg", {value_}, notes));
  const Function traced(
      *trace_->Finalize({{*Apply(*trace_, "Neg", {parameter_}, notes)}}));
  AttrMap expected = notes;
  expected.Set("T", kFloat);
  EXPECT_TRUE(traced.nodes().back().attrs() == expected);
}

TEST_F(UnifiedApi, ListsGiveTheirLengthAndType) {
  for (AbstractContext* context : BothContexts()) {
    const auto op = context->CreateOperation();
    ASSERT_OK(op->Reset("Pack"));
    ASSERT_OK(op->AddInputList({value_, value_, value_}));
    EXPECT_TRUE(*op->CompletedAttrs() ==
                AttrMap({{"N", 3}, {"T", kFloat}, {"axis", 0}}));
    EXPECT_EQ(op->Execute()->front()->shape(), Shape({3, 1, 2}));
  }
}

TEST_F(UnifiedApi, AnOperationNeedsAType) {
  for (AbstractContext* context : BothContexts()) {
    const auto op = context->CreateOperation();
    EXPECT_FAILS(op->Execute(), kFailedPrecondition, "no op type");
    EXPECT_FAILS(op->AddInput(value_), kFailedPrecondition, "no op type");
    EXPECT_FAILS(op->SetAttr("T", kFloat), kFailedPrecondition, "no op type");
  }
}

TEST_F(UnifiedApi, UnknownNamesGetASuggestion) {
  for (AbstractContext* context : BothContexts()) {
    EXPECT_FAILS(Apply(*context, "Matmull", {}), kNotFound, "'Matmull'",
                 "did you mean 'MatMul'?");
    EXPECT_FAILS(Apply(*context, "MatMul", {}, {{"transposeb", true}}),
                 kInvalidArgument, "did you mean 'transpose_b'?");
    EXPECT_FAILS(
        Apply(*context, "PartitionedCall", {},
              {{"f", FunctionAttr{"g"}}, {"Tout", std::vector{kFloat}}}),
        kNotFound, "'g'");
  }
}

TEST_F(UnifiedApi, InputsAndOutputSlotsAreCounted) {
  for (AbstractContext* context : BothContexts()) {
    EXPECT_FAILS(Apply(*context, "Mul", {value_}), kInvalidArgument,
                 "2 inputs (x, y), but got 1");
    EXPECT_FAILS(Apply(*context, "Neg", {value_, value_}), kInvalidArgument,
                 "1 input (x), but got 2");
    EXPECT_FAILS(Apply(*context, "Neg", {nullptr}), kInvalidArgument,
                 "input 0 of Neg", "null");
    EXPECT_FAILS(Apply(*context, "Cast", {value_}), kInvalidArgument,
                 "'DstT' must be set");
    EXPECT_FAILS(Apply(*context, "IdentityN", {value_, value_}),
                 kInvalidArgument, "2 outputs", "1 output slot");
    EXPECT_FAILS(Apply(*context, "NoOp", {}), kInvalidArgument, "0 outputs",
                 "1 output slot");
  }
}

TEST_F(UnifiedApi, CallsAreChecked) {
  for (AbstractContext* context : BothContexts()) {
    ASSERT_OK(context->RegisterFunction(TraceUnary("g", "Neg")));
    EXPECT_OK(Apply(*context, "g", {value_}));
    EXPECT_FAILS(Apply(*context, "g", {}), kInvalidArgument,
                 "'g' takes 1 input", "got 0");
    EXPECT_FAILS(Apply(*context, "g", {Constant({{1, 2}}).handle()}),
                 kInvalidArgument, "must be float32[?,2], but is int32[1,2]");
    EXPECT_FAILS(Apply(*context, "g", {Constant({1.0}).handle()}),
                 kInvalidArgument, "must be float32[?,2], but is float32[1]");
  }
}

TEST_F(UnifiedApi, ARegisteredNameHoldsOneFunction) {
  ASSERT_OK(eager_->RegisterFunction(TraceUnary("g", "Neg")));
  EXPECT_OK(eager_->RegisterFunction(TraceUnary("g", "Neg")));
  EXPECT_FAILS(eager_->RegisterFunction(TraceUnary("g", "Square")),
               kInvalidArgument, "a different function");
  EXPECT_FAILS(eager_->RegisterFunction(TraceUnary("Neg", "Neg")),
               kInvalidArgument, "an op");
  EXPECT_FAILS(eager_->RegisterFunction(nullptr), kInvalidArgument, "null");
  EXPECT_IDENTICAL(Tensor(*Apply(*eager_, "g", {value_})),
                   Constant({{-1.0, -2.0}}));

  ASSERT_OK(eager_->RemoveFunction("g"));
  EXPECT_FAILS(eager_->RemoveFunction("g"), kInvalidArgument, "'g'");
  ASSERT_OK(eager_->RegisterFunction(TraceUnary("g", "Square")));
  EXPECT_IDENTICAL(Tensor(*Apply(*eager_, "g", {value_})),
                   Constant({{1.0, 4.0}}));
}

TEST_F(UnifiedApi, ModesDoNotMix) {
  EXPECT_FAILS(Apply(*eager_, "Neg", {parameter_}), kInvalidArgument,
               "graph tensor", "eager op");
  EXPECT_FAILS(Finalize(*eager_, {}), kInvalidArgument, "eager");

  const auto other = *CreateTracingContext("other");
  EXPECT_FAILS(Apply(*other, "Neg", {parameter_}), kInvalidArgument,
               "another trace", "'f'");
  EXPECT_FAILS(other->Finalize({{parameter_}}), kInvalidArgument, "output 0",
               "another trace");
  trace_.reset();
  EXPECT_FAILS(Apply(*other, "Neg", {parameter_}), kFailedPrecondition,
               "'f', which has finished");
  EXPECT_EQ(parameter_->shape(), Shape({kAny, 2}));
}

TEST_F(UnifiedApi, AFinalizedContextRefusesEverything) {
  const auto pending = trace_->CreateOperation();
  ASSERT_OK(pending->Reset("Neg"));
  ASSERT_OK(pending->AddInput(parameter_));
  ASSERT_OK(Finalize(*trace_, {{parameter_}}));
  EXPECT_FAILS(pending->Execute(), kFailedPrecondition, "finalized");
  EXPECT_FAILS(Apply(*trace_, "Neg", {value_}), kFailedPrecondition,
               "finalized");
  EXPECT_FAILS(trace_->AddParameter({kFloat}), kFailedPrecondition,
               "finalized");
  EXPECT_FAILS(trace_->Finalize({}), kFailedPrecondition, "finalized");
}

TEST_F(UnifiedApi, BadNamesAndParametersAreRefusedAndTheTraceGoesOn) {
  EXPECT_FAILS(trace_->AddParameter({kFloat, {}, "x"}), kInvalidArgument,
               "'x' already");
  EXPECT_FAILS(trace_->AddParameter({kFloat, {}, "a:0"}), kInvalidArgument,
               "'a:0' is not a valid name");
  EXPECT_FAILS(trace_->AddParameter({kFloat, {-5}}), kInvalidArgument,
               "negative");
  EXPECT_FAILS(trace_->AddParameter({}), kInvalidArgument, "dtype");
  EXPECT_FAILS(trace_->Finalize({{parameter_}, {"a", "b"}}), kInvalidArgument,
               "2 output names");
  EXPECT_FAILS(trace_->Finalize({{parameter_, value_}, {"a", "a"}}),
               kInvalidArgument, "named 'a'");
  EXPECT_FAILS(CreateTracingContext(""), kInvalidArgument, "name");
  EXPECT_EQ((*trace_->Finalize({{parameter_}}))->inputs().size(), 1);
}

TEST(TracingEngines, AreChosenByName) {
  const auto shouting = [](std::string_view name, AbstractContext* outer) {
    return GraphContext::Create(std::string(name) + "!", outer);
  };
  EXPECT_FAILS(SetDefaultTracingEngine("abacus"), kInvalidArgument, "'abacus'",
               "graphdef");
  EXPECT_FAILS(RegisterTracingEngine("graphdef", shouting), kInvalidArgument,
               "already");
  static const absl::Status kRegistered =
      RegisterTracingEngine("shouting", shouting);
  ASSERT_OK(kRegistered);
  ASSERT_OK(SetDefaultTracingEngine("shouting"));
  const auto context = *CreateTracingContext("f");
  ASSERT_OK(SetDefaultTracingEngine("graphdef"));
  EXPECT_EQ((*context->Finalize({}))->name(), "f!");
}

}  // namespace
}  // namespace unified
