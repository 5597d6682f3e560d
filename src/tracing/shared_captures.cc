#include "tracing/shared_captures.h"

#include <utility>

#include "core/status.h"
#include "graph/body_copier.h"
#include "graph/graph_function.h"
#include "unified_api/casting.h"

namespace unified {

const void* IdentityOf(const AbstractTensorHandle& capture) {
  const auto* eager = dyn_cast<EagerTensor>(&capture);
  if (eager != nullptr && eager->dtype() == kResource) {
    return eager->array().data();
  }
  return &capture;
}

SharedCaptures::SharedCaptures(absl::Span<const FunctionPtr> functions) {
  for (const FunctionPtr& function : functions) {
    for (const Handle& capture : function->captures()) {
      if (positions_.emplace(IdentityOf(*capture), handles_.size()).second) {
        handles_.push_back(capture);
      }
    }
  }
}

absl::StatusOr<FunctionPtr> SharedCaptures::AsParameters(
    const FunctionPtr& function, bool returns_them) const {
  if (handles_.empty()) return function;
  UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr traced,
                           AsGraphFunction(function));
  const FunctionBody& source = traced->body();
  FunctionBody body;
  BodyCopier copier(source.graph, body.graph);
  for (const auto& node : source.graph.nodes()) copier.Copy(*node);
  copier.FinishAs(source, body);

  const size_t num_declared = body.parameters.size() - body.captures.size();
  std::vector<Node*> parameters(handles_.size());
  for (size_t i = 0; i < body.captures.size(); ++i) {
    parameters[positions_.at(IdentityOf(*body.captures[i]))] =
        body.parameters[num_declared + i];
  }
  body.parameters.resize(num_declared);
  body.captures.clear();
  for (size_t i = 0; i < handles_.size(); ++i) {
    if (parameters[i] == nullptr) {
      UNIFIED_ASSIGN_OR_RETURN(
          parameters[i],
          body.graph.AddPlaceholder(body.graph.UniqueName("unused"),
                                    handles_[i]->dtype(), Shape::Unknown()));
    }
    body.parameters.push_back(parameters[i]);
    if (returns_them)
      body.results.push_back({Cat("kept_", i), {parameters[i]}});
  }
  return std::make_shared<const GraphFunction>(std::move(body));
}

}  // namespace unified
