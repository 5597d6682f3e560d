#include "c_api/graphs/function.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "c_api/attr_values.h"
#include "c_api/buffer.h"
#include "c_api/graphs/graph.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "core/stable_hash.h"
#include "graph/body_copier.h"
#include "graph/function_def.h"
#include "graph/to_function.h"
#include "tensorflow/c/c_api_experimental.h"

namespace unified::c_api {
namespace {

// Pairs each item with its name, which is empty if there are no `names`.
template <typename Named, typename Item>
absl::Status AddNamed(const absl::StatusOr<std::vector<Item>>& items,
                      const char* const* names, std::vector<Named>& named) {
  UNIFIED_RETURN_IF_ERROR(items.status());
  for (size_t i = 0; i < items->size(); ++i) {
    if (names != nullptr && names[i] == nullptr) {
      return InvalidArgument("the name of output ", i, " is null");
    }
    named.push_back({names == nullptr ? "" : names[i], (*items)[i]});
  }
  return absl::OkStatus();
}

absl::StatusOr<TF_Function*> NewFunction(const TF_Graph& graph,
                                         const Selection& selection,
                                         const char* description,
                                         bool append_hash) {
  auto lock = graph.LockToRead();
  absl::StatusOr<FunctionBody> body =
      SelectFunction(graph.editable.graph(), selection);
  lock.unlock();
  if (!body.ok()) {
    return Annotate(body.status(), Cat("function ", Quoted(selection.name)));
  }
  if (description != nullptr)
    body->other_fields = DescriptionField(description);
  if (append_hash) {
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, SerializeFunctionDef(*body));
    body->name += absl::StrFormat("_%016x", StableHash(bytes));
  }
  return new TF_Function{std::make_shared<GraphFunction>(*std::move(body))};
}

absl::StatusOr<std::string> Serialize(const TF_Function* func,
                                      Encoding encoding) {
  UNIFIED_REQUIRE_NON_NULL(func);
  return SerializeFunctionDef(func->function->body(), encoding);
}

FunctionBody CopyOf(const FunctionBody& body) {
  FunctionBody copy;
  BodyCopier copier(body.graph, copy.graph);
  for (const auto& node : body.graph.nodes()) copier.Copy(*node);
  copier.FinishAs(body, copy);
  return copy;
}

}  // namespace

extern "C" {

TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* fn_body, const char* fn_name,
    unsigned char append_hash_to_fn_name, int num_opers,
    const TF_Operation* const* opers, int ninputs, const TF_Output* inputs,
    int noutputs, const TF_Output* outputs, const char* const* output_names,
    int ncontrol_outputs, const TF_Operation* const* control_outputs,
    const char* const* control_output_names, const TF_FunctionOptions* /*opts*/,
    const char* description, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Function*> {
    UNIFIED_REQUIRE_NON_NULL(fn_body, fn_name);
    Selection selection{.name = fn_name};
    if (num_opers != -1) {
      UNIFIED_ASSIGN_OR_RETURN(selection.body,
                               ToNodes(fn_body, opers, num_opers));
    }
    UNIFIED_ASSIGN_OR_RETURN(selection.inputs,
                             ToPorts(fn_body, inputs, ninputs));
    UNIFIED_RETURN_IF_ERROR(AddNamed(ToPorts(fn_body, outputs, noutputs),
                                     output_names, selection.results));
    UNIFIED_RETURN_IF_ERROR(
        AddNamed(ToNodes(fn_body, control_outputs, ncontrol_outputs),
                 control_output_names, selection.control_results));
    return NewFunction(*fn_body, selection, description,
                       append_hash_to_fn_name != 0);
  });
}

TF_Function* TF_GraphToFunction(const TF_Graph* fn_body, const char* fn_name,
                                unsigned char append_hash_to_fn_name,
                                int num_opers, const TF_Operation* const* opers,
                                int ninputs, const TF_Output* inputs,
                                int noutputs, const TF_Output* outputs,
                                const char* const* output_names,
                                const TF_FunctionOptions* opts,
                                const char* description, TF_Status* status) {
  return TF_GraphToFunctionWithControlOutputs(
      fn_body, fn_name, append_hash_to_fn_name, num_opers, opers, ninputs,
      inputs, noutputs, outputs, output_names, 0, nullptr, nullptr, opts,
      description, status);
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t proto_len,
                                          TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Function*> {
    UNIFIED_ASSIGN_OR_RETURN(const auto bytes, BytesOf(proto, proto_len));
    UNIFIED_ASSIGN_OR_RETURN(auto function, ParseFunctionDef(bytes));
    return new TF_Function{std::move(function)};
  });
}

void TF_FunctionToFunctionDef(TF_Function* func, TF_Buffer* output_func_def,
                              TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             Serialize(func, Encoding::kBinary));
    return FillBuffer(bytes, output_func_def);
  });
}

char* TF_FunctionDebugString(TF_Function* func, size_t* len) {
  return Guard(nullptr,
               [&] { return NewText(Serialize(func, Encoding::kText), len); });
}

void TF_DeleteFunction(TF_Function* func) { delete func; }

const char* TF_FunctionName(TF_Function* func) {
  return func == nullptr ? "" : func->function->name().c_str();
}

void TF_FunctionSetAttrValueProto(TF_Function* func, const char* attr_name,
                                  const void* proto, size_t proto_len,
                                  TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(func, attr_name);
    UNIFIED_ASSIGN_OR_RETURN(AttrValue value, ProtoAttr(proto, proto_len));
    // The copy leaves its CyclicLibrary, if it has one. As in TensorFlow, the
    // graph or context that is given it resolves the calls that are by name.
    FunctionBody body = CopyOf(func->function->body());
    body.attrs.Set(attr_name, std::move(value));
    func->function = std::make_shared<GraphFunction>(std::move(body));
    return absl::OkStatus();
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* func, const char* attr_name,
                                  TF_Buffer* output_attr_value,
                                  TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(func, attr_name);
    const FunctionBody& body = func->function->body();
    const AttrValue* value = body.attrs.Find(attr_name);
    if (value != nullptr) return WriteAttr(*value, output_attr_value);
    return InvalidArgument("function ", Quoted(body.name), " has no attribute ",
                           Quoted(attr_name));
  });
}

void TF_GraphCopyFunction(TF_Graph* g, const TF_Function* func,
                          const TF_Function* grad, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(g, func);
    const auto lock = g->LockToWrite();
    return g->editable.AddFunction(func->function,
                                   grad == nullptr ? nullptr : grad->function);
  });
}

void TF_GraphRemoveFunction(TF_Graph* g, const char* func_name,
                            TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(g, func_name);
    const auto lock = g->LockToWrite();
    return g->editable.RemoveFunction(func_name);
  });
}

int TF_GraphNumFunctions(TF_Graph* g) {
  if (g == nullptr) return 0;
  const auto lock = g->LockToRead();
  return static_cast<int>(g->editable.file().functions.size());
}

int TF_GraphGetFunctions(TF_Graph* g, TF_Function** funcs, int max_func,
                         TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<int> {
    UNIFIED_REQUIRE_NON_NULL(g);
    UNIFIED_REQUIRE_ARRAY(funcs, max_func);
    const auto lock = g->LockToRead();
    std::vector<std::unique_ptr<TF_Function>> made;
    for (const GraphFunctionPtr& function : g->editable.file().functions) {
      if (std::ssize(made) == max_func) break;
      made.push_back(std::make_unique<TF_Function>(TF_Function{function}));
    }
    std::ranges::transform(made, funcs, [](auto& f) { return f.release(); });
    return static_cast<int>(made.size());
  });
}

}  // extern "C"
}  // namespace unified::c_api
