#include "c_api/graphs/graph.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "c_api/buffer.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "runtime/constant_value.h"
#include "tensorflow/c/c_api_experimental.h"

void TF_Graph::AddOperations() {
  const auto& nodes = editable.graph().nodes();
  while (operations.size() < nodes.size()) {
    operations.push_back({this, nodes[operations.size()].get()});
  }
}

TF_Operation* TF_Graph::OperationOf(const unified::Node* node) {
  // AddOperations may have run out of memory.
  return node != nullptr && node->id() < std::ssize(operations)
             ? &operations[node->id()]
             : nullptr;
}

TF_Output TF_Graph::OutputOf(const unified::Port& port) {
  return {OperationOf(port.node), port.index};
}

namespace unified::c_api {
namespace {

absl::StatusOr<Shape> ShapeOf(const TF_Graph* graph, TF_Output output) {
  UNIFIED_ASSIGN_OR_RETURN(const Port port, ToPort(graph, output));
  const auto lock = graph->LockToRead();
  UNIFIED_RETURN_IF_ERROR(CheckPort(port));
  return port.info().shape;
}

absl::StatusOr<std::string> Serialize(const TF_Graph* graph,
                                      Encoding encoding) {
  UNIFIED_REQUIRE_NON_NULL(graph);
  const auto lock = graph->LockToRead();
  return SerializeGraphDef(graph->editable.file(), encoding);
}

}  // namespace

absl::StatusOr<Node*> ToNode(const TF_Graph* graph, const TF_Operation* oper) {
  UNIFIED_REQUIRE_NON_NULL(graph);
  if (oper == nullptr) return InvalidArgument("an operation is null");
  if (oper->graph != graph) {
    return InvalidArgument("node ", Quoted(oper->node->name()),
                           " belongs to another graph");
  }
  return oper->node;
}

absl::StatusOr<Port> ToPort(const TF_Graph* graph, TF_Output output) {
  UNIFIED_ASSIGN_OR_RETURN(Node * node, ToNode(graph, output.oper));
  return Port{node, output.index};
}

absl::StatusOr<std::vector<Node*>> ToNodes(const TF_Graph* graph,
                                           const TF_Operation* const* opers,
                                           int count) {
  UNIFIED_REQUIRE_ARRAY(opers, count);
  std::vector<Node*> nodes(count);
  for (int i = 0; i < count; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(nodes[i], ToNode(graph, opers[i]));
  }
  return nodes;
}

absl::StatusOr<std::vector<Port>> ToPorts(const TF_Graph* graph,
                                          const TF_Output* outputs, int count) {
  UNIFIED_REQUIRE_ARRAY(outputs, count);
  std::vector<Port> ports(count);
  for (int i = 0; i < count; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(ports[i], ToPort(graph, outputs[i]));
  }
  return ports;
}

extern "C" {

TF_Graph* TF_NewGraph() {
  return Guard(nullptr,
               []() -> absl::StatusOr<TF_Graph*> { return new TF_Graph(); });
}

void TF_DeleteGraph(TF_Graph* graph) { Ref<TF_Graph>::Adopt(graph); }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* oper_name) {
  if (graph == nullptr || oper_name == nullptr) return nullptr;
  const auto lock = graph->LockToRead();
  return graph->OperationOf(graph->editable.graph().Find(oper_name));
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* pos) {
  if (graph == nullptr || pos == nullptr) return nullptr;
  const auto lock = graph->LockToRead();
  if (*pos >= graph->operations.size()) return nullptr;
  return &graph->operations[(*pos)++];
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* output_graph_def,
                        TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                             Serialize(graph, Encoding::kBinary));
    return FillBuffer(bytes, output_graph_def);
  });
}

const char* TF_GraphDebugString(TF_Graph* graph, size_t* len) {
  return Guard(nullptr,
               [&] { return NewText(Serialize(graph, Encoding::kText), len); });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* output_version_def,
                      TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(graph);
    const auto lock = graph->LockToRead();
    return WriteVersions(graph->editable.file().versions, output_version_def);
  });
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_name,
                      TF_Buffer* output_op_def, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(graph, op_name);
    const auto function = graph->editable.functions().Find(op_name);
    const OpRecord* record = function != nullptr
                                 ? function->call_record()
                                 : OpRegistry::Global().Find(op_name);
    if (record == nullptr) return OpRegistry::Global().UnknownOp(op_name);
    return WriteSignature(record->signature, output_op_def);
  });
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output,
                             TF_Status* status) {
  const auto rank = [&]() -> absl::StatusOr<int> {
    UNIFIED_ASSIGN_OR_RETURN(const Shape shape, ShapeOf(graph, output));
    return shape.rank();
  };
  return Guard(status, rank, -1);
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims,
                            int num_dims, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const Shape shape, ShapeOf(graph, output));
    if (num_dims != shape.rank()) {
      return InvalidArgument("num_dims is ", num_dims, ", but the shape ",
                             shape, " has the rank ", shape.rank());
    }
    UNIFIED_REQUIRE_ARRAY(dims, shape.dims().size());
    std::ranges::copy(shape.dims(), dims);
    return absl::OkStatus();
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output,
                            const int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const Port port, ToPort(graph, output));
    UNIFIED_ASSIGN_OR_RETURN(const Shape shape, ToPartialShape(dims, num_dims));
    const auto lock = graph->LockToWrite();
    return graph->editable.RefineShape(port, shape);
  });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output,
                                     TF_Tensor** result, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<unsigned char> {
    UNIFIED_REQUIRE_NON_NULL(result);
    *result = nullptr;
    UNIFIED_ASSIGN_OR_RETURN(const Port port, ToPort(graph, output));
    UNIFIED_ASSIGN_OR_RETURN(std::optional<Array> value,
                             EvaluateConstant(graph->editable, port));
    if (!value) return 0;
    UNIFIED_ASSIGN_OR_RETURN(*result, NewTensor(*std::move(value)));
    return 1;
  });
}

void TF_UpdateEdge(TF_Graph* graph, TF_Output new_src, TF_Input dst,
                   TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(const Port source, ToPort(graph, new_src));
    UNIFIED_ASSIGN_OR_RETURN(Node * reader, ToNode(graph, dst.oper));
    const auto lock = graph->LockToWrite();
    return graph->editable.Rewire({reader, dst.index}, source);
  });
}

}  // extern "C"
}  // namespace unified::c_api
