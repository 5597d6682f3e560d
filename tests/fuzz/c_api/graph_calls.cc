// TF_Graph and TF_Function.

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "tests/fuzz/c_api/attributes.h"
#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/c_api/world.h"
#include "tests/fuzz/fuzzer.h"

namespace unified::fuzz {
namespace {

using OwnedFunction = std::unique_ptr<TF_Function, void (*)(TF_Function*)>;

OwnedFunction FunctionOf(World& w, uint8_t choice) {
  return {w.Made(TFU_ToFunction(w.functions[choice], w.status())),
          TF_DeleteFunction};
}

void AddFunction(World& w, TF_Function* function) {
  w.functions.Add(TFU_ToAbstractFunction(function, nullptr));
  TF_DeleteFunction(function);
}

size_t CountOperations(TF_Graph* graph) {
  size_t count = 0;
  while (TF_GraphNextOperation(graph, &count) != nullptr) {
  }
  return count;
}

// A call that fails must leave its graph as it was.
class UnchangedOnFailure {
 public:
  UnchangedOnFailure(const World& w, TF_Graph* graph)
      : w_(w), graph_(graph), count_(CountOperations(graph)) {}
  ~UnchangedOnFailure() {
    if (!w_.ok() && CountOperations(graph_) != count_)
      Fail("a call that failed added operations");
  }

 private:
  const World& w_;
  TF_Graph* graph_;
  size_t count_;
};

std::vector<TF_Output> OutputsOf(World& w, TF_Graph* graph, const Arguments& a,
                                 int first) {
  return {PickOutput(w, graph, a[first]), PickOutput(w, graph, a[first + 1]),
          PickOutput(w, graph, a[first + 2])};
}

void Graph(World& w, const Arguments& /*a*/) { w.graphs.Add(TF_NewGraph()); }

void DeleteGraph(World& w, const Arguments& a) {
  if (!w.BelongsToLoop(w.graphs[a[0]])) TF_DeleteGraph(w.graphs.Take(a[0]));
}

// As Apply. The last argument may ask to leave the description unfinished.
void Node(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const char* const type = TypeOf(a[1]);
  const std::string name = "n" + std::to_string(CountOperations(graph));
  TF_OperationDescription* const node =
      TF_NewOperation(graph, type, a[0] < 224 ? name.c_str() : NameOf(a[6]));
  const Recipe recipe = RecipeOf(type, (a[6] + 1) % 4, a[5]);
  for (size_t used = 0; const int length : recipe.inputs) {
    TF_Output inputs[3] = {};
    for (int i = 0; i < (length < 0 ? 1 : length); ++i)
      inputs[i] = PickOutput(w, graph, a[2 + used++ % 3]);
    length < 0 ? TF_AddInput(node, inputs[0])
               : TF_AddInputList(node, inputs, length);
  }
  for (const Attribute& attribute : recipe.attributes)
    SetAttribute(w, node, attribute);
  if (a[6] >= 160) return w.descriptions.Add({node, graph, type});
  const UnchangedOnFailure check(w, graph);
  w.Made(TF_FinishOperation(node, w.status()));
}

void NodeAttr(World& w, const Arguments& a) {
  const auto [node, graph, type] = w.descriptions[a[0]];
  SetAttribute(w, node, PickAttribute(type, a[1], a[2]));
}

void NodeEdge(World& w, const Arguments& a) {
  const auto [node, graph, type] = w.descriptions[a[0]];
  const std::vector<TF_Output> outputs = OutputsOf(w, graph, a, 2);
  switch (a[1] % 5) {
    case 0:
      return TF_AddControlInput(node, outputs[0].oper);
    case 1:
      return TF_ColocateWith(node, outputs[0].oper);
    case 2:
      return TF_SetDevice(node, DeviceOf(a[2]));
    case 3:
      return TF_AddInput(node, outputs[0]);
    default:
      return TF_AddInputList(node, outputs.data(), CountOf(a[5], 3));
  }
}

void FinishNode(World& w, const Arguments& a) {
  w.Made(TF_FinishOperation(w.descriptions.Take(a[0]).object, w.status()));
}

// graph, output, index, room.
void InspectNode(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const TF_Output output = PickOutput(w, graph, a[1]);
  TF_Operation* const node = output.oper;
  const int room = CountOf(a[3], 3);
  const size_t size = std::max(room, 0);
  Touch(TF_OperationDevice(node));
  TF_OperationOutputType(output);
  TF_OperationInputType({node, IntOf(a[2])});
  TF_OperationAllInputs(node, std::vector<TF_Output>(size).data(), room);
  TF_OperationOutputConsumers(output, std::vector<TF_Input>(size).data(), room);
  TF_OperationGetControlOutputs(node, std::vector<TF_Operation*>(size).data(),
                                room);
  TF_OperationInputListLength(node, NameOf(a[4]), w.status());
  TF_OperationOutputListLength(node, NameOf(a[4]), w.status());
  TF_GraphGetTensorShape(graph, output, std::vector<int64_t>(size).data(), room,
                         w.status());
  TF_GraphGetOpDef(graph, TF_OperationOpType(node), NewBuffer().get(),
                   w.status());
  TF_OperationToNodeDef(node, NewBuffer().get(), w.status());
}

// graph, output, attribute, room for items, room for their parts.
void ReadAttr(World& w, const Arguments& a) {
  TF_Operation* const node = PickOutput(w, w.graphs[a[0]], a[1]).oper;
  std::string text(
      std::max(TF_OperationGetAttrNameLength(node, IntOf(a[2])), 0), '\0');
  TF_OperationGetAttrName(node, IntOf(a[2]), text.data(), w.status());
  const char* const name = text.c_str();
  const int room = CountOf(a[3], 3);
  const size_t size = std::max(room, 0);
  std::vector<int64_t> storage(a[4] % 8);
  TF_OperationGetAttrMetadata(node, name, w.status());
  TF_OperationGetAttrString(node, name, std::vector<char>(size).data(), size,
                            w.status());
  TF_OperationGetAttrIntList(node, name, std::vector<int64_t>(size).data(),
                             room, w.status());
  TF_OperationGetAttrTypeList(node, name, std::vector<TF_DataType>(size).data(),
                              room, w.status());
  TF_OperationGetAttrShape(node, name, std::vector<int64_t>(size).data(), room,
                           w.status());
  TF_OperationGetAttrStringList(node, name, std::vector<void*>(size).data(),
                                std::vector<size_t>(size).data(), room,
                                storage.data(),
                                storage.size() * sizeof(int64_t), w.status());
  TF_OperationGetAttrShapeList(node, name, std::vector<int64_t*>(size).data(),
                               std::vector<int>(size).data(), room,
                               storage.data(), static_cast<int>(storage.size()),
                               w.status());
  std::vector<TF_Tensor*> tensors(size + 1);
  TF_OperationGetAttrTensorList(node, name, tensors.data(), room, w.status());
  TF_OperationGetAttrTensor(node, name, &tensors.back(), w.status());
  for (TF_Tensor* tensor : tensors) w.AddValue(tensor);
  const OwnedBuffer buffer = NewBuffer();
  TF_OperationGetAttrValueProto(node, name, buffer.get(), w.status());
  w.AddMessage(buffer);
}

void RefineShape(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const TF_Shape shape = ShapeOf(a[2]);
  TF_GraphSetTensorShape(graph, PickOutput(w, graph, a[1]), shape.dim_sizes,
                         shape.num_dims, w.status());
}

// graph, new source, reader, index.
void MoveEdge(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  TF_UpdateEdge(graph, PickOutput(w, graph, a[1]),
                {PickOutput(w, graph, a[2]).oper, IntOf(a[3])}, w.status());
}

void Evaluate(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  TF_Tensor* value = nullptr;
  TF_TryEvaluateConstant(graph, PickOutput(w, graph, a[1]), &value, w.status());
  w.AddValue(value);
}

// As Gradients.
void GraphGradients(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const UnchangedOnFailure check(w, graph);
  TF_Output gradients[3] = {};
  TF_AddGradientsWithPrefix(
      graph, a[0] < 128 ? nullptr : NameOf(a[3]),
      OutputsOf(w, graph, a, 1).data(), CountOf(a[5] + 1, 3),
      OutputsOf(w, graph, a, 2).data(), CountOf(a[6] + 1, 3),
      a[4] < 64 ? nullptr : OutputsOf(w, graph, a, 4).data(), w.status(),
      gradients);
}

void WriteGraph(World& w, const Arguments& a) {
  const OwnedBuffer buffer = NewBuffer();
  TF_GraphToGraphDef(w.graphs[a[0]], buffer.get(), w.status());
  w.AddMessage(buffer);
  if (a[1] >= 192)
    std::free(const_cast<char*>(TF_GraphDebugString(w.graphs[a[0]], nullptr)));
}

// graph, message, flags, name, index, output, prefix.
void Import(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const auto has = [&](int bit) { return (a[2] >> bit & 1) != 0; };
  const char* const name = NameOf(a[3]);
  const TF_Output output = PickOutput(w, graph, a[5]);
  TF_ImportGraphDefOptions* const options = TF_NewImportGraphDefOptions();
  if (has(0)) TF_ImportGraphDefOptionsSetPrefix(options, NameOf(a[6]));
  TF_ImportGraphDefOptionsSetUniquifyNames(options, has(1));
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options, has(2));
  if (has(3))
    TF_ImportGraphDefOptionsAddInputMapping(options, name, IntOf(a[4]), output);
  if (has(4))
    TF_ImportGraphDefOptionsRemapControlDependency(options, name, output.oper);
  if (has(5))
    TF_ImportGraphDefOptionsAddControlDependency(options, output.oper);
  if (has(6))
    TF_ImportGraphDefOptionsAddReturnOutput(options, name, IntOf(a[4]));
  if (has(7)) TF_ImportGraphDefOptionsAddReturnOperation(options, name);
  const std::string bytes = w.Message(a[1]);
  const TF_Buffer buffer = {bytes.data(), bytes.size(), nullptr};
  const UnchangedOnFailure check(w, graph);
  TF_DeleteImportGraphDefResults(w.Made(
      TF_GraphImportGraphDefWithResults(graph, &buffer, options, w.status())));
  TF_DeleteImportGraphDefOptions(options);
}

// graph, name, a result, two inputs, counts, body.
void ToFunction(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const std::vector<TF_Output> outputs = OutputsOf(w, graph, a, 2);
  const TF_Operation* const body[] = {outputs[0].oper, outputs[1].oper,
                                      PickOutput(w, graph, a[6]).oper};
  const char* const names[] = {NameOf(a[6]), NameOf(a[2]), NameOf(a[3])};
  AddFunction(w, w.Made(TF_GraphToFunctionWithControlOutputs(
                     graph, NameOf(a[1]), a[1] >= 192,
                     a[6] < 128 ? -1 : CountOf(a[6], 3), body, (a[5] + 1) % 4,
                     OutputsOf(w, graph, a, 3).data(), (a[5] / 4 + 1) % 4,
                     outputs.data(), a[5] < 128 ? nullptr : names,
                     a[5] / 16 % 4, body, a[5] < 192 ? nullptr : names, nullptr,
                     a[0] < 128 ? nullptr : names[0], w.status())));
}

// graph, function, gradient.
void CopyFunction(World& w, const Arguments& a) {
  const OwnedFunction function = FunctionOf(w, a[1]);
  const OwnedFunction gradient = FunctionOf(w, a[2] < 128 ? kNull : a[2]);
  TF_GraphCopyFunction(w.graphs[a[0]], function.get(), gradient.get(),
                       w.status());
}

void GraphFunctions(World& w, const Arguments& a) {
  if (a[1] >= 128)
    return TF_GraphRemoveFunction(w.graphs[a[0]], NameOf(a[2]), w.status());
  TF_Function* functions[3] = {};
  TF_GraphGetFunctions(w.graphs[a[0]], functions, CountOf(a[2], 3), w.status());
  for (TF_Function* function : functions) AddFunction(w, function);
}

void WriteFunction(World& w, const Arguments& a) {
  const OwnedFunction function = FunctionOf(w, a[0]);
  const OwnedBuffer buffer = NewBuffer();
  TF_FunctionToFunctionDef(function.get(), buffer.get(), w.status());
  w.AddMessage(buffer);
}

void ReadFunction(World& w, const Arguments& a) {
  const std::string bytes = w.Message(a[0]);
  AddFunction(w, w.Made(TF_FunctionImportFunctionDef(bytes.data(), bytes.size(),
                                                     w.status())));
}

void AnnotateFunction(World& w, const Arguments& a) {
  OwnedFunction function = FunctionOf(w, a[0]);
  const std::string bytes = w.Message(a[2]);
  TF_FunctionSetAttrValueProto(function.get(), NameOf(a[1]), bytes.data(),
                               bytes.size(), w.status());
  TF_FunctionGetAttrValueProto(function.get(), NameOf(a[1]), NewBuffer().get(),
                               w.status());
  AddFunction(w, function.release());
}

// graph, count, three inputs. The body becomes the newest graph.
void Loop(World& w, const Arguments& a) {
  TF_Graph* const graph = w.graphs[a[0]];
  const TF_WhileParams loop =
      TF_NewWhile(graph, OutputsOf(w, graph, a, 2).data(), CountOf(a[1] + 1, 3),
                  w.status());
  if (w.Made(loop.cond_graph) == nullptr) return;
  w.loops.Add(std::make_shared<TF_WhileParams>(loop));
  w.graphs.Add(loop.cond_graph);
  w.graphs.Add(loop.body_graph);
}

// loop, condition, three values, name.
void FinishLoop(World& w, const Arguments& a) {
  const std::shared_ptr<TF_WhileParams> loop = w.TakeLoop(a[0]);
  if (loop == nullptr || a[6] >= 224) return TF_AbortWhile(loop.get());
  loop->cond_output = PickOutput(w, loop->cond_graph, a[1]);
  std::copy_n(OutputsOf(w, loop->body_graph, a, 2).begin(), loop->ninputs,
              loop->body_outputs);
  loop->name = NameOf(a[5]);
  TF_FinishWhile(loop.get(), w.status(),
                 std::vector<TF_Output>(loop->ninputs).data());
}

}  // namespace

std::vector<Call> GraphCalls() {
  return {
      {"Graph", Graph},
      {"DeleteGraph", DeleteGraph},
      {"Node", Node},
      {"NodeAttr", NodeAttr},
      {"NodeEdge", NodeEdge},
      {"FinishNode", FinishNode},
      {"InspectNode", InspectNode},
      {"ReadAttr", ReadAttr},
      {"RefineShape", RefineShape},
      {"MoveEdge", MoveEdge},
      {"Evaluate", Evaluate},
      {"GraphGradients", GraphGradients},
      {"WriteGraph", WriteGraph},
      {"Import", Import},
      {"ToFunction", ToFunction},
      {"CopyFunction", CopyFunction},
      {"GraphFunctions", GraphFunctions},
      {"WriteFunction", WriteFunction},
      {"ReadFunction", ReadFunction},
      {"AnnotateFunction", AnnotateFunction},
      {"Loop", Loop},
      {"FinishLoop", FinishLoop},
  };
}

}  // namespace unified::fuzz
