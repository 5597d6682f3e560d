// The part of a model that a user names, as a function. Everything here throws
// Error.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_PART_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_PART_H_

#include <string>
#include <vector>

#include "formats/model.h"

namespace unified {

// An input or an output.
struct ModelTensor {
  // The name is the one that users know, such as a signature's key.
  Spec spec;
  // Its name in the graph.
  std::string tensor;
  bool is_optional = false;
  // What to feed if it is left out, unless the graph has that itself.
  Array default_value = {};
};
using ModelTensors = std::vector<ModelTensor>;

// The graph's Placeholders, in the file's order.
ModelTensors InputsOf(const GraphFile& file);
ModelTensors InputsOf(const SignatureInfo& signature);
ModelTensors OutputsOf(const SignatureInfo& signature);
// For a MetaGraph without signatures: the Placeholders but its saver's, and the
// last tensors that they lead to before any gradient.
ModelTensors InputsOf(const MetaGraph& meta);
ModelTensors OutputsOf(const MetaGraph& meta);

// "the inputs are 'x' (float32[?]), ...".
std::string ListInputs(const ModelTensors& inputs);

struct ModelPart {
  Function function;
  // One for each of the function's inputs.
  ModelTensors inputs;
  // For each input that was named, its position among those.
  std::vector<size_t> named;
  // One for each result, as it was asked for.
  std::vector<std::string> output_names;
  // The inputs that the model declares, for messages.
  ModelTensors declared;
};

// Names are a signature's keys, or those of any tensors; an empty one stands
// for the only input. Without `names.outputs`, the results are the model's own.
// The function also takes whatever else they need.
ModelPart SelectPart(Model model, const ImportOptions& names);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_PART_H_
