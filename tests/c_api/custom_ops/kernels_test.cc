#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/c_api/custom_ops/fixture.h"

namespace unified::client {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kCpu = "/job:localhost/replica:0/task:0/device:CPU:0";

std::string Text(TF_StringView view) { return {view.data, view.len}; }

void GiveScalar(TF_OpKernelContext* c, float value) {
  const auto y =
      Own(TF_AllocateOutput(c, 0, TF_FLOAT, nullptr, 0, 4, Status()));
  *static_cast<float*>(TF_TensorData(y)) = value;
}

template <int kValue>
TF_KernelBuilder* KernelThatGives(const char* op, const char* device = "CPU") {
  return TF_NewKernelBuilder(
      op, device, nullptr,
      [](void*, TF_OpKernelContext* c) { GiveScalar(c, kValue); }, nullptr);
}

void Register(TF_KernelBuilder* builder) {
  EXPECT_C_OK(TF_RegisterKernelBuilder("kernel", builder, Status()));
}

class KernelsTest : public GraphTest {
 protected:
  KernelsTest() {
    create = [](TF_OpKernelConstruction*) {};
    compute = [](TF_OpKernelContext* c) { GiveScalar(c, 0); };
    deleted = 0;
  }

  // Its functions run `create` and `compute`, and count in `deleted`.
  static TF_KernelBuilder* ScriptedKernel(const char* op) {
    return TF_NewKernelBuilder(
        op, "CPU",
        [](TF_OpKernelConstruction* c) -> void* {
          create(c);
          return &deleted;
        },
        [](void*, TF_OpKernelContext* c) { compute(c); },
        [](void* counter) { ++*static_cast<int*>(counter); });
  }

  std::string Eagerly(const char* op) {
    return Show(TryExecute(NewOp(context, op, {x})));
  }
  void TryEagerly(const char* op) { TryExecute(NewOp(context, op, {x})); }

  static inline std::function<void(TF_OpKernelConstruction*)> create;
  static inline std::function<void(TF_OpKernelContext*)> compute;
  static inline int deleted;
  Owned<TFE_Context> context = NewContext();
  Owned<TFE_TensorHandle> x = HandleOf(Floats({1, 2}));
};

TEST_F(KernelsTest, TheBestFittingKernelRuns) {
  TF_KernelBuilder* floats = KernelThatGives<1>("Chosen");
  EXPECT_C_OK(TF_KernelBuilder_TypeConstraint(floats, "T", TF_FLOAT, status));
  TF_KernelBuilder_Priority(floats, 5);
  Register(floats);  // Before its op.
  Define(NewDefinition("Chosen", {"T: type"}, {"x: T"}));
  TF_KernelBuilder* labelled = KernelThatGives<2>("Chosen");
  TF_KernelBuilder_Label(labelled, "other");
  TF_KernelBuilder_HostMemory(labelled, "x");
  Register(labelled);
  Register(KernelThatGives<3>("Chosen", "GPU"));

  const auto run = [&](TF_Tensor* input, const std::string& label = "") {
    const auto fresh = NewContext();
    const auto op = NewOp(fresh, "Chosen", {HandleOf(input)});
    TFE_OpSetAttrString(op, "_kernel", label.data(), label.size());
    return TryExecute(op);
  };
  EXPECT_EQ(Show(run(Floats({0}))), "f32[] 1");
  EXPECT_EQ(Show(run(Floats({0}), "other")), "f32[] 2");
  EXPECT_C_FAILS(TF_NOT_FOUND,
                 "only for CPU T={float32}; CPU label='other'; GPU",
                 run(Int(0)));
  Register(KernelThatGives<4>("Chosen", "DEFAULT"));
  EXPECT_EQ(Show(run(Int(0))), "f32[] 4");
  Register(KernelThatGives<5>("Chosen"));
  EXPECT_EQ(Show(run(Int(0))), "f32[] 5");
  Register(KernelThatGives<6>("Chosen"));
  EXPECT_C_INVALID("two kernels of priority 0", run(Int(0)));
  EXPECT_EQ(Show(run(Floats({0}))), "f32[] 1");

  const std::string head = Field(1, "Chosen") + Field(2, "CPU");
  const std::string only_floats =
      Field(3, Field(1, "T") + Field(2, Field(1, Field(6, "\x01"))));
  EXPECT_THAT(Take(TF_GetRegisteredKernelsForOp("Chosen", status)),
              StartsWith(Field(1, head + only_floats + Field(6, 5)) +
                         Field(1, head + Field(4, "x") + Field(5, "other"))));
}

TEST_F(KernelsTest, AKernelDefReplacesTheBuildersTerms) {
  Define(NewDefinition("ByDef", {"T: type"}, {"x: T"}));
  const std::string def =
      Field(1, "ByDef") + Field(2, "CPU") +
      Field(3, Field(1, "T") + Field(2, Field(1, Field(6, "\x01\x02"))));
  EXPECT_C_OK(TF_RegisterKernelBuilderWithKernelDef(
      def.c_str(), "k", KernelThatGives<7>("Other", "GPU"), status));
  EXPECT_EQ(Eagerly("ByDef"), "f32[] 7");
  x = HandleOf(Int(1));
  EXPECT_C_FAILS(TF_NOT_FOUND, "T={float32, float64}", TryEagerly("ByDef"));
}

TEST_F(KernelsTest, BadKernelsAreRefused) {
  const auto add = [&](TF_KernelBuilder* builder, const char* def = nullptr) {
    TF_RegisterKernelBuilderWithKernelDef(def, "k", builder, status);
  };
  EXPECT_C_INVALID("null", add(nullptr));
  EXPECT_C_INVALID("kernel 'k'", add(KernelThatGives<0>("Op"), "\xff"));
  EXPECT_C_INVALID("a compute function",
                   add(TF_NewKernelBuilder("Op", "CPU", {}, {}, {})));
  EXPECT_C_FAILS(TF_ALREADY_EXISTS, "'Neg'", add(KernelThatGives<0>("Neg")));

  TF_KernelBuilder* builder = KernelThatGives<0>("Op");
  EXPECT_C_FAILS(TF_UNIMPLEMENTED, "dtype",
                 TF_KernelBuilder_TypeConstraint(
                     builder, "T", static_cast<TF_DataType>(77), status));
  TF_DeleteKernelBuilder(builder);

  Define(NewDefinition("Untyped"));
  builder = KernelThatGives<0>("Untyped");
  TF_KernelBuilder_TypeConstraint(builder, "T", TF_FLOAT, status);
  Register(builder);
  EXPECT_C_INVALID("no type attribute", TryEagerly("Untyped"));
}

TEST_F(KernelsTest, EachNodeOfEachSessionHasItsOwnState) {
  static int alive = 0;
  TF_OpDefinitionBuilder* definition = NewDefinition("Counter", {}, {});
  TF_OpDefinitionBuilderSetIsStateful(definition, true);
  Define(definition);
  Register(TF_NewKernelBuilder(
      "Counter", "CPU",
      [](TF_OpKernelConstruction*) -> void* {
        ++alive;
        return new float();
      },
      [](void* count, TF_OpKernelContext* c) {
        GiveScalar(c, ++*static_cast<float*>(count));
      },
      [](void* count) {
        --alive;
        delete static_cast<float*>(count);
      }));
  const TF_Output a = Op("Counter", "a");
  const TF_Output sum = Op("AddV2", "sum", {a, Op("Counter", "b")});
  TF_Session* session = TF_NewSession(graph, NewSessionOptions(), status);
  EXPECT_THAT(Fetch(a, {}, session), ElementsAre(1));
  EXPECT_THAT(Fetch(sum, {}, session), ElementsAre(2 + 1));
  EXPECT_THAT(Fetch(a), ElementsAre(1));
  EXPECT_EQ(alive, 3);
  TF_DeleteSession(session, status);
  EXPECT_EQ(alive, 1);
}

TEST_F(KernelsTest, CreationReadsAttributes) {
  Define(NewDefinition(
      "Attributed",
      {"t: type = DT_INT8", "i: int = -3", "big: int = 5000000000",
       "f: float = 0.5", "b: bool = true", "s: string = 'hello'",
       "v: tensor = { dtype: DT_INT32 int_val: 7 }",
       "ts: list(type) = [DT_BOOL, DT_HALF]", "is: list(int) = [1, 2, 3]",
       "fs: list(float) = [1.5, 2]", "bs: list(bool) = [false, true]",
       "ss: list(string) = ['ab', 'cde']", "none: list(string) = []",
       "vs: list(tensor) = [{ dtype: DT_FLOAT float_val: 2 }]"}));
  Register(ScriptedKernel("Attributed"));
  int calls = 0;
  create = [&](TF_OpKernelConstruction* c) {
    ++calls;
    const auto one = [&]<typename T>(void (*get)(TF_OpKernelConstruction*,
                                                 const char*, T*, TF_Status*),
                                     const char* name) {
      T value = {};
      get(c, name, &value, status);
      return value;
    };
    const auto two = [&]<typename T>(
                         void (*get)(TF_OpKernelConstruction*, const char*, T*,
                                     int, TF_Status*),
                         const char* name) {
      std::vector<T> values(2);
      get(c, name, values.data(), 2, status);
      return values;
    };
    const auto sizes = [&](const char* name) {
      std::vector<int32_t> both(2);
      TF_OpKernelConstruction_GetAttrSize(c, name, &both[0], &both[1], status);
      return both;
    };
    EXPECT_EQ(one(TF_OpKernelConstruction_GetAttrType, "t"), TF_INT8);
    EXPECT_EQ(one(TF_OpKernelConstruction_GetAttrInt32, "i"), -3);
    EXPECT_EQ(one(TF_OpKernelConstruction_GetAttrInt64, "big"), 5'000'000'000);
    EXPECT_EQ(one(TF_OpKernelConstruction_GetAttrFloat, "f"), 0.5);
    EXPECT_EQ(one(TF_OpKernelConstruction_GetAttrBool, "b"), 1);
    EXPECT_EQ(Show(Own(one(TF_OpKernelConstruction_GetAttrTensor, "v"))),
              "i32[] 7");
    EXPECT_THAT(two(TF_OpKernelConstruction_GetAttrTypeList, "ts"),
                ElementsAre(TF_BOOL, TF_HALF));
    EXPECT_THAT(two(TF_OpKernelConstruction_GetAttrInt32List, "is"),
                ElementsAre(1, 2));
    EXPECT_EQ(two(TF_OpKernelConstruction_GetAttrInt64List, "is")[1], 2);
    EXPECT_EQ(two(TF_OpKernelConstruction_GetAttrFloatList, "fs")[0], 1.5);
    EXPECT_EQ(two(TF_OpKernelConstruction_GetAttrBoolList, "bs")[1], 1);
    EXPECT_EQ(
        Show(Own(two(TF_OpKernelConstruction_GetAttrTensorList, "vs")[0])),
        "f32[] 2");

    EXPECT_THAT(sizes("s"), ElementsAre(-1, 5));
    EXPECT_THAT(sizes("ss"), ElementsAre(2, 5));
    EXPECT_THAT(sizes("is"), ElementsAre(3, -1));
    EXPECT_THAT(sizes("none"), ElementsAre(0, -1));
    std::string text = ".....";
    TF_OpKernelConstruction_GetAttrString(c, "s", text.data(), 4, status);
    EXPECT_EQ(text, "hell.");
    std::array<char*, 2> starts = {};
    std::array<size_t, 2> lengths = {};
    const auto strings = [&](size_t room) {
      TF_OpKernelConstruction_GetAttrStringList(
          c, "ss", starts.data(), lengths.data(), 2, text.data(), room, status);
    };
    EXPECT_C_INVALID("too small", strings(4));
    EXPECT_C_OK(strings(5));
    EXPECT_EQ(std::string(starts[1], lengths[1]), "cde");

    EXPECT_TRUE(TF_OpKernelConstruction_HasAttr(c, "i", status));
    EXPECT_FALSE(TF_OpKernelConstruction_HasAttr(c, "no", status));
    EXPECT_C_FAILS(TF_NOT_FOUND, "'no'",
                   one(TF_OpKernelConstruction_GetAttrInt32, "no"));
    EXPECT_C_INVALID("'no'",
                     two(TF_OpKernelConstruction_GetAttrInt32List, "no"));
    EXPECT_C_INVALID("'no'", sizes("no"));
    EXPECT_C_INVALID("fit in int32",
                     one(TF_OpKernelConstruction_GetAttrInt32, "big"));
    EXPECT_C_INVALID("int, not float",
                     one(TF_OpKernelConstruction_GetAttrFloat, "i"));
  };
  Eagerly("Attributed");
  Eagerly("Attributed");
  EXPECT_EQ(calls, 1);
  context.reset();
  EXPECT_EQ(deleted, 1);
}

TEST_F(KernelsTest, AKernelKnowsItsPlace) {
  Define(NewDefinition("Placed", {"N: int", "f: func"},
                       {"parts: N * float", "v: resource"}));
  TF_KernelBuilder* builder = ScriptedKernel("Placed");
  TF_KernelBuilder_HostMemory(builder, "y");
  Register(builder);

  const TF_Output in = Input("in");
  TF_GraphCopyFunction(graph,
                       ToFunction("negate", {in}, {Op("Neg", "neg", {in})}),
                       nullptr, status);
  TF_OperationDescription* variable = Describe("VarHandleOp", "variable");
  TF_SetAttrType(variable, "dtype", TF_INT64);
  TF_SetAttrShape(variable, "shape", nullptr, 0);
  TF_SetAttrString(variable, "shared_name", "w", 1);
  const TF_Output handle = Finish(variable);
  const auto place = [&](const char* name, TF_Output first) {
    TF_OperationDescription* node = Describe("Placed", name);
    const std::array parts = {first, first};
    TF_AddInputList(node, parts.data(), 2);
    TF_AddInput(node, handle);
    TF_SetAttrFuncName(node, "f", "negate", 6);
    return Finish(node);
  };
  const TF_Output last = place("last", place("a/first", in));

  std::vector<std::string> names;
  std::vector<int64_t> steps;
  create = [&](TF_OpKernelConstruction* c) {
    names.push_back(Text(TF_OpKernelConstruction_GetName(c)));
    EXPECT_THAT(Take(TF_OpKernelConstruction_GetNodeDef(c, status)),
                AllOf(StartsWith(Field(1, names.back()) + Field(2, "Placed")),
                      HasSubstr(AttrField("N", Field(3, 2)))));
    EXPECT_EQ(Take(TF_OpKernelConstruction_GetAttrFunction(c, "f", status)),
              Field(1, "negate"));
    EXPECT_C_INVALID("not func",
                     TF_OpKernelConstruction_GetAttrFunction(c, "N", status));
  };
  compute = [&](TF_OpKernelContext* c) {
    GiveScalar(c, 0);
    steps.push_back(TF_StepId(c));
    EXPECT_EQ(TF_GetStepId(c), steps.back());
    if (Text(TF_GetOpKernelName(c)) != "last") return;
    EXPECT_EQ(Text(TF_GetOpKernelRequestedInput(c, 1)), "a/first");
    EXPECT_EQ(Text(TF_GetDeviceName(c)), kCpu);
    EXPECT_EQ(Text(TF_GetResourceMgrDefaultContainerName(c)), "localhost");
    EXPECT_EQ(TF_GetDeviceId(c), 0);
    EXPECT_EQ(TF_GetFrameId(c), 0);
    EXPECT_EQ(TF_GetIterId(c), 0);
    EXPECT_EQ(TF_GetGraphDefVersion(c), 2129);
    EXPECT_EQ(TF_NumInputs(c), 3);
    EXPECT_EQ(TF_NumOutputs(c), 1);
    EXPECT_EQ(TF_InputDatatype(c, 2), TF_RESOURCE);
    EXPECT_EQ(TF_ExpectedOutputDataType(c, 0), TF_FLOAT);
    EXPECT_FALSE(TF_IsHostMemoryInput(c, 1, status));
    EXPECT_TRUE(TF_IsHostMemoryInput(c, 2, status));
    EXPECT_TRUE(TF_IsHostMemoryOutput(c, 0, status));

    TF_InputRange_Args range = {
        TF_InputRange_Args_STRUCT_SIZE, {}, 0, 0, status};
    EXPECT_C_OK(TF_InputRange(c, "v", &range));
    EXPECT_THAT((std::vector{range.start, range.stop}), ElementsAre(2, 3));
    EXPECT_C_INVALID("'y'", TF_InputRange(c, "y", &range));

    TF_Buffer* buffer = NewBuffer();
    EXPECT_C_INVALID("not a resource",
                     TF_GetSerializedResourceHandleProto(c, 0, buffer, status));
    EXPECT_C_OK(TF_GetSerializedResourceHandleProto(c, 2, buffer, status));
    EXPECT_EQ(BytesOf(buffer), Field(1, kCpu) + Field(2, "localhost") +
                                   Field(3, "w") +
                                   Field(6, Field(1, TF_INT64) + Field(2, "")));
    buffer = NewBuffer();
    EXPECT_C_OK(TF_GetSerializedFunctionDefLibrary(c, buffer, status));
    EXPECT_THAT(BytesOf(buffer), AllOf(HasSubstr("negate"), HasSubstr("Neg")));
    buffer = NewBuffer();
    EXPECT_C_OK(TF_GetSerializedConfigProto(c, buffer, status));
    EXPECT_EQ(BytesOf(buffer), "");
  };
  TF_Session* session = NewSession();
  for (int i = 0; i < 2; ++i)
    EXPECT_C_OK(Fetch(last, {{in, Floats({1})}}, session));
  EXPECT_THAT(names, ElementsAre("a/first", "last"));
  ASSERT_EQ(steps.size(), 4);
  EXPECT_EQ(steps[0], steps[1]);
  EXPECT_NE(steps[1], steps[2]);
}

TEST_F(KernelsTest, OutputsAreGivenInManyWays) {
  Define(NewDefinition("Giver"));
  Register(ScriptedKernel("Giver"));
  const int64_t two = 2;
  const auto fill = [](TF_Tensor* tensor) {
    for (int i : {0, 1}) static_cast<float*>(TF_TensorData(tensor))[i] = 8 + i;
  };
  compute = [&](TF_OpKernelContext* c) {
    TF_Tensor* input = nullptr;
    EXPECT_C_OK(TF_GetInput(c, 0, &input, status));
    EXPECT_EQ(TF_TensorMaybeMove(input), nullptr);
    EXPECT_C_OK(TF_SetOutput(c, 0, Own(input), status));
  };
  EXPECT_EQ(Eagerly("Giver"), "f32[2] 1 2");
  compute = [&](TF_OpKernelContext* c) {
    const int candidate = 0;
    int forwarded = 0;
    fill(Own(TF_ForwardInputOrAllocateOutput(c, &candidate, 1, 0, &two, 1,
                                             &forwarded, status)));
    EXPECT_EQ(forwarded, -1);
  };
  EXPECT_EQ(Eagerly("Giver"), "f32[2] 8 9");
  EXPECT_EQ(Show(x), "f32[2] 1 2");
  compute = [&](TF_OpKernelContext* c) {
    TF_AllocatorAttributes attributes = {};
    EXPECT_C_INVALID("struct_size", TF_AllocateTemp(c, TF_FLOAT, &two, 1,
                                                    &attributes, status));
    attributes.struct_size = TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE;
    EXPECT_C_FAILS(TF_FAILED_PRECONDITION, "",
                   TF_GetMutableOutput(c, 0, status));
    TF_SetOutput(
        c, 0, Own(TF_AllocateTemp(c, TF_FLOAT, &two, 1, &attributes, status)),
        status);
    fill(Own(TF_GetMutableOutput(c, 0, status)));
  };
  EXPECT_EQ(Eagerly("Giver"), "f32[2] 8 9");

  Define(NewDefinition("Speaker", {}, {"x: float"}, {"y: string"}));
  Register(ScriptedKernel("Speaker"));
  const std::string text(40, 'a');
  compute = [&](TF_OpKernelContext* c) {
    const auto y =
        Own(TF_AllocateOutput(c, 0, TF_STRING, nullptr, 0, 0, status));
    TF_StringCopy(static_cast<TF_TString*>(TF_TensorData(y)), text.data(),
                  text.size());
  };
  EXPECT_THAT(Eagerly("Speaker"), HasSubstr(text));
}

TEST_F(KernelsTest, FailuresAndFaultsAreErrors) {
  TF_OpDefinitionBuilder* definition = NewDefinition("Failing");
  TF_OpDefinitionBuilderSetShapeInferenceFunction(
      definition, [](TF_ShapeInferenceContext* c, TF_Status* verdict) {
        TF_ShapeHandle* scalar = TF_ShapeInferenceContextScalar(c);
        TF_ShapeInferenceContextSetOutput(c, 0, scalar, verdict);
        TF_DeleteShapeHandle(scalar);
      });
  Define(definition);
  EXPECT_C_FAILS(TF_NOT_FOUND, "without a kernel", TryEagerly("Failing"));
  Register(ScriptedKernel("Failing"));
  create = [&](TF_OpKernelConstruction* c) {
    TF_SetStatus(status, TF_UNAVAILABLE, "not today");
    TF_OpKernelConstruction_Failure(c, status);
  };
  EXPECT_C_FAILS(TF_UNAVAILABLE, "not today", TryEagerly("Failing"));
  EXPECT_EQ(deleted, 1);
  create = [](TF_OpKernelConstruction*) {};
  EXPECT_EQ(Eagerly("Failing"), "f32[] 0");

  compute = [&](TF_OpKernelContext* c) {
    for (const TF_Code code : {TF_DATA_LOSS, TF_INTERNAL, TF_OK}) {
      TF_SetStatus(status, code, "gone");
      TF_OpKernelContext_Failure(c, status);
    }
  };
  EXPECT_C_FAILS(TF_DATA_LOSS, "gone", TryEagerly("Failing"));
  compute = [&](TF_OpKernelContext* c) { TF_SetOutput(c, 0, Int(1), status); };
  EXPECT_C_INVALID("the dtype int32", TryEagerly("Failing"));
  compute = [&](TF_OpKernelContext* c) {
    TF_SetOutput(c, 0, Floats({1}), status);
  };
  EXPECT_C_INVALID("the shape [1]", TryEagerly("Failing"));
  compute = [](TF_OpKernelContext* c) { TF_InputDatatype(c, 1); };
  EXPECT_C_FAILS(TF_OUT_OF_RANGE, "1 input", TryEagerly("Failing"));
  compute = [&](TF_OpKernelContext* c) {
    TF_Tensor* input = nullptr;
    const int64_t negative = -2;
    EXPECT_C_FAILS(TF_OUT_OF_RANGE, "", TF_GetInput(c, -1, &input, status));
    EXPECT_C_FAILS(TF_OUT_OF_RANGE, "", TF_SetOutput(c, 1, nullptr, status));
    EXPECT_C_FAILS(TF_OUT_OF_RANGE, "", TF_IsHostMemoryOutput(c, 1, status));
    EXPECT_C_INVALID(
        "-2", TF_AllocateOutput(c, 0, TF_FLOAT, &negative, 1, 0, status));
  };
  EXPECT_C_FAILS(TF_INTERNAL, "did not give output 0", TryEagerly("Failing"));
}

}  // namespace
}  // namespace unified::client
