// Which strings are the paths of assets. A path may end up in a constant or a
// variable, and be traced into other functions, so only its text tells. Saving
// copies these files and no others, whatever paths a graph holds.

#ifndef UNIFIED_API_SRC_FORMATS_SAVED_MODEL_ASSETS_H_
#define UNIFIED_API_SRC_FORMATS_SAVED_MODEL_ASSETS_H_

#include <optional>
#include <string>

#include "formats/saved_model/meta_graph.h"
#include "unified_api/array.h"

namespace unified {

struct Asset {
  std::string path;
  // Below the model's folder "assets".
  std::string filename;
};

// Notes the assets of a model for as long as the process lasts, or their
// temporary folder. Links that lead out of the model's folder are left out.
void NoteAssets(const MetaGraph& meta);

// The noted asset whose path is the scalar `value`.
std::optional<Asset> AssetNamedBy(const Array& value);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_SAVED_MODEL_ASSETS_H_
