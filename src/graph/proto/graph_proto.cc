#include "graph/proto/graph_proto.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "graph/node_linker.h"
#include "graph/proto/library_proto.h"
#include "graph/proto/message.h"
#include "graph/proto/node_proto.h"
#include "graph/rename.h"

namespace unified {
namespace {

// Up to this version, a Placeholder's empty shape meant any shape.
constexpr int kLastVersionWithoutScalarPlaceholders = 21;

absl::StatusOr<GraphVersions> VersionsFromProto(const proto::VersionDef& def) {
  GraphVersions versions{
      def.producer(),
      def.min_consumer(),
      {def.bad_consumers().begin(), def.bad_consumers().end()}};
  if (versions.min_consumer > kGraphDefVersion) {
    return InvalidArgument("the GraphDef needs a reader of version ",
                           versions.min_consumer, ", and this one has version ",
                           kGraphDefVersion);
  }
  if (std::ranges::count(versions.bad_consumers, kGraphDefVersion) > 0) {
    return InvalidArgument("the GraphDef forbids readers of version ",
                           kGraphDefVersion, ", which this one has");
  }
  return versions;
}

void UpgradePlaceholders(std::vector<NodeDraft>& drafts) {
  for (NodeDraft& draft : drafts) {
    if (draft.op != "Placeholder") continue;
    const auto* shape = draft.attrs.FindAs<Shape>("shape");
    if (shape != nullptr && shape->rank() == 0) {
      draft.attrs.Set("shape", Shape::Unknown());
    }
  }
}

}  // namespace

absl::StatusOr<GraphFile> GraphFromProto(
    proto::GraphDef message, const FunctionLookup& lookup,
    absl::Span<const LargeConstant> constants) {
  UNIFIED_RETURN_IF_ERROR(CheckNodeCount(message.node_size(), "the graph"));
  GraphFile file;
  UNIFIED_ASSIGN_OR_RETURN(file.versions,
                           VersionsFromProto(message.versions()));
  message.clear_versions();

  proto::FunctionDefLibrary& library = *message.mutable_library();
  UNIFIED_ASSIGN_OR_RETURN(
      file.functions,
      LibraryFromProto(std::move(*library.mutable_function()), lookup));
  for (const proto::GradientDef& gradient : library.gradient()) {
    file.gradients.emplace_back(gradient.function_name(),
                                gradient.gradient_func());
  }
  library.clear_function();
  library.clear_gradient();
  if (library.ByteSizeLong() == 0) message.clear_library();

  std::vector<NodeDraft> drafts =
      TakeNodeDrafts(*message.mutable_node(), InputSyntax::kGraphDef,
                     LookupIn(file.functions, lookup));
  for (const NodeDraft& draft : drafts) {
    // TensorFlow refuses other odd names too, but they do no harm.
    if (!draft.name.empty() && !CanBeSpelled(draft.name)) {
      return CheckNodeName(draft.name);
    }
  }
  for (const auto& [node, value] : constants) {
    drafts[node].attrs.Set("value", value);
  }
  if (file.versions.producer <= kLastVersionWithoutScalarPlaceholders) {
    UpgradePlaceholders(drafts);
  }
  UNIFIED_ASSIGN_OR_RETURN(file.file_order,
                           NodeLinker(file.graph).AddNodes(std::move(drafts)));
  file.other_fields = message.SerializeAsString();
  return file;
}

absl::StatusOr<proto::GraphDef> GraphToProto(const GraphFile& file) {
  proto::GraphDef message;
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(file.other_fields, message));

  proto::FunctionDefLibrary& library = *message.mutable_library();
  UNIFIED_ASSIGN_OR_RETURN(
      const FunctionNamer namer,
      LibraryToProto(file.functions, file.graph, *library.mutable_function()));
  for (const auto& [function, gradient] : file.gradients) {
    proto::GradientDef& def = *library.add_gradient();
    def.set_function_name(function);
    def.set_gradient_func(gradient);
  }
  if (library.ByteSizeLong() == 0) message.clear_library();

  message.mutable_node()->Reserve(file.graph.size());
  for (const auto& node : file.graph.nodes()) {
    NodeToProto(*node, *message.add_node(), namer);
  }

  proto::VersionDef& versions = *message.mutable_versions();
  versions.set_producer(file.versions.producer);
  versions.set_min_consumer(file.versions.min_consumer);
  versions.mutable_bad_consumers()->Add(file.versions.bad_consumers.begin(),
                                        file.versions.bad_consumers.end());
  if (versions.ByteSizeLong() == 0) message.clear_versions();
  return message;
}

}  // namespace unified
