// TF_WhileParams: a loop on its way into a graph.

#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "c_api/graphs/graph.h"
#include "c_api/status.h"
#include "core/dtypes.h"
#include "graph/loop_request.h"

namespace unified::c_api {
namespace {

constexpr TF_Output kUnset = {nullptr, -1};

// The params have no room for a pointer of ours, so their condition's graph
// owns all the rest.
struct Loop : TF_Graph {
  Ref<TF_Graph> parent;
  std::vector<Port> initial;
  Ref<TF_Graph> body = MakeRef<TF_Graph>();
  std::vector<TF_Output> cond_inputs;
  std::vector<TF_Output> body_inputs;
  std::vector<TF_Output> body_outputs;
};

absl::Status AddInput(TF_Graph& graph, std::string_view prefix, DType dtype,
                      std::vector<TF_Output>& inputs) {
  UNIFIED_ASSIGN_OR_RETURN(
      Node * node, graph.editable.Add({.name = Cat(prefix, inputs.size()),
                                       .op = "Placeholder",
                                       .attrs = {{"dtype", dtype}}}));
  graph.AddOperations();
  inputs.push_back(graph.OutputOf({node, 0}));
  return absl::OkStatus();
}

absl::StatusOr<Loop*> NewLoop(TF_Graph* g, const TF_Output* inputs,
                              int ninputs) {
  UNIFIED_REQUIRE_NON_NULL(g);
  if (ninputs < 1) {
    return InvalidArgument("a loop needs at least one input, not ", ninputs);
  }
  UNIFIED_REQUIRE_ARRAY(inputs, ninputs);
  Ref<Loop> loop = MakeRef<Loop>();
  loop->parent = Ref<TF_Graph>::Share(g);
  UNIFIED_ASSIGN_OR_RETURN(loop->initial, ToPorts(g, inputs, ninputs));
  const auto lock = g->LockToRead();
  for (const Port& port : loop->initial) {
    UNIFIED_RETURN_IF_ERROR(CheckPort(port));
    const DType dtype = WithoutRef(port.info().dtype);
    UNIFIED_RETURN_IF_ERROR(
        AddInput(*loop, "cond_input", dtype, loop->cond_inputs));
    UNIFIED_RETURN_IF_ERROR(
        AddInput(*loop->body, "body_input", dtype, loop->body_inputs));
  }
  loop->body_outputs.assign(ninputs, kUnset);
  return std::move(loop).Detach();
}

// Takes over the caller's reference. Null unless TF_NewWhile gave the params.
Ref<Loop> Take(const TF_WhileParams* params) {
  if (params == nullptr) return nullptr;
  return Ref<Loop>::Adopt(dynamic_cast<Loop*>(params->cond_graph));
}

absl::StatusOr<LoopPart> ToPart(TF_Graph& graph,
                                absl::Span<const TF_Output> inputs,
                                absl::Span<const TF_Output> outputs,
                                std::string_view field) {
  LoopPart part{graph.editable, {}, {}};
  for (const TF_Output& input : inputs) {
    part.inputs.push_back({input.oper->node, input.index});
  }
  for (const TF_Output& output : outputs) {
    const absl::StatusOr<Port> port = output.oper == nullptr
                                          ? InvalidArgument("it is not set")
                                          : ToPort(&graph, output);
    if (!port.ok()) {
      return Annotate(port.status(),
                      field == "cond_output"
                          ? Cat(field)
                          : Cat(field, "[", part.outputs.size(), "]"));
    }
    part.outputs.push_back(*port);
  }
  return part;
}

absl::Status Finish(Loop& loop, const TF_WhileParams& params,
                    TF_Output* outputs) {
  UNIFIED_ASSIGN_OR_RETURN(
      LoopPart condition,
      ToPart(loop, loop.cond_inputs, {params.cond_output}, "cond_output"));
  UNIFIED_ASSIGN_OR_RETURN(
      const LoopPart body,
      ToPart(*loop.body, loop.body_inputs, loop.body_outputs, "body_outputs"));
  TF_Graph& parent = *loop.parent;
  const std::scoped_lock lock(parent.editable.mutex(), loop.editable.mutex(),
                              loop.body->editable.mutex());
  UNIFIED_ASSIGN_OR_RETURN(
      NodeRequest request,
      LoopRequest(parent.editable.graph(), params.name, loop.initial,
                  std::move(condition), body));
  UNIFIED_ASSIGN_OR_RETURN(Node * node,
                           parent.editable.Add(std::move(request)));
  parent.AddOperations();
  for (int i = 0; i < node->num_outputs(); ++i) {
    outputs[i] = parent.OutputOf({node, i});
  }
  return absl::OkStatus();
}

}  // namespace

extern "C" {

TF_WhileParams TF_NewWhile(TF_Graph* g, TF_Output* inputs, int ninputs,
                           TF_Status* status) {
  Loop* loop = Guard(status, [&] { return NewLoop(g, inputs, ninputs); });
  if (loop == nullptr) {
    return {0, nullptr, nullptr, kUnset, nullptr, nullptr, nullptr, nullptr};
  }
  return {.ninputs = ninputs,
          .cond_graph = loop,
          .cond_inputs = loop->cond_inputs.data(),
          .cond_output = kUnset,
          .body_graph = loop->body.get(),
          .body_inputs = loop->body_inputs.data(),
          .body_outputs = loop->body_outputs.data(),
          .name = nullptr};
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status,
                    TF_Output* outputs) {
  const Ref<Loop> loop = Take(params);
  Guard(status, [&]() -> absl::Status {
    if (!loop) return InvalidArgument("the params are not from TF_NewWhile");
    UNIFIED_REQUIRE_NON_NULL(params->name, outputs);
    return Annotate(Finish(*loop, *params, outputs),
                    "the loop " + Quoted(params->name));
  });
}

void TF_AbortWhile(const TF_WhileParams* params) { Take(params); }

}  // extern "C"
}  // namespace unified::c_api
