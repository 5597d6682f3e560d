// Writing any model as a GraphDef, a SavedModel or a drawing.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_EXPORT_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_EXPORT_H_

#include <string>

#include "formats/dot.h"
#include "formats/model.h"

namespace unified {

struct ExportRequest {
  // A SavedModel if it ends in a slash, and otherwise as for Function::Save.
  std::string destination;
  // As SelectPart takes them.
  ImportOptions part = {};
  bool inline_calls = false;
  // A GraphDef of a MetaGraph is frozen without it too.
  bool freeze = false;
  int max_boxes = kDefaultMaxBoxes;
};

// A SavedModel gets all signatures of a SavedModel, or all functions of a
// library, unless one is chosen. Any other source gives one signature, which
// `source.signature` may name. Throws Error.
void ExportModel(const ModelSource& source, const ExportRequest& request);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_EXPORT_H_
