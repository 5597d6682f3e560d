// TF_AddGradients.

#include <vector>

#include "autodiff/graph_gradients.h"
#include "c_api/graphs/graph.h"
#include "c_api/status.h"

namespace unified::c_api {

extern "C" {

void TF_AddGradients(TF_Graph* g, TF_Output* y, int ny, TF_Output* x, int nx,
                     TF_Output* dx, TF_Status* status, TF_Output* dy) {
  TF_AddGradientsWithPrefix(g, nullptr, y, ny, x, nx, dx, status, dy);
}

void TF_AddGradientsWithPrefix(TF_Graph* g, const char* prefix, TF_Output* y,
                               int ny, TF_Output* x, int nx, TF_Output* dx,
                               TF_Status* status, TF_Output* dy) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(g);
    UNIFIED_REQUIRE_ARRAY(y, ny);
    UNIFIED_REQUIRE_ARRAY(x, nx);
    UNIFIED_REQUIRE_ARRAY(dy, nx);
    GradientRequest request;
    if (prefix != nullptr) request.scope = prefix;
    UNIFIED_ASSIGN_OR_RETURN(request.targets, ToPorts(g, y, ny));
    UNIFIED_ASSIGN_OR_RETURN(request.sources, ToPorts(g, x, nx));
    request.seeds.resize(ny);
    for (int i = 0; dx != nullptr && i < ny; ++i) {
      if (dx[i].oper == nullptr) continue;
      UNIFIED_ASSIGN_OR_RETURN(request.seeds[i], ToPort(g, dx[i]));
    }
    const auto lock = g->LockToWrite();
    UNIFIED_ASSIGN_OR_RETURN(const std::vector<Port> gradients,
                             AddGradients(g->editable, request));
    g->AddOperations();
    for (const Port& port : gradients) {
      *dy++ = port.node == nullptr ? TF_Output{nullptr, -1} : g->OutputOf(port);
    }
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace unified::c_api
