// Pieces of models in the text format, as TensorFlow 1 would write them.

#ifndef UNIFIED_API_TESTS_FORMATS_SAVED_MODEL_MODEL_TEXT_H_
#define UNIFIED_API_TESTS_FORMATS_SAVED_MODEL_MODEL_TEXT_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/checkpoint.h"
#include "unified_api/saved_model.h"
#include "unified_api/unified_api.h"

namespace unified::model_text {

inline std::string Attr(std::string_view name, std::string_view value) {
  return Cat(" attr { key: '", name, "' value { ", value, " } }");
}

inline std::string Op(std::string_view name, std::string_view op,
                      const std::vector<std::string_view>& inputs = {},
                      std::string_view attrs = "") {
  std::string text = Cat("node { name: '", name, "' op: '", op, "'");
  for (const auto input : inputs) text += Cat(" input: '", input, "'");
  return Cat(text, attrs, " }\n");
}

inline std::string Input(std::string_view name,
                         std::string_view dtype = "DT_FLOAT") {
  return Op(name, "Placeholder", {}, Attr("dtype", Cat("type: ", dtype)));
}

// `tensor` has the fields of a TensorProto.
inline std::string Const(std::string_view name, std::string_view dtype,
                         std::string_view tensor) {
  return Op(
      name, "Const", {},
      Attr("dtype", Cat("type: ", dtype)) +
          Attr("value", Cat("tensor { dtype: ", dtype, ' ', tensor, '}')));
}

// A scalar of float.
inline std::string RefVariable(std::string_view name) {
  return Op(name, "VariableV2", {},
            Attr("dtype", "type: DT_FLOAT") + Attr("shape", "shape {}"));
}

// y = w * x, with the nodes that kSaver names.
inline std::string ScalingNodes() {
  const std::string one = "tensor_shape { dim { size: 1 } } string_val: ";
  return Input("x") + RefVariable("w") + Op("y", "Mul", {"w", "x"}) +
         Const("path", "DT_STRING", "string_val: 'model'") +
         Const("keys", "DT_STRING", one + "'w'") +
         Const("slices", "DT_STRING", one + "''") +
         Op("values", "RestoreV2", {"path", "keys", "slices"},
            Attr("dtypes", "list { type: DT_FLOAT }")) +
         Op("restore", "Assign", {"w", "values"});
}
inline constexpr std::string_view kSaver =
    "saver_def { filename_tensor_name: 'path:0' restore_op_name: 'restore' }";

inline std::string Port(std::string_view side, std::string_view key,
                        std::string_view tensor, std::string_view more = "") {
  return Cat(side, " { key: '", key, "' value { name: '", tensor, "' ", more,
             " } } ");
}

inline std::string SignatureDef(std::string_view name, std::string_view ports) {
  return Cat("signature_def { key: '", name, "' value { ", ports, " } }\n");
}

// From "in", a vector, to "out".
inline std::string Serving(std::string_view name = "serving_default",
                           std::string_view output = "y:0") {
  return SignatureDef(
      name, Port("inputs", "in", "x:0", "tensor_shape { dim { size: -1 } }") +
                Port("outputs", "out", output));
}

inline std::string Collection(std::string_view name, std::string_view list) {
  return Cat("collection_def { key: '", name, "' value { ", list, " } }\n");
}

inline std::string MetaGraphDef(std::string_view nodes, std::string_view rest,
                                std::string_view tags = "'serve'") {
  return Cat("meta_info_def { tags: [", tags, "] }\ngraph_def {\n", nodes,
             "versions { producer: 27 } }\n", rest);
}

inline std::string SavedModelOf(const std::vector<std::string>& meta_graphs) {
  std::string text = "saved_model_schema_version: 1\n";
  for (const auto& meta : meta_graphs)
    text += Cat("meta_graphs {", meta, "}\n");
  return text;
}

class ModelTest : public ::testing::Test {
 protected:
  // Writes a SavedModel into the scratch folder, and returns that.
  std::string Write(std::string_view nodes, std::string_view rest) {
    scratch.Write("saved_model.pbtxt",
                  SavedModelOf({MetaGraphDef(nodes, rest)}));
    return scratch.folder();
  }

  void WriteW(float value, const std::string& prefix = "variables/variables") {
    OrThrow(
        SaveCheckpoint(scratch.Path(prefix), {{"w", Constant(value).array()}}));
  }

  void WriteAsset(const std::string& name, std::string_view bytes) {
    std::filesystem::create_directory(scratch.Path("assets"));
    scratch.Write("assets/" + name, bytes);
  }

  Runtime runtime;
  Scratch scratch;
};

}  // namespace unified::model_text

#endif  // UNIFIED_API_TESTS_FORMATS_SAVED_MODEL_MODEL_TEXT_H_
