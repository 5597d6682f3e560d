// From a model and what a command line says of its inputs to a call. Everything
// here throws Error.

#ifndef UNIFIED_API_SRC_FORMATS_MODEL_RUN_H_
#define UNIFIED_API_SRC_FORMATS_MODEL_RUN_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "formats/model.h"
#include "unified_api/numpy.h"

namespace unified {

// Whether the name ends in .npy, .npz or .safetensors.
bool HasArrayEnding(std::string_view path);

// Names are as SelectPart takes them. docs/tool.md has the notation.
struct CallRequest {
  // Each "NAME=VALUE", "NAME=FILE", "NAME=@FILE" or "FILE".
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
  // Whether to draw the inputs that are not given.
  bool random_inputs = false;
  // Each "NAME=SIZE,...", for an input to draw.
  std::vector<std::string> shapes = {};
  uint64_t seed = 0;
};

struct BoundCall {
  // In the current Runtime.
  NamedArrays Run() const;

  Function function;
  // One for each input, with its dtype and a shape that it takes.
  std::vector<Tensor> arguments;
  std::vector<std::string> output_names;
};

// Tells `note` of each input that it converts, as ConvertArray does, or draws.
BoundCall BindCall(Model model, const CallRequest& request,
                   absl::FunctionRef<void(std::string_view)> note);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_MODEL_RUN_H_
