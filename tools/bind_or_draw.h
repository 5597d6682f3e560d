// For the commands that need some call of a model, whatever its inputs.

#ifndef UNIFIED_API_TOOLS_BIND_OR_DRAW_H_
#define UNIFIED_API_TOOLS_BIND_OR_DRAW_H_

#include "formats/model.h"
#include "formats/model_run.h"
#include "sections.h"

namespace unified::tool {

// Draws the inputs if `request` gives none.
inline BoundCall BindOrDraw(const ModelSource& source, CallRequest request) {
  request.random_inputs |= request.inputs.empty();
  return BindCall(Model::Open(source), request, PrintNote);
}

}  // namespace unified::tool

#endif  // UNIFIED_API_TOOLS_BIND_OR_DRAW_H_
