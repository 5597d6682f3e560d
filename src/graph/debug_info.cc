#include "graph/debug_info.h"

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/graph_export.h"
#include "graph/passes.h"
#include "graph/proto/graph_proto.h"
#include "graph/proto/message.h"
#include "unified/proto/run_metadata.pb.h"

namespace unified {
namespace {

absl::StatusOr<proto::GraphDef> GraphOf(const GraphFunctionPtr& function) {
  UNIFIED_ASSIGN_OR_RETURN(const GraphFile file, ExportGraph(function));
  return GraphToProto(file);
}

}  // namespace

absl::StatusOr<std::string> SerializeRunMetadata(
    absl::Span<const FunctionPtr> functions) {
  proto::RunMetadata message;
  for (const FunctionPtr& any : functions) {
    UNIFIED_ASSIGN_OR_RETURN(const auto function, AsGraphFunction(any));
    UNIFIED_ASSIGN_OR_RETURN(const FunctionBody inlined,
                             InlineCalls(function->body()));
    const auto optimized = std::make_shared<const GraphFunction>(
        ShareCommonSubexpressions(inlined));
    proto::RunMetadata::FunctionGraphs& graphs = *message.add_function_graphs();
    UNIFIED_ASSIGN_OR_RETURN(*graphs.mutable_pre_optimization_graph(),
                             GraphOf(function));
    UNIFIED_ASSIGN_OR_RETURN(*graphs.mutable_post_optimization_graph(),
                             GraphOf(optimized));
    *graphs.add_partition_graphs() = graphs.post_optimization_graph();
    *message.add_partition_graphs() = graphs.post_optimization_graph();
  }
  return SerializeMessage(message);
}

absl::StatusOr<std::string> ListOpTypes(
    absl::Span<const FunctionPtr> functions) {
  std::set<std::string> types;
  std::set<FunctionPtr> seen(functions.begin(), functions.end());
  std::vector<FunctionPtr> pending(seen.begin(), seen.end());
  const auto visit = [&](const FunctionPtr& function) {
    if (function != nullptr && seen.insert(function).second) {
      pending.push_back(function);
    }
  };
  while (!pending.empty()) {
    UNIFIED_ASSIGN_OR_RETURN(const auto function,
                             AsGraphFunction(std::move(pending.back())));
    pending.pop_back();
    const FunctionBody body = Prune(function->body());
    const std::set<const Node*> parameters(body.parameters.begin(),
                                           body.parameters.end());
    for (const auto& node : body.graph.nodes()) {
      if (!parameters.contains(node.get()) &&
          node->called_function() == nullptr) {
        types.insert(node->op());
      }
      visit(node->extras().callee);
      for (const auto& [name, value] : node->attrs()) {
        for (const FunctionAttr& attr : value.functions()) visit(attr.function);
      }
    }
  }
  return Join(types, ",");
}

absl::StatusOr<std::string> SerializeLocations(const GraphFunction& function) {
  proto::GraphDebugInfo message;
  std::map<std::string_view, int> files;
  // Each node has a trace of one frame, under one number.
  for (const auto& node : function.graph().nodes()) {
    const SourceLocation location = node->spec().location;
    if (location.file == nullptr) continue;
    const auto [file, is_new] =
        files.try_emplace(location.file, message.files_size());
    if (is_new) message.add_files(location.file);
    const uint64_t id = node->id() + 1;
    auto& frame = *message.add_frames_by_id();
    frame.set_key(id);
    frame.mutable_value()->set_file_index(file->second);
    frame.mutable_value()->set_line(location.line);
    auto& trace = *message.add_traces_by_id();
    trace.set_key(id);
    trace.mutable_value()->add_frame_id(id);
    auto& name = *message.add_name_to_trace_id();
    name.set_key(node->name());
    name.set_value(id);
  }
  return SerializeMessage(message);
}

}  // namespace unified
