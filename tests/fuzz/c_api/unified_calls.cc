// The unified API, with this library's additions.

#include <string>
#include <vector>

#include "tests/fuzz/c_api/attributes.h"
#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/c_api/world.h"
#include "tests/fuzz/fuzzer.h"
#include "unified/proto/graph.pb.h"

namespace unified::fuzz {
namespace {

// More would only crowd the pool.
constexpr int kMostKeptOutputs = 4;

std::vector<TF_AbstractTensor*> TensorsOf(const World& w, const Arguments& a,
                                          int first) {
  return {w.tensors[a[first]], w.tensors[a[first + 1]],
          w.tensors[a[first + 2]]};
}

void ExecuteInto(World& w, TF_AbstractOp* op, int count,
                 TF_AbstractTensor* const* inputs, TF_OutputList* list) {
  TF_ExecuteOperation(op, count, inputs, list, w.status());
  if (!w.ok()) return;
  std::vector<TF_AbstractTensor*> outputs;
  for (int i = 0; i < TF_OutputListNumOutputs(list); ++i)
    outputs.push_back(w.Made(TF_OutputListGet(list, i)));
  for (int i = 0; TF_AbstractTensor * output : outputs) {
    i++ < kMostKeptOutputs ? w.tensors.Add(output) : w.DeleteTensor(output);
  }
}

void AddTrace(World& w, TF_ExecutionContext* trace) {
  w.contexts.Add(w.Made(trace));
  if (trace != nullptr) w.traces.insert(trace);
}

TF_ExecutionContext* ToFinalize(World& w, uint8_t choice) {
  return w.traces.erase(w.contexts[choice]) > 0 ? w.contexts.Take(choice)
                                                : w.contexts[choice];
}

// asynchronous, policy, config.
void Eager(World& w, const Arguments& a) {
  TFE_ContextOptions* const options = TFE_NewContextOptions();
  for (const std::string& config :
       {SmallConfig(""), SmallConfig(a[2] < 192 ? "" : w.Message(a[2]))}) {
    TFE_ContextOptionsSetConfig(options, config.data(), config.size(),
                                w.status());
  }
  TFE_ContextOptionsSetAsync(options, a[0] >= 224);
  TFE_ContextOptionsSetDevicePlacementPolicy(
      options,
      static_cast<TFE_ContextDevicePlacementPolicy>(a[1] < 128 ? 2 : a[1] % 5));
  w.contexts.Add(w.Made(TF_NewEagerExecutionContext(options, w.status())));
  TFE_DeleteContextOptions(options);
}

void Trace(World& w, const Arguments& a) {
  if (a[1] >= 224) TF_SetTracingImplementation(NameOf(a[2]), w.status());
  AddTrace(w, TF_CreateFunction(NameOf(a[0]), w.status()));
}

void NestedTrace(World& w, const Arguments& a) {
  AddTrace(
      w, TFU_CreateNestedFunction(NameOf(a[0]), w.contexts[a[1]], w.status()));
}

void Tape(World& w, const Arguments& a) {
  w.contexts.Add(
      w.Made(TFU_NewTape(w.contexts[a[0]], a[1] % 2 == 1, w.status())));
}

void DeleteContext(World& w, const Arguments& a) {
  w.traces.erase(w.contexts[a[0]]);
  TF_DeleteExecutionContext(w.contexts.Take(a[0]));
}

// context, dtype, shape, name.
void Parameter(World& w, const Arguments& a) {
  TF_ExecutionContext* const context = w.contexts[a[0]];
  w.tensors.Add(w.Made(
      a[3] == 0 ? TF_AddFunctionParameter(context, DTypeOf(a[1]), ShapeOf(a[2]),
                                          w.status())
                : TFU_AddNamedParameter(context, NameOf(a[3]), DTypeOf(a[1]),
                                        ShapeOf(a[2]), w.status())));
}

void DeleteTensor(World& w, const Arguments& a) {
  w.DeleteTensor(w.tensors.Take(a[0]));
}

// context, type, three inputs, attributes, length of lists. All steps of an op.
void Apply(World& w, const Arguments& a) {
  TF_AbstractOp* const op = TF_NewAbstractOp(w.contexts[a[0]]);
  const char* const type = TypeOf(a[1]);
  if (a[1] < 3 && a[5] % 2 == 0) {
    TFU_OpSetCallee(op, w.functions[a[1]], w.status());
  } else {
    TF_AbstractOpSetOpType(op, type, w.status());
  }
  const Recipe recipe = RecipeOf(type, (a[6] + 1) % 4, a[5]);
  std::vector<TF_AbstractTensor*> inputs;
  for (const int length : recipe.inputs) {
    for (int i = 0; i < (length < 0 ? 1 : length); ++i)
      inputs.push_back(w.tensors[a[2 + inputs.size() % 3]]);
  }
  for (const Attribute& attribute : recipe.attributes)
    SetAttribute(w, op, attribute);
  TF_OutputList* const list = TF_NewOutputList();
  ExecuteInto(w, op, static_cast<int>(inputs.size()), inputs.data(), list);
  TF_DeleteOutputList(list);
  w.ops.Add({op, op == nullptr ? nullptr : type});
}

void Op(World& w, const Arguments& a) {
  w.ops.Add({TF_NewAbstractOp(w.contexts[a[0]])});
}

void SetType(World& w, const Arguments& a) {
  TF_AbstractOpSetOpType(w.ops[a[0]].op, TypeOf(a[1]), w.status());
  if (w.ok()) w.ops.Find(a[0])->type = TypeOf(a[1]);
}

void SetCallee(World& w, const Arguments& a) {
  TFU_OpSetCallee(w.ops[a[0]].op, w.functions[a[1]], w.status());
}

void SetName(World& w, const Arguments& a) {
  TF_AbstractOp* const op = w.ops[a[0]].op;
  (a[2] < 128 ? TF_AbstractOpSetOpName : TFU_OpMaybeSetName)(op, NameOf(a[1]),
                                                             w.status());
  if (a[3] >= 128) TFU_OpSetLocation(op, NameOf(a[3]), IntOf(a[4]), w.status());
}

void SetAttr(World& w, const Arguments& a) {
  const auto [op, type] = w.ops[a[0]];
  SetAttribute(w, op, PickAttribute(type, a[1], a[2]));
}

void AddInput(World& w, const Arguments& a) {
  TFU_OpAddInput(w.ops[a[0]].op, w.tensors[a[1]], w.status());
}

void AddInputs(World& w, const Arguments& a) {
  TFU_OpAddInputList(w.ops[a[0]].op, TensorsOf(w, a, 2).data(),
                     CountOf(a[1], 3), w.status());
}

// op, count, three inputs, list.
void Execute(World& w, const Arguments& a) {
  if (w.lists.items().empty()) w.lists.Add(TF_NewOutputList());
  ExecuteInto(w, w.ops[a[0]].op, CountOf(a[1], 3),
              a[6] == kNull ? nullptr : TensorsOf(w, a, 2).data(),
              w.lists[a[5]]);
}

void DeleteOp(World& w, const Arguments& a) {
  TF_DeleteAbstractOp(w.ops.Take(a[0]).op);
}

void List(World& w, const Arguments& /*a*/) { w.lists.Add(TF_NewOutputList()); }

void SizeList(World& w, const Arguments& a) {
  TF_OutputListSetNumOutputs(w.lists[a[0]], IntOf(a[1]), w.status());
  TF_OutputListGet(w.lists[a[0]], IntOf(a[2]));
}

void Push(World& w, const Arguments& a) {
  TF_OutputListPushBack(w.lists[a[0]], w.tensors[a[1]], w.status());
}

void DeleteList(World& w, const Arguments& a) {
  TF_DeleteOutputList(w.lists.Take(a[0]));
}

void FinalizeList(World& w, const Arguments& a) {
  w.functions.Add(w.Made(
      TF_FinalizeFunction(ToFinalize(w, a[0]), w.lists[a[1]], w.status())));
}

// context, count, three results, names.
void Finalize(World& w, const Arguments& a) {
  const char* const names[] = {NameOf(a[5]), NameOf(a[6]), NameOf(a[5] + 1)};
  w.functions.Add(w.Made(TFU_FinalizeFunction(
      ToFinalize(w, a[0]), TensorsOf(w, a, 2).data(),
      a[5] < 128 ? nullptr : names, CountOf(a[1], 3), w.status())));
}

void Register(World& w, const Arguments& a) {
  TF_ExecutionContextRegisterFunction(w.contexts[a[0]], w.functions[a[1]],
                                      w.status());
}

void DeleteFunction(World& w, const Arguments& a) {
  TF_DeleteAbstractFunction(w.functions.Take(a[0]));
}

void Export(World& w, const Arguments& a) {
  const OwnedBuffer buffer = NewBuffer();
  const int flags = IntOf(a[1]);
  TFU_FunctionToGraphDef(w.functions[a[0]], flags, buffer.get(), w.status());
  if (w.ok() && (flags & TFU_EXPORT_TEXT) == 0 &&
      !proto::GraphDef().ParseFromArray(buffer->data,
                                        static_cast<int>(buffer->length))) {
    Fail("an exported graph is malformed");
  }
  w.AddMessage(buffer);
}

void Watch(World& w, const Arguments& a) {
  TFU_TapeWatch(w.contexts[a[0]], w.tensors[a[1]], w.status());
}

// tape, target, source, another source, seed, counts.
void Gradients(World& w, const Arguments& a) {
  TF_AbstractTensor* gradients[3] = {};
  TFU_TapeGradients(w.contexts[a[0]], TensorsOf(w, a, 1).data(),
                    a[4] < 128 ? nullptr : TensorsOf(w, a, 4).data(),
                    CountOf(a[5] + 1, 3), TensorsOf(w, a, 2).data(),
                    CountOf(a[6] + 1, 3), gradients, w.status());
  for (TF_AbstractTensor* gradient : gradients) w.tensors.Add(gradient);
}

}  // namespace

std::vector<Call> UnifiedCalls() {
  return {
      {"Eager", Eager},
      {"Trace", Trace},
      {"NestedTrace", NestedTrace},
      {"Tape", Tape},
      {"DeleteContext", DeleteContext},
      {"Parameter", Parameter},
      {"DeleteTensor", DeleteTensor},
      {"Apply", Apply},
      {"Op", Op},
      {"SetType", SetType},
      {"SetCallee", SetCallee},
      {"SetName", SetName},
      {"SetAttr", SetAttr},
      {"AddInput", AddInput},
      {"AddInputs", AddInputs},
      {"Execute", Execute},
      {"DeleteOp", DeleteOp},
      {"List", List},
      {"SizeList", SizeList},
      {"Push", Push},
      {"DeleteList", DeleteList},
      {"FinalizeList", FinalizeList},
      {"Finalize", Finalize},
      {"Register", Register},
      {"DeleteFunction", DeleteFunction},
      {"Export", Export},
      {"Watch", Watch},
      {"Gradients", Gradients},
  };
}

}  // namespace unified::fuzz
